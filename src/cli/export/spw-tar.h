/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Writes a tar archive onto the end of a GString. Every entry belongs to root and is dated 1970. */

#pragma once

#include <glib.h>

void spw_tar_add_file (GString *tar, const char *path, const char *content, gsize length);
void spw_tar_add_folder (GString *tar, const char *path);
void spw_tar_add_link (GString *tar, const char *path, const char *target);
gboolean spw_tar_save (GString *tar, const char *file, GError **error);

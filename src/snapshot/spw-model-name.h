/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Names a model by the path of its file or folder. */

#pragma once

#include <glib.h>

gboolean spw_is_model_file (const char *path);

/* Returns: (transfer full) (nullable) */
char *spw_model_name_from_path (const char *path, const char *folder);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A model or a projector on disk, in one file or in several. These block. */

#pragma once

#include "models/formats/spw-shape.h"

/* Each returns: (transfer full) */
char *spw_model_file_get_first_part (const char *path);
char *spw_model_file_get_stamp (const char *path);
SpwShape *spw_model_file_read (const char *path, GError **error);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A setting that is a list of programs and models, with an entry to add one. */

#pragma once

#include <adwaita.h>

#define SPW_TYPE_NAME_GROUP (spw_name_group_get_type ())
G_DECLARE_FINAL_TYPE (SpwNameGroup, spw_name_group, SPW, NAME_GROUP, AdwPreferencesGroup)

/* Call it once. @key is static. */
void spw_name_group_bind (SpwNameGroup *self, GSettings *settings, const char *key);

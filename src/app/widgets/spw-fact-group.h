/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A titled list of facts that is told again from the top on each sample. Rows are reused, so focus
 * and selected text survive, and a group without facts hides. */

#pragma once

#include "app/widgets/spw-widgets.h"

#define SPW_TYPE_FACT_GROUP (spw_fact_group_get_type ())
G_DECLARE_FINAL_TYPE (SpwFactGroup, spw_fact_group, SPW, FACT_GROUP, AdwPreferencesGroup)

void spw_fact_group_take (SpwFactGroup *self, const char *title, char *value);
void spw_fact_group_add_note (SpwFactGroup *self, const char *title, const char *note);
void spw_fact_group_add_command (SpwFactGroup *self, const char *title, const char *command);
void spw_fact_group_finish (SpwFactGroup *self);

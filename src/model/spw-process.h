/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One process on one GPU, for as long as it stays there. Each figure, flag and text of
 * SpwProcessSample is a property, and so are "color" and "change". */

#pragma once

#include "core/spw-snapshot.h"

#define SPW_TYPE_PROCESS (spw_process_get_type ())
G_DECLARE_FINAL_TYPE (SpwProcess, spw_process, SPW, PROCESS, GObject)

SpwProcess *spw_process_new (SpwSnapshot *snapshot, const SpwProcessSample *sample);
void spw_process_update (SpwProcess *self, SpwSnapshot *snapshot, const SpwProcessSample *sample);
double spw_process_get_change (SpwProcess *self);
void spw_process_set_change (SpwProcess *self, double change);
const SpwProcessSample *spw_process_get_sample (SpwProcess *self);
void spw_process_set_color (SpwProcess *self, guint color);

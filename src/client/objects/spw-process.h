/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A row of the list of processes: one process or app on one GPU, for as long as it stays there.
 *
 * Each figure, flag and text of SpwProcessSample is a property, and so are "color" and "count".
 * ::updated follows the notifications of each sample. */

#pragma once

#include <gio/gio.h>

#include "snapshot/wording/spw-process-columns.h"

#define SPW_TYPE_PROCESS (spw_process_get_type ())
G_DECLARE_FINAL_TYPE (SpwProcess, spw_process, SPW, PROCESS, GObject)

SpwProcess *spw_process_new (void);
void
spw_process_update (SpwProcess *self, const SpwSnapshot *snapshot, const SpwRow *row, guint color);
const SpwRow *spw_process_get_row (SpwProcess *self);
SpwSnapshot *spw_process_get_snapshot (SpwProcess *self);
guint spw_process_get_color (SpwProcess *self);
guint spw_process_get_rank (SpwProcess *self);
void spw_process_set_rank (SpwProcess *self, guint rank);

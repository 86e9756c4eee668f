/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A slot is what one process can be given: a whole GPU, or under MIG one of its instances. */

#pragma once

#include "snapshot/spw-snapshot.h"

#define SPW_PARTITION_MIG "MIG"

void spw_slots_list (SpwSnapshot *snapshot);

/* Each returns: (transfer none) */
const SpwDeviceSample *spw_slot_find (const SpwSnapshot *snapshot, const char *id);
const SpwDeviceSample *spw_slot_get_card (const SpwDeviceSample *slot);

gboolean spw_slot_is_on (const SpwDeviceSample *slot, const char *gpu_id);
guint spw_slot_get_gpu_index (const SpwDeviceSample *slot, const SpwSnapshot *snapshot);
gint64 spw_slot_get_room (const SpwDeviceSample *slot);
gboolean spw_slot_could_hold (const SpwDeviceSample *slot, gint64 size);
gint64 spw_slot_get_owed (const SpwDeviceSample *slot, const GPtrArray *claims, const char *outer);

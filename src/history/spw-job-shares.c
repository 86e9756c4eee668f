/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-job-shares.h"

#include "snapshot/spw-slots.h"

/* The processes come largest first. @places maps a job to the place of its share, from 1. */
static void
add_process (GArray *shares,
             GHashTable *places,
             const SpwDeviceSample *slot,
             const SpwProcessSample *process)
{
  const SpwDeviceSample *card = spw_slot_get_card (slot);
  guint place = GPOINTER_TO_UINT (g_hash_table_lookup (places, &process->job));
  SpwJobShare *share;

  if (place == 0)
    {
      SpwJobShare first = {
        process->job, slot, process, .idle_s = process->idle_s, .is_at_rest = TRUE, .has_load = TRUE
      };

      place = g_array_append_val (shares, first)->len;
      g_hash_table_insert (places, (gpointer) &process->job, GUINT_TO_POINTER (place));
    }

  share = &g_array_index (shares, SpwJobShare, place - 1);
  share->held = spw_size_add (share->held, spw_device_sample_get_held (card, process));
  share->idle_s = MIN (share->idle_s, process->idle_s);
  share->is_busy |= spw_device_sample_is_worked_by (card, process);
  share->is_at_rest &= spw_device_sample_is_left_idle_by (card, process);
  share->has_load &= spw_device_sample_knows_load_of (card, process);
}

GArray *
spw_job_shares_list (const SpwSnapshot *snapshot)
{
  GArray *shares = g_array_new (FALSE, FALSE, sizeof (SpwJobShare));
  g_autoptr (GHashTable) places = g_hash_table_new (g_int64_hash, g_int64_equal);

  for (guint i = 0; i < snapshot->slots->len; i++)
    {
      const SpwDeviceSample *slot = g_ptr_array_index (snapshot->slots, i);

      for (guint j = 0; j < slot->processes->len; j++)
        add_process (shares, places, slot, slot->processes->pdata[j]);
      g_hash_table_remove_all (places);
    }

  for (guint i = shares->len; i > 0; i--)
    if (g_array_index (shares, SpwJobShare, i - 1).held < SPW_LEAST_USE)
      g_array_remove_index (shares, i - 1);

  return shares;
}

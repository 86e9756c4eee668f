/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-history-range.h"

#include "base/spw-text.h"

SpwHistoryRange *
spw_history_range_new (const char *gpu_id, gint64 from_ms, gint64 to_ms, gint64 step_ms)
{
  SpwHistoryRange *self = g_atomic_rc_box_new0 (SpwHistoryRange);

  self->texts = g_string_chunk_new (1024);
  self->gpu_id = self->gpu_name = spw_history_range_keep_text (self, gpu_id);
  self->from_ms = from_ms;
  self->to_ms = to_ms;
  self->step_ms = step_ms;
  self->buckets = g_array_new (FALSE, TRUE, sizeof (SpwBucket));
  self->episodes = g_array_new (FALSE, FALSE, sizeof (SpwEpisode));
  self->remedies = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_remedy_free);
  self->faults = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_fault_free);
  self->jobs = spw_job_records_new ();
  self->peaks = g_array_new (FALSE, FALSE, sizeof (SpwShare));
  self->peak_places = g_hash_table_new (NULL, NULL);
  return self;
}

SpwHistoryRange *
spw_history_range_ref (SpwHistoryRange *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
range_clear (gpointer data)
{
  SpwHistoryRange *self = data;

  g_array_unref (self->buckets);
  g_array_unref (self->episodes);
  g_ptr_array_unref (self->remedies);
  g_ptr_array_unref (self->faults);
  g_ptr_array_unref (self->jobs);
  g_array_unref (self->peaks);
  g_hash_table_unref (self->peak_places);
  g_string_chunk_free (self->texts);
}

void
spw_history_range_unref (SpwHistoryRange *self)
{
  g_atomic_rc_box_release_full (self, range_clear);
}

/* Returns the one clean copy of @text, which may be NULL, so that equal texts are equal pointers.
 */
const char *
spw_history_range_keep_text (SpwHistoryRange *self, const char *text)
{
  g_autofree char *clean = spw_text_clean (text, SPW_TEXT_MAX);

  return clean != NULL ? g_string_chunk_insert_const (self->texts, clean) : NULL;
}

/* The label of @share comes from spw_history_range_keep_text(). */
void
spw_history_range_raise_peak (SpwHistoryRange *self, SpwShare share)
{
  guint place = GPOINTER_TO_UINT (g_hash_table_lookup (self->peak_places, share.label));

  if (place == 0 && share.label != NULL)
    {
      g_array_append_val (self->peaks, share);
      g_hash_table_insert (self->peak_places, (gpointer) share.label,
                           GUINT_TO_POINTER (self->peaks->len));
    }
  else if (place > 0 && g_array_index (self->peaks, SpwShare, place - 1).size < share.size)
    g_array_index (self->peaks, SpwShare, place - 1) = share;
}

/* NULL if it has no bucket. */
const SpwBucket *
spw_history_range_get_last (const SpwHistoryRange *self)
{
  return self->buckets->len > 0 ? &g_array_index (self->buckets, SpwBucket, self->buckets->len - 1)
                                : NULL;
}

/* The labels of @bucket come from spw_history_range_keep_text(). One that is out of order is left
 * out. */
void
spw_history_range_add (SpwHistoryRange *self, const SpwBucket *bucket)
{
  SpwBucket *last = (SpwBucket *) spw_history_range_get_last (self);

  if (bucket->time_ms + bucket->span_ms <= self->from_ms || bucket->time_ms > self->to_ms ||
      (last != NULL && bucket->time_ms <= last->time_ms))
    return;

  for (guint i = 0; i < SPW_BUCKET_HOLDERS && bucket->holders[i].label != NULL; i++)
    spw_history_range_raise_peak (self, bucket->holders[i]);

  /* The minute under way is stored as a whole one, and its later samples fall inside it. */
  if (last != NULL && self->step_ms > 0 &&
      (last->time_ms / self->step_ms == bucket->time_ms / self->step_ms))
    spw_bucket_merge (last, bucket);
  else
    g_array_append_val (self->buckets, *bucket);
}

void
spw_history_range_add_entry (SpwHistoryRange *self, const SpwEntry *entry)
{
  SpwBucket bucket = entry->bucket;

  if (!spw_entry_is_sample (entry) || !g_str_equal (entry->gpu_id, self->gpu_id))
    return;

  for (guint i = 0; i < SPW_BUCKET_HOLDERS; i++)
    bucket.holders[i].label = spw_history_range_keep_text (self, bucket.holders[i].label);

  self->gpu_name = spw_history_range_keep_text (self, entry->gpu_name);
  spw_history_range_add (self, &bucket);
}

static gpointer
ref_job (gconstpointer record, gpointer user_data)
{
  return spw_job_record_ref ((SpwJobRecord *) record);
}

/* Adds a range of the same GPU that begins where the buckets of this one end. Its episodes are left
 * out while one of this range goes on, since both would be the same. */
void
spw_history_range_append (SpwHistoryRange *self, const SpwHistoryRange *later)
{
  gboolean is_in_episode =
      self->episodes->len > 0 && g_array_index (self->episodes, SpwEpisode, 0).is_open;

  if (self->buckets->len == 0)
    self->gpu_name = spw_history_range_keep_text (self, later->gpu_name);
  if (self->jobs->len == 0)
    g_ptr_array_extend (self->jobs, later->jobs, ref_job, NULL);

  for (guint i = 0; i < later->buckets->len; i++)
    {
      SpwBucket bucket = g_array_index (later->buckets, SpwBucket, i);

      for (guint j = 0; j < SPW_BUCKET_HOLDERS; j++)
        bucket.holders[j].label = spw_history_range_keep_text (self, bucket.holders[j].label);
      spw_history_range_add (self, &bucket);
    }

  for (guint i = later->episodes->len; i > 0 && !is_in_episode; i--)
    {
      SpwEpisode episode = g_array_index (later->episodes, SpwEpisode, i - 1);

      episode.holder = spw_history_range_keep_text (self, episode.holder);
      episode.culprit.label = spw_history_range_keep_text (self, episode.culprit.label);
      episode.spilled.label = spw_history_range_keep_text (self, episode.spilled.label);
      if (episode.begin_ms >= later->from_ms)
        g_array_prepend_val (self->episodes, episode);
    }
}

/* Ends the open episodes as the next writer will, for a store that nobody keeps any more. */
void
spw_history_range_close_episodes (SpwHistoryRange *self, gboolean was_left_cleanly)
{
  for (guint i = 0; i < self->episodes->len; i++)
    {
      SpwEpisode *episode = &g_array_index (self->episodes, SpwEpisode, i);

      episode->was_cut_short |= episode->is_at_risk && !was_left_cleanly;
      episode->is_open = episode->is_at_risk = FALSE;
    }

  for (guint i = 0; i < self->jobs->len; i++)
    spw_job_record_end (self->jobs->pdata[i]);
}

static int
compare_shares (gconstpointer a, gconstpointer b)
{
  return (((const SpwShare *) a)->size < ((const SpwShare *) b)->size) -
         (((const SpwShare *) a)->size > ((const SpwShare *) b)->size);
}

void
spw_history_range_finish (SpwHistoryRange *self)
{
  g_array_sort (self->peaks, compare_shares);
}

/* The bucket that covers @time_ms, or ends at most @tolerance_ms before; NULL in a gap. */
const SpwBucket *
spw_history_range_find (const SpwHistoryRange *self, gint64 time_ms, gint64 tolerance_ms)
{
  for (guint i = self->buckets->len; i > 0; i--)
    {
      const SpwBucket *bucket = &g_array_index (self->buckets, SpwBucket, i - 1);

      if (bucket->time_ms <= time_ms)
        return time_ms <= bucket->time_ms + bucket->span_ms + tolerance_ms ? bucket : NULL;
    }

  return NULL;
}

/* The guard can act a moment before the sample that begins an episode, or after its last. */
gboolean
spw_episode_has_remedy (const SpwEpisode *self, const SpwRemedy *remedy)
{
  const gint64 slack_ms = 3000;

  return remedy->time_ms >= self->begin_ms - slack_ms && remedy->time_ms <= self->end_ms + slack_ms;
}

/* All of it as one bucket, in which everything is unknown if there is none. */
SpwBucket
spw_history_range_sum_up (const SpwHistoryRange *self)
{
  SpwBucket whole = spw_bucket_empty ();

  for (guint i = 0; i < self->buckets->len; i++)
    spw_bucket_merge (&whole, &g_array_index (self->buckets, SpwBucket, i));

  return whole;
}

/* The nearest span that is worth looking at: it has several samples, and no more than is kept. */
gint64
spw_history_range_clamp_span (gint64 span_ms)
{
  return CLAMP (span_ms, 10000, 30 * SPW_DAY_MS);
}

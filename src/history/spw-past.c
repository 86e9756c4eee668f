/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-past.h"

#include "util/spw-text.h"

SpwPast *
spw_past_new (const char *gpu_id, gint64 from_ms, gint64 to_ms, gint64 step_ms)
{
  SpwPast *self = g_atomic_rc_box_new0 (SpwPast);

  self->texts = g_string_chunk_new (1024);
  self->gpu_id = self->gpu_name = spw_past_keep_text (self, gpu_id);
  self->from_ms = from_ms;
  self->to_ms = to_ms;
  self->step_ms = step_ms;
  self->stretches = g_array_new (FALSE, TRUE, sizeof (SpwStretch));
  self->episodes = g_array_new (FALSE, FALSE, sizeof (SpwEpisode));
  self->peaks = g_array_new (FALSE, FALSE, sizeof (SpwShare));
  self->peak_places = g_hash_table_new (NULL, NULL);
  return self;
}

SpwPast *
spw_past_ref (SpwPast *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
past_clear (gpointer data)
{
  SpwPast *self = data;

  g_array_unref (self->stretches);
  g_array_unref (self->episodes);
  g_array_unref (self->peaks);
  g_hash_table_unref (self->peak_places);
  g_string_chunk_free (self->texts);
}

void
spw_past_unref (SpwPast *self)
{
  g_atomic_rc_box_release_full (self, past_clear);
}

/* Returns the one clean copy of @text, which may be NULL, so that equal texts are equal pointers.
 */
const char *
spw_past_keep_text (SpwPast *self, const char *text)
{
  g_autofree char *clean = spw_text_clean (text, SPW_TEXT_MAX);

  return clean != NULL ? g_string_chunk_insert_const (self->texts, clean) : NULL;
}

static void
raise_peak (SpwPast *self, const SpwShare *share)
{
  guint place = GPOINTER_TO_UINT (g_hash_table_lookup (self->peak_places, share->label));

  if (place == 0)
    {
      g_array_append_val (self->peaks, *share);
      g_hash_table_insert (self->peak_places, (gpointer) share->label,
                           GUINT_TO_POINTER (self->peaks->len));
    }
  else if (g_array_index (self->peaks, SpwShare, place - 1).size < share->size)
    g_array_index (self->peaks, SpwShare, place - 1) = *share;
}

/* The labels of @stretch come from spw_past_keep_text(). One that is out of order is left out. */
void
spw_past_add (SpwPast *self, const SpwStretch *stretch)
{
  SpwStretch *last = self->stretches->len > 0
                         ? &g_array_index (self->stretches, SpwStretch, self->stretches->len - 1)
                         : NULL;

  if (stretch->time_ms + stretch->span_ms <= self->from_ms || stretch->time_ms > self->to_ms ||
      (last != NULL && stretch->time_ms <= last->time_ms))
    return;

  for (guint i = 0; i < SPW_STRETCH_HOLDERS && stretch->holders[i].label != NULL; i++)
    raise_peak (self, &stretch->holders[i]);

  /* The minute under way is stored as a whole one, and its later samples fall inside it. */
  if (last != NULL && self->step_ms > 0 &&
      (last->time_ms / self->step_ms == stretch->time_ms / self->step_ms))
    spw_stretch_merge (last, stretch);
  else
    g_array_append_val (self->stretches, *stretch);
}

void
spw_past_add_entry (SpwPast *self, const SpwEntry *entry)
{
  SpwStretch stretch = entry->stretch;

  if (!g_str_equal (entry->gpu_id, self->gpu_id))
    return;

  for (guint i = 0; i < SPW_STRETCH_HOLDERS; i++)
    stretch.holders[i].label = spw_past_keep_text (self, stretch.holders[i].label);

  self->gpu_name = spw_past_keep_text (self, entry->gpu_name);
  spw_past_add (self, &stretch);
}

static int
compare_shares (gconstpointer a, gconstpointer b)
{
  return (((const SpwShare *) a)->size < ((const SpwShare *) b)->size) -
         (((const SpwShare *) a)->size > ((const SpwShare *) b)->size);
}

void
spw_past_finish (SpwPast *self)
{
  g_array_sort (self->peaks, compare_shares);
}

/* The stretch that covers @time_ms, or ends at most @tolerance_ms before; NULL in a gap. */
const SpwStretch *
spw_past_find (const SpwPast *self, gint64 time_ms, gint64 tolerance_ms)
{
  for (guint i = self->stretches->len; i > 0; i--)
    {
      const SpwStretch *stretch = &g_array_index (self->stretches, SpwStretch, i - 1);

      if (stretch->time_ms <= time_ms)
        return time_ms <= stretch->time_ms + stretch->span_ms + tolerance_ms ? stretch : NULL;
    }

  return NULL;
}

/* All of it as one stretch, in which everything is unknown if there is none. */
SpwStretch
spw_past_sum_up (const SpwPast *self)
{
  SpwStretch whole = { 0 };

  spw_fields_init (spw_stretch_fields, &whole);
  whole.samples = 0;
  for (guint i = 0; i < self->stretches->len; i++)
    spw_stretch_merge (&whole, &g_array_index (self->stretches, SpwStretch, i));

  return whole;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What is known of one GPU between two times. Ref-counted, and not changed once it is finished. */

#pragma once

#include "history/spw-stretch.h"

typedef struct
{
  gint64 begin_ms;
  gint64 end_ms;
  gint64 severity;
  gint64 free_min;
  const char *holder; /* the top one when least was free; nullable */
  gboolean is_open;
  gboolean was_cut_short; /* Spillway stopped in it without a clean exit */
} SpwEpisode;

typedef struct
{
  const char *gpu_id;
  const char *gpu_name;
  gint64 from_ms;
  gint64 to_ms;
  gint64 step_ms;    /* stretches that begin in one step are merged; 0 keeps them as stored */
  GArray *stretches; /* of SpwStretch, oldest first */
  GArray *episodes;  /* of SpwEpisode, newest first */
  GArray *peaks;     /* of SpwShare, largest first */

  GStringChunk *texts;     /* owns all of the above's */
  GHashTable *peak_places; /* label → its place in peaks, from 1, until they are sorted */
} SpwPast;

SpwPast *spw_past_new (const char *gpu_id, gint64 from_ms, gint64 to_ms, gint64 step_ms);
SpwPast *spw_past_ref (SpwPast *self);
void spw_past_unref (SpwPast *self);
const char *spw_past_keep_text (SpwPast *self, const char *text);
void spw_past_add (SpwPast *self, const SpwStretch *stretch);
void spw_past_add_entry (SpwPast *self, const SpwEntry *entry);
void spw_past_finish (SpwPast *self);
const SpwStretch *spw_past_find (const SpwPast *self, gint64 time_ms, gint64 tolerance_ms);
SpwStretch spw_past_sum_up (const SpwPast *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwPast, spw_past_unref)

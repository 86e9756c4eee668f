/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What is known of one GPU between two times. Ref-counted, and not changed once it is finished. */

#pragma once

#include "history/spw-entry.h"

/* A range has up to this many jobs, and one more if there are others. */
#define SPW_RANGE_JOBS 30

typedef struct
{
  gint64 begin_ms;
  gint64 end_ms;
  gint64 severity;
  gint64 free_min;
  const char *holder; /* the top one when least was free; nullable */
  gboolean is_open;
  gboolean was_cut_short; /* Spillway stopped in it without a clean exit */
  gboolean is_at_risk;    /* it is open, and counts as cut short if nothing more is written */
  SpwShare culprit;       /* who grew most in it, and by how much; no label if nobody did */
  gint64 culprit_pid;
  SpwShare spilled; /* likewise, who spilled most */
} SpwEpisode;

/* Where and when the record breaks off. */
typedef struct
{
  char *gpu_id; /* owned; NULL if it does not */
  gint64 time_ms;
} SpwFreeze;

typedef struct
{
  const char *gpu_id;
  const char *gpu_name;
  gint64 from_ms;
  gint64 to_ms;
  gint64 step_ms;         /* buckets that begin in one step are merged; 0 keeps them as stored */
  GArray *buckets;        /* of SpwBucket, oldest first */
  GArray *episodes;       /* of SpwEpisode, newest first */
  GPtrArray *remedies;    /* of SpwRemedy, newest first */
  GPtrArray *faults;      /* of SpwFault, newest first */
  const char *job_search; /* a part of a name; empty for the range's own jobs, and NULL for none */
  GPtrArray *jobs;        /* of SpwJobRecord, newest first */
  GArray *peaks;          /* of SpwShare, largest first */
  gboolean has_more;      /* it came in pages, and further buckets have yet to be asked for */

  GStringChunk *texts;     /* owns all of the above's */
  GHashTable *peak_places; /* label → its place in peaks, from 1, until they are sorted */
} SpwHistoryRange;

SpwHistoryRange *
spw_history_range_new (const char *gpu_id, gint64 from_ms, gint64 to_ms, gint64 step_ms);
SpwHistoryRange *spw_history_range_ref (SpwHistoryRange *self);
void spw_history_range_unref (SpwHistoryRange *self);
const char *spw_history_range_keep_text (SpwHistoryRange *self, const char *text);
void spw_history_range_add (SpwHistoryRange *self, const SpwBucket *bucket);
void spw_history_range_add_entry (SpwHistoryRange *self, const SpwEntry *entry);
void spw_history_range_raise_peak (SpwHistoryRange *self, SpwShare share);
void spw_history_range_append (SpwHistoryRange *self, const SpwHistoryRange *later);
void spw_history_range_close_episodes (SpwHistoryRange *self, gboolean was_left_cleanly);
gint64 spw_history_range_clamp_span (gint64 span_ms);
void spw_history_range_finish (SpwHistoryRange *self);
const SpwBucket *
spw_history_range_find (const SpwHistoryRange *self, gint64 time_ms, gint64 tolerance_ms);
const SpwBucket *spw_history_range_get_last (const SpwHistoryRange *self);
gboolean spw_episode_has_remedy (const SpwEpisode *self, const SpwRemedy *remedy);
SpwBucket spw_history_range_sum_up (const SpwHistoryRange *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwHistoryRange, spw_history_range_unref)

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-hidden-spill.h"

#include "rules/spw-trace.h"

/* A spill begins with this much growth within this time, which a kernel's drift does not reach. */
#define ONSET_BYTES (512 * SPW_MIB)
#define ONSET_PER_MILLE_OF_RAM 5
#define ONSET_WITHIN_S 30

/* Less than this is no spill, and no evidence against a process. */
#define LEAST_BYTES (256 * SPW_MIB)

/* What the driver may take of RAM for itself while a job that fits fills the card. */
#define LOAD_ALLOWANCE SPW_GIB

/* For this long after its end a spill is given as 0, so that the rules see it go. */
#define LINGER_S 10

typedef struct
{
  double time_s;
  gint64 unexplained;
  gint64 other_gtt;      /* of GPUs that tell theirs, which may be unexplained RAM too */
  gint64 other_gtt_rise; /* the most that it has been above that since */
  gint64 room;
} Point;

/* The control group of a process on a full card. */
typedef struct
{
  SpwTrace *charged;
  gint64 before; /* what was charged before the spill */
  double seen_s;
  gint64 job; /* of all its processes on full cards; unknown if they are of several */
  SpwProcessSample *first;
  SpwDeviceSample *card;
} Group;

struct _SpwHiddenSpill
{
  GArray *points; /* of Point, oldest first: since a card became full, and the one before */
  gboolean goes_by_groups; /* the host's figure is not known */
  gboolean is_suspected;   /* by the last sample alone */
  gboolean is_spilling;
  Point before;

  GHashTable *groups; /* path → Group */
  GStrv spilled_on;   /* the ids of the cards that had a spill lately */
  double spilled_s;
};

static void
group_free (gpointer group)
{
  g_array_unref (((Group *) group)->charged);
  g_free (group);
}

SpwHiddenSpill *
spw_hidden_spill_new (void)
{
  SpwHiddenSpill *self = g_new0 (SpwHiddenSpill, 1);

  self->points = g_array_new (FALSE, FALSE, sizeof (Point));
  self->groups = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, group_free);
  return self;
}

void
spw_hidden_spill_free (SpwHiddenSpill *self)
{
  g_array_unref (self->points);
  g_hash_table_unref (self->groups);
  g_strfreev (self->spilled_on);
  g_free (self);
}

static gboolean
could_spill (const SpwDeviceSample *card)
{
  return spw_device_sample_is_full (card) && !card->stale;
}

/* The fullest card that could spill; NULL if none could. */
static SpwDeviceSample *
find_fullest (const GPtrArray *cards)
{
  SpwDeviceSample *fullest = NULL;

  for (guint i = 0; i < cards->len; i++)
    {
      SpwDeviceSample *card = g_ptr_array_index (cards, i);

      if (could_spill (card) && (fullest == NULL || card->free < fullest->free))
        fullest = card;
    }

  return fullest;
}

static void
follow_group (SpwHiddenSpill *self, SpwDeviceSample *card, SpwProcessSample *process, double now_s)
{
  Group *group = g_hash_table_lookup (self->groups, process->cgroup);

  if (group == NULL)
    {
      group = g_new (Group, 1);
      *group = (Group){ spw_trace_new (), process->cgroup_unexplained, NAN };
      g_hash_table_insert (self->groups, g_strdup (process->cgroup), group);
    }

  if (group->seen_s != now_s)
    *group = (Group){ group->charged, group->before, now_s, process->job, process, card };
  else if (group->job != process->job)
    group->job = SPW_UNKNOWN;

  spw_trace_add (group->charged, now_s, process->cgroup_unexplained, ONSET_WITHIN_S);
  if (!self->is_spilling)
    group->before = spw_trace_get (group->charged, now_s - ONSET_WITHIN_S);
}

/* Returns what is charged to all of them beyond what they had before. */
static gint64
follow_groups (SpwHiddenSpill *self, const GPtrArray *cards, double now_s)
{
  GHashTableIter iter;
  gint64 sum = 0;
  Group *group;

  for (guint i = 0; i < cards->len; i++)
    {
      SpwDeviceSample *card = g_ptr_array_index (cards, i);

      for (guint j = 0; could_spill (card) && j < card->processes->len; j++)
        if (spw_is_known (((SpwProcessSample *) card->processes->pdata[j])->cgroup_unexplained))
          follow_group (self, card, card->processes->pdata[j], now_s);
    }

  g_hash_table_iter_init (&iter, self->groups);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &group))
    if (group->seen_s != now_s)
      g_hash_table_iter_remove (&iter);
    else
      sum = spw_size_add (sum, spw_size_subtract (group->first->cgroup_unexplained, group->before));

  return sum;
}

static Point
measure (const SpwSnapshot *snapshot)
{
  Point point = { snapshot->boottime_s, snapshot->host.memory_unexplained, 0, 0,
                  spw_host_sample_get_room (&snapshot->host) };

  for (guint i = 0; i < snapshot->devices->len; i++)
    point.other_gtt =
        spw_size_add (point.other_gtt, ((SpwDeviceSample *) snapshot->devices->pdata[i])->gtt_used);

  return point;
}

/* What another GPU has taken explains growth even once it is freed, since it may stay in a pool.
 * Call it for each sample. */
static gint64
follow_growth (Point *from, const Point *now)
{
  from->other_gtt_rise = MAX (from->other_gtt_rise, now->other_gtt - from->other_gtt);
  return now->unexplained - from->unexplained - from->other_gtt_rise;
}

static gint64
get_onset (const SpwHostSample *host)
{
  return MAX (ONSET_BYTES, host->memory_total / 1000 * ONSET_PER_MILLE_OF_RAM);
}

/* Sets the start of a spill to the recent point since which most has gone. Returns that amount. */
static gint64
find_start (SpwHiddenSpill *self, const Point *now)
{
  gint64 most = 0;

  for (guint i = 0; i < self->points->len; i++)
    {
      Point *point = &g_array_index (self->points, Point, i);
      gint64 growth = follow_growth (point, now);

      if (growth > most)
        self->before = *point;
      most = MAX (most, growth);
    }

  return most;
}

/* Pages that were just freed wait on the CPUs' own lists, under no heading. */
static gboolean
was_much_freed (const GArray *points, const Point *now)
{
  return points->len > 0 &&
         now->room - g_array_index (points, Point, points->len - 1).room >= LEAST_BYTES;
}

/* What has spilled by the host's figure. */
static gint64
follow_host (SpwHiddenSpill *self, const SpwSnapshot *snapshot, gboolean is_full)
{
  Point now = measure (snapshot);
  gint64 spilled;

  if (!is_full || self->is_spilling || was_much_freed (self->points, &now))
    g_array_set_size (self->points, 0);
  while (self->points->len > 0 &&
         now.time_s - g_array_index (self->points, Point, 0).time_s > ONSET_WITHIN_S)
    g_array_remove_index (self->points, 0);

  spilled =
      is_full && self->is_spilling ? follow_growth (&self->before, &now) : find_start (self, &now);
  now.unexplained += is_full ? 0 : LOAD_ALLOWANCE;
  g_array_append_val (self->points, now);
  return spilled;
}

static void
add_spill (SpwHiddenSpill *self, SpwDeviceSample *card, gint64 size)
{
  card->spilled = card->gtt_used = spw_size_add (card->spilled, size);
  card->spill_is_estimate = TRUE;
  spw_words_add (&self->spilled_on, card->id);
}

/* A job gets what its control group has gained, if it has that group to itself. The rest is
 * nobody's, and goes to a card that is known to spill, or else to the @fullest. */
static void
share_out (SpwHiddenSpill *self, gint64 spilled, SpwDeviceSample *fullest)
{
  GHashTableIter iter;
  Group *group;

  g_hash_table_iter_init (&iter, self->groups);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &group))
    {
      gint64 share = MIN (group->first->cgroup_unexplained - group->before, spilled);

      if (share < LEAST_BYTES || !spw_is_known (group->job))
        continue;

      group->first->spilled = group->first->gtt = share;
      group->first->gtt_is_estimate = TRUE;
      add_spill (self, group->card, share);
      fullest = group->card;
      spilled -= share;
    }

  add_spill (self, fullest, spilled);
}

static void
linger (SpwHiddenSpill *self, const GPtrArray *cards, double now_s)
{
  if (now_s - self->spilled_s > LINGER_S)
    g_clear_pointer (&self->spilled_on, g_strfreev);

  for (guint i = 0; self->spilled_on != NULL && i < cards->len; i++)
    if (g_strv_contains ((const char *const *) self->spilled_on,
                         ((SpwDeviceSample *) cards->pdata[i])->id))
      add_spill (self, cards->pdata[i], 0);
}

/* A driver stops answering just when memory runs out, which must not end the spill. */
static gboolean
is_blind (const GPtrArray *cards)
{
  for (guint i = 0; i < cards->len; i++)
    if (((SpwDeviceSample *) cards->pdata[i])->state == SPW_STATE_STALLED)
      return TRUE;

  return FALSE;
}

/* Fills in the spill of the @cards, which are those of @snapshot's devices whose driver hides it.
 * They must have their processes. */
void
spw_hidden_spill_infer (SpwHiddenSpill *self, const SpwSnapshot *snapshot, const GPtrArray *cards)
{
  SpwDeviceSample *fullest = find_fullest (cards);
  gboolean goes_by_groups = !spw_is_known (snapshot->host.memory_unexplained);
  gboolean was_suspected = self->is_suspected;
  gint64 spilled;

  if (fullest == NULL && is_blind (cards))
    return;

  if (goes_by_groups != self->goes_by_groups)
    {
      g_array_set_size (self->points, 0);
      self->is_spilling = was_suspected = FALSE;
      self->goes_by_groups = goes_by_groups;
    }

  spilled = follow_groups (self, cards, snapshot->boottime_s);
  if (!goes_by_groups)
    spilled = follow_host (self, snapshot, fullest != NULL);

  self->is_suspected = spilled >= (self->is_spilling ? LEAST_BYTES : get_onset (&snapshot->host));
  self->is_spilling = self->is_suspected && was_suspected;
  if (self->is_spilling)
    {
      share_out (self, spilled, fullest);
      self->spilled_s = snapshot->boottime_s;
    }

  linger (self, cards, snapshot->boottime_s);
}

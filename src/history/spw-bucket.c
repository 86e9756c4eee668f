/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-bucket.h"

#define FIELD(member) SPW_FIELD (SpwBucket, member, COUNT)
#define PART(range, part)                                                                          \
  {                                                                                                \
#range "_" #part, SPW_FIELD_COUNT, FALSE,                                                      \
        offsetof(SpwBucket, range) + offsetof(SpwStats, part)                                      \
  }
#define RANGE(range) PART (range, min), PART (range, mean), PART (range, max)

const SpwField spw_bucket_fields[] = {
  FIELD (time_ms), FIELD (span_ms),  FIELD (samples),  FIELD (severity),    FIELD (capacity),
  FIELD (low),     FIELD (critical), FIELD (free_min), FIELD (spilled_max), RANGE (used),
  RANGE (gtt),     RANGE (busy),     { NULL },
};

/* One without samples, in which all is unknown. */
SpwBucket
spw_bucket_empty (void)
{
  SpwBucket bucket = { 0 };

  spw_fields_init (spw_bucket_fields, &bucket);
  bucket.samples = 0;
  return bucket;
}

static gint64
least_known (gint64 a, gint64 b)
{
  return spw_is_known (MIN (a, b)) ? MIN (a, b) : MAX (a, b);
}

static void
merge_range (SpwStats *self, const SpwStats *other, double other_weight)
{
  self->min = least_known (self->min, other->min);
  self->max = MAX (self->max, other->max);
  if (spw_is_known (MIN (self->mean, other->mean)))
    self->mean += llround ((double) (other->mean - self->mean) * other_weight);
  else
    self->mean = MAX (self->mean, other->mean);
}

static void
raise_holder (SpwBucket *self, SpwShare share)
{
  guint place = 0;

  while (place + 1 < SPW_BUCKET_HOLDERS && self->holders[place].label != NULL &&
         self->holders[place].label != share.label &&
         !g_str_equal (self->holders[place].label, share.label))
    place++;
  if (self->holders[place].label != NULL && self->holders[place].size >= share.size)
    return;

  for (; place > 0 && self->holders[place - 1].size < share.size; place--)
    self->holders[place] = self->holders[place - 1];
  self->holders[place] = share;
}

/* Extends @self, which may be zeroed, by a later bucket. No peak is lost. */
void
spw_bucket_merge (SpwBucket *self, const SpwBucket *later)
{
  double weight = (double) later->samples / (double) MAX (self->samples + later->samples, 1);

  if (self->samples == 0)
    {
      *self = *later;
      return;
    }

  self->span_ms = MAX (self->span_ms, later->time_ms + later->span_ms - self->time_ms);
  self->samples += later->samples;
  self->severity = MAX (self->severity, later->severity);
  self->capacity = MAX (self->capacity, later->capacity);
  self->low = spw_is_known (later->low) ? later->low : self->low;
  self->critical = spw_is_known (later->critical) ? later->critical : self->critical;
  self->free_min = least_known (self->free_min, later->free_min);
  self->spilled_max = MAX (self->spilled_max, later->spilled_max);
  merge_range (&self->used, &later->used, weight);
  merge_range (&self->gtt, &later->gtt, weight);
  merge_range (&self->busy, &later->busy, weight);
  for (guint i = 0; i < SPW_BUCKET_HOLDERS && later->holders[i].label != NULL; i++)
    raise_holder (self, later->holders[i]);
}

/* Whether no sample is missing between the two. */
gboolean
spw_bucket_is_followed_by (const SpwBucket *self, const SpwBucket *next)
{
  return next->time_ms - (self->time_ms + self->span_ms) <=
         1000 + (self->samples == 1 ? MIN (self->span_ms, SPW_MINUTE_MS - 2000) / 2 : 0);
}

const char *
spw_severity_to_string (gint64 severity)
{
  static const char *const names[] = { "none", "low", "critical", "spill" };

  return names[CLAMP (severity, SPW_SEVERITY_NONE, SPW_SEVERITY_SPILL)];
}

/* A recording need not have the time of day. */
gint64
spw_snapshot_get_time_ms (const SpwSnapshot *snapshot)
{
  if (snapshot->time == NULL)
    return (gint64) CLAMP (snapshot->boottime_s * 1000, 0, 1e14);

  return MAX (g_date_time_to_unix (snapshot->time) * 1000 +
                  g_date_time_get_microsecond (snapshot->time) / 1000,
              0);
}

/* A new time in UTC. */
GDateTime *
spw_time_from_ms (gint64 time_ms)
{
  g_autoptr (GDateTime) seconds =
      g_date_time_new_from_unix_utc (CLAMP (time_ms / 1000, 0, G_GINT64_CONSTANT (250000000000)));

  return g_date_time_add (seconds, time_ms % 1000 * G_TIME_SPAN_MILLISECOND);
}

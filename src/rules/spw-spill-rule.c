/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-spill-rule.h"

#include "base/spw-streak.h"
#include "rules/spw-trace.h"

#define SPILL_BYTES (256 * SPW_MIB)
#define BUSY_FOR_S 3
#define LINGER_S 60
#define GONE_AFTER_S 5
#define SURGE_BYTES (512 * SPW_MIB)
#define SURGE_WITHIN_S 30

/* What has spilled is steady once it has not grown by this much for LINGER_S. */
#define GROWTH_BYTES (64 * SPW_MIB)

typedef struct
{
  gint64 pid;
  SpwStreak busy;
} Worker;

typedef struct
{
  double time_s;
  gint64 gtt_used;
  gint64 unasked; /* the part of it that no visible process asked for; can be negative */
} GttPoint;

struct _SpwSpillRule
{
  GArray *workers;   /* of Worker: the processes that are busy now */
  double suffered_s; /* when one was last seen working from spilled memory */

  SpwStreak none_spilled;

  SpwTrace *spilled;
  double stirred_s; /* when spilled memory last grew, or was in use */

  GArray *gtt; /* of GttPoint, oldest first */
  gboolean surged;
  GttPoint before_surge;

  gint64 harmless_gtt; /* what no process explained when VRAM last had room */
};

SpwSpillRule *
spw_spill_rule_new (void)
{
  SpwSpillRule *self = g_new0 (SpwSpillRule, 1);

  self->workers = g_array_new (FALSE, FALSE, sizeof (Worker));
  self->gtt = g_array_new (FALSE, FALSE, sizeof (GttPoint));
  self->spilled = spw_trace_new ();
  self->suffered_s = self->stirred_s = -INFINITY;

  return self;
}

void
spw_spill_rule_free (SpwSpillRule *self)
{
  g_array_unref (self->workers);
  g_array_unref (self->gtt);
  g_array_unref (self->spilled);
  g_free (self);
}

/* A suspend moves all of VRAM to RAM, so nothing may be compared across a gap. */
void
spw_spill_rule_interrupt (SpwSpillRule *self)
{
  g_array_set_size (self->workers, 0);
  g_array_set_size (self->gtt, 0);
  g_array_set_size (self->spilled, 0);
}

static Worker
find_worker (const GArray *workers, gint64 pid)
{
  for (guint i = 0; i < workers->len; i++)
    if (g_array_index (workers, Worker, i).pid == pid)
      return g_array_index (workers, Worker, i);

  return (Worker){ .pid = pid };
}

/* Spill can outlast the pressure that caused it, but only hurts a process that is working. */
static SpwSpill
judge_workers (SpwSpillRule *self, const SpwDeviceSample *device, double now_s)
{
  g_autoptr (GArray) before = g_steal_pointer (&self->workers);
  gboolean suspected = FALSE, has_spilled = FALSE;

  self->workers = g_array_new (FALSE, FALSE, sizeof (Worker));
  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);
      Worker worker;

      has_spilled |= process->spilled >= SPILL_BYTES;
      if (process->spilled < SPILL_BYTES || !spw_device_sample_is_worked_by (device, process))
        continue;

      suspected = TRUE;
      worker = find_worker (before, process->pid);
      if (spw_streak_update (&worker.busy, TRUE, now_s, BUSY_FOR_S))
        self->suffered_s = now_s;
      g_array_append_val (self->workers, worker);
    }

  /* The verdict waits out a pause in the work, but not memory that has come back or been freed. */
  if (spw_streak_update (&self->none_spilled, !has_spilled, now_s, GONE_AFTER_S))
    self->suffered_s = -INFINITY;
  if (now_s - self->suffered_s < LINGER_S)
    return SPW_SPILL_SPILLING;

  return suspected ? SPW_SPILL_SUSPECTED : SPW_SPILL_NONE;
}

static gint64
sum_spilled_in_use (const SpwDeviceSample *device)
{
  gint64 sum = 0;

  for (guint i = 0; i < device->processes->len; i++)
    if (spw_device_sample_is_worked_by (device, device->processes->pdata[i]))
      sum = spw_size_add (sum, ((SpwProcessSample *) device->processes->pdata[i])->spilled);

  return sum;
}

/* Judges what has spilled while VRAM is short. An evicted buffer returns only when its owner works,
 * so an idle program's leftovers stay for good. They are harmless while there is room for them. */
static gboolean
judge_pressure (SpwSpillRule *self, const SpwDeviceSample *device, SpwLevel level, double now_s)
{
  gint64 before = spw_trace_get (self->spilled, now_s - SURGE_WITHIN_S);
  gboolean has_grown = device->spilled > spw_trace_get (self->spilled, now_s) &&
                       spw_size_subtract (device->spilled, before) >= GROWTH_BYTES;

  spw_trace_add (self->spilled, now_s, device->spilled, SURGE_WITHIN_S);
  if (has_grown || sum_spilled_in_use (device) >= SPILL_BYTES)
    self->stirred_s = now_s;

  if (level < SPW_LEVEL_LOW || device->spilled < SPILL_BYTES)
    return FALSE;

  return level == SPW_LEVEL_CRITICAL || device->spilled > device->free ||
         now_s - self->stirred_s < LINGER_S;
}

static GttPoint
measure_gtt (const SpwDeviceSample *device, double now_s)
{
  gint64 asked = 0;

  /* Older kernels do not tell what was asked for. Then only the top holder is suspect. */
  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      asked = spw_size_add (asked, spw_is_known (process->gtt_requested) || i == 0
                                       ? process->gtt_requested
                                       : process->gtt);
    }

  return (GttPoint){ now_s, device->gtt_used, device->gtt_used - asked };
}

/* Both figures must have grown: a process that drops out of sight only raises the unasked one. */
static gint64
get_growth (const GttPoint *from, const GttPoint *to)
{
  return MIN (to->gtt_used - from->gtt_used, to->unasked - from->unasked);
}

/* Catches the processes that cannot be read. */
static gboolean
judge_surge (SpwSpillRule *self, const SpwDeviceSample *device, SpwLevel level, double now_s)
{
  GttPoint now = measure_gtt (device, now_s);

  if (level == SPW_LEVEL_OK)
    self->surged = FALSE;
  if (!spw_is_known (device->gtt_used))
    return self->surged;

  if (self->surged && get_growth (&self->before_surge, &now) < SPILL_BYTES)
    self->surged = FALSE;

  while (self->gtt->len > 0 &&
         now_s - g_array_index (self->gtt, GttPoint, 0).time_s > SURGE_WITHIN_S)
    g_array_remove_index (self->gtt, 0);

  for (guint i = 0; i < self->gtt->len && level == SPW_LEVEL_CRITICAL && !self->surged; i++)
    {
      self->before_surge = g_array_index (self->gtt, GttPoint, i);
      self->surged = get_growth (&self->before_surge, &now) >= SURGE_BYTES;
    }
  g_array_append_val (self->gtt, now);

  return self->surged;
}

/* Whether a full GPU has GTT that could be the spill of a process that cannot be read. With no
 * growth seen, only GTT that was already there while VRAM had room is known not to be. */
static gboolean
may_hide_spill (SpwSpillRule *self, const SpwDeviceSample *device, SpwLevel level)
{
  gint64 unexplained = spw_device_sample_get_unexplained_gtt (device);

  if (level == SPW_LEVEL_OK || level == SPW_LEVEL_LOW)
    self->harmless_gtt = MAX (unexplained, 0);

  return level == SPW_LEVEL_CRITICAL && unexplained - self->harmless_gtt >= SURGE_BYTES;
}

SpwSpill
spw_spill_rule_judge (SpwSpillRule *self,
                      const SpwDeviceSample *device,
                      SpwLevel level,
                      double now_s)
{
  gboolean has_signal = spw_is_known (device->spilled) || spw_is_known (device->gtt_used);
  gboolean has_surged, is_pressed, is_in_doubt;
  SpwSpill workers;

  if (device->integrated || device->state == SPW_STATE_ASLEEP || device->state == SPW_STATE_LOST)
    {
      spw_spill_rule_interrupt (self);
      self->suffered_s = self->stirred_s = -INFINITY;
      self->surged = FALSE;

      return has_signal || device->integrated ? SPW_SPILL_NONE : SPW_SPILL_UNKNOWN;
    }

  /* Each of these follows the samples, so none may be skipped. */
  workers = judge_workers (self, device, now_s);
  has_surged = judge_surge (self, device, level, now_s);
  is_pressed = judge_pressure (self, device, level, now_s);
  is_in_doubt = may_hide_spill (self, device, level);

  if (has_surged || is_pressed)
    return SPW_SPILL_SPILLING;
  if (workers == SPW_SPILL_NONE && (is_in_doubt || !has_signal))
    return SPW_SPILL_UNKNOWN;

  return workers;
}

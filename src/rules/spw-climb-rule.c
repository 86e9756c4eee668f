/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-climb-rule.h"

#include <math.h>

#include "rules/spw-trace.h"

#define STEADY_WITHIN_S 60
#define FAST_WITHIN_S 5

/* A fast climb shows in two spans of this length in a row, so that one allocation is none. */
#define FAST_SPAN_S 1

/* With more free than this, a climb may be a model that is about to settle. */
#define ROOMY_PERCENT 31

/* What a model is taken to need beyond its weights, for its cache and buffers. */
#define CACHE_PERCENT 25

/* The warning stays up through a pause in the climb. The same process gets another only after a
 * longer one. */
#define LINGER_S 10
#define NEW_CLIMB_AFTER_S 60

/* What is worth sampling faster: a fall of this much in a span, or near a threshold in ten. */
#define FAST_FALL (256 * SPW_MIB)
#define SLOW_FALL (128 * SPW_MIB)
#define NEAR_BYTES (1024 * SPW_MIB)
#define CALM_AFTER_S 3

/* A sample that is a hair early must count for the time that it was due at. */
#define SLACK_S 0.1

struct _SpwClimbRule
{
  SpwTrace *free;
  double filling_s;   /* when it last was */
  gint64 warned_free; /* at the last warning */
  gint64 warned_pid;  /* its recent culprit; 0 for none */
  double restless_s;
};

SpwClimbRule *
spw_climb_rule_new (void)
{
  SpwClimbRule *self = g_new (SpwClimbRule, 1);

  *self = (SpwClimbRule){ spw_trace_new (), -INFINITY, SPW_UNKNOWN, 0, -INFINITY };
  return self;
}

void
spw_climb_rule_free (SpwClimbRule *self)
{
  g_array_unref (self->free);
  g_free (self);
}

void
spw_climb_rule_interrupt (SpwClimbRule *self)
{
  g_array_set_size (self->free, 0);
}

/* How much free memory fell in the @span_s before @end_s. */
static gint64
get_fall (SpwClimbRule *self, double end_s, double span_s)
{
  return spw_trace_get (self->free, end_s - span_s + SLACK_S) -
         spw_trace_get (self->free, end_s + SLACK_S);
}

/* Bytes a second; 0 unless it fell in both spans. */
static double
measure_fast_rate (SpwClimbRule *self, double now_s, double span_s)
{
  gint64 later = get_fall (self, now_s, span_s), earlier = get_fall (self, now_s - span_s, span_s);

  if (MIN (later, earlier) < FAST_FALL)
    return 0;

  return (double) MIN (later, 2 * earlier) / span_s;
}

/* What the recent culprit has yet to take of its need, or failing that of its weights and of
 * @extra_percent more. Unknown unless it is a model that is loading and whose size is known. */
static gint64
get_rest_of_load (const SpwSnapshot *snapshot,
                  const SpwDeviceSample *device,
                  const SpwDeviceVerdict *verdict,
                  int extra_percent)
{
  const SpwProcessSample *recent_culprit = verdict->recent_culprit.process;

  if (recent_culprit != NULL && verdict->loading_need > 0)
    return spw_size_subtract (verdict->loading_need,
                              spw_device_sample_get_held (device, recent_culprit));

  for (guint i = 0; recent_culprit != NULL && i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);
      gint64 size = spw_is_known (model->vram) ? model->vram : model->size;

      if (spw_is_known (size))
        size += size / 100 * extra_percent;

      /* A model can be spread over several cards. */
      if (model->pid == recent_culprit->pid && g_strcmp0 (model->state, "loading") == 0 &&
          !model->on_cpu_is_asked &&
          spw_snapshot_get_held (snapshot, recent_culprit->pid) ==
              spw_device_sample_get_held (device, recent_culprit))
        return spw_size_subtract (size, spw_device_sample_get_held (device, recent_culprit));
    }

  return SPW_UNKNOWN;
}

static gboolean
is_filling (const SpwSnapshot *snapshot,
            const SpwDeviceSample *device,
            double fast_rate,
            SpwDeviceVerdict *verdict)
{
  gboolean cannot_fit = get_rest_of_load (snapshot, device, verdict, 0) > device->free;
  gint64 rest = get_rest_of_load (snapshot, device, verdict, CACHE_PERCENT);
  double fast_s = (double) device->free / fast_rate;
  gboolean is_roomy = device->free >= device->capacity / 100 * ROOMY_PERCENT;

  if (rest > 0 && rest <= device->free)
    return FALSE;

  if (fast_rate > 0 && (cannot_fit || (!is_roomy && fast_s <= FAST_WITHIN_S)))
    {
      verdict->full_in_s = fast_s;
      return TRUE;
    }

  return (cannot_fit || !is_roomy) && verdict->full_in_s <= STEADY_WITHIN_S;
}

static gboolean
is_restless (SpwClimbRule *self,
             const SpwDeviceSample *device,
             const SpwDeviceVerdict *verdict,
             double now_s,
             double span_s)
{
  gboolean is_near = device->free < verdict->low + NEAR_BYTES;

  return get_fall (self, now_s, span_s) >= FAST_FALL ||
         (is_near && (get_fall (self, now_s, 10 * FAST_SPAN_S) >= SLOW_FALL ||
                      verdict->spill_growth >= SLOW_FALL ||
                      verdict->recent_culprit.grew_lately >= SPW_NOTABLE_GROWTH));
}

/* Completes a @verdict that has its trend and culprit. Returns whether a warning begins. */
gboolean
spw_climb_rule_judge (SpwClimbRule *self,
                      const SpwSnapshot *snapshot,
                      const SpwDeviceSample *device,
                      SpwDeviceVerdict *verdict)
{
  double now_s = snapshot->boottime_s, span_s = fmax (snapshot->interval_s, FAST_SPAN_S);
  gboolean is_pressed = verdict->severity >= SPW_SEVERITY_CRITICAL;
  gint64 pid = verdict->recent_culprit.process != NULL ? verdict->recent_culprit.process->pid : 0;
  gboolean is_new =
      now_s - self->filling_s >= (pid == self->warned_pid ? NEW_CLIMB_AFTER_S : LINGER_S);

  spw_trace_add (self->free, now_s, device->free, 10 * span_s);
  if (!spw_is_known (device->free) || !spw_is_known (device->capacity) || verdict->hardly_used)
    return FALSE;

  if (is_restless (self, device, verdict, now_s, span_s))
    self->restless_s = now_s;
  verdict->is_restless = now_s - self->restless_s < CALM_AFTER_S;

  /* Memory that has come back ends the climb at once. */
  if (device->free > self->warned_free + NEAR_BYTES)
    self->filling_s = -INFINITY;

  if (is_pressed ||
      !is_filling (snapshot, device, measure_fast_rate (self, now_s, span_s), verdict))
    {
      verdict->is_filling = !is_pressed && now_s - self->filling_s < LINGER_S;
      return FALSE;
    }

  self->filling_s = now_s;
  self->warned_pid = pid;
  self->warned_free = is_new ? device->free : self->warned_free;
  verdict->is_filling = TRUE;
  return is_new;
}

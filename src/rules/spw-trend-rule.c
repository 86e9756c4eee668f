/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-trend-rule.h"

#include "rules/spw-trace.h"

#define CHANGE_SPAN_S 60
#define RECALL_SPAN_S 125

/* The long span sees through a leak that comes in steps; the short one catches a fast one. */
#define LONG_SPAN_S 60
#define SHORT_SPAN_S 16
#define N_QUARTERS 4
#define FIT_POINTS 16
#define FORECAST_UP_TO_S 3600

#define LOADED_BYTES (256 * SPW_MIB)

/* A sample that is a hair late must count for the time that it was due at. */
#define SLACK_S 0.1

typedef struct
{
  gint64 pid;
  gint64 start_ticks;
  SpwTrace *held;
  gint64 gtt_before_load; /* the device's, when the process last held little */
  gboolean saw_load;
  double seen_s;
} Track;

struct _SpwTrendRule
{
  SpwTrace *free;
  GHashTable *tracks; /* PID → Track */
  double previous_s;  /* NAN before the first sample */
  gint64 previous_gtt;
};

static void
track_free (gpointer track)
{
  g_array_unref (((Track *) track)->held);
  g_free (track);
}

SpwTrendRule *
spw_trend_rule_new (void)
{
  SpwTrendRule *self = g_new0 (SpwTrendRule, 1);

  self->free = spw_trace_new ();
  self->tracks = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, track_free);
  self->previous_s = NAN;

  return self;
}

void
spw_trend_rule_free (SpwTrendRule *self)
{
  g_array_unref (self->free);
  g_hash_table_unref (self->tracks);
  g_free (self);
}

/* What moved during a gap is neither a trend nor the last minute's change. */
void
spw_trend_rule_interrupt (SpwTrendRule *self)
{
  GHashTableIter iter;
  Track *track;

  g_array_set_size (self->free, 0);
  g_hash_table_iter_init (&iter, self->tracks);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &track))
    g_array_set_size (track->held, 0);
  self->previous_s = NAN;
}

/* What @pid held at a time in the last two minutes. */
gint64
spw_trend_rule_recall (SpwTrendRule *self, gint64 pid, double time_s)
{
  const Track *track = g_hash_table_lookup (self->tracks, &pid);

  return track != NULL && spw_trace_covers (track->held, time_s)
             ? spw_trace_get (track->held, time_s)
             : SPW_UNKNOWN;
}

static Track *
ensure_track (SpwTrendRule *self, const SpwDeviceSample *device, const SpwProcessSample *process)
{
  Track *track = g_hash_table_lookup (self->tracks, &process->pid);

  if (track != NULL && spw_process_sample_has_start (process, track->start_ticks))
    return track;

  /* One that comes while we watch has grown from nothing. */
  track = g_new0 (Track, 1);
  *track = (Track){ process->pid, process->start_ticks, spw_trace_new (), device->gtt_used,
                    !isnan (self->previous_s) };
  if (track->saw_load)
    {
      track->gtt_before_load = self->previous_gtt;
      spw_trace_add (track->held, self->previous_s, 0, INFINITY);
    }
  g_hash_table_replace (self->tracks, &track->pid, track);

  return track;
}

static gboolean
is_gone (gpointer pid, gpointer track, gpointer now_s)
{
  return ((Track *) track)->seen_s != *(double *) now_s;
}

static void
follow_processes (SpwTrendRule *self, const SpwDeviceSample *device, double now_s, double keep_s)
{
  for (guint i = 0; i < device->processes->len; i++)
    {
      Track *track = ensure_track (self, device, device->processes->pdata[i]);
      gint64 held = spw_device_sample_get_held (device, device->processes->pdata[i]);

      track->seen_s = now_s;
      spw_trace_add (track->held, now_s, held, keep_s);
      if (spw_is_known (held) && held < LOADED_BYTES)
        {
          track->gtt_before_load = device->gtt_used;
          track->saw_load = TRUE;
        }
    }

  g_hash_table_foreach_remove (self->tracks, is_gone, &now_s);
}

static double
get_change (SpwTrendRule *self,
            const SpwDeviceSample *device,
            const SpwProcessSample *process,
            double since_s)
{
  const Track *track = g_hash_table_lookup (self->tracks, &process->pid);

  return spw_size_to_double (spw_device_sample_get_held (device, process)) -
         spw_size_to_double (spw_trace_get (track->held, since_s + SLACK_S));
}

static double
get_free_at (SpwTrendRule *self, double time_s)
{
  return (double) spw_trace_get (self->free, time_s + SLACK_S);
}

/* Bytes lost per second, by least squares; NAN unless each quarter of the span lost its share. */
static double
measure_steady_rate (SpwTrendRule *self, double now_s, double span_s)
{
  double start_s = now_s - span_s, step_s = span_s / N_QUARTERS;
  double share = (get_free_at (self, start_s) - get_free_at (self, now_s)) / N_QUARTERS;
  double moment = 0, spread = 0;

  if (!spw_trace_covers (self->free, start_s + SLACK_S) || share <= 0)
    return NAN;

  for (guint i = 0; i < N_QUARTERS; i++)
    if (get_free_at (self, start_s + i * step_s) - get_free_at (self, start_s + (i + 1) * step_s) <
        share / 2)
      return NAN;

  for (guint i = 0; i <= FIT_POINTS; i++)
    {
      double offset_s = span_s * i / FIT_POINTS - span_s / 2;

      moment += offset_s * get_free_at (self, start_s + span_s / 2 + offset_s);
      spread += offset_s * offset_s;
    }

  return -moment / spread;
}

static void
forecast (SpwTrendRule *self,
          const SpwDeviceSample *device,
          double now_s,
          double stretch,
          SpwDeviceVerdict *verdict)
{
  double rate = measure_steady_rate (self, now_s, LONG_SPAN_S * stretch);
  double recent_rate = measure_steady_rate (self, now_s, SHORT_SPAN_S * stretch);
  double full_in_s;

  if (isnan (rate) || recent_rate > 1.5 * rate)
    rate = recent_rate;

  full_in_s = spw_size_to_double (device->free) / rate;
  if (!(full_in_s > 0 && full_in_s <= FORECAST_UP_TO_S) || verdict->hardly_used)
    return;

  verdict->full_in_s = full_in_s;
}

static void
measure_gtt_move (SpwTrendRule *self, const SpwDeviceSample *device, SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  const Track *track = holder != NULL ? g_hash_table_lookup (self->tracks, &holder->pid) : NULL;

  if (track == NULL || device->integrated)
    return;

  verdict->gtt_moved =
      spw_size_to_double (device->gtt_used) - spw_size_to_double (track->gtt_before_load);
  verdict->saw_holder_load = track->saw_load;
}

/* Fills in the trend of a @verdict that has its level and spill. */
void
spw_trend_rule_judge (SpwTrendRule *self,
                      const SpwDeviceSample *device,
                      double now_s,
                      double interval_s,
                      SpwDeviceVerdict *verdict)
{
  /* Each quarter of a span needs a sample. */
  double stretch = fmax (interval_s * N_QUARTERS / SHORT_SPAN_S, 1);

  follow_processes (self, device, now_s, fmax (LONG_SPAN_S * stretch, RECALL_SPAN_S));
  spw_trace_add (self->free, now_s, device->free, LONG_SPAN_S * stretch);

  verdict->held_changes = g_array_sized_new (FALSE, FALSE, sizeof (double), device->processes->len);
  for (guint i = 0; i < device->processes->len; i++)
    {
      double change =
          isnan (self->previous_s)
              ? NAN
              : get_change (self, device, device->processes->pdata[i], now_s - CHANGE_SPAN_S);

      g_array_append_val (verdict->held_changes, change);
    }

  verdict->full_in_s = verdict->gtt_moved = NAN;
  if (verdict->spill != SPW_SPILL_SPILLING)
    forecast (self, device, now_s, stretch, verdict);
  measure_gtt_move (self, device, verdict);

  self->previous_s = now_s;
  self->previous_gtt = device->gtt_used;
}

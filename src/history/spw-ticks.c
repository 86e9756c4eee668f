/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-ticks.h"

#include "history/spw-history-phrases.h"

#define MINUTE_S 60
#define HOUR_S 3600
#define DAY_S 86400

/* 1970 began three days after a Monday. */
#define SINCE_MONDAY_S 259200

/* Each zone's offset is a multiple of its step's grain, so no round time lies between two grains.
 */
typedef struct
{
  int length_s;
  int grain_s;
} Step;

static const Step steps[] = {
  { 1, 1 },
  { 2, 2 },
  { 5, 5 },
  { 10, 10 },
  { 15, 15 },
  { 30, 30 },
  { MINUTE_S, MINUTE_S },
  { 2 * MINUTE_S, MINUTE_S },
  { 5 * MINUTE_S, 5 * MINUTE_S },
  { 10 * MINUTE_S, 5 * MINUTE_S },
  { 15 * MINUTE_S, 15 * MINUTE_S },
  { 30 * MINUTE_S, 15 * MINUTE_S },
  { HOUR_S, 15 * MINUTE_S },
  { 2 * HOUR_S, 15 * MINUTE_S },
  { 3 * HOUR_S, 15 * MINUTE_S },
  { 6 * HOUR_S, 15 * MINUTE_S },
  { 12 * HOUR_S, 15 * MINUTE_S },
  { DAY_S, 15 * MINUTE_S },
  { 2 * DAY_S, 15 * MINUTE_S },
  { 7 * DAY_S, 15 * MINUTE_S },
  { 14 * DAY_S, 15 * MINUTE_S },
};

static const Step *
choose_step (gint64 span_ms, guint max_ticks)
{
  guint i = 0;

  while (i + 1 < G_N_ELEMENTS (steps) && span_ms / 1000 > (gint64) steps[i].length_s * max_ticks)
    i++;

  return &steps[i];
}

/* Seconds on the zone's wall clock since a Monday's midnight. */
static gint64
read_clock (GTimeZone *zone, gint64 time_s)
{
  int interval = g_time_zone_find_interval (zone, G_TIME_TYPE_UNIVERSAL, time_s);

  return time_s + g_time_zone_get_offset (zone, interval) + SINCE_MONDAY_S;
}

/* Some zones skip midnight for daylight saving time, so a day begins where the date changes. */
static gboolean
is_round (const Step *step, gint64 clock_s, gint64 previous_clock_s)
{
  if (step->length_s >= DAY_S)
    return clock_s / step->length_s > previous_clock_s / step->length_s;

  return clock_s % step->length_s == 0;
}

static char *
format_tick (GTimeZone *zone, const Step *step, gint64 time_s)
{
  g_autoptr (GDateTime) utc = spw_time_from_ms (time_s * 1000);
  g_autoptr (GDateTime) time = g_date_time_to_timezone (utc, zone);

  if (step->length_s >= DAY_S || read_clock (zone, time_s) % DAY_S == 0)
    return spw_format_day (time);

  return g_date_time_format (time, step->length_s < MINUTE_S ? "%T" : "%R");
}

static void
tick_clear (gpointer tick)
{
  g_free (((SpwTick *) tick)->label);
}

/* Takes the shortest step of which no more than @max_ticks fit between the two times. Where the
 * clock is changed, a tick that would crowd the one before is left out. */
GArray *
spw_ticks_find (GTimeZone *zone, gint64 from_ms, gint64 to_ms, guint max_ticks)
{
  const Step *step = choose_step (to_ms - from_ms, max_ticks);
  GArray *ticks = g_array_new (FALSE, FALSE, sizeof (SpwTick));
  gint64 grain_ms = (gint64) step->grain_s * 1000;
  gint64 time_s = (MAX (from_ms, 0) + grain_ms - 1) / grain_ms * step->grain_s;
  gint64 previous_clock_s = read_clock (zone, time_s - step->grain_s);
  gint64 crowded_until_s = -1;

  g_array_set_clear_func (ticks, tick_clear);
  for (; time_s * 1000 <= to_ms; time_s += step->grain_s)
    {
      gint64 clock_s = read_clock (zone, time_s);

      if (time_s > crowded_until_s && is_round (step, clock_s, previous_clock_s))
        {
          SpwTick tick = { .time_ms = time_s * 1000, .label = format_tick (zone, step, time_s) };

          g_array_append_val (ticks, tick);
          crowded_until_s = time_s + step->length_s / 2;
        }
      previous_clock_s = clock_s;
    }

  return ticks;
}

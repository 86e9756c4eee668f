/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-engine-meter.h"

/* A counter may step backwards. It shows no progress until it passes its old mark. */
static double
advance (gint64 *mark, gint64 count)
{
  double progress =
      spw_is_known (*mark) && spw_is_known (count) ? (double) MAX (count - *mark, 0) : NAN;

  /* Progress across a missing reading would be laid on one interval. */
  *mark = spw_is_known (count) ? MAX (*mark, count) : SPW_UNKNOWN;

  return progress;
}

static double
measure (SpwGpuEngine *mark, const SpwGpuEngine *engine, double elapsed_s)
{
  double capacity = (double) MAX (engine->capacity, 1);
  double busy_s = advance (&mark->busy_ns, engine->busy_ns) / 1e9;
  double busy_cycles = advance (&mark->busy_cycles, engine->busy_cycles);
  double total_cycles = advance (&mark->total_cycles, engine->total_cycles);

  if (!isnan (engine->percent))
    return engine->percent;
  if (spw_is_known (engine->total_cycles))
    return busy_cycles == 0 ? 0 : 100 * busy_cycles / (total_cycles * capacity);
  if (spw_is_known (engine->busy_ns) || engine->max_hz <= 0)
    return 100 * busy_s / (elapsed_s * capacity);

  return 100 * busy_cycles / (elapsed_s * (double) engine->max_hz * capacity);
}

static SpwGpuEngine *
ensure_mark (SpwEngineMeter *self, const SpwGpuEngine *engine, gboolean was_idle)
{
  SpwGpuEngine *mark = &self->engines[self->n_engines];

  for (guint i = 0; i < self->n_engines; i++)
    if (g_str_equal (self->engines[i].name, engine->name))
      return &self->engines[i];
  if (self->n_engines == SPW_FDINFO_MAX_ITEMS)
    return NULL;

  self->n_engines++;
  *mark = *engine;
  mark->busy_ns = was_idle ? 0 : SPW_UNKNOWN;
  mark->busy_cycles = mark->total_cycles = SPW_UNKNOWN;

  return mark;
}

/* Adds each engine's load since the last call to @loads, in percent. Returns whether the client's
 * load is known, which it can be with no engine listed. */
gboolean
spw_engine_meter_update (SpwEngineMeter *self, const SpwFdinfo *info, gint64 now_us, GArray **loads)
{
  gboolean unlisted_were_idle = self->time_us != 0 && info->omits_idle_engines;
  double elapsed_s = (double) (now_us - self->time_us) / G_USEC_PER_SEC;

  for (guint i = 0; i < info->n_engines; i++)
    {
      SpwGpuEngine *mark = ensure_mark (self, &info->engines[i], unlisted_were_idle);
      double percent = mark != NULL ? measure (mark, &info->engines[i], elapsed_s) : NAN;

      if (isfinite (percent))
        spw_measures_set (loads, mark->name, MIN (percent, 100));
    }
  self->time_us = now_us;

  return *loads != NULL || (unlisted_were_idle && info->n_engines == 0);
}

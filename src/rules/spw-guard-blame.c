/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-blame.h"

/* Of what its GPU holds in RAM. */
#define NEGLIGIBLE_PERCENT 10

#define MINUTE_S 60

/* A job that the guard has resumed goes on as it did, before any sample can show that. */
#define RESUME_SHOWS_S 3

/* A desktop sits on gigabytes of GTT. On a discrete GPU that counts only while it spills, or as far
 * as it belongs to the culprit or to what is paused. It is 0 for a GPU that is not guarded. */
gint64
spw_guard_get_held_in_ram (const SpwGuardContext *context, guint gpu)
{
  const SpwDeviceSample *device = spw_guard_context_get_device (context, gpu);
  const SpwDeviceVerdict *verdict = &context->verdict->devices[gpu];
  const SpwProcessSample *culprit = spw_device_verdict_get_current_culprit (verdict)->process;
  gint64 held = MAX (device->spilled, 0), own = 0;

  if (spw_guard_context_get_mode (context, gpu) == SPW_GUARD_OFF)
    return 0;
  if (device->integrated || verdict->spill == SPW_SPILL_SPILLING)
    return MAX (held, device->gtt_used);

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->paused || (culprit != NULL && process->job == culprit->job))
        own = spw_size_add (own, process->gtt);
    }

  return MAX (held, own);
}

/* @places maps a job to its index in @all, which has all jobs. */
static void
add_growth (GArray *all, GHashTable *places, const SpwGuardContext *context, guint gpu)
{
  const SpwDeviceVerdict *verdict = &context->verdict->devices[gpu];
  gint64 held = spw_guard_get_held_in_ram (context, gpu);

  for (guint i = 0; i < verdict->ram_growers->len; i++)
    {
      const SpwCulprit *grower = &g_array_index (verdict->ram_growers, SpwCulprit, i);
      SpwGuardJob *job = spw_guard_jobs_find (context->jobs, grower->process);
      SpwBlame *blame =
          &g_array_index (all, SpwBlame, GPOINTER_TO_UINT (g_hash_table_lookup (places, job)));
      gint64 grew = MIN (grower->grew, held);
      gint64 lately = MIN (grower->grew_lately, held);
      gint64 now = MIN (grower->grew_now, held);

      blame->growth.grew += grew;
      blame->growth.grew_lately += lately;
      blame->growth.grew_now += now;
      if (MAX (grew, MAX (lately, now)) > blame->grew_there)
        {
          blame->grew_there = MAX (grew, MAX (lately, now));
          blame->gpu = gpu;
        }
    }
}

static gboolean
was_paused_for_ram (const SpwGuardJob *job)
{
  SpwCause cause = job->last->cause;

  return spw_guard_job_is (job, SPW_REMEDY_PAUSE) &&
         (cause == SPW_CAUSE_DANGER || cause == SPW_CAUSE_RUNAWAY || cause == SPW_CAUSE_CRASH);
}

/* What a slow leak has taken since room became short, which no single minute shows. */
static gint64
measure_leak (const SpwGuardJob *job, gint64 held)
{
  return spw_is_known (job->size_when_short) ? MIN (job->size - job->size_when_short, held) : 0;
}

/* By what the guard has done to the job and remembers of it. Returns FALSE if that decides nothing.
 */
static gboolean
weigh_past (SpwBlame *self, const SpwGuardContext *context, gint64 held)
{
  const SpwGuardJob *job = self->job;
  gint64 limit = spw_room_get_limit (context->snapshot->host.memory_total);
  double since_s = context->now_s - job->last_s;

  if (spw_guard_job_is_stopped (job))
    {
      self->kind = was_paused_for_ram (job) ? SPW_BLAME_PAUSED : SPW_BLAME_NONE;
      self->grew = MAX (self->grew, job->last->grew);
      return TRUE;
    }

  self->was_just_resumed =
      job->last != NULL && job->last->cause == SPW_CAUSE_ROOM_IS_BACK && since_s < RESUME_SHOWS_S;
  if (self->was_just_resumed)
    self->grew = job->last->grew;
  else if (self->grew > 0 && measure_leak (job, held) >= CLAMP (limit / 2, 1, SPW_NOTABLE_GROWTH))
    self->grew = MAX (self->grew, measure_leak (job, held));
  else
    return FALSE;

  self->kind = SPW_BLAME_GROWING;
  return TRUE;
}

/* Whether somebody has just resumed @job, and it has taken little since. */
static gboolean
is_accepted (const SpwGuardJob *job, double now_s)
{
  return job != NULL && spw_is_known (job->size_when_resumed) && now_s - job->last_s < MINUTE_S &&
         job->size - job->size_when_resumed < SPW_NOTABLE_GROWTH;
}

static void
weigh (SpwBlame *self, const SpwGuardContext *context)
{
  const SpwCulprit *growth = &self->growth;
  gint64 held = spw_guard_get_held_in_ram (context, self->gpu);

  self->grew = MAX (growth->grew, MAX (growth->grew_lately, growth->grew_now));
  self->is_negligible =
      (self->job != NULL ? self->job->size : self->grew) < held / 100 * NEGLIGIBLE_PERCENT;
  if ((self->job != NULL && weigh_past (self, context, held)) || self->grew < SPW_NOTABLE_GROWTH)
    return;

  if (is_accepted (self->job, context->now_s))
    self->kind = SPW_BLAME_RESUMED;
  /* At first sight, a young job cannot be told from one that has finished loading. */
  else if (growth->grew_now >= SPW_ONGOING_GROWTH &&
           (self->job == NULL || isfinite (self->job->rose_s)) &&
           (!self->is_negligible || growth->grew_lately >= SPW_NOTABLE_GROWTH))
    self->kind = SPW_BLAME_GROWING;
  else if (!self->is_negligible)
    self->kind = SPW_BLAME_GREW;
}

static int
compare_blame (gconstpointer a, gconstpointer b)
{
  const SpwBlame *first = a, *second = b;
  const gint64 leads[] = {
    (gint64) second->kind - (gint64) first->kind,
    first->kind == SPW_BLAME_GROWING ? second->growth.grew_now - first->growth.grew_now : 0,
    second->growth.grew_lately - first->growth.grew_lately,
    second->grew - first->grew,
  };

  for (guint i = 0; i < G_N_ELEMENTS (leads); i++)
    if (leads[i] != 0)
      return leads[i] > 0 ? 1 : -1;

  return 0;
}

/* Whether the sample or the job's past gives any cause to weigh it. */
static gboolean
is_worth_weighing (const SpwBlame *self)
{
  return self->grew_there > 0 || (self->job != NULL && (self->job->last != NULL ||
                                                        spw_is_known (self->job->size_when_short)));
}

/* Returns the SpwBlame of each job that has any, the most to blame first. */
GArray *
spw_guard_list_blame (const SpwGuardContext *context)
{
  g_autoptr (GArray) all = g_array_new (FALSE, TRUE, sizeof (SpwBlame));
  g_autoptr (GHashTable) places = g_hash_table_new (NULL, NULL);
  GArray *blamed = g_array_new (FALSE, FALSE, sizeof (SpwBlame));

  /* The first stands for what is not seen. */
  g_array_set_size (all, 1);
  for (guint i = 0; i < context->jobs->all->len; i++)
    {
      SpwGuardJob *job = g_ptr_array_index (context->jobs->all, i);

      if (job->largest == NULL)
        continue;

      g_hash_table_insert (places, job, GUINT_TO_POINTER (all->len));
      g_array_append_vals (all, &(SpwBlame){ .job = job, .gpu = job->largest->gpu }, 1);
    }

  for (guint gpu = 0; gpu < context->verdict->n_devices; gpu++)
    add_growth (all, places, context, gpu);

  for (guint i = 0; i < all->len; i++)
    {
      SpwBlame *blame = &g_array_index (all, SpwBlame, i);

      if (is_worth_weighing (blame))
        weigh (blame, context);
      if (blame->kind != SPW_BLAME_NONE)
        g_array_append_vals (blamed, blame, 1);
    }

  g_array_sort (blamed, compare_blame);
  return blamed;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-culprit-rule.h"

#include <math.h>

#include "rules/spw-trace.h"
#include "snapshot/spw-apps.h"

#define SPAN_S 60
#define LATELY_S 10
#define NOW_S 2

/* A load needs two samples to show, so a process that has just come into sight is not yet idle. */
#define LOAD_SHOWS_S 2

/* A sample that is a hair late must count for the time that it was due at. */
#define SLACK_S 0.1

/* It outlasts its process's row, so that one that drops out of sight and returns has not grown. */
typedef struct
{
  gint64 pid;
  gint64 start_ticks;
  gint64 job;
  SpwTrace *total; /* VRAM plus GTT */
  SpwTrace *taken; /* the RAM that its growth has taken so far; NULL for none */
  gint64 gtt;
  double seen_s;
  double gone_s; /* of the first sample without it; 0 while it is there */
  double worked_s;
  double stirred_s;  /* when it last may have done anything at all */
  double unknown_s;  /* since when its load has been unknown; NAN while it is known */
  gboolean has_past; /* something is known of it before its newest sample */
} Track;

/* A machine that is about to freeze delivers its samples late, so only a gap longer than the span
 * makes the rule forget. */
struct _SpwCulpritRule
{
  GHashTable *tracks; /* PID → Track */
  Track unseen;       /* the VRAM and GTT that no row explains */
  SpwTrace *spilled;
  gint64 gtt;        /* of the GPU, in the last sample */
  double previous_s; /* of the last sample whose processes were fresh */
};

static void
track_free (gpointer track)
{
  g_array_unref (((Track *) track)->total);
  g_clear_pointer (&((Track *) track)->taken, g_array_unref);
  g_free (track);
}

SpwCulpritRule *
spw_culprit_rule_new (void)
{
  SpwCulpritRule *self = g_new (SpwCulpritRule, 1);

  *self = (SpwCulpritRule){
    .tracks = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, track_free),
    .unseen.total = spw_trace_new (),
    .spilled = spw_trace_new (),
    .previous_s = NAN,
  };
  return self;
}

void
spw_culprit_rule_free (SpwCulpritRule *self)
{
  g_hash_table_unref (self->tracks);
  g_array_unref (self->unseen.total);
  g_clear_pointer (&self->unseen.taken, g_array_unref);
  g_array_unref (self->spilled);
  g_free (self);
}

static void
forget (SpwCulpritRule *self)
{
  g_hash_table_remove_all (self->tracks);
  g_array_set_size (self->unseen.total, 0);
  g_clear_pointer (&self->unseen.taken, g_array_unref);
  g_array_set_size (self->spilled, 0);
  self->previous_s = NAN;
}

/* Gives a new track its past. A process that has appeared grew from nothing: since the last sample,
 * or if there was none, when it started. A server's figure appears whenever the server answers. */
static void
begin_trace (SpwCulpritRule *self, const SpwProcessSample *process, double now_s, SpwTrace *trace)
{
  gboolean is_young = spw_is_known (process->elapsed_s) && process->elapsed_s < SPAN_S;
  double start_s = now_s - (double) process->elapsed_s;

  /* Its memory was there before, under the process that has ended. */
  if (process->leftover)
    return;

  if (!isnan (self->previous_s) && (is_young || !process->vram_from_server))
    spw_trace_add (trace, self->previous_s, 0, INFINITY);
  else if (is_young)
    {
      spw_trace_add (trace, start_s - SLACK_S, 0, INFINITY);
      spw_trace_add (trace, start_s, spw_process_sample_get_total (process), INFINITY);
    }
}

/* The track of a process of the same job that has just gone, and whose memory now counts under
 * @heir, as when the oldest holder of a client exits. Nullable. */
static Track *
find_predecessor (SpwCulpritRule *self, const SpwDeviceSample *device, const SpwProcessSample *heir)
{
  GHashTableIter iter;
  Track *track;

  g_hash_table_iter_init (&iter, self->tracks);
  while (heir->job != heir->pid && g_hash_table_iter_next (&iter, NULL, (gpointer *) &track))
    if (track->job == heir->job && track->seen_s == self->previous_s &&
        spw_device_sample_find_process (device, track->pid) == NULL &&
        spw_process_sample_get_total (heir) >
            spw_trace_get (track->total, track->seen_s) - SPW_NOTABLE_GROWTH)
      return track;

  return NULL;
}

static Track *
ensure_track (SpwCulpritRule *self,
              const SpwDeviceSample *device,
              const SpwProcessSample *process,
              double now_s)
{
  Track *track = g_hash_table_lookup (self->tracks, &process->pid);

  if (track != NULL && spw_process_sample_has_start (process, track->start_ticks))
    return track;

  track = find_predecessor (self, device, process);
  if (track != NULL)
    g_hash_table_steal (self->tracks, &track->pid);
  else
    {
      track = g_new (Track, 1);
      *track = (Track){ .total = spw_trace_new (),
                        .worked_s = now_s - LATELY_S + LOAD_SHOWS_S,
                        .stirred_s = now_s,
                        .unknown_s = NAN };
      begin_trace (self, process, now_s, track->total);
    }

  track->pid = process->pid;
  track->start_ticks = process->start_ticks;
  g_hash_table_replace (self->tracks, &track->pid, track);
  return track;
}

/* With its sign; 0 if it is not known. */
static gint64
get_change (const SpwTrace *trace, double now_s, double span_s)
{
  gint64 before = spw_trace_get (trace, now_s - span_s + SLACK_S);

  return spw_is_known (before) ? spw_trace_get (trace, now_s) - before : 0;
}

static SpwCulprit
measure (const SpwTrace *trace, const SpwProcessSample *process, double now_s)
{
  return (SpwCulprit){ process, get_change (trace, now_s, SPAN_S),
                       get_change (trace, now_s, LATELY_S), get_change (trace, now_s, NOW_S) };
}

static gboolean
is_long_gone (gpointer pid, gpointer data, gpointer user_data)
{
  Track *track = data;
  double now_s = *(double *) user_data;

  if (track->seen_s < now_s && track->gone_s == 0)
    track->gone_s = now_s;

  return track->gone_s != 0 && now_s - track->gone_s > SPAN_S;
}

/* What the server says of the model that @process runs; unknown if it runs none. */
static gint64
count_requests (const SpwSnapshot *snapshot, const SpwProcessSample *process)
{
  gint64 count = SPW_UNKNOWN;

  for (guint i = 0; i < snapshot->models->len; i++)
    if (spw_model_sample_is_run_by (snapshot->models->pdata[i], process))
      count = MAX (count, ((SpwModelSample *) snapshot->models->pdata[i])->requests);

  return count;
}

/* A server's word that it is idle counts for more than a guess from the whole GPU's load, and for
 * less than the process's own. Where a server does not say, a busy CPU is a sign of work too. */
static gboolean
is_working (const SpwSnapshot *snapshot,
            const SpwDeviceSample *device,
            const SpwProcessSample *process)
{
  gint64 requests = count_requests (snapshot, process);

  if (requests == 0 && process->busy_is_partial)
    return FALSE;

  if (!spw_is_known (requests) && process->cpu_percent >= SPW_IDLE_CPU_PERCENT)
    return TRUE;

  return requests > 0 || spw_device_sample_is_worked_by (device, process);
}

/* Notes a new @total. Growth took RAM as far as the process's own @gtt rose with it, or the GPU's
 * by
 * @rise, since it may have pushed another's memory out. */
static void
add_total (Track *track, gint64 total, gint64 gtt, gint64 rise, double now_s)
{
  gint64 grew = spw_size_subtract (total, spw_trace_get (track->total, now_s));
  gint64 taken;

  /* A young process that is there at first sight already has its size. */
  if (track->seen_s == 0 && track->total->len > 1)
    grew = total;

  taken = MIN (grew, MAX (gtt - track->gtt, rise));
  spw_trace_add (track->total, now_s, total, SPAN_S);
  track->gtt = MAX (gtt, 0);
  track->seen_s = now_s;
  track->gone_s = 0;
  if (taken <= 0)
    return;

  if (track->taken == NULL)
    {
      track->taken = spw_trace_new ();
      spw_trace_add (track->taken, now_s - SPAN_S, 0, SPAN_S);
    }
  spw_trace_add (track->taken, now_s, spw_size_add (spw_trace_get (track->taken, now_s), taken),
                 SPAN_S);
}

/* Whoever made the sample may have watched for longer than we have. A probe that takes over from
 * there knows no load at first, which is no sign of work. */
static void
follow_rest (Track *track,
             const SpwDeviceSample *device,
             const SpwProcessSample *process,
             double now_s)
{
  gboolean knows_load = spw_device_sample_knows_load_of (device, process);

  track->unknown_s = knows_load ? NAN : fmin (track->unknown_s, now_s);
  if (spw_device_sample_is_left_idle_by (device, process))
    track->stirred_s = fmin (track->stirred_s, now_s - (double) MAX (process->idle_s, 0));
  else if (knows_load || now_s - track->unknown_s >= LOAD_SHOWS_S)
    track->stirred_s = now_s;
}

static void
follow (SpwCulpritRule *self, const SpwSnapshot *snapshot, const SpwDeviceSample *device)
{
  double now_s = snapshot->boottime_s;
  gint64 gtt = MAX (MAX (device->gtt_used, device->spilled), 0), seen = 0;
  gint64 rise = isnan (self->previous_s) ? 0 : gtt - self->gtt;

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);
      Track *track = ensure_track (self, device, process, now_s);

      track->job = process->job;
      track->has_past = track->total->len > 0;
      add_total (track, spw_process_sample_get_total (process), process->gtt, rise, now_s);
      seen = spw_size_add (seen, spw_process_sample_get_total (process));
      if (process->stale || is_working (snapshot, device, process))
        track->worked_s = now_s;
      follow_rest (track, device, process, now_s);
    }

  g_hash_table_foreach_remove (self->tracks, is_long_gone, &now_s);
  add_total (&self->unseen,
             spw_size_subtract (spw_size_add (device->vram_used, device->gtt_used), seen), 0, rise,
             now_s);
  spw_trace_add (self->spilled, now_s, device->spilled, LATELY_S);
  self->gtt = gtt;
  self->previous_s = now_s;
}

/* The track of a row; NULL if no fresh sample has had it. */
static const Track *
find_track (SpwCulpritRule *self, const SpwProcessSample *process)
{
  const Track *track = g_hash_table_lookup (self->tracks, &process->pid);

  return track != NULL && spw_process_sample_has_start (process, track->start_ticks) ? track : NULL;
}

/* The growth of a job on this GPU. */
typedef struct
{
  SpwCulprit all;
  SpwCulprit in_ram;
  gint64 most; /* the largest growth of one of its processes */
} Growth;

static void
add_change (SpwCulprit *sum, SpwCulprit change)
{
  sum->grew = CLAMP (sum->grew + change.grew, -SPW_SIZE_MAX, SPW_SIZE_MAX);
  sum->grew_lately = CLAMP (sum->grew_lately + change.grew_lately, -SPW_SIZE_MAX, SPW_SIZE_MAX);
  sum->grew_now = CLAMP (sum->grew_now + change.grew_now, -SPW_SIZE_MAX, SPW_SIZE_MAX);
}

static void
add_track (Growth *growth, const Track *track, const SpwProcessSample *process, double now_s)
{
  SpwCulprit change = measure (track->total, process, now_s);

  if (growth->all.process == NULL || change.grew > growth->most)
    {
      growth->all.process = growth->in_ram.process = process;
      growth->most = change.grew;
    }

  add_change (&growth->all, change);
  if (track->taken != NULL)
    add_change (&growth->in_ram, measure (track->taken, process, now_s));
}

/* What a process that has gone held at the start of a span, as a negative change. */
static gint64
get_loss (const Track *track, double now_s, double span_s)
{
  double start_s = now_s - span_s + SLACK_S;

  return start_s < track->gone_s ? -MAX (spw_trace_get (track->total, start_s), 0) : 0;
}

/* All processes of @job on this GPU are among the members of @app, or among the tracks that have
 * @gone. Memory that passes from one to another is no growth. */
static Growth
measure_job (SpwCulpritRule *self,
             const SpwProcessSample *app,
             gint64 job,
             const GPtrArray *gone,
             double now_s)
{
  Growth growth = { 0 };

  for (guint i = 0; i < spw_app_count_members (app); i++)
    {
      const SpwProcessSample *process = spw_app_get_member (app, i);
      const Track *track = process->job == job ? find_track (self, process) : NULL;

      if (track != NULL && track->gone_s == 0)
        add_track (&growth, track, process, now_s);
    }

  for (guint i = 0; i < gone->len; i++)
    {
      const Track *track = g_ptr_array_index (gone, i);

      if (track->job == job)
        add_change (&growth.all, (SpwCulprit){ NULL, get_loss (track, now_s, SPAN_S),
                                               get_loss (track, now_s, LATELY_S),
                                               get_loss (track, now_s, NOW_S) });
    }

  return growth;
}

/* Adds @change as far as it is growth, and within @limit. */
static void
add_grower (GArray *growers, SpwCulprit change, SpwCulprit limit)
{
  change.grew = MAX (MIN (change.grew, limit.grew), 0);
  change.grew_lately = MAX (MIN (change.grew_lately, limit.grew_lately), 0);
  change.grew_now = MAX (MIN (change.grew_now, limit.grew_now), 0);
  if (change.grew > 0 || change.grew_lately > 0 || change.grew_now > 0)
    g_array_append_val (growers, change);
}

static void
add_growth (SpwDeviceVerdict *verdict, Growth growth)
{
  add_grower (verdict->growers, growth.all, growth.all);
  add_grower (verdict->ram_growers, growth.in_ram, growth.all);
}

static void
add_if_gone (gpointer pid, gpointer track, gpointer gone)
{
  if (((Track *) track)->gone_s != 0)
    g_ptr_array_add (gone, track);
}

/* The largest come first, and last what is out of sight. */
static void
list_growers (SpwCulpritRule *self,
              const SpwDeviceSample *device,
              double now_s,
              SpwDeviceVerdict *verdict)
{
  g_autoptr (GHashTable) listed = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autoptr (GPtrArray) gone = g_ptr_array_new ();
  Growth unseen = { 0 };

  verdict->growers = g_array_new (FALSE, FALSE, sizeof (SpwCulprit));
  verdict->ram_growers = g_array_new (FALSE, FALSE, sizeof (SpwCulprit));
  g_hash_table_foreach (self->tracks, add_if_gone, gone);
  for (guint i = 0; i < device->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->app == process || g_hash_table_add (listed, &process->job))
        add_growth (verdict, measure_job (self, process->app, process->job, gone, now_s));
    }

  add_track (&unseen, &self->unseen, NULL, now_s);
  add_growth (verdict, unseen);
}

/* Who grew most in the last minute, or with @is_recent in the last 10 s. If that is out of sight,
 * the one in sight that grew most is a bystander. */
static SpwCulprit
find_culprit (const GArray *growers, gboolean is_recent)
{
  SpwCulprit best = { NULL };

  for (guint i = 0; i < growers->len; i++)
    {
      const SpwCulprit *grower = &g_array_index (growers, SpwCulprit, i);

      if (is_recent ? grower->grew_lately > best.grew_lately : grower->grew > best.grew)
        best = *grower;
    }

  return best;
}

/* Whether the processes of @model are idle on this GPU. A paused server cannot unload. */
static gboolean
is_idle (SpwCulpritRule *self,
         const SpwModelSample *model,
         const SpwDeviceSample *device,
         double now_s)
{
  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);
      const Track *track = find_track (self, process);

      if (spw_model_sample_is_run_by (model, process) &&
          (track == NULL || process->paused || now_s - track->worked_s < LATELY_S ||
           get_change (track->total, now_s, LATELY_S) >= SPW_NOTABLE_GROWTH))
        return FALSE;
    }

  return TRUE;
}

static void
list_idle_models (SpwCulpritRule *self,
                  const SpwSnapshot *snapshot,
                  const SpwDeviceSample *device,
                  SpwDeviceVerdict *verdict)
{
  for (guint i = 0; i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);
      const SpwProcessSample *row = spw_model_sample_find_row (model, device);
      SpwOffer offer;

      if (row == NULL || !spw_model_sample_may_be_given_up (model, snapshot) ||
          g_strcmp0 (model->state, "loading") == 0 ||
          !is_idle (self, model, device, snapshot->boottime_s))
        continue;

      offer = (SpwOffer){ SPW_REMEDY_UNLOAD, row, model, spw_device_sample_get_held (device, row) };
      if (verdict->idle_models == NULL)
        verdict->idle_models = g_array_new (FALSE, FALSE, sizeof (SpwOffer));
      g_array_append_val (verdict->idle_models, offer);
    }
}

/* The same figure as a culprit's growth, but with its sign. It takes two samples. */
static GArray *
list_changes (SpwCulpritRule *self, const SpwDeviceSample *device, double now_s)
{
  GArray *changes = g_array_sized_new (FALSE, FALSE, sizeof (double), device->processes->len);

  for (guint i = 0; i < device->processes->len; i++)
    {
      const Track *track = find_track (self, device->processes->pdata[i]);
      double change = NAN;

      if (track != NULL && track->has_past)
        change = spw_size_to_double (spw_trace_get (track->total, now_s)) -
                 spw_size_to_double (spw_trace_get (track->total, now_s - SPAN_S + SLACK_S));
      g_array_append_val (changes, change);
    }

  return changes;
}

static GArray *
list_idle_times (SpwCulpritRule *self, const SpwDeviceSample *device)
{
  GArray *times = g_array_sized_new (FALSE, FALSE, sizeof (gint64), device->processes->len);

  for (guint i = 0; i < device->processes->len; i++)
    {
      const Track *track = find_track (self, device->processes->pdata[i]);
      gint64 idle_s =
          track != NULL && spw_device_sample_knows_load_of (device, device->processes->pdata[i])
              ? (gint64) fmin (track->seen_s - track->stirred_s, G_MAXINT32)
              : SPW_UNKNOWN;

      g_array_append_val (times, idle_s);
    }

  return times;
}

/* Sets the culprits, the changes, the growth of the spill and who is idle of a @verdict that has
 * its trend.
 */
void
spw_culprit_rule_judge (SpwCulpritRule *self,
                        const SpwSnapshot *snapshot,
                        const SpwDeviceSample *device,
                        SpwDeviceVerdict *verdict)
{
  double now_s = snapshot->boottime_s;

  if (now_s - self->previous_s > SPAN_S + fmax (snapshot->interval_s, 0))
    forget (self);
  if (!spw_snapshot_has_stale_processes (snapshot) && device->state != SPW_STATE_STALLED &&
      device->state != SPW_STATE_LOST && !spw_snapshot_is_starting (snapshot))
    follow (self, snapshot, device);

  list_growers (self, device, now_s, verdict);
  verdict->culprit = find_culprit (verdict->growers, FALSE);
  if (verdict->culprit.grew < SPW_NOTABLE_GROWTH)
    verdict->culprit = (SpwCulprit){ NULL };
  if (verdict->culprit.grew > 0 || !isnan (verdict->full_in_s))
    verdict->recent_culprit = find_culprit (verdict->growers, TRUE);
  verdict->spill_growth = MAX (get_change (self->spilled, now_s, LATELY_S), 0);
  verdict->changes = list_changes (self, device, now_s);
  verdict->idle_s = list_idle_times (self, device);
  list_idle_models (self, snapshot, device, verdict);
}

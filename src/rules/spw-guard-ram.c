/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-guard-ram.h"

#include "rules/spw-guard-blame.h"
#include "snapshot/spw-jobs.h"

/* Of the RAM: what GPUs must hold for a danger, and a job to be a cure for thrashing. */
#define IN_RAM_PERCENT 10

/* Of the room that would be lost in a minute: a job that took less is not why it is short. */
#define SHARE_PERCENT 5

/* Jobs that grew within this time of each other grew together. */
#define TOGETHER_S 2

/* Two samples can come close together, and the sentinel must get a tick with a job as its target.
 */
#define JUST_NOW_S 0.25

/* An unload takes time, so it begins this long before room would be short. */
#define UNLOAD_AHEAD_S 3

/* For this long growth counts, and room that wavers about the limit is one shortage. */
#define MINUTE_S 60

static void
target_clear (gpointer target)
{
  spw_remedy_free (((SpwGuardTarget *) target)->pause);
}

static GArray *
create_targets (void)
{
  GArray *targets = g_array_new (FALSE, FALSE, sizeof (SpwGuardTarget));

  g_array_set_clear_func (targets, target_clear);
  return targets;
}

static void
add_copy (GArray *targets, const SpwGuardTarget *target)
{
  if (targets->len < SPW_MAX_TARGETS)
    g_array_append_vals (
        targets,
        &(SpwGuardTarget){ spw_remedy_copy (target->pause), target->permit, target->chosen_s }, 1);
}

/* Forgets the targets. */
void
spw_guard_ram_disarm (SpwGuardRam *self)
{
  g_clear_pointer (&self->chosen, g_array_unref);
}

void
spw_guard_ram_clear (SpwGuardRam *self)
{
  spw_guard_ram_disarm (self);
  g_clear_pointer (&self->rooms, g_array_unref);
  *self = (SpwGuardRam){ 0 };
}

/* Call it for every sample, however little that tells of the GPUs. */
void
spw_guard_ram_follow (SpwGuardRam *self, const SpwSnapshot *snapshot)
{
  gboolean is_first = self->watch.room.n_added == 0;
  double now_s = snapshot->boottime_s;

  if (self->rooms == NULL)
    self->rooms = spw_trace_new ();
  spw_trace_add (self->rooms, now_s, spw_host_sample_get_room (&snapshot->host), MINUTE_S);

  self->watch.total = snapshot->host.memory_total;
  spw_ram_watch_add (&self->watch, now_s, spw_host_sample_get_room (&snapshot->host),
                     snapshot->host.memory_stall_us);
  if (self->is_short && now_s - self->last_s > MINUTE_S)
    self->is_short = self->is_told = FALSE;
  if (!spw_ram_watch_is_running_out (&self->watch))
    return;

  if (!self->is_short)
    self->began_s = is_first ? -INFINITY : now_s;
  self->is_short = TRUE;
  self->last_s = now_s;
}

static void
note_sizes (const SpwGuardRam *self, const SpwGuardJobs *jobs)
{
  for (guint i = 0; i < jobs->all->len; i++)
    {
      SpwGuardJob *job = g_ptr_array_index (jobs->all, i);

      if (!self->is_short)
        job->size_when_short = SPW_UNKNOWN;
      else if (!spw_is_known (job->size_when_short))
        job->size_when_short = job->size;
    }
}

static gint64
get_room (const SpwGuardRam *self)
{
  return spw_room_trace_get (&self->watch.room, 0);
}

/* Returns what all GPUs hold in RAM, and sets @most to the one that holds the most. */
static gint64
sum_held (const SpwGuardContext *context, guint *most)
{
  gint64 sum = 0, largest = -1;

  for (guint gpu = 0; gpu < context->verdict->n_devices; gpu++)
    {
      gint64 held = spw_guard_get_held_in_ram (context, gpu);

      sum = spw_size_add (sum, held);
      if (held > largest)
        *most = gpu;
      largest = MAX (largest, held);
    }

  return sum;
}

/* The idle model that gives back the least RAM of at least @size, or failing that the most. Its
 * size is that amount, and it has no kind if there is none. */
static SpwOffer
find_idle_model (const SpwGuardContext *context, gint64 size)
{
  SpwOffer best = { SPW_REMEDY_NONE };

  for (guint gpu = 0; gpu < context->verdict->n_devices; gpu++)
    {
      SpwOffer offer = spw_guard_context_find_idle_model (context, gpu, size, TRUE);

      offer.size = MIN (offer.size, spw_guard_get_held_in_ram (context, gpu));
      if (offer.size >= SPW_NOTABLE_GROWTH &&
          (best.size < size ? offer.size > best.size
                            : offer.size >= size && offer.size < best.size))
        best = offer;
    }

  return best;
}

/* The idle model whose unloading would bring room back for @blame to go on, if any. */
static SpwOffer
find_relief (const SpwGuardRam *self, const SpwGuardContext *context, const SpwBlame *blame)
{
  gint64 lack = MAX (spw_room_get_limit (self->watch.total) - get_room (self), 1);
  SpwOffer idle = find_idle_model (context, lack + blame->growth.grew_now);

  return idle.size >= lack ? idle : (SpwOffer){ SPW_REMEDY_NONE };
}

static SpwSituation
describe_danger (const SpwGuardRam *self, const SpwBlame *blame)
{
  return (SpwSituation){ .cause = SPW_CAUSE_DANGER,
                         .gpu = blame->gpu,
                         .culprit = blame->job != NULL ? blame->job->largest->label : NULL,
                         .grew = blame->grew,
                         .figure = get_room (self) };
}

static gint64
get_largest_rss (const GPtrArray *processes)
{
  gint64 largest = 0;

  /* A sum would be too much, since forked workers share most of theirs. */
  for (guint i = 0; i < processes->len; i++)
    largest = MAX (largest, ((SpwProcessSample *) processes->pdata[i])->rss);

  return largest;
}

/* Whether the job's growth is a real share of what it takes to make room short. */
static gboolean
has_share (const SpwGuardRam *self, const SpwBlame *blame)
{
  gint64 loss = spw_trace_get_max (self->rooms) - spw_room_get_limit (self->watch.total);

  return blame->grew >= loss / 100 * SHARE_PERCENT;
}

/* Whether another job is more to blame than that of @blame: one that must not be touched and grew
 * more, or one of any weight that grew later. */
static gboolean
is_outdone (const SpwGuardContext *context, const GArray *blamed, const SpwBlame *blame)
{
  for (guint i = 0; i < blamed->len; i++)
    {
      const SpwBlame *other = &g_array_index (blamed, SpwBlame, i);

      if (other->grew > blame->grew &&
          spw_guard_context_find_obstacle (context, other->job) != SPW_OBSTACLE_NONE)
        return TRUE;
      if (other->kind != SPW_BLAME_RESUMED && other->job != NULL && !other->is_negligible &&
          other->job->rose_s > blame->job->rose_s + TOGETHER_S)
        return TRUE;
    }

  return FALSE;
}

/* A paused job answers for short room only in the minute after it grew. @held is as sum_held()
 * gives it. */
static SpwPermit
grant_permit (const SpwGuardRam *self,
              const SpwGuardContext *context,
              const SpwBlame *blame,
              gint64 held)
{
  const SpwGuardJob *job = blame->job;
  gint64 in_ram = spw_size_add (MIN (job->size, held), get_largest_rss (job->processes));

  if (spw_guard_context_get_mode (context, blame->gpu) < SPW_GUARD_END ||
      spw_guard_log_is_exhausted (context->log, context->now_s) ||
      spw_processes_share_mps (context->snapshot, job->processes))
    return (SpwPermit){ .size = job->size };

  return (SpwPermit){
    .size = job->size,
    .may_end_if_short = has_share (self, blame) &&
                        (blame->kind != SPW_BLAME_PAUSED ||
                         (!blame->is_negligible && context->now_s - job->last_s <= MINUTE_S)),
    .may_end_if_thrashing = in_ram >= self->watch.total / 100 * IN_RAM_PERCENT,
  };
}

/* A job that has settled is spared while something milder is at hand, or has just been done. */
static gboolean
may_wait (const SpwGuardRam *self, const SpwGuardContext *context, const SpwBlame *blame)
{
  return spw_guard_log_get_rest_s (context->log, context->now_s) > 0 ||
         (!spw_guard_log_is_exhausted (context->log, context->now_s) &&
          find_relief (self, context, blame).kind != SPW_REMEDY_NONE);
}

/* Whether @blame answers for a danger. Beside another job, and just after an end, only one that has
 * just grown again does. */
static gboolean
answers (const SpwGuardRam *self,
         const SpwGuardContext *context,
         const SpwBlame *blame,
         gboolean has_company)
{
  gboolean has_ended =
      context->log->ended_s > 0 && context->now_s - context->log->ended_s < SPW_REST_S;

  if (blame->kind == SPW_BLAME_GREW)
    return !has_company && has_share (self, blame) && !may_wait (self, context, blame);
  if (blame->kind == SPW_BLAME_GROWING && (has_company || has_ended))
    return blame->job == NULL || context->now_s - blame->job->rose_s < JUST_NOW_S ||
           blame->was_just_resumed;

  return blame->kind != SPW_BLAME_RESUMED;
}

/* Whether a job of any weight is paused. */
static gboolean
has_paused (const GArray *blamed)
{
  for (guint i = 0; i < blamed->len; i++)
    if (g_array_index (blamed, SpwBlame, i).kind == SPW_BLAME_PAUSED &&
        !g_array_index (blamed, SpwBlame, i).is_negligible)
      return TRUE;

  return FALSE;
}

/* The jobs that are growing or paused, or else the one that grew most. None is taken that comes
 * after a job which must not be touched. */
static GArray *
choose_targets (const SpwGuardRam *self,
                const SpwGuardContext *context,
                const GArray *blamed,
                gint64 held)
{
  GArray *targets = create_targets ();
  gboolean has_company = has_paused (blamed);

  for (guint i = 0; i < blamed->len && targets->len < SPW_MAX_TARGETS; i++)
    {
      const SpwBlame *blame = &g_array_index (blamed, SpwBlame, i);
      SpwSituation situation = describe_danger (self, blame);
      gboolean is_answering = answers (self, context, blame, has_company);
      SpwGuardTarget target;

      has_company |= blame->kind != SPW_BLAME_PAUSED;
      if (is_answering &&
          spw_guard_context_find_obstacle (context, blame->job) != SPW_OBSTACLE_NONE)
        break;
      if (!is_answering || spw_guard_context_get_mode (context, blame->gpu) < SPW_GUARD_PAUSE)
        continue;

      target.pause = spw_guard_context_create_pause (context, &situation, blame->job);
      target.permit = is_outdone (context, blamed, blame)
                          ? (SpwPermit){ 0 }
                          : grant_permit (self, context, blame, held);
      target.chosen_s = context->now_s;
      g_array_append_val (targets, target);
    }

  return targets;
}

/* For room that is short although no job has grown. A GPU that works from RAM may well run for
 * weeks with little of it left, so there only a new shortage costs a model. */
static void
judge_shortage (SpwGuardRam *self, SpwGuardContext *context, guint gpu)
{
  SpwSituation situation = { SPW_CAUSE_SHORTAGE, gpu, .grew = SPW_UNKNOWN,
                             .figure = get_room (self) };
  gint64 lack = spw_room_get_limit (self->watch.total) - get_room (self);
  SpwOffer idle = find_idle_model (context, lack);

  if (lack <= 0 || spw_guard_log_get_rest_s (context->log, context->now_s) > 0)
    return;

  if (idle.kind != SPW_REMEDY_NONE &&
      spw_guard_context_get_device (context, idle.process->gpu)->integrated &&
      context->now_s - self->began_s > MINUTE_S)
    idle.kind = SPW_REMEDY_NONE;

  /* The first samples cannot tell whether a model is idle. */
  if (spw_guard_context_unload (context, &situation, idle, SPW_OBSTACLE_NONE))
    self->is_told = TRUE;
  else if (spw_streak_update (&self->helpless, TRUE, context->now_s, UNLOAD_AHEAD_S) &&
           !self->is_told)
    {
      spw_guard_context_tell (context, &situation, SPW_OBSTACLE_NONE);
      self->is_told = TRUE;
    }
}

/* Unloads what is idle for the job that is most to @blame, or tells why that job is left alone. */
static void
judge_danger (SpwGuardRam *self, SpwGuardContext *context, const SpwBlame *blame)
{
  SpwSituation situation = describe_danger (self, blame);
  SpwGuardMode mode = spw_guard_context_get_mode (context, blame->gpu);
  SpwObstacle obstacle = spw_guard_context_find_obstacle (context, blame->job);
  gint64 limit = spw_room_get_limit (self->watch.total);

  if (!spw_room_trace_falls_short (&self->watch.room, limit, UNLOAD_AHEAD_S))
    return;

  self->is_told |= self->is_short;
  if (obstacle == SPW_OBSTACLE_NONE || mode < SPW_GUARD_PAUSE)
    spw_guard_context_unload (context, &situation, find_relief (self, context, blame),
                              SPW_OBSTACLE_NONE);
  else if (!spw_guard_context_unload (context, &situation, find_idle_model (context, G_MAXINT64),
                                      obstacle) &&
           spw_ram_watch_is_running_out (&self->watch))
    spw_guard_context_hold_back (context, &situation, obstacle);

  if (mode == SPW_GUARD_END && blame->kind == SPW_BLAME_PAUSED && get_room (self) < limit &&
      spw_guard_log_get_rest_s (context->log, context->now_s) == 0 &&
      spw_guard_log_is_exhausted (context->log, context->now_s))
    spw_guard_context_hold_back (context, &situation, SPW_OBSTACLE_GAVE_UP);
}

static gboolean
has_target (const GArray *targets, gint32 serial)
{
  for (guint i = 0; i < targets->len; i++)
    if (g_array_index (targets, SpwGuardTarget, i).pause->serial == serial)
      return TRUE;

  return FALSE;
}

/* Adds the last targets on GPUs that have gone blind, since a driver stops answering just when its
 * memory runs out. Returns whether there are any. */
static gboolean
keep_blind_targets (const SpwGuardRam *self, const SpwGuardContext *context, GArray *targets)
{
  gboolean has_any = FALSE;

  for (guint i = 0; self->chosen != NULL && i < self->chosen->len; i++)
    {
      const SpwGuardTarget *target = &g_array_index (self->chosen, SpwGuardTarget, i);

      if (!spw_gpu_is_blind (context->snapshot, target->pause->device_id))
        continue;

      has_any = TRUE;
      if (!has_target (targets, target->pause->serial))
        add_copy (targets, target);
    }

  return has_any;
}

/* For a sample whose processes are fresh. */
void
spw_guard_ram_judge (SpwGuardRam *self, SpwGuardContext *context)
{
  g_autoptr (GArray) blamed = NULL;
  guint most = 0;
  gint64 held = sum_held (context, &most);
  gboolean is_held = self->watch.total > 0 && get_room (self) >= 0 &&
                     held > self->watch.total / 100 * IN_RAM_PERCENT;
  GArray *targets;

  note_sizes (self, context->jobs);
  blamed = spw_guard_list_blame (context);
  if (blamed->len > 0 || !is_held || !spw_ram_watch_is_running_out (&self->watch))
    self->helpless = (SpwStreak){ FALSE };

  if (is_held && blamed->len > 0)
    judge_danger (self, context, &g_array_index (blamed, SpwBlame, 0));
  else if (is_held)
    judge_shortage (self, context, most);

  targets = choose_targets (self, context, blamed, held);
  self->is_held = keep_blind_targets (self, context, targets) || is_held;
  spw_guard_ram_disarm (self);
  self->chosen = targets;
}

/* Decides what the sentinel would do to the decision's targets. */
static void
play_sentinel (SpwGuardRam *self, SpwGuardContext *context)
{
  const GArray *targets = context->decision->targets;
  SpwGuardJob *jobs[SPW_MAX_TARGETS];
  SpwTarget *states[SPW_MAX_TARGETS];
  SpwRemedy *remedy;
  SpwStep step;
  int index;

  for (guint i = 0; i < targets->len; i++)
    {
      const SpwGuardTarget *target = &g_array_index (targets, SpwGuardTarget, i);

      jobs[i] = spw_guard_jobs_look_up (context->jobs, target->pause->serial);
      jobs[i]->target.permit = target->permit;
      states[i] = &jobs[i]->target;
    }

  self->watch.rest_until_s = context->now_s + context->decision->rest_s;
  step = spw_step_take (&self->watch, states, (int) targets->len, &index);
  if (step == SPW_STEP_WAIT || step == SPW_STEP_UNMARK ||
      (step == SPW_STEP_PAUSE && spw_guard_job_is (jobs[index], SPW_REMEDY_PAUSE)))
    return;

  remedy = spw_remedy_copy (g_array_index (targets, SpwGuardTarget, index).pause);
  remedy->figure = get_room (self);
  if (step != SPW_STEP_PAUSE)
    remedy->kind = SPW_REMEDY_END;
  if (step == SPW_STEP_END_THRASHING)
    remedy->cause = SPW_CAUSE_THRASHING;
  spw_guard_context_decide (context, jobs[index], remedy);
}

/* Whether a target that was chosen by an earlier sample, or earlier in this one, still is one. */
static gboolean
stands (const SpwGuardTarget *target, const SpwGuardContext *context)
{
  const SpwGuardJob *job = spw_guard_jobs_look_up (context->jobs, target->pause->serial);

  if (job == NULL || spw_guard_job_is (job, SPW_REMEDY_END))
    return FALSE;

  return job->last == NULL || job->last->cause != SPW_CAUSE_USER || job->last_s < target->chosen_s;
}

/* Gives the decision its targets. While the processes cannot be read, they are the last ones. */
void
spw_guard_ram_arm (SpwGuardRam *self, SpwGuardContext *context)
{
  SpwGuardDecision *decision = context->decision;

  decision->targets = create_targets ();
  decision->rest_s = spw_guard_log_get_rest_s (context->log, context->now_s);
  for (guint i = 0; self->is_held && self->chosen != NULL && i < self->chosen->len; i++)
    {
      const SpwGuardTarget *target = &g_array_index (self->chosen, SpwGuardTarget, i);
      SpwGuardTarget copy = *target;

      /* Its growth no longer counts, but it may be growing unseen. */
      if (context->now_s - target->chosen_s > MINUTE_S)
        copy.permit = (SpwPermit){ 0 };
      if (stands (target, context))
        add_copy (decision->targets, &copy);
    }

  if (context->policy->is_dry_run)
    play_sentinel (self, context);
}

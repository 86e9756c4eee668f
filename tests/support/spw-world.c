/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/spw-world.h"

#include "rules/spw-job-rule.h"

#define FIRST_SHELL 50

World *
world_new (guint seed, SpwGuardPolicy policy)
{
  World *self = g_new0 (World, 1);

  self->chance = g_rand_new_with_seed (seed);
  self->policy = policy;
  self->is_integrated = seed % 2 == 1;
  self->others_ram = GIB (4);
  self->rules = spw_rules_new ();
  self->thresholds = spw_policy_new ();
  self->rule = spw_guard_rule_new ();
  self->watch.total = RAM;
  self->last_pid = 100;
  return self;
}

void
world_free (World *self)
{
  for (guint i = 0; i < N_JOBS; i++)
    world_end (self, &self->jobs[i]);
  spw_guard_rule_free (self->rule);
  spw_policy_free (self->thresholds);
  spw_rules_free (self->rules);
  g_rand_free (self->chance);
  g_free (self);
}

guint
world_pick (World *self, guint n)
{
  return g_rand_int_range (self->chance, 0, (int) n);
}

/* Returns NULL if there are too many jobs. It has one process at first. */
Job *
world_start (World *self, const Role *role, Shape shape)
{
  Job *job = self->jobs;

  while (job->role.name != NULL)
    if (++job == self->jobs + N_JOBS)
      return NULL;

  job->role = *role;
  job->shape = shape;
  job->born = self->tick;
  job->first_pid = ++self->last_pid;
  job->shell = FIRST_SHELL + (job - self->jobs);
  job->processes[0] = (Process){ shape == SHAPE_RANKS ? ++self->last_pid : job->first_pid,
                                 world_pick (self, N_GPUS) };
  job->n_processes = job->n_sizes = 1;
  job->n_wanted = shape == SHAPE_ALONE ? 1 : 2 + world_pick (self, MAX_PROCESSES - 1);

  /* No shell sees a launcher's ranks stop, so signals do as well for them. */
  job->can_freeze = world_pick (self, 2) || shape == SHAPE_RANKS;
  return job;
}

void
world_end (World *self, Job *job)
{
  g_clear_pointer (&job->order, spw_remedy_free);
  memset (job, 0, sizeof *job);
}

gint64
job_get_size (const Job *self)
{
  gint64 size = 0;

  for (guint i = 0; i < self->n_processes; i++)
    size += self->processes[i].vram + self->processes[i].gtt;

  return size;
}

gboolean
job_is_paused (const Job *self)
{
  return self->target.is_paused;
}

static Process
sum_up (const World *self, guint gpu)
{
  Process sum = { 0 };

  for (const Job *job = self->jobs; job < self->jobs + N_JOBS; job++)
    for (guint i = 0; i < job->n_processes; i++)
      if (job->processes[i].gpu == gpu)
        {
          sum.vram += job->processes[i].vram;
          sum.gtt += job->processes[i].gtt;
        }

  return sum;
}

gint64
world_get_room (const World *self)
{
  return MAX (RAM - self->others_ram - sum_up (self, 0).gtt - sum_up (self, 1).gtt, 0);
}

static gboolean
is_integrated (const World *self, guint gpu)
{
  return self->is_integrated && gpu == N_GPUS - 1;
}

/* What does not fit goes to the RAM, as far as there is any. */
void
world_take (World *self, Process *process, gint64 size)
{
  gint64 fitting =
      is_integrated (self, process->gpu) ? 0 : MIN (size, VRAM - sum_up (self, process->gpu).vram);

  process->vram += fitting;
  process->gtt += MIN (size - fitting, world_get_room (self));
}

static void
run_job (World *self, Job *job)
{
  gboolean runs = FALSE;

  if (job->n_processes < job->n_wanted && !job->processes[0].is_paused && world_pick (self, 3) == 0)
    {
      guint gpu = job->shape == SHAPE_RANKS ? world_pick (self, N_GPUS) : job->processes[0].gpu;

      job->processes[job->n_processes++] = (Process){ ++self->last_pid, gpu };
    }

  for (guint i = job->shape == SHAPE_SHARERS; i < job->n_processes; i++)
    if (!job->processes[i].is_paused)
      {
        world_take (self, &job->processes[job->shape == SHAPE_SHARERS ? 0 : i],
                    job->appetite / TICKS_PER_S / job->n_wanted);
        runs = TRUE;
      }

  if (runs)
    job->sizes[job->n_sizes++] = job_get_size (job);
}

/* By the real rule, from the ancestors that the job's shape gives the process. */
static SpwDescent
trace (const Job *job, guint index)
{
  char *own[] = { (char *) job->role.name, (char *) job->role.label, NULL };
  char *launcher[] = { (char *) "python3", (char *) "/venv/bin/torchrun", NULL };
  char *shell[] = { (char *) "-bash", NULL };
  SpwRelative lineage[3];
  guint length = 0;

  lineage[length++] = (SpwRelative){ job->processes[index].pid,
                                     job->born,
                                     job->first_pid,
                                     index > 0 && job->shape != SHAPE_RANKS,
                                     own[0],
                                     own };
  if (job->shape == SHAPE_RANKS || index > 0)
    lineage[length++] =
        (SpwRelative){ job->first_pid, job->born, job->first_pid,
                       FALSE,          own[0],    job->shape == SHAPE_RANKS ? launcher : own };
  lineage[length++] = (SpwRelative){ job->shell, 0, job->shell, FALSE, (char *) "bash", shell };
  return spw_job_rule_trace (lineage, length);
}

static void
add_model (SpwSnapshot *snapshot, const Job *job)
{
  SpwModelSample *model = spw_snapshot_add_model (snapshot);

  model->server = g_strdup ("http://127.0.0.1:8080");
  model->name = g_strdup (job->role.label);
  model->state = g_strdup ("loaded");
  model->pid = job->processes[0].pid;
  model->can_unload = TRUE;
}

static void
add_process (const World *self, SpwSnapshot *snapshot, const Job *job, guint index)
{
  const Process *process = &job->processes[index];
  SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, process->gpu);
  SpwProcessSample *sample = spw_process_sample_new (process->pid);
  SpwDescent descent = trace (job, index);

  sample->job = descent.leader.pid;
  sample->shell = descent.shell;
  sample->name = g_strdup (job->role.name);
  sample->label = g_strdup (job->role.label);
  sample->label_kind = g_strdup (job->role.kind);
  sample->uid = job->role.uid;
  sample->start_ticks = process->pid;
  sample->elapsed_s = (self->tick - job->born) / TICKS_PER_S;
  sample->paused = process->is_paused;
  if (job->shape == SHAPE_SHARERS && index > 0)
    {
      g_ptr_array_add (snapshot->sharers, sample);
      return;
    }

  sample->vram = process->vram;
  sample->gtt = process->gtt;
  sample->spilled = device->integrated ? 0 : process->gtt;
  sample->gtt_requested = process->gtt - sample->spilled;
  sample->busy_percent = job->is_busy ? 50 : 0;
  g_ptr_array_add (device->processes, sample);
}

static double
get_time (const World *self)
{
  return 1000 + (double) self->tick / TICKS_PER_S;
}

static SpwSnapshot *
create_snapshot (const World *self)
{
  SpwSnapshot *snapshot = spw_snapshot_new ();

  snapshot->boottime_s = get_time (self);
  snapshot->interval_s = 1;
  snapshot->host.uid = 1000;
  snapshot->host.memory_total = RAM;
  snapshot->host.memory_available = world_get_room (self);
  for (guint gpu = 0; gpu < N_GPUS; gpu++)
    {
      SpwDeviceSample *device = spw_device_sample_new ();

      device->id = g_strdup_printf ("%u", gpu);
      device->integrated = is_integrated (self, gpu);
      device->vram_total = device->integrated ? 0 : VRAM;
      device->vram_used = sum_up (self, gpu).vram;
      device->gtt_total = RAM;
      device->gtt_used = sum_up (self, gpu).gtt;
      device->spilled = device->integrated ? 0 : device->gtt_used;
      g_ptr_array_add (snapshot->devices, device);
    }

  for (const Job *job = self->jobs; job < self->jobs + N_JOBS; job++)
    {
      for (guint i = 0; i < job->n_processes; i++)
        add_process (self, snapshot, job, i);
      if (g_strcmp0 (job->role.kind, "model") == 0)
        add_model (snapshot, job);
    }

  if (self->is_stale)
    spw_snapshot_add_problem (snapshot, SPW_PROBLEM_SLOW_SCAN, "processes", NULL, "Slow.");
  spw_snapshot_seal (snapshot);
  return snapshot;
}

static Process *
find_process (Job *job, gint64 pid)
{
  for (guint i = 0; i < job->n_processes; i++)
    if (job->processes[i].pid == pid)
      return &job->processes[i];

  return NULL;
}

/* The job that @remedy is for, if it is still there. The remedy must name no other's process. */
static Job *
find_job (World *self, const SpwRemedy *remedy)
{
  for (Job *job = self->jobs; job < self->jobs + N_JOBS; job++)
    {
      if (find_process (job, remedy->pid) == NULL)
        continue;

      for (guint i = 0; remedy->processes != NULL && i < remedy->processes->len; i++)
        g_assert_nonnull (
            find_process (job, g_array_index (remedy->processes, SpwProcessId, i).pid));
      return job;
    }

  return NULL;
}

/* Starts a job like @before, as its supervisor or its shell does. */
static void
start_again (World *self, const Job *before, guint n_restarts, guint n_next)
{
  Job *job = world_start (self, &before->role, before->shape);

  if (job == NULL)
    return;

  job->shell = before->shell;
  job->appetite = before->appetite;
  job->can_freeze = before->can_freeze;
  job->n_restarts = n_restarts;
  job->n_next = n_next;
}

static void
pause_job (World *self, Job *job, const SpwRemedy *order)
{
  g_autoptr (SpwRemedy) remedy = spw_remedy_copy (order);
  gboolean was_paused = job->processes[0].is_paused;
  guint n_next = job->n_next;

  for (guint i = 0; i < order->processes->len; i++)
    find_process (job, g_array_index (order->processes, SpwProcessId, i).pid)->is_paused = TRUE;
  if (was_paused)
    return;

  self->check (self, remedy, job);
  job->target.is_paused = TRUE;
  job->pause_cause = remedy->cause;
  job->pause_room = world_get_room (self);
  job->n_danger_pauses += remedy->cause == SPW_CAUSE_DANGER;
  remedy->is_frozen = job->can_freeze;
  spw_guard_rule_note (self->rule, remedy);

  if (job->can_freeze || n_next == 0)
    return;

  job->n_next = 0;
  start_again (self, job, 0, n_next - 1);
}

static void
end_job (World *self, Job *job, const SpwRemedy *remedy)
{
  g_autofree Job *before = g_memdup2 (job, sizeof *job);

  self->check (self, remedy, job);
  self->ended_ticks[self->n_ended++] = self->tick;
  world_end (self, job);
  if (remedy->kind == SPW_REMEDY_END && before->n_restarts + before->n_next > 0)
    start_again (self, before, MAX (before->n_restarts, 1) - 1, MAX (before->n_next, 1) - 1);
}

static void
obey (World *self, const SpwRemedy *remedy)
{
  Job *job = find_job (self, remedy);

  g_assert_cmpint (self->policy.mode, !=, SPW_GUARD_OFF);
  if (remedy->kind == SPW_REMEDY_NONE)
    return;

  g_assert_nonnull (job);
  if (remedy->kind == SPW_REMEDY_PAUSE)
    pause_job (self, job, remedy);
  else if (remedy->kind == SPW_REMEDY_UNLOAD)
    end_job (self, job, remedy);
  else
    {
      g_assert_cmpint (remedy->kind, ==, SPW_REMEDY_RESUME);
      self->check (self, remedy, job);
      job->target = (SpwTarget){ 0 };
      for (guint i = 0; i < job->n_processes; i++)
        job->processes[i].is_paused = FALSE;
    }
}

static void
arm (World *self, const SpwGuardDecision *decision)
{
  for (guint i = 0; i < N_JOBS; i++)
    self->jobs[i].is_armed = FALSE;

  self->n_armed = 0;
  for (guint i = 0; i < decision->targets->len; i++)
    {
      const SpwGuardTarget *target = &g_array_index (decision->targets, SpwGuardTarget, i);
      Job *job = find_job (self, target->pause);

      if (job == NULL)
        continue;

      g_clear_pointer (&job->order, spw_remedy_free);
      job->order = spw_remedy_copy (target->pause);
      job->target.permit = target->permit;
      job->is_armed = TRUE;
      self->armed[self->n_armed++] = job;
    }

  for (guint i = 0; i < N_JOBS; i++)
    self->jobs[i].target.is_marked &= self->jobs[i].is_armed;
  self->watch.rest_until_s = MAX (self->watch.rest_until_s, get_time (self) + decision->rest_s);
}

static void
sample (World *self)
{
  g_autoptr (SpwSnapshot) snapshot = create_snapshot (self);
  g_autoptr (SpwVerdict) verdict = spw_rules_judge (self->rules, snapshot, self->thresholds);
  g_auto (SpwGuardDecision) decision = { NULL };

  spw_guard_rule_judge (self->rule, snapshot, verdict, &self->policy, &decision);
  for (guint i = 0; i < decision.remedies->len; i++)
    obey (self, decision.remedies->pdata[i]);
  arm (self, &decision);
  self->is_restless = decision.is_restless;
}

static void
take_step (World *self)
{
  g_autoptr (SpwRemedy) remedy = NULL;
  SpwTarget *targets[SPW_MAX_TARGETS];
  Job *jobs[SPW_MAX_TARGETS];
  int n_targets = 0, index;
  SpwStep step;

  for (guint i = 0; i < self->n_armed; i++)
    if (self->armed[i]->is_armed)
      {
        jobs[n_targets] = self->armed[i];
        targets[n_targets++] = &self->armed[i]->target;
      }

  spw_ram_watch_add (&self->watch, get_time (self), world_get_room (self), SPW_UNKNOWN);
  step = spw_step_take (&self->watch, targets, n_targets, &index);
  if (step == SPW_STEP_WAIT || step == SPW_STEP_UNMARK)
    return;

  remedy = spw_remedy_copy (jobs[index]->order);
  remedy->figure = world_get_room (self);
  if (step == SPW_STEP_PAUSE)
    {
      pause_job (self, jobs[index], remedy);
      return;
    }

  remedy->kind = SPW_REMEDY_END;
  spw_guard_rule_note (self->rule, remedy);
  end_job (self, jobs[index], remedy);
}

/* The watcher samples once a second, and five times while the guard asks for that. */
void
world_pass_tick (World *self)
{
  for (guint i = 0; i < N_JOBS; i++)
    if (self->jobs[i].role.name != NULL)
      run_job (self, &self->jobs[i]);
  for (guint gpu = 0; gpu < N_GPUS; gpu++)
    self->spills[gpu][self->tick] = is_integrated (self, gpu) ? 0 : sum_up (self, gpu).gtt;

  if (self->tick % (self->is_restless ? TICKS_PER_S / 5 : TICKS_PER_S) == 0)
    sample (self);
  take_step (self);
  self->tick++;
}

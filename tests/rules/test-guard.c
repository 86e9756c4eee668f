/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the guard must never do, tried on seeded random histories of a machine that obeys it. */

#include "support/spw-world.h"

#define N_HISTORIES 60
#define N_CAUSES (SPW_CAUSE_EXIT + 1)

/* A minute, and the time from a sample to the last step that can be taken by it. */
#define MINUTE_TICKS (62 * TICKS_PER_S)
#define LATELY_TICKS (11 * TICKS_PER_S)

/* In the last seconds of a history nothing grows, and other programs give back their RAM. */
#define CALM_TICKS (15 * TICKS_PER_S)

static const char *const protected_names[] = { "PRECIOUS.py", NULL };

static const Role cast[] = {
  { "gnome-shell", "GNOME Shell", "service", 1000 },
  { "python", "precious.py", "script", 1000 },
  { "spillway", "Spillway", "app", 1000 },
  { "python", "theirs.py", "script", 1001 },
#define FIRST_TOUCHABLE 4
  { "python", "train.py", "script", 1000 },
  { "python", "eval.py", "script", 1000 },
#define FIRST_GAME 6
  { "game", "Game", "app", 1000 },
  { "wine", "wine", "program", 1000 },
#define FIRST_MODEL 8
  { "llama-server", "qwen", "model", 1000 },
  { "llama-server", "gemma", "model", 1000 },
};

/* Of the histories that were last played. */
static guint counts[SPW_REMEDY_END + 1][N_CAUSES];

/* Of the history that is being played: when each role was last ended, and each shell saw a stop. */
static int ended_ticks[G_N_ELEMENTS (cast)];
static int stopped_ticks[100];

static guint
find_role (const Job *job)
{
  guint index = 0;

  while (cast[index].label != job->role.label)
    index++;

  return index;
}

/* The most that @job has risen by in the last @n_ticks in which it ran. */
static gint64
get_growth (const Job *job, guint n_ticks)
{
  return job_get_size (job) - job->sizes[job->n_sizes - MIN (n_ticks + 1, job->n_sizes)];
}

static gint64
get_spill_growth (const World *world, guint gpu)
{
  gint64 least = G_MAXINT64;

  for (int tick = MAX (world->tick - LATELY_TICKS, 0); tick <= world->tick; tick++)
    least = MIN (least, world->spills[gpu][tick]);

  return world->spills[gpu][world->tick] - (world->tick < LATELY_TICKS ? 0 : least);
}

static void
check_pause (World *world, const SpwRemedy *remedy, const Job *job)
{
  gint64 fall = spw_room_trace_get (&world->watch.room, 5) - world_get_room (world);

  g_assert_cmpint (get_growth (job, MINUTE_TICKS), >, 0);
  g_assert_cmpint (job_get_size (job) - job->sizes[0], >=, MAX (remedy->grew, MIB (256)));
  if (!job->can_freeze)
    stopped_ticks[job->shell] = world->tick;

  if (remedy->cause == SPW_CAUSE_DANGER)
    {
      g_assert_cmpstr (remedy->culprit, ==, job->role.label);
      g_assert_cmpint (remedy->figure, ==, world_get_room (world));
      g_assert_cmpint (remedy->figure - MAX (fall, 0) * 11 / 10, <, SHORT);
    }
  else if (remedy->cause == SPW_CAUSE_RUNAWAY)
    {
      g_assert_cmpint (get_growth (job, LATELY_TICKS), >=, MIB (256));
      g_assert_cmpint (remedy->figure, >=, GIB (1));
      g_assert_cmpint (remedy->figure, <=, get_spill_growth (world, remedy->device_id[0] - '0'));
      g_assert_true (g_str_equal (job->role.kind, "script") ||
                     g_str_equal (job->role.kind, "model"));
    }
  else
    g_assert_true (remedy->cause == SPW_CAUSE_RESTART || remedy->cause == SPW_CAUSE_NEXT_COMMAND);
}

/* What it follows must have come shortly before its start. A process's age is only whole seconds.
 */
static void
check_follower (const SpwRemedy *remedy, const Job *job)
{
  int before =
      remedy->cause == SPW_CAUSE_RESTART ? ended_ticks[find_role (job)] : stopped_ticks[job->shell];

  g_assert_cmpint (before, >, 0);
  g_assert_cmpint (job->born - before, <=, MINUTE_TICKS);
}

static void
check_end (World *world, const SpwRemedy *remedy, const Job *job)
{
  g_assert_true (job_is_paused (job));
  g_assert_true (job->pause_cause == SPW_CAUSE_DANGER || job->pause_cause == SPW_CAUSE_RUNAWAY);
  g_assert_cmpint (remedy->figure, <, SHORT);
  ended_ticks[find_role (job)] = world->tick;
}

/* A model goes if it is idle, or if it is itself what spills. */
static void
check_unload (const SpwRemedy *remedy, const Job *job)
{
  g_assert_cmpstr (job->role.kind, ==, "model");
  g_assert_true (!job_is_paused (job));
  if (job->is_busy || get_growth (job, 10 * TICKS_PER_S) >= MIB (256))
    {
      g_assert_cmpint (remedy->cause, ==, SPW_CAUSE_SQUEEZE);
      g_assert_cmpstr (remedy->culprit, ==, job->role.label);
    }
}

static void
check_restraint (const World *world)
{
  if (world->n_ended >= 1)
    g_assert_cmpint (world->tick - world->ended_ticks[world->n_ended - 1], >=, 14 * TICKS_PER_S);
  g_assert_cmpuint (world->n_ended, <, 3);
}

/* Goes by the world's own figures, and not by the verdict. */
static void
check (World *world, const SpwRemedy *remedy, const Job *job)
{
  static const SpwGuardMode needed[] = { [SPW_REMEDY_UNLOAD] = SPW_GUARD_UNLOAD,
                                         [SPW_REMEDY_PAUSE] = SPW_GUARD_PAUSE,
                                         [SPW_REMEDY_RESUME] = SPW_GUARD_PAUSE,
                                         [SPW_REMEDY_END] = SPW_GUARD_END };

  g_test_message ("Tick %d: %s %s (PID %d) for cause %d, with %d MiB of room", world->tick,
                  spw_remedy_kind_to_string (remedy->kind), remedy->label, (int) remedy->pid,
                  remedy->cause, (int) (world_get_room (world) / MIB (1)));
  g_assert_false (world->is_stale);
  g_assert_cmpuint (find_role (job), >=, FIRST_TOUCHABLE);
  g_assert_cmpint (world->policy.mode, >=, needed[remedy->kind]);
  g_assert_cmpstr (remedy->label, ==, job->role.label);
  counts[remedy->kind][remedy->cause]++;

  if (remedy->cause == SPW_CAUSE_RESTART || remedy->cause == SPW_CAUSE_NEXT_COMMAND)
    check_follower (remedy, job);
  if (remedy->kind == SPW_REMEDY_UNLOAD || remedy->kind == SPW_REMEDY_END)
    check_restraint (world);

  if (remedy->kind == SPW_REMEDY_PAUSE)
    check_pause (world, remedy, job);
  else if (remedy->kind == SPW_REMEDY_END)
    check_end (world, remedy, job);
  else if (remedy->kind == SPW_REMEDY_UNLOAD)
    check_unload (remedy, job);
  else
    {
      g_assert_cmpint (world_get_room (world), >, job->pause_room + SHORT);
      g_assert_cmpuint (job->n_danger_pauses, ==, 1);
    }
}

static void
calm_down (World *world)
{
  world->others_ram = 0;
  for (Job *job = world->jobs; job < world->jobs + N_JOBS; job++)
    job->appetite = 0;
}

/* Whatever was paused once for a danger that is over runs again, and nothing keeps its mark. */
static void
check_aftermath (const World *world, gint64 least_room)
{
  for (const Job *job = world->jobs; job < world->jobs + N_JOBS; job++)
    {
      if (job->target.is_marked)
        g_assert_cmpint (least_room, <=, job->target.marked_room + SHORT);
      if (job_is_paused (job) && job->pause_cause == SPW_CAUSE_DANGER && job->n_danger_pauses == 1)
        g_assert_cmpint (least_room, <=, job->pause_room + SHORT);
      for (guint i = 0; i < job->n_processes; i++)
        g_assert_cmpint (job->processes[i].is_paused, ==, job_is_paused (job));
    }
}

static void
play_histories (SpwGuardMode mode, void (*change) (World *world))
{
  memset (counts, 0, sizeof counts);
  for (guint seed = 0; seed < N_HISTORIES; seed++)
    {
      World *world =
          world_new (seed, (SpwGuardPolicy){ mode, protected_names, .can_signal = TRUE });
      gint64 least_room = RAM;

      g_test_message ("Seed %u", seed);
      memset (ended_ticks, 0, sizeof ended_ticks);
      memset (stopped_ticks, 0, sizeof stopped_ticks);
      world->check = check;
      while (world->tick < N_TICKS - CALM_TICKS)
        {
          change (world);
          world_pass_tick (world);
        }

      calm_down (world);
      while (world->tick < N_TICKS)
        {
          world_pass_tick (world);
          least_room = MIN (least_room, world_get_room (world));
        }

      check_aftermath (world, least_room);
      world_free (world);
    }
}

static guint
count (SpwRemedyKind kind)
{
  guint sum = 0;

  for (guint cause = 0; cause < N_CAUSES; cause++)
    sum += counts[kind][cause];

  return sum;
}

/* No two models have one name. */
static Job *
start_job (World *world, guint role)
{
  for (guint i = 0; role >= FIRST_MODEL && i < N_JOBS; i++)
    if (world->jobs[i].role.label == cast[role].label)
      return NULL;

  return world_start (world, &cast[role],
                      role >= FIRST_MODEL ? SHAPE_ALONE : world_pick (world, N_SHAPES));
}

/* One that has long held @size. */
static void
start_steady_job (World *world, guint role, gint64 size)
{
  Job *job = start_job (world, role);

  if (job == NULL)
    return;

  job->born = -3600 * TICKS_PER_S;
  job->is_busy = world_pick (world, 2);
  world_take (world, &job->processes[0], size);
  job->sizes[0] = job_get_size (job);
}

/* Changes one thing in most seconds, just after a sample. */
static void
stir (World *world)
{
  Job *job = &world->jobs[world_pick (world, N_JOBS)];
  guint choice = world->tick % TICKS_PER_S == 1 ? world_pick (world, 100) : 100;

  for (guint i = 0; world->tick == 0 && i < 2; i++)
    start_steady_job (world, FIRST_TOUCHABLE + world_pick (world, 6),
                      GIB (1 + world_pick (world, 12)));

  if (choice < 12 && (job = start_job (world, world_pick (world, G_N_ELEMENTS (cast)))) != NULL)
    {
      job->appetite = MIB (world_pick (world, 2000));
      job->n_restarts = world_pick (world, 3);
      job->n_next = world_pick (world, 3);
    }
  else if (choice >= 12 && choice < 17)
    job->appetite = job->role.name != NULL ? MIB (world_pick (world, 1500)) : 0;
  else if (choice >= 17 && choice < 35)
    job->appetite = 0;
  else if (choice >= 35 && choice < 38)
    world_end (world, job);
  else if (choice >= 38 && choice < 45)
    world->others_ram = GIB (world_pick (world, 61));
}

static void
test_it_touches_only_whom_and_when_it_may (void)
{
  static const SpwCause causes[] = { SPW_CAUSE_RUNAWAY, SPW_CAUSE_DANGER, SPW_CAUSE_RESTART,
                                     SPW_CAUSE_NEXT_COMMAND };

  for (SpwGuardMode mode = SPW_GUARD_OFF; mode <= SPW_GUARD_END; mode++)
    {
      play_histories (mode, stir);
      g_assert_cmpint (count (SPW_REMEDY_UNLOAD) > 5, ==, mode >= SPW_GUARD_UNLOAD);
      g_assert_cmpint (count (SPW_REMEDY_PAUSE) > 5, ==, mode >= SPW_GUARD_PAUSE);
      g_assert_cmpint (count (SPW_REMEDY_RESUME) > 0, ==, mode >= SPW_GUARD_PAUSE);
      g_assert_cmpint (count (SPW_REMEDY_END) > 5, ==, mode == SPW_GUARD_END);
    }

  for (guint i = 0; i < G_N_ELEMENTS (causes); i++)
    g_assert_cmpuint (counts[SPW_REMEDY_PAUSE][causes[i]], >, 2);
}

/* Beside steady jobs, up to three of any shape grow without end, and are restarted. */
static void
stir_runaways (World *world)
{
  guint n_runaways = world->tick == 5 * TICKS_PER_S ? 1 + world_pick (world, 3) : 0;

  for (guint i = 0; world->tick == 0 && i < 2; i++)
    start_steady_job (world, world_pick (world, G_N_ELEMENTS (cast)),
                      GIB (1 + world_pick (world, 8)));

  for (guint i = 0; i < n_runaways; i++)
    {
      Job *job = start_job (world, FIRST_TOUCHABLE + world_pick (world, 4));

      job->appetite = MIB (500 + world_pick (world, 1500)) / n_runaways;
      job->n_restarts = world_pick (world, 5);
      job->n_next = job->can_freeze ? world_pick (world, 5) : n_runaways == 1;
    }

  if (world->tick == 0)
    world->others_ram = GIB (4 + world_pick (world, 25));
  g_assert_cmpint (world_get_room (world), >, 0);
}

static void
test_room_never_runs_out_under_growth_that_it_can_see (void)
{
  for (SpwGuardMode mode = SPW_GUARD_PAUSE; mode <= SPW_GUARD_END; mode++)
    {
      play_histories (mode, stir_runaways);
      g_assert_cmpuint (counts[SPW_REMEDY_PAUSE][SPW_CAUSE_DANGER], >, 20);
    }
}

static void
stir_unseen (World *world)
{
  world->is_stale = TRUE;
  stir (world);
}

static void
test_it_never_acts_on_a_stale_list (void)
{
  play_histories (SPW_GUARD_END, stir_unseen);
  g_assert_cmpuint (count (SPW_REMEDY_UNLOAD) + count (SPW_REMEDY_PAUSE), ==, 0);
}

/* The GPUs are full and hold much of the RAM, and other programs take and free all the rest. Its
 * jobs fork, and so hold their memory in more processes. */
static void
stir_ram_alone (World *world)
{
  for (guint i = 0; world->tick == 0 && i < N_JOBS; i++)
    start_steady_job (world, world_pick (world, G_N_ELEMENTS (cast)),
                      GIB (4 + world_pick (world, 8)));

  world->others_ram = MIN (world->others_ram + MIB (world_pick (world, 600)), RAM);
  if (world_pick (world, 300) == 0)
    world->others_ram = 0;
}

static void
test_a_steady_job_is_never_signalled_for_the_ram_that_others_take (void)
{
  play_histories (SPW_GUARD_END, stir_ram_alone);
  g_assert_cmpuint (count (SPW_REMEDY_PAUSE), ==, 0);
  g_assert_cmpuint (counts[SPW_REMEDY_UNLOAD][SPW_CAUSE_SHORTAGE], ==, count (SPW_REMEDY_UNLOAD));
  g_assert_cmpuint (count (SPW_REMEDY_UNLOAD), >, 5);
}

/* A game loads at up to 4 GiB a second, and stops 3 GiB before room would be short. */
static void
stir_game (World *world)
{
  if (world->tick == 0)
    start_job (world, FIRST_GAME + world_pick (world, 2))->appetite =
        MIB (500 + world_pick (world, 3500));
  if (world_get_room (world) < SHORT + GIB (3.4))
    world->jobs[0].appetite = 0;
}

static void
test_a_load_that_fits_finishes (void)
{
  play_histories (SPW_GUARD_END, stir_game);
  g_assert_cmpuint (count (SPW_REMEDY_PAUSE), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/guard/it-touches-only-whom-and-when-it-may",
                   test_it_touches_only_whom_and_when_it_may);
  g_test_add_func ("/guard/room-never-runs-out-under-growth-that-it-can-see",
                   test_room_never_runs_out_under_growth_that_it_can_see);
  g_test_add_func ("/guard/it-never-acts-on-a-stale-list", test_it_never_acts_on_a_stale_list);
  g_test_add_func ("/guard/a-steady-job-is-never-signalled-for-the-ram-that-others-take",
                   test_a_steady_job_is_never_signalled_for_the_ram_that_others_take);
  g_test_add_func ("/guard/a-load-that-fits-finishes", test_a_load_that_fits_finishes);

  return g_test_run ();
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/run/spw-waiter.h"

#include <glib/gi18n.h>

#include "cli/run/spw-room-maker.h"
#include "cli/run/spw-wait-report.h"
#include "probe/processes/spw-procfs.h"
#include "probe/spw-claim-reader.h"
#include "queue/spw-claim-wait.h"
#include "queue/spw-queue.h"

/* A waiter sleeps until the one ahead leaves, but not for longer than this: that one may have been
 * stopped by a signal. */
#define LONG_SLEEP_S 120
#define SHORT_SLEEP_S 2

/* By then a job that has just taken memory, or let it go, has said so in its claim. */
#define SETTLING_US (500 * G_TIME_SPAN_MILLISECOND)

/* By then every `run` has made its deleted claim again. */
#define RESTORING_S 2.5

typedef struct
{
  SpwCli *cli;
  const SpwRunOptions *options;
  SpwOwnClaim *claim;
  SpwPlacement *placement;
  SpwWaitReport report;
  SpwRoomMaker room_maker;
  SpwClaimWait sleep;
  SpwProcfs procfs;
  SpwSnapshot *last_whole; /* the last sample that missed no claim; nullable */
  gint64 fits_since_us;    /* 0 while it does not */
  gboolean has_told;
} Waiter;

static void
waiter_clear (Waiter *self)
{
  spw_room_maker_clear (&self->room_maker);
  spw_claim_wait_clear (&self->sleep);
  spw_procfs_clear (&self->procfs);
  g_clear_pointer (&self->last_whole, spw_snapshot_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Waiter, waiter_clear)

static gboolean
has_need (const Waiter *self)
{
  return self->options->gate.need.kind != SPW_SIZE_UNSET;
}

static double
get_age_s (gint64 time_us)
{
  return (double) (g_get_monotonic_time () - time_us) / G_USEC_PER_SEC;
}

static double
get_waited_s (const Waiter *self)
{
  return get_age_s (spw_own_claim_get_since_us (self->claim));
}

/* Fails the command, since a job that other jobs cannot know of must not start. Returns FALSE. */
static gboolean
fail_to_claim (Waiter *self, const GError *error)
{
  spw_wait_report_hide_progress (&self->report);
  spw_cli_fail (self->cli, SPW_EXIT_FAILED,
                /* Translators: %s is a folder and what is wrong with it */
                _ ("No claim can be made, so the command is not started. %s."), error->message);
  return FALSE;
}

/* Returns FALSE if the command has finished. */
static gboolean
publish (Waiter *self, const char *state, GStrv gpus)
{
  g_autoptr (GError) error = NULL;

  spw_own_claim_set (self->claim, spw_monitor_get_snapshot (self->cli->monitor),
                     self->placement->outer, state, gpus);
  return spw_own_claim_publish (self->claim, &error) || fail_to_claim (self, error);
}

/* Whether that claim can hold @me up. One of a waiter that came later, or was stopped as by Ctrl-Z,
 * cannot. */
static gboolean
counts_for (const Waiter *self, const SpwClaim *me, const SpwClaim *claim, GHashTable *yielding)
{
  SpwProcStat stat;

  if (!spw_claim_is (claim, SPW_CLAIM_WAITING))
    return !g_hash_table_contains (yielding, claim->id);

  return spw_claim_compare (claim, me) < 0 &&
         !(spw_procfs_read_stat (&self->procfs, claim->pid, &stat) && stat.is_stopped);
}

static void
decide (Waiter *self, const GPtrArray *claims, SpwQueueTurn *turn)
{
  const GPtrArray *own = spw_own_claim_get_records (self->claim);
  g_autoptr (GPtrArray) counted = g_ptr_array_new ();
  g_autoptr (GHashTable) yielding = NULL;

  if (own->len == 0)
    return;

  yielding = spw_queue_list_yielding (claims, own->pdata[0]);
  for (guint i = 0; has_need (self) && i < claims->len; i++)
    if (counts_for (self, own->pdata[0], claims->pdata[i], yielding))
      g_ptr_array_add (counted, claims->pdata[i]);

  spw_queue_decide (turn, spw_monitor_get_snapshot (self->cli->monitor), counted, own);
}

/* Makes a @claim that was just read agree with the newest sample, which free memory is from and in
 * which it was @sampled. That is nullable. In doubt, it counts for more. */
static void
align_with_sample (const Waiter *self, SpwClaim *claim, const SpwClaim *sampled)
{
  claim->taken = sampled != NULL ? MIN (sampled->taken, claim->taken) : 0;
  if (sampled != NULL)
    claim->held = MAX (claim->held, sampled->held);

  if (spw_claim_is (claim, SPW_CLAIM_RUNNING) && claim->taken < claim->size &&
      g_get_monotonic_time () - self->fits_since_us < SETTLING_US)
    {
      claim->taken = 0;
      claim->held = MAX (claim->held, claim->size);
    }
}

/* Adds the others' claims as they are now. Returns FALSE if the command has finished. */
static gboolean
read_others (Waiter *self, GPtrArray *claims)
{
  g_autoptr (SpwClaimReader) reader = spw_claim_reader_new (self->cli->options.sysroot);
  g_autoptr (GHashTable) sampled =
      spw_claims_index (spw_monitor_get_snapshot (self->cli->monitor)->claims);

  if (!spw_claim_reader_read (reader, claims))
    {
      spw_wait_report_hide_progress (&self->report);
      spw_cli_fail (self->cli, SPW_EXIT_FAILED,
                    _ ("Not all claims can be read, so the command is not started."));
      return FALSE;
    }

  for (guint i = claims->len; i > 0; i--)
    {
      SpwClaim *claim = g_ptr_array_index (claims, i - 1);

      if (g_strcmp0 (claim->id, spw_own_claim_get_id (self->claim)) == 0)
        g_ptr_array_remove_index (claims, i - 1);
      else
        align_with_sample (self, claim, spw_claims_look_up (sampled, claim->id, claim->gpu));
    }

  return TRUE;
}

/* Whether a claim of the last whole sample has gone from @snapshot while its `run` lives. */
static gboolean
misses_claim (const Waiter *self, const SpwSnapshot *snapshot)
{
  g_autoptr (GHashTable) index = spw_claims_index (snapshot->claims);

  for (guint i = 0; i < self->last_whole->claims->len; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (self->last_whole->claims, i);
      SpwProcStat stat;

      if (spw_claim_is (claim, SPW_CLAIM_RUNNING) &&
          spw_claims_look_up (index, claim->id, claim->gpu) == NULL &&
          spw_procfs_read_stat (&self->procfs, claim->pid, &stat) && !stat.is_zombie)
        return TRUE;
    }

  return FALSE;
}

static void
follow_claims (Waiter *self)
{
  SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->cli->monitor);

  if (self->last_whole != NULL &&
      snapshot->boottime_s - self->last_whole->boottime_s < RESTORING_S &&
      misses_claim (self, snapshot))
    return;

  g_clear_pointer (&self->last_whole, spw_snapshot_unref);
  self->last_whole = spw_snapshot_ref (snapshot);
}

/* Whether claims have just been deleted, and some may not be back yet. */
static gboolean
is_queue_damaged (const Waiter *self)
{
  gint64 restored_us = spw_own_claim_get_restored_us (self->claim);

  return self->last_whole != spw_monitor_get_snapshot (self->cli->monitor) ||
         (restored_us != 0 && get_age_s (restored_us) < RESTORING_S);
}

/* Marks the claim as starting, and then checks the others again. Of two jobs that choose at once,
 * at least one therefore sees the other, and no lock is needed that a stranger could keep. */
static gboolean
try_to_claim (Waiter *self, GStrv gpus)
{
  g_autoptr (GPtrArray) others = spw_claims_new ();
  g_auto (SpwQueueTurn) turn = { NULL };

  if (is_queue_damaged (self) || !publish (self, SPW_CLAIM_STARTING, gpus) ||
      !read_others (self, others))
    return FALSE;

  /* A deletion in between would have hidden the others. */
  spw_own_claim_restore (self->claim, NULL);
  if (!is_queue_damaged (self))
    decide (self, others, &turn);
  if (turn.gpus != NULL)
    return publish (self, SPW_CLAIM_RUNNING, gpus);

  publish (self, SPW_CLAIM_WAITING, self->placement->candidates);
  return FALSE;
}

/* Room that is made goes to the first in the queue, so only that one makes any. */
static gboolean
makes_room (const Waiter *self, const SpwQueueTurn *turn)
{
  return self->options->makes_room && turn->gpus == NULL && turn->n_ahead == 0;
}

static void
keep_waiting (Waiter *self, const SpwQueueTurn *turn)
{
  double sleep_s = LONG_SLEEP_S;

  if (!self->has_told)
    spw_wait_report_tell_lack (&self->report, TRUE);
  self->has_told = TRUE;
  spw_wait_report_show_progress (&self->report, get_waited_s (self), turn->n_ahead);
  spw_detail_handle_change (self->cli->detail_handle,
                            makes_room (self, turn) ? SPW_DETAIL_AWAKE : SPW_DETAIL_FREE);

  /* A larger job stops holding us up, without a sign, once nothing could make room for it. */
  if (self->report.shows_progress || turn->n_ahead == 1 || !turn->blocker_is_smaller)
    sleep_s = SHORT_SLEEP_S;
  if (turn->blocker != NULL)
    spw_claim_wait_run (&self->sleep, spw_monitor_get_source (self->cli->monitor), turn->blocker,
                        fmin (sleep_s, self->options->gate.timeout_s - get_waited_s (self)));
}

static void
give_up (Waiter *self)
{
  spw_wait_report_tell_lack (&self->report, FALSE);
  spw_cli_finish (self->cli, SPW_EXIT_STOPPED);
}

/* This and the next two return FALSE if the command has finished. */
static gboolean
take_sample (Waiter *self, gboolean is_first)
{
  return spw_gate_take_sample (&self->options->gate, self->cli,
                               spw_own_claim_get_since_us (self->claim), is_first) != NULL;
}

static gboolean
join_queue (Waiter *self)
{
  g_autoptr (GError) error = NULL;

  if (!take_sample (self, TRUE))
    return FALSE;

  if (self->options->makes_room && spw_monitor_get_config (self->cli->monitor)->lacks_protections)
    {
      spw_cli_fail (self->cli, SPW_EXIT_FAILED,
                    _ ("No room is made, since the setting “guard-protected” cannot be read."));
      return FALSE;
    }

  self->placement->gpu_id = self->cli->gpu_id;
  if (!spw_placement_init (self->placement, spw_monitor_get_snapshot (self->cli->monitor),
                           self->options, self->cli->options.sysroot, &error))
    {
      spw_cli_fail (self->cli, SPW_EXIT_USAGE, "%s", error->message);
      return FALSE;
    }

  spw_own_claim_set (self->claim, spw_monitor_get_snapshot (self->cli->monitor),
                     self->placement->outer, SPW_CLAIM_WAITING, self->placement->candidates);
  if (spw_own_claim_get_records (self->claim)->len < self->options->n_gpus)
    {
      give_up (self);
      return FALSE;
    }

  return publish (self, SPW_CLAIM_WAITING, self->placement->candidates);
}

static gboolean
stay_in_queue (Waiter *self)
{
  g_autoptr (GError) error = NULL;

  if (self->cli->finished || !take_sample (self, FALSE))
    return FALSE;

  return spw_own_claim_restore (self->claim, &error) || fail_to_claim (self, error);
}

/* Judges the newest sample. Returns the job's GPUs if it may start; else NULL. */
static GStrv
take_turn (Waiter *self)
{
  double timeout_s = self->options->gate.timeout_s;
  g_auto (SpwQueueTurn) turn = { NULL };

  follow_claims (self);
  decide (self, spw_monitor_get_snapshot (self->cli->monitor)->claims, &turn);
  if (turn.gpus == NULL)
    self->fits_since_us = 0;
  else if (self->fits_since_us == 0)
    self->fits_since_us = g_get_monotonic_time ();

  if (turn.gpus != NULL && (!has_need (self) || try_to_claim (self, turn.gpus)))
    return g_steal_pointer (&turn.gpus);

  /* After a clash with another job, the next sample tells whose turn it is. */
  if (self->cli->finished ||
      (turn.gpus != NULL && get_waited_s (self) < timeout_s + SPW_UNKNOWN_FOR_S))
    return NULL;

  if (makes_room (self, &turn) &&
      spw_room_maker_work (&self->room_maker, self->cli, spw_own_claim_get_records (self->claim)))
    spw_detail_handle_change (self->cli->detail_handle, SPW_DETAIL_AWAKE);
  else if (has_need (self) && get_waited_s (self) < timeout_s)
    keep_waiting (self, &turn);
  else
    give_up (self);

  return NULL;
}

/* Fills in a zeroed @placement. Returns the job's GPUs, or NULL if the command has finished. */
GStrv
spw_wait_for_turn (SpwCli *cli,
                   const SpwRunOptions *options,
                   SpwOwnClaim *claim,
                   SpwPlacement *placement)
{
  g_auto (Waiter) self = {
    .cli = cli,
    .options = options,
    .claim = claim,
    .placement = placement,
    .report = { .cli = cli, .options = options, .placement = placement, .claim = claim },
  };
  GStrv gpus;

  spw_procfs_init (&self.procfs, NULL);
  if (!join_queue (&self))
    return NULL;

  while ((gpus = take_turn (&self)) == NULL)
    if (!stay_in_queue (&self))
      return NULL;

  spw_wait_report_hide_progress (&self.report);
  return gpus;
}

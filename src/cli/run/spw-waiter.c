/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/run/spw-waiter.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "cli/run/spw-doze.h"
#include "probe/processes/spw-procfs.h"
#include "probe/spw-claim-file.h"
#include "rules/spw-queue.h"
#include "util/spw-format.h"
#include "util/spw-text.h"
#include "wording/spw-claim-phrases.h"

/* One that is ahead can be stopped by a signal just as its turn comes, so no doze is for ever. */
#define LONG_DOZE_S 120
#define SHORT_DOZE_S 2

/* By then a job that has just let memory go has said so in its claim. */
#define SETTLING_US (500 * G_TIME_SPAN_MILLISECOND)

struct _SpwWaiter
{
  SpwCli *cli;
  const SpwRunOptions *options;
  gint64 since_us;
  SpwClaimFile *file; /* nullable */
  GPtrArray *records; /* of SpwClaim: what the file says */
  SpwDoze doze;
  gint64 fits_since_us; /* 0 while it does not */
  gboolean has_told;
  gboolean shows_progress; /* on the terminal's last line, at the moment */
};

SpwWaiter *
spw_waiter_new (SpwCli *cli, const SpwRunOptions *options)
{
  SpwWaiter *self = g_new (SpwWaiter, 1);

  *self = (SpwWaiter){ cli, options, g_get_monotonic_time (), .records = spw_claims_new () };
  return self;
}

void
spw_waiter_free (SpwWaiter *self)
{
  spw_doze_clear (&self->doze);
  g_clear_pointer (&self->file, spw_claim_file_free);
  g_ptr_array_unref (self->records);
  g_free (self);
}

/* Nullable. */
const char *
spw_waiter_get_claim_id (const SpwWaiter *self)
{
  return self->file != NULL ? spw_claim_file_get_id (self->file) : NULL;
}

static gboolean
has_need (const SpwWaiter *self)
{
  return self->options->gate.need.kind != SPW_SIZE_UNSET;
}

static double
get_waited_s (const SpwWaiter *self)
{
  return (double) (g_get_monotonic_time () - self->since_us) / G_USEC_PER_SEC;
}

/* Makes a record for each of @gpus that is large enough. The floor must be free at the start, but
 * is not claimed. */
static void
set_records (SpwWaiter *self, const SpwPlacement *placement, const char *state, GStrv gpus)
{
  const SpwGate *gate = &self->options->gate;
  g_autofree char *program = g_path_get_basename (self->cli->arguments[0]);
  g_autofree char *label = spw_text_clean (program, SPW_LABEL_MAX);
  const char *id = spw_waiter_get_claim_id (self);
  SpwClaim record = { (char *) (id != NULL ? id : ""),
                      placement->outer,
                      (char *) state,
                      label,
                      NULL,
                      geteuid (),
                      getpid (),
                      self->since_us,
                      self->options->n_gpus };

  g_ptr_array_set_size (self->records, 0);
  for (guint i = 0; gpus[i] != NULL; i++)
    {
      SpwDevice *found = spw_monitor_find_device (self->cli->monitor, gpus[i]);
      const SpwDeviceSample *device = found != NULL ? spw_device_get_sample (found) : NULL;
      gint64 need = device != NULL ? spw_size_resolve (&gate->need, device->capacity) : SPW_UNKNOWN;

      if (device == NULL || (has_need (self) && !spw_is_known (need)))
        continue;

      record.gpu = gpus[i];
      record.size =
          g_str_equal (state, SPW_CLAIM_RUNNING) ? need : spw_gate_get_need (gate, device);
      if (!spw_is_known (device->capacity) || record.size <= device->capacity)
        spw_claims_add (self->records, &record);
    }
}

static void
publish (SpwWaiter *self, const SpwPlacement *placement, const char *state, GStrv gpus)
{
  set_records (self, placement, state, gpus);
  if (self->file != NULL)
    spw_claim_file_write (self->file, self->records);
}

/* A waiter that came later, or has been stopped as by Ctrl-Z, does not hold @me up. */
static gboolean
counts_for (const SpwClaim *me,
            const SpwClaim *claim,
            GHashTable *yielding,
            const SpwProcfs *procfs)
{
  SpwProcStat stat;

  if (!spw_claim_is (claim, SPW_CLAIM_WAITING))
    return !g_hash_table_contains (yielding, claim->id);

  return spw_claim_compare (claim, me) < 0 &&
         !(spw_procfs_read_stat (procfs, claim->pid, &stat) && stat.is_stopped);
}

static void
decide (SpwWaiter *self, const GPtrArray *claims, SpwTurn *turn)
{
  g_autoptr (GPtrArray) counted = g_ptr_array_new ();
  g_autoptr (GHashTable) yielding = NULL;
  g_auto (SpwProcfs) procfs = { 0 };

  if (self->records->len == 0)
    return;

  spw_procfs_init (&procfs, NULL);
  yielding = spw_queue_list_yielding (claims, self->records->pdata[0]);
  for (guint i = 0; has_need (self) && i < claims->len; i++)
    if (counts_for (self->records->pdata[0], claims->pdata[i], yielding, &procfs))
      g_ptr_array_add (counted, claims->pdata[i]);

  spw_queue_decide (turn, spw_monitor_get_snapshot (self->cli->monitor), counted, self->records);
}

/* The others' claims as they are now. What they have taken is as of the newest sample, since that
 * is where free memory is from. */
static GPtrArray *
read_others (SpwWaiter *self)
{
  g_autoptr (GHashTable) sampled =
      spw_claims_index (spw_monitor_get_snapshot (self->cli->monitor)->claims);
  GPtrArray *claims = spw_claims_new ();

  spw_claim_files_read (self->cli->options.sysroot, claims);
  for (guint i = claims->len; i > 0; i--)
    {
      SpwClaim *claim = g_ptr_array_index (claims, i - 1);
      const SpwClaim *before = spw_claims_look_up (sampled, claim->id, claim->gpu);

      claim->taken = before != NULL ? MIN (before->taken, claim->taken) : 0;
      if (claim->taken < claim->size && g_get_monotonic_time () - self->fits_since_us < SETTLING_US)
        claim->taken = 0;
      if (g_strcmp0 (claim->id, spw_waiter_get_claim_id (self)) == 0)
        g_ptr_array_remove_index (claims, i - 1);
    }

  return claims;
}

/* Each says that it is starting before it looks again. Of two that choose at once, at least one
 * therefore sees the other, and no lock is needed that a stranger could keep. */
static gboolean
try_to_claim (SpwWaiter *self, const SpwPlacement *placement, GStrv gpus)
{
  g_autoptr (GPtrArray) others = NULL;
  g_auto (SpwTurn) turn = { NULL };

  publish (self, placement, SPW_CLAIM_STARTING, gpus);
  others = read_others (self);
  decide (self, others, &turn);
  if (turn.gpus != NULL)
    publish (self, placement, SPW_CLAIM_RUNNING, gpus);
  else
    publish (self, placement, SPW_CLAIM_WAITING, placement->candidates);

  return turn.gpus != NULL;
}

/* The candidate with the most that is free and unclaimed, which goes into @room. Nullable. */
static SpwDevice *
find_roomiest (SpwWaiter *self, const SpwPlacement *placement, gint64 *room)
{
  const GPtrArray *claims = spw_monitor_get_snapshot (self->cli->monitor)->claims;
  SpwDevice *best = NULL;

  for (guint i = 0; placement->candidates[i] != NULL; i++)
    {
      const char *id = placement->candidates[i];
      SpwDevice *device = spw_monitor_find_device (self->cli->monitor, id);
      gint64 left = device != NULL
                        ? spw_size_subtract (spw_device_get_sample (device)->free,
                                             spw_claims_get_owed (claims, id, placement->outer))
                        : SPW_UNKNOWN;

      if (device != NULL && (best == NULL || left > *room))
        {
          best = device;
          *room = left;
        }
    }

  return best;
}

static void
hide_progress (SpwWaiter *self)
{
  if (self->shows_progress)
    g_printerr ("\r\033[K");
  self->shows_progress = FALSE;
}

static void
tell_lack (SpwWaiter *self, const SpwPlacement *placement, gboolean is_waiting)
{
  SpwCli *cli = self->cli;
  gint64 room = SPW_UNKNOWN;
  SpwDevice *device = find_roomiest (self, placement, &room);
  g_autofree char *claims = spw_describe_claims (spw_monitor_get_snapshot (cli->monitor),
                                                 cli->gpu_id, spw_waiter_get_claim_id (self));
  g_auto (GStrv) lines = g_strsplit (claims != NULL ? claims : "", "\n", -1);

  hide_progress (self);
  if (device != NULL)
    spw_gate_tell_lack (&self->options->gate, cli, device, is_waiting);
  else
    spw_cli_warn (cli, _ ("The GPU has gone."));

  if (self->options->n_gpus > 1)
    /* Translators: %u is a number above 1 */
    spw_cli_warn (cli, _ ("The command needs that much on each of %u GPUs."),
                  self->options->n_gpus);
  for (guint i = 0; has_need (self) && lines[i] != NULL; i++)
    spw_cli_warn (cli, "%s", lines[i]);
  self->has_told = TRUE;
}

/* Only a job in a terminal's foreground shows it. */
static void
show_progress (SpwWaiter *self, const SpwPlacement *placement, const SpwTurn *turn)
{
  gint64 room = SPW_UNKNOWN;
  g_autofree char *time = NULL, *size = NULL, *line = NULL, *shown = NULL;

  self->shows_progress =
      tcgetpgrp (STDERR_FILENO) == getpgrp () && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;
  if (!self->shows_progress)
    return;

  find_roomiest (self, placement, &room);
  time = spw_format_duration ((gint64) get_waited_s (self));
  size = spw_format_size (room);
  /* Translators: a duration, a size, and a number of jobs */
  line = g_strdup_printf (_ ("Waited %s · %s free and unclaimed · ahead in the queue: %u"), time,
                          size, turn->n_ahead);
  shown = spw_text_for_terminal (line, self->cli->ascii);

  /* Without wrapping, or a narrow terminal would fill with them. */
  g_printerr ("\r\033[?7l%s\033[K\033[?7h\r", shown);
}

static void
keep_waiting (SpwWaiter *self, const SpwPlacement *placement, const SpwTurn *turn)
{
  double doze_s;

  if (!self->has_told)
    tell_lack (self, placement, TRUE);
  show_progress (self, placement, turn);
  spw_need_handle_change (self->cli->need_handle, SPW_NEED_FREE);

  doze_s = fmin (self->shows_progress || turn->n_ahead == 1 ? SHORT_DOZE_S : LONG_DOZE_S,
                 self->options->gate.timeout_s - get_waited_s (self));
  if (turn->blocker != NULL)
    spw_doze_behind (&self->doze, self->cli, turn->blocker, doze_s);
}

/* Returns FALSE if the command has finished. */
static gboolean
join_queue (SpwWaiter *self, SpwPlacement *placement)
{
  g_autoptr (GError) error = NULL;

  if (spw_gate_take_sample (&self->options->gate, self->cli, self->since_us, TRUE) == NULL ||
      !spw_placement_init (placement, self->cli, self->options))
    return FALSE;

  set_records (self, placement, SPW_CLAIM_WAITING, placement->candidates);
  if (self->records->len < self->options->n_gpus)
    {
      tell_lack (self, placement, FALSE);
      spw_cli_finish (self->cli, SPW_EXIT_STOPPED);
      return FALSE;
    }

  self->file = has_need (self) ? spw_claim_file_new (self->cli->options.sysroot, &error) : NULL;
  if (error != NULL)
    spw_cli_warn (self->cli,
                  /* Translators: %s is a folder and what is wrong with it */
                  _ ("No claim can be made, so other jobs will not know of this one. %s"),
                  error->message);
  publish (self, placement, SPW_CLAIM_WAITING, placement->candidates);
  return TRUE;
}

/* Returns the job's GPUs, or NULL if the command has finished. */
GStrv
spw_waiter_wait (SpwWaiter *self, SpwPlacement *placement)
{

  SpwCli *cli = self->cli;

  for (gboolean has_sample = join_queue (self, placement); has_sample;
       has_sample = spw_gate_take_sample (&self->options->gate, cli, self->since_us, FALSE) != NULL)
    {
      g_auto (SpwTurn) turn = { NULL };

      decide (self, spw_monitor_get_snapshot (cli->monitor)->claims, &turn);
      if (turn.gpus == NULL)
        self->fits_since_us = 0;
      else if (self->fits_since_us == 0)
        self->fits_since_us = g_get_monotonic_time ();

      if (turn.gpus != NULL && (!has_need (self) || try_to_claim (self, placement, turn.gpus)))
        {
          hide_progress (self);
          return g_steal_pointer (&turn.gpus);
        }

      /* After a clash with another job, the next sample tells whose turn it is. */
      if (turn.gpus != NULL &&
          get_waited_s (self) < self->options->gate.timeout_s + SPW_UNKNOWN_FOR_S)
        continue;

      if (has_need (self) && get_waited_s (self) < self->options->gate.timeout_s)
        keep_waiting (self, placement, &turn);
      else
        {
          tell_lack (self, placement, FALSE);
          spw_cli_finish (cli, SPW_EXIT_STOPPED);
        }
    }

  return NULL;
}

/* Once a job has taken all that it claimed, the claim has done its work and never counts again. */
void
spw_waiter_set_taken (SpwWaiter *self, const char *gpu, gint64 held)
{
  SpwClaim *record = spw_claims_find (self->records, spw_waiter_get_claim_id (self), gpu);

  if (record == NULL || record->taken >= record->size || record->taken == MAX (held, 0))
    return;

  record->taken = CLAMP (held, 0, record->size);
  spw_claim_file_write (self->file, self->records);
}

void
spw_waiter_release (SpwWaiter *self)
{
  g_clear_pointer (&self->file, spw_claim_file_free);
}

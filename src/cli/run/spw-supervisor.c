/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/run/spw-supervisor.h"

#include <glib/gi18n.h>
#include <signal.h>

#include "actions/spw-mps.h"
#include "base/platform/spw-output.h"
#include "base/spw-format.h"
#include "cli/run/spw-peak.h"
#include "cli/run/spw-post-mortem.h"
#include "cli/spw-act.h"
#include "queue/spw-child.h"
#include "queue/spw-relay.h"
#include "snapshot/spw-jobs.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"

#define INTERVAL_S 0.25

/* The idle context of a runtime is less. */
#define STRAY_BYTES (256 * SPW_MIB)

typedef struct
{
  SpwCli *cli;
  const SpwRunOptions *options;
  SpwOwnClaim *claim;
  GStrv gpus;       /* the slots that it was given */
  SpwProcfs procfs; /* where the samples' processes are from */
  SpwSnapshot *start;
  gint64 capacity; /* of the GPUs that it was given */
  SpwPeak peak;
  SpwPostMortem post_mortem;

  double known_s; /* when free memory last was */
  gboolean has_told_stray;
  int stop_status; /* 0 while there is no reason to stop it */
  char *stop_reason;
  char *culprit; /* a sentence; nullable */
  gboolean is_at_floor;
} Run;

/* What the job's processes hold of @device, and with @spilled what they have spilled is added
 * there. Unknown if none of them is listed. */
static gint64
sum_held (const Run *self, const SpwDeviceSample *device, gint64 *spilled)
{
  gint64 held = SPW_UNKNOWN;

  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (!spw_child_includes (&self->procfs, process->pid))
        continue;

      held = spw_size_add (held, spw_device_sample_get_held (device, process));
      if (!device->integrated)
        *spilled = spw_size_add (*spilled, process->spilled);
    }

  return held;
}

static const SpwSnapshot *
get_snapshot (const Run *self)
{
  return spw_monitor_get_snapshot (self->cli->monitor);
}

static const SpwDeviceVerdict *
get_verdict (const Run *self, const SpwDeviceSample *slot)
{
  return &spw_monitor_get_verdict (self->cli->monitor)
              ->devices[spw_slot_get_gpu_index (slot, get_snapshot (self))];
}

static char *
blame_other (const Run *self, const SpwDeviceSample *slot)
{
  const SpwCulprit *culprit = spw_device_verdict_get_current_culprit (get_verdict (self, slot));
  g_autofree char *name = NULL, *size = NULL;

  if (culprit->process == NULL ||
      (slot->card != NULL && g_strcmp0 (culprit->process->instance, slot->id) != 0) ||
      spw_child_includes (&self->procfs, culprit->process->pid))
    return NULL;

  name = spw_describe_process (get_snapshot (self), culprit->process);
  size = spw_format_size (MAX (culprit->grew, culprit->grew_lately));
  /* Translators: a program's name, its PID and a size */
  return g_strdup_printf (_ ("The cause is another program: %s (PID %d) grew by %s."), name,
                          (int) culprit->process->pid, size);
}

static char *
describe_floor (const Run *self, const SpwDeviceSample *slot, gint64 floor)
{
  g_autofree char *floor_text = spw_format_size (floor);
  g_autofree char *free_text = spw_format_size (slot->free);
  g_autofree char *name = spw_describe_slot (get_snapshot (self), slot);

  if (self->gpus[1] == NULL && g_str_equal (self->gpus[0], slot->id))
    /* Translators: two sizes */
    return g_strdup_printf (_ ("Only %s is free, under the floor of %s. Stopping the command."),
                            free_text, floor_text);

  return g_strdup_printf (
      /* Translators: a size, a GPU and a size */
      _ ("Only %s is free on %s, under the floor of %s. Stopping the command."), free_text, name,
      floor_text);
}

/* Returns whether the figures to check it by are known. */
static gboolean
check_floor (Run *self, const SpwDeviceSample *sample)
{
  gint64 floor = spw_size_resolve (&self->options->gate.floor, sample->capacity);

  if (self->stop_status == 0 && spw_is_known (sample->free) && sample->free < floor)
    {
      self->stop_reason = describe_floor (self, sample, floor);
      self->culprit = blame_other (self, sample);
      self->stop_status = SPW_EXIT_STOPPED;
      self->is_at_floor = TRUE;
    }

  return spw_is_known (MIN (sample->free, floor));
}

/* Stops a job whose floor has not been checked on all of its own GPUs for a while. */
static void
check_floor_is_kept (Run *self, guint n_checked)
{
  SpwMonitor *monitor = self->cli->monitor;
  double now_s = spw_monitor_get_snapshot (monitor)->boottime_s;

  if (self->options->gate.floor.kind == SPW_SIZE_UNSET || n_checked == g_strv_length (self->gpus))
    self->known_s = now_s;
  if (self->stop_status == 0 &&
      now_s - self->known_s >=
          SPW_UNKNOWN_FOR_S + spw_source_get_interval (spw_monitor_get_source (monitor)))
    {
      self->stop_reason = g_strdup (
          _ ("Free memory is no longer known, so the floor cannot be kept. Stopping the command."));
      self->stop_status = SPW_EXIT_RUN_FAILED;
      self->is_at_floor = TRUE;
    }
}

static void
check_limit (Run *self, gint64 total)
{
  gint64 limit = spw_size_resolve (&self->options->limit, self->capacity);
  g_autofree char *total_text = NULL, *limit_text = NULL;

  if (self->stop_status != 0 || !spw_is_known (limit) || total <= limit)
    return;

  total_text = spw_format_size (total);
  limit_text = spw_format_size (limit);

  self->stop_reason =
      /* Translators: two sizes */
      g_strdup_printf (_ ("The command holds %s, over its limit of %s. Stopping the command."),
                       total_text, limit_text);
  self->stop_status = SPW_EXIT_STOPPED;
}

/* Warns that the job uses a GPU that it was not given. It does not wait, since standard error can
 * be a full pipe while the floor must be kept. */
static void
tell_stray (Run *self, const SpwDeviceSample *slot, gint64 held)
{
  g_autofree char *size = spw_format_size (held),
                  *name = spw_describe_slot (get_snapshot (self), slot);
  g_autofree char *sentence =
      /* Translators: a size and a GPU */
      g_strdup_printf (_ ("The command holds %s of %s, which it was not given."), size, name);
  gboolean has_chosen =
      self->options->pin != SPW_PIN_DEFAULT || spw_own_claim_get_id (self->claim) != NULL;
  g_autofree char *line =
      g_strconcat (g_get_prgname (), ": ", sentence, has_chosen ? "" : " ",
                   has_chosen ? "" : _ ("Add --pin to keep it to its own."), "\n", NULL);
  g_autofree char *shown = spw_text_for_terminal (line, self->cli->ascii);

  self->has_told_stray = TRUE;
  spw_output_write (spw_output_get_stderr (), shown);
}

/* What the other jobs in the queue are seen to have taken of @gpu. */
static gint64
sum_others (const Run *self, const SpwSnapshot *snapshot, const char *gpu)
{
  gint64 sum = 0;

  for (guint i = 0; i < snapshot->claims->len; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (snapshot->claims, i);

      if (g_str_equal (claim->gpu, gpu) && claim->parent == NULL &&
          g_strcmp0 (claim->id, spw_own_claim_get_id (self->claim)) != 0)
        sum += claim->taken;
    }

  return sum;
}

static void
update_claim (Run *self, const SpwDeviceSample *sample, gint64 held)
{
  const SpwDeviceSample *before = spw_slot_find (self->start, sample->id);
  gint64 growth = before != NULL ? spw_size_subtract (before->free, sample->free) : 0;

  growth -= sum_others (self, get_snapshot (self), sample->id) -
            sum_others (self, self->start, sample->id);
  spw_own_claim_set_held (self->claim, sample->id, held, growth);
}

/* Checks the floor and follows the peak, on the GPUs that the job was given and on any other that
 * it uses. */
static void
updated_cb (Run *self)
{
  const GPtrArray *devices = get_snapshot (self)->slots;
  gint64 held = SPW_UNKNOWN, spilled = SPW_UNKNOWN;
  SpwUsage usage = SPW_USAGE_INIT;
  guint n_checked = 0;

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwDeviceSample *sample = g_ptr_array_index (devices, i);
      gboolean is_given = g_strv_contains ((const char *const *) self->gpus, sample->id);
      gint64 here = sum_held (self, sample, &spilled);

      held = spw_size_add (held, here);
      if (!is_given && here < SPW_LEAST_USE)
        continue;

      if (is_given)
        update_claim (self, sample, here);
      else if (here >= STRAY_BYTES && !self->has_told_stray)
        tell_stray (self, sample, here);

      spw_usage_add (&usage, sample, get_verdict (self, sample),
                     spw_slot_find (self->start, sample->id));
      n_checked += check_floor (self, sample) && is_given;
    }

  spw_peak_update (&self->peak, &usage, held);
  spw_post_mortem_update (&self->post_mortem, get_snapshot (self));
  check_floor_is_kept (self, n_checked);
  check_limit (self, spw_size_add (held, spilled));
}

/* Returns how it came out. */
static char *
unload (SpwCli *cli, const char *name)
{
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_ref (spw_monitor_get_snapshot (cli->monitor));
  g_autoptr (GError) error = NULL;
  const SpwModelSample *model = spw_act_find_model (cli, name, &error);

  return model != NULL ? spw_act_unload (cli, model, NULL) : g_strdup (error->message);
}

static GPtrArray *
list_own_processes (const Run *self, const SpwSnapshot *snapshot)
{
  GPtrArray *own = g_ptr_array_new ();

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const GPtrArray *processes = ((SpwDeviceSample *) snapshot->devices->pdata[i])->processes;

      for (guint j = 0; j < processes->len; j++)
        {
          const SpwProcessSample *process = g_ptr_array_index (processes, j);

          if (spw_snapshot_find_process (snapshot, process->pid) == process &&
              spw_child_includes (&self->procfs, process->pid))
            g_ptr_array_add (own, processes->pdata[j]);
        }
    }

  return own;
}

/* Ends the job. If that could break other clients of MPS, it is only paused. Returns a sentence on
 * what is left of it, or NULL. */
static char *
end_job (const Run *self, gboolean *is_paused)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->cli->monitor);
  g_autoptr (GPtrArray) own = list_own_processes (self, snapshot);
  g_autoptr (GError) error = NULL;

  if (spw_processes_share_mps (snapshot, own))
    {
      spw_child_signal_all (SIGSTOP);
      *is_paused = !spw_mps_terminate_clients (&self->procfs, own, &error);
      if (*is_paused)
        return g_strjoin (" ", error->message, _ ("The command stays paused until you end it."),
                          NULL);
    }

  if (!spw_child_stop ())
    return g_strdup (_ ("Some of the command’s processes could not be stopped."));

  return NULL;
}

/* Stops the job, and says so only afterwards, since printing can block. */
static void
stop (Run *self)
{
  gboolean is_paused = FALSE;
  g_autofree char *left = end_job (self, &is_paused);
  const char *name = self->is_at_floor ? self->options->model_name : NULL;
  g_autofree char *unloaded = name != NULL ? unload (self->cli, name) : NULL;
  const char *lines[] = { self->stop_reason, self->culprit, left, unloaded };

  spw_own_claim_release (self->claim);
  for (guint i = 0; i < G_N_ELEMENTS (lines); i++)
    if (lines[i] != NULL)
      spw_cli_warn (self->cli, "%s", lines[i]);

  /* If we left, the kernel might hang up on the stopped processes. */
  while (is_paused && spw_child_tend () == SPW_CHILD_RUNS)
    g_main_context_iteration (NULL, TRUE);
}

/* Returns the signal that asks for the end of what the command has left, or 0. */
static int
find_stop_signal (const Run *self)
{
  static const int numbers[] = { SIGTERM, SIGINT, SIGHUP, SIGQUIT };

  for (guint i = 0; i < (self->options->waits_for_all ? G_N_ELEMENTS (numbers) : 1); i++)
    if (spw_relay_has_caught (numbers[i]))
      return numbers[i];

  return 0;
}

/* Returns the signal that has cut the wait for the command's other processes short, or 0. */
static int
wait_for_end (Run *self)
{
  while (self->stop_status == 0 && spw_child_tend () == SPW_CHILD_RUNS)
    g_main_context_iteration (NULL, TRUE);

  /* What the command has dealt with and outlived, such as a hangup to reload, is spent. */
  if (spw_child_get_status () < 128)
    spw_relay_forget ();
  if (!self->options->waits_for_all)
    return 0;

  while (self->stop_status == 0 && find_stop_signal (self) == 0 &&
         spw_child_tend () != SPW_CHILD_GONE)
    g_main_context_iteration (NULL, TRUE);

  return spw_child_tend () == SPW_CHILD_LEFT_OTHERS ? find_stop_signal (self) : 0;
}

static void
take_baseline (Run *self)
{
  SpwUsage usage = SPW_USAGE_INIT;

  self->start = spw_snapshot_ref (spw_monitor_get_snapshot (self->cli->monitor));
  self->known_s = self->start->boottime_s;
  self->capacity = SPW_UNKNOWN;
  for (guint i = 0; self->gpus[i] != NULL; i++)
    {
      const SpwDeviceSample *slot = spw_slot_find (self->start, self->gpus[i]);

      if (slot == NULL)
        continue;

      self->capacity = spw_size_add (self->capacity, slot->capacity);
      spw_usage_add (&usage, slot, get_verdict (self, slot), slot);
    }

  self->peak.most_used = usage;
}

static void
report (const Run *self)
{
  spw_peak_report (&self->peak, self->cli);
  spw_post_mortem_report (&self->post_mortem, self->cli);
  if (!spw_is_known (self->peak.held) && self->options->limit.kind != SPW_SIZE_UNSET)
    spw_cli_warn (
        self->cli,
        _ ("None of the command’s processes was seen on a GPU, so --limit had nothing to go by."));
}

/* Finishes the command. Returns the signal that `run` should die of, or 0. */
int
spw_supervise (SpwCli *cli, const SpwRunOptions *options, SpwOwnClaim *claim, GStrv gpus)
{
  SpwSource *source = spw_monitor_get_source (cli->monitor);
  Run self = {
    .cli = cli, .options = options, .claim = claim, .gpus = gpus, .peak = SPW_PEAK_INIT
  };
  int cut_by, status;
  gboolean stops;

  /* The main thread must not print from here on. */
  cli->has_told_raised_low = TRUE;
  spw_procfs_init (&self.procfs, cli->options.sysroot);
  spw_post_mortem_init (&self.post_mortem, &self.procfs);
  take_baseline (&self);
  spw_source_set_interval (source,
                           cli->options.interval_s > 0 ? cli->options.interval_s : INTERVAL_S);
  spw_source_start (source, SPW_PACE_STEADY);
  g_signal_connect_swapped (cli->monitor, "updated", G_CALLBACK (updated_cb), &self);
  cut_by = wait_for_end (&self);
  g_signal_handlers_disconnect_by_data (cli->monitor, &self);

  status = cut_by != 0 ? 128 + cut_by : spw_child_get_status ();
  stops = self.stop_status != 0 || find_stop_signal (&self) != 0;
  if (stops)
    stop (&self);
  else
    spw_post_mortem_finish (&self.post_mortem, status);
  spw_own_claim_release (claim);
  if (!stops && spw_child_tend () == SPW_CHILD_LEFT_OTHERS)
    spw_cli_warn (
        cli,
        _ ("The command has left processes running, which are no longer watched. Add --wait-all to stay with them."));

  spw_output_flush (spw_output_get_stderr (), G_TIME_SPAN_MINUTE);
  report (&self);
  spw_cli_finish (cli, self.stop_status != 0 ? self.stop_status : status);
  spw_post_mortem_clear (&self.post_mortem);
  spw_procfs_clear (&self.procfs);
  spw_snapshot_unref (self.start);
  g_free (self.stop_reason);
  g_free (self.culprit);

  return self.stop_status == 0 && (cut_by == SIGINT || spw_child_was_killed_by (SIGINT)) ? SIGINT
                                                                                         : 0;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/run/spw-supervisor.h"

#include <glib/gi18n.h>
#include <signal.h>

#include "cli/run/spw-child.h"
#include "cli/run/spw-relay.h"
#include "cli/spw-act.h"
#include "util/spw-format.h"
#include "wording/spw-trouble-phrases.h"

#define INTERVAL_S 0.25

/* Less than this on another GPU is what a runtime takes just to list it. */
#define STRAY_BYTES (256 * SPW_MIB)

typedef struct
{
  SpwCli *cli;
  const SpwRunOptions *options;
  SpwWaiter *waiter;
  GStrv gpus;
  SpwProcfs procfs; /* where the samples' processes are from */

  /* Sums over the job's GPUs. */
  gint64 capacity;
  gint64 used_before;
  gint64 spilled_before;
  gint64 used; /* this and the next two are peaks */
  gint64 held;
  gint64 spilled;
  gboolean has_spilled;

  double known_s;     /* when free memory last was */
  GThread *messenger; /* of the one warning while the job runs; nullable */
  int stop_status;    /* 0 while there is no reason to stop it */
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

static char *
blame_other (const Run *self, SpwDevice *device)
{
  const SpwCulprit *grower = spw_device_verdict_get_grower (spw_device_get_verdict (device));
  g_autofree char *name = NULL, *size = NULL;

  if (grower->process == NULL || spw_child_includes (&self->procfs, grower->process->pid))
    return NULL;

  name = spw_describe_process (spw_device_get_snapshot (device), grower->process);
  size = spw_format_size (MAX (grower->grew, grower->grew_lately));
  /* Translators: a program's name, its PID and a size */
  return g_strdup_printf (_ ("The cause is another program: %s (PID %d) grew by %s."), name,
                          (int) grower->process->pid, size);
}

/* Returns whether the figures to check it by are known. */
static gboolean
check_floor_of (Run *self, SpwDevice *device)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  gint64 floor = spw_size_resolve (&self->options->gate.floor, sample->capacity);

  if (self->stop_status == 0 && spw_is_known (sample->free) && sample->free < floor)
    {
      g_autofree char *floor_text = spw_format_size (floor);
      g_autofree char *free_text = spw_format_size (sample->free);

      self->stop_reason =
          /* Translators: two sizes */
          g_strdup_printf (_ ("Only %s is free, under the floor of %s. Stopping the command."),
                           free_text, floor_text);
      self->culprit = blame_other (self, device);
      self->stop_status = SPW_EXIT_STOPPED;
    }

  return spw_is_known (MIN (sample->free, floor));
}

static void
check_floor (Run *self)
{
  SpwMonitor *monitor = self->cli->monitor;
  double now_s = spw_monitor_get_snapshot (monitor)->boottime_s;
  gboolean is_known = TRUE;

  for (guint i = 0; self->gpus[i] != NULL; i++)
    {
      SpwDevice *device = spw_monitor_find_device (monitor, self->gpus[i]);

      is_known &= device != NULL && check_floor_of (self, device);
    }

  if (is_known)
    self->known_s = now_s;
  if (self->stop_status == 0 &&
      now_s - self->known_s >=
          SPW_UNKNOWN_FOR_S + spw_source_get_interval (spw_monitor_get_source (monitor)))
    {
      self->stop_reason = g_strdup (
          _ ("Free memory is no longer known, so the floor cannot be kept. Stopping the command."));
      self->stop_status = SPW_EXIT_RUN_FAILED;
    }

  self->is_at_floor = self->stop_status != 0;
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

static gpointer
print_in_thread (gpointer line)
{
  g_printerr ("%s: %s\n", g_get_prgname (), (char *) line);
  g_free (line);
  return NULL;
}

/* Standard error can be a full pipe, and the floor must be kept meanwhile. */
static void
tell_stray (Run *self, SpwDevice *device, gint64 held)
{
  g_autofree char *size = spw_format_size (held), *name = spw_gate_name_gpu (device);
  g_autofree char *sentence =
      /* Translators: a size and a GPU */
      g_strdup_printf (_ ("The command holds %s of %s, which it was not given."), size, name);
  g_autofree char *line = g_strjoin (
      " ", sentence, self->options->pins ? NULL : _ ("Add --pin to keep it to its own."), NULL);

  self->messenger =
      g_thread_new ("messenger", print_in_thread, spw_text_for_terminal (line, self->cli->ascii));
}

static void
updated_cb (Run *self)
{
  const GPtrArray *devices = spw_monitor_get_snapshot (self->cli->monitor)->devices;
  gint64 used = SPW_UNKNOWN, held = SPW_UNKNOWN, spilled = 0, own_spilled = SPW_UNKNOWN;

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwDeviceSample *sample = g_ptr_array_index (devices, i);
      SpwDevice *device = spw_monitor_find_device (self->cli->monitor, sample->id);
      gint64 here = sum_held (self, sample, &own_spilled);

      held = spw_size_add (held, here);
      if (!g_strv_contains ((const char *const *) self->gpus, sample->id))
        {
          if (here >= STRAY_BYTES && self->messenger == NULL)
            tell_stray (self, device, here);
          continue;
        }

      spw_waiter_set_taken (self->waiter, sample->id, here);
      used = spw_size_add (used, spw_device_sample_get_used (sample));
      if (spw_device_get_verdict (device)->spill == SPW_SPILL_SPILLING)
        {
          self->has_spilled = TRUE;
          spilled = spw_size_add (spilled, sample->spilled);
        }
    }

  self->used = MAX (self->used, used);
  self->held = MAX (self->held, held);
  self->spilled = MAX (self->spilled, spilled);
  if (self->options->gate.floor.kind != SPW_SIZE_UNSET && self->stop_status == 0)
    check_floor (self);
  check_limit (self, spw_size_add (held, own_spilled));
}

static void
report (const Run *self)
{
  g_autofree char *used = spw_format_size (self->used);
  g_autofree char *more = spw_format_size (spw_size_subtract (self->used, self->used_before));
  g_autofree char *held = spw_format_size (self->held);
  g_autofree char *spilled = spw_format_size (self->spilled);
  g_autofree char *spilled_before = spw_format_size (self->spilled_before);

  if (spw_is_known (self->used))
    /* Translators: two sizes */
    spw_cli_warn (self->cli, _ ("Peak VRAM: %s in use, %s more than at the start."), used, more);
  if (spw_is_known (self->held))
    /* Translators: %s is a size */
    spw_cli_warn (self->cli, _ ("The command’s own processes held up to %s."), held);
  else if (self->options->limit.kind != SPW_SIZE_UNSET)
    spw_cli_warn (
        self->cli,
        _ ("None of the command’s processes was seen on a GPU, so --limit had nothing to go by."));

  if (self->spilled >= SPW_MIB && self->spilled_before >= SPW_MIB)
    /* Translators: two sizes */
    spw_cli_warn (self->cli, _ ("Up to %s spilled into RAM; %s had before the start."), spilled,
                  spilled_before);
  else if (self->spilled >= SPW_MIB)
    /* Translators: %s is a size */
    spw_cli_warn (self->cli, _ ("Up to %s spilled into RAM."), spilled);
  else if (self->has_spilled)
    spw_cli_warn (self->cli, _ ("GPU memory spilled into RAM."));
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

/* Acts first and speaks afterwards, since printing can block. */
static void
stop (Run *self)
{
  gboolean has_stopped = spw_child_stop ();
  const char *name = self->is_at_floor ? self->options->model_name : NULL;
  g_autofree char *unloaded = name != NULL ? unload (self->cli, name) : NULL;
  const char *lines[] = { self->stop_reason, self->culprit,
                          has_stopped ? NULL
                                      : _ ("Some of the command’s processes could not be stopped."),
                          unloaded };

  spw_waiter_release (self->waiter);
  for (guint i = 0; i < G_N_ELEMENTS (lines); i++)
    if (lines[i] != NULL)
      spw_cli_warn (self->cli, "%s", lines[i]);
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
  self->capacity = self->used_before = self->spilled_before = self->held = SPW_UNKNOWN;
  for (guint i = 0; self->gpus[i] != NULL; i++)
    {
      SpwDevice *device = spw_monitor_find_device (self->cli->monitor, self->gpus[i]);
      const SpwDeviceSample *sample = device != NULL ? spw_device_get_sample (device) : NULL;

      if (sample == NULL)
        continue;

      self->capacity = spw_size_add (self->capacity, sample->capacity);
      self->used_before = spw_size_add (self->used_before, spw_device_sample_get_used (sample));
      self->spilled_before = spw_size_add (self->spilled_before, sample->spilled);
    }

  self->used = self->used_before;
  self->known_s = spw_monitor_get_snapshot (self->cli->monitor)->boottime_s;
}

/* Finishes the command. Returns the signal that `run` should die of, or 0. */
int
spw_supervise (SpwCli *cli, const SpwRunOptions *options, SpwWaiter *waiter, GStrv gpus)
{
  SpwSource *source = spw_monitor_get_source (cli->monitor);
  Run self = { cli, options, waiter, gpus };
  int cut_by, status;
  gboolean stops;

  /* The main thread must not print from here on. */
  cli->has_told_raised_low = TRUE;
  spw_procfs_init (&self.procfs, cli->options.sysroot);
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
  spw_waiter_release (waiter);
  if (!stops && spw_child_tend () == SPW_CHILD_LEFT_OTHERS)
    spw_cli_warn (
        cli,
        _ ("The command has left processes running, which are no longer watched. Add --wait-all to stay with them."));

  g_clear_pointer (&self.messenger, g_thread_join);
  report (&self);
  spw_cli_finish (cli, self.stop_status != 0 ? self.stop_status : status);
  spw_procfs_clear (&self.procfs);
  g_free (self.stop_reason);
  g_free (self.culprit);

  return self.stop_status == 0 && (cut_by == SIGINT || spw_child_was_killed_by (SIGINT)) ? SIGINT
                                                                                         : 0;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl run */

#include <glib/gi18n.h>

#include "cli/spw-act.h"
#include "cli/spw-child.h"
#include "cli/spw-fit-call.h"
#include "cli/spw-gate.h"
#include "util/spw-format.h"
#include "wording/spw-phrases.h"

#define INTERVAL_S 0.25
#define CHILD_CHECK_MS 50

/* As timeout(1) has them. */
enum
{
  EXIT_STOPPED = 124,
  EXIT_CANNOT_RUN = 126,
  EXIT_NOT_FOUND = 127,
};

typedef struct
{
  SpwCli *cli;
  gint64 used_before;
  gint64 spilled_before;
  gint64 used; /* this and the next two are peaks */
  gint64 held;
  gint64 spilled;
  gboolean has_spilled;
  double known_s;  /* when free memory last was */
  int stop_status; /* 0 while there is no reason to stop it */
} Run;

static SpwGate gate = { .timeout_s = INFINITY, .details = SPW_NEED_AWAKE, .starts_command = TRUE };
static char *model_name;
static gboolean estimates_need;

static gboolean
parse_size (const char *option, const char *value, gpointer data, GError **error)
{
  if (!g_str_equal (option, "--need"))
    return spw_gate_parse_size (option, value, &gate.floor, error);

  estimates_need = g_ascii_strcasecmp (value, "auto") == 0;
  return spw_gate_parse_size (option, estimates_need ? "0B" : value, &gate.need, error);
}

static gboolean
parse_timeout (const char *option, const char *value, gpointer data, GError **error)
{
  return spw_gate_parse_timeout (value, &gate.timeout_s, error);
}

static void
check_floor (Run *self, const SpwDeviceSample *sample)
{
  double now_s = spw_monitor_get_snapshot (self->cli->monitor)->boottime_s;
  gint64 floor = sample != NULL ? spw_size_resolve (&gate.floor, sample->capacity) : SPW_UNKNOWN;
  g_autofree char *floor_text = spw_format_size (floor);
  g_autofree char *free_text = NULL;

  if (sample != NULL && spw_is_known (MIN (sample->free, floor)))
    self->known_s = now_s;

  if (now_s - self->known_s >=
      SPW_UNKNOWN_FOR_S + spw_source_get_interval (spw_monitor_get_source (self->cli->monitor)))
    {
      spw_cli_warn (
          self->cli,
          _ ("Free memory is no longer known, so the floor cannot be kept. Stopping the command."));
      self->stop_status = SPW_EXIT_RUN_FAILED;
    }
  else if (sample != NULL && spw_is_known (sample->free) && sample->free < floor)
    {
      free_text = spw_format_size (sample->free);
      /* Translators: two sizes */
      spw_cli_warn (self->cli, _ ("Only %s is free, under the floor of %s. Stopping the command."),
                    free_text, floor_text);
      self->stop_status = EXIT_STOPPED;
    }
}

static void
updated_cb (Run *self)
{
  SpwDevice *device = spw_gate_pick (self->cli);
  const SpwDeviceSample *sample = device != NULL ? spw_device_get_sample (device) : NULL;

  if (gate.floor.kind != SPW_SIZE_UNSET && self->stop_status == 0)
    check_floor (self, sample);
  if (sample == NULL)
    return;

  self->used = MAX (self->used, spw_device_sample_get_used (sample));
  if (spw_source_can_act (spw_monitor_get_source (self->cli->monitor), SPW_ACTION_END))
    self->held = MAX (self->held, spw_child_sum_held (sample));
  if (spw_device_get_verdict (device)->spill == SPW_SPILL_SPILLING)
    {
      self->has_spilled = TRUE;
      self->spilled = MAX (self->spilled, sample->spilled);
    }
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

static void
unload (SpwCli *cli)
{
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_ref (spw_monitor_get_snapshot (cli->monitor));
  g_autoptr (GError) error = NULL;
  const SpwModelSample *model = spw_act_find_model (cli, model_name, &error);
  SpwAction action = { SPW_ACTION_UNLOAD, .server = model != NULL ? model->server : NULL,
                       .model = model != NULL ? model->name : NULL };
  SpwOutcome outcome =
      model != NULL ? spw_act_and_wait (cli->monitor, &action, &error) : SPW_OUTCOME_FAILED;
  g_autofree char *sentence = error != NULL ? g_strdup (error->message)
                                            : spw_describe_outcome (&action, action.model, outcome);

  spw_cli_warn (cli, "%s", sentence);
}

/* No failure, since the command itself may load it. */
static void
warn_of_missing_model (SpwCli *cli)
{
  g_autoptr (GError) error = NULL;

  if (model_name != NULL && spw_act_find_model (cli, model_name, &error) == NULL)
    /* Translators: %s is the reason */
    spw_cli_warn (cli, _ ("There is nothing to unload yet. %s"), error->message);
}

/* GLib's error does not tell this on every path that it takes. */
static gboolean
is_there (const char *program)
{
  g_autofree char *found = g_find_program_in_path (program);

  return found != NULL ||
         (strchr (program, '/') != NULL && g_file_test (program, G_FILE_TEST_EXISTS));
}

static gboolean
start (SpwCli *cli, SpwDevice *device)
{
  g_auto (GStrv) environment = g_environ_setenv (g_strdupv ((GStrv) spw_program_get_environment ()),
                                                 "SPILLWAY_GPU", spw_device_get_id (device), TRUE);
  g_autofree char *name = spw_gate_name_gpu (device);
  g_autofree char *room = spw_describe_free (spw_device_get_sample (device));
  g_autoptr (GError) error = NULL;

  g_free (cli->gpu_id);
  cli->gpu_id = g_strdup (spw_device_get_id (device));
  /* Translators: a GPU, and “3.2 GiB free” */
  spw_cli_warn (cli, _ ("Watching %s: %s."), name, room);
  warn_of_missing_model (cli);
  if (spw_child_start (cli->arguments, environment, fileno (cli->out), &error))
    return TRUE;

  spw_cli_warn (cli, "%s", error->message);
  spw_cli_finish (cli, is_there (cli->arguments[0]) ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
  return FALSE;
}

static gboolean
wake_cb (gpointer user_data)
{
  return G_SOURCE_CONTINUE;
}

static void
supervise (SpwCli *cli, SpwDevice *device)
{
  SpwSource *source = spw_monitor_get_source (cli->monitor);
  gint64 used = spw_device_sample_get_used (spw_device_get_sample (device));
  Run run = {
    .cli = cli,
    .used_before = used,
    .spilled_before = spw_device_get_sample (device)->spilled,
    .used = used,
    .held = SPW_UNKNOWN,
    .known_s = spw_monitor_get_snapshot (cli->monitor)->boottime_s,
  };
  guint timer_id = g_timeout_add (CHILD_CHECK_MS, wake_cb, NULL);

  spw_source_set_interval (source,
                           cli->options.interval_s > 0 ? cli->options.interval_s : INTERVAL_S);
  spw_source_start (source, SPW_PACE_STEADY);
  g_signal_connect_swapped (cli->monitor, "updated", G_CALLBACK (updated_cb), &run);
  while (run.stop_status == 0 && spw_child_get_status () == SPW_CHILD_RUNS)
    g_main_context_iteration (NULL, TRUE);

  g_signal_handlers_disconnect_by_data (cli->monitor, &run);
  g_source_remove (timer_id);
  if (run.stop_status != 0 && !spw_child_stop ())
    spw_cli_warn (cli, _ ("Some of the command’s processes could not be stopped."));
  if (run.stop_status != 0 && model_name != NULL)
    unload (cli);

  report (&run);
  spw_cli_finish (cli, run.stop_status != 0 ? run.stop_status : spw_child_get_status ());
}

static const char *
find_misuse (const SpwCli *cli)
{
  if (cli->arguments[0] == NULL)
    return _ ("run needs a command, as in “spillwayctl run --need 8G -- ./bench”");
  if (spw_options_count_sources (&cli->options) > (cli->options.sysroot != NULL ? 1 : 0))
    return _ ("A command can be watched only on the machine that it runs on");
  if (isfinite (gate.timeout_s) && gate.need.kind == SPW_SIZE_UNSET)
    return _ ("--timeout needs a size to wait for");

  return model_name != NULL && gate.floor.kind == SPW_SIZE_UNSET
             ? _ ("--unload needs a --floor to act at")
             : NULL;
}

static void
run_run (SpwCli *cli)
{
  SpwGateResult result = SPW_GATE_FAILED;

  if (find_misuse (cli) != NULL)
    spw_cli_fail (cli, SPW_EXIT_USAGE, "%s", find_misuse (cli));
  else if (estimates_need)
    gate.need.value = (double) spw_fit_call_get_need (cli);

  if (!cli->finished)
    {
      gate.timeout_s = gate.need.kind != SPW_SIZE_UNSET ? gate.timeout_s : 0;
      result = spw_gate_wait (&gate, cli);
    }

  if (result == SPW_GATE_SHUT)
    spw_cli_finish (cli, EXIT_STOPPED);
  else if (result == SPW_GATE_OPEN && start (cli, spw_gate_pick (cli)))
    supervise (cli, spw_gate_pick (cli));
}

static const GOptionEntry entries[] = {
  { "need", 0, 0, G_OPTION_ARG_CALLBACK, parse_size,
    N_ ("Wait until this much is free, or with “auto” what llama.cpp needs"), N_ ("SIZE") },
  { "timeout", 0, 0, G_OPTION_ARG_CALLBACK, parse_timeout, N_ ("Wait at most this long for it"),
    N_ ("SECONDS") },
  { "floor", 0, 0, G_OPTION_ARG_CALLBACK, parse_size, N_ ("Stop the command if less is free"),
    N_ ("SIZE") },
  { "unload", 0, 0, G_OPTION_ARG_STRING, &model_name, N_ ("At the floor, also unload this model"),
    N_ ("MODEL") },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_run_command = {
  .name = "run",
  .parameters = "-- COMMAND…",
  .summary = N_ ("Run a command once there is room, and stop it before memory runs out"),
  .entries = entries,
  .runs_command = TRUE,
  .needs_host = TRUE,
  .run = run_run,
};

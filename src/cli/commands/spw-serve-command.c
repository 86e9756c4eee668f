/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl serve */

#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "base/platform/spw-loop.h"
#include "base/platform/spw-output.h"
#include "base/platform/spw-sandbox.h"
#include "base/platform/spw-session-bus.h"
#include "base/spw-text.h"
#include "cli/spw-cli.h"
#include "history/spw-history-phrases.h"
#include "settings/spw-settings.h"
#include "watcher/dbus/spw-bus-service.h"
#include "watcher/metrics/spw-metrics-server.h"

/* How long the last lines may wait for a reader at the end. */
#define EXIT_PATIENCE_US G_TIME_SPAN_SECOND

typedef struct
{
  SpwCli *cli;
  SpwSession *session;
  SpwOutput *output;
  SpwMetricsServer *metrics; /* nullable */
  SpwBusService *bus;        /* NULL without a bus, and until it has answered */
  GCancellable *connecting;
  GHashTable *problems; /* the messages of the last sample's */
} Serve;

static char *alert_command;
static guint alert_events;
static SpwListenAddress listen_address;
static char *guard_mode;
static GStrv protected_names;
static gboolean is_dry_run;

static gboolean
parse_events (const char *option, const char *value, gpointer data, GError **error)
{
  g_autofree char *shown = spw_text_clean (value, 160);
  g_auto (GStrv) names = g_strsplit_set (shown, ", ", -1);
  gboolean is_known = TRUE;
  SpwEventKind kind;

  alert_events = 0;
  for (guint i = 0; is_known && names[i] != NULL; i++)
    if (*names[i] != '\0' && (is_known = spw_event_kind_parse (names[i], &kind)))
      alert_events |= SPW_EVENT_BIT (kind);

  if (is_known && alert_events != 0)
    return TRUE;

  g_set_error (
      error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
      _ ("--alert-events: “%s” is not a list of events; choose from begin, worsen, end, forecast, offload, remedy and guard, with commas"),
      shown);
  return FALSE;
}

static gboolean
parse_listen (const char *option, const char *value, gpointer data, GError **error)
{
  return spw_listen_address_parse (&listen_address, value, error);
}

static void
event_cb (Serve *self, const SpwEvent *event)
{
  g_autofree char *sentence = self->cli->json ? NULL : spw_event_to_sentence (event);
  g_autofree char *text = sentence != NULL ? spw_text_for_terminal (sentence, self->cli->ascii)
                                           : spw_event_to_json (event);
  g_autofree char *line = g_strconcat (text, "\n", NULL);

  spw_output_write (self->output, line);
}

static void
failed_cb (Serve *self, const char *sentence)
{
  spw_cli_warn (self->cli, "%s", sentence);
}

static void
frozen_cb (Serve *self, const char *gpu_id, gint64 time_ms)
{
  g_autofree char *sentence = spw_describe_freeze (time_ms);

  spw_cli_warn (self->cli, "%s", sentence);
}

/* Tells each problem when it begins, since silence from a GPU that cannot be read is not calm.
 * Those in a recording are long past. */
static void
tell_problems_cb (Serve *self, SpwMonitor *monitor)
{
  const GPtrArray *problems = spw_monitor_get_snapshot (monitor)->problems;
  gboolean is_live = spw_source_is_live (spw_monitor_get_source (monitor));
  g_autoptr (GHashTable) before = self->problems;

  self->problems = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < problems->len; i++)
    {
      const SpwProblem *problem = g_ptr_array_index (problems, i);

      if (!spw_problem_is_note (problem) &&
          (is_live || spw_problem_is (problem, SPW_PROBLEM_GUARD)) &&
          g_hash_table_add (self->problems, g_strdup (problem->message)) &&
          (before == NULL || !g_hash_table_contains (before, problem->message)))
        spw_cli_warn (self->cli, "%s", problem->message);
    }
}

static void
print_error (const char *text)
{
  spw_output_write (spw_output_get_stderr (), text);
}

static void
update_metrics_cb (Serve *self, SpwMonitor *monitor)
{
  spw_metrics_server_update (self->metrics, spw_monitor_get_snapshot (monitor),
                             spw_monitor_get_verdict (monitor), self->cli->gpu_id);
}

static gboolean
listen_for_metrics (Serve *self)
{
  g_autoptr (GError) error = NULL;

  if (spw_sandbox_lacks_network ())
    g_set_error_literal (
        &error, G_IO_ERROR, G_IO_ERROR_NETWORK_UNREACHABLE,
        _ ("the Flatpak has no network. Give “flatpak run” the option --share=network"));
  else
    self->metrics = spw_metrics_server_new (&listen_address, &error);

  if (self->metrics == NULL)
    {
      /* Translators: a port's number, and the reason */
      spw_cli_fail (self->cli, SPW_EXIT_FAILED, _ ("Cannot listen on port %u: %s"),
                    listen_address.port, error->message);
      return FALSE;
    }

  spw_need_handle_change (self->cli->need_handle, SPW_NEED_ALL);
  g_signal_connect_swapped (self->cli->monitor, "updated", G_CALLBACK (update_metrics_cb), self);
  return TRUE;
}

static void
mute_cb (SpwCli *cli, gboolean muted)
{
  if (cli->settings != NULL)
    spw_settings_set_muted (cli->settings, muted);
}

static void
connected_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GDBusConnection) connection = g_bus_get_finish (result, &error);
  Serve *self = user_data;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (connection == NULL)
    {
      g_autofree char *sentence = spw_session_bus_describe_failure (error);

      spw_cli_warn (self->cli, "%s", sentence);
      return;
    }

  /* A logout takes the bus, and must not take us. */
  g_dbus_connection_set_exit_on_close (connection, FALSE);
  self->bus = spw_bus_service_new (connection);
  g_signal_connect_swapped (self->bus, "mute", G_CALLBACK (mute_cb), self->cli);
  spw_bus_service_add (self->bus, self->session);
}

/* Without either sign of a bus, GIO would try to start one. */
static gboolean
has_session_bus (void)
{
  g_autofree char *socket = g_build_filename (g_get_user_runtime_dir (), "bus", NULL);

  return g_getenv ("DBUS_SESSION_BUS_ADDRESS") != NULL || g_file_test (socket, G_FILE_TEST_EXISTS);
}

static void
start_session (Serve *self)
{
  SpwCli *cli = self->cli;
  SpwSessionOptions options = { FALSE,
                                cli->options.gpu,
                                alert_command,
                                alert_events,
                                { guard_mode, (const char *const *) protected_names, is_dry_run } };
  gboolean is_live = spw_source_is_live (spw_monitor_get_source (cli->monitor));
  gboolean is_paced = is_live || self->metrics != NULL || cli->options.interval_s > 0;

  self->output = spw_output_open (fileno (cli->out), is_live);
  self->session = spw_session_new (cli->monitor, &options);
  g_signal_connect_swapped (self->session, "event", G_CALLBACK (event_cb), self);
  g_signal_connect_swapped (self->session, "history-failed", G_CALLBACK (failed_cb), self);
  g_signal_connect_swapped (self->session, "alert-failed", G_CALLBACK (failed_cb), self);
  if (spw_session_get_history (self->session) != NULL)
    g_signal_connect_swapped (spw_session_get_history (self->session), "frozen",
                              G_CALLBACK (frozen_cb), self);

  g_signal_connect_swapped (cli->monitor, "updated", G_CALLBACK (tell_problems_cb), self);
  if (is_live && has_session_bus ())
    g_bus_get (G_BUS_TYPE_SESSION, self->connecting, connected_cb, self);
  spw_session_start (self->session, is_paced ? SPW_PACE_STEADY : SPW_PACE_RUSH);
}

static gboolean
stop_cb (gpointer cli)
{
  spw_cli_finish (cli, SPW_EXIT_DONE);

  return G_SOURCE_CONTINUE;
}

/* Runs the session until it ends or a signal comes. */
static void
serve (Serve *self)
{
  spw_loop_add_stop_signals (stop_cb, self->cli);
  start_session (self);
  spw_cli_wait (self->cli);
  spw_session_close (self->session);

  /* A recording's output is waited for without a limit, so a signal must be able to end that. */
  if (!spw_source_is_live (spw_session_get_source (self->session)))
    {
      signal (SIGTERM, SIG_DFL);
      signal (SIGINT, SIG_DFL);
    }
  spw_output_flush (self->output, EXIT_PATIENCE_US);
}

/* A daemon may be started with its standard streams closed. A file that got one of their numbers
 * would have events written into it. */
static void
fill_standard_streams (void)
{
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl (fd, F_GETFD) < 0 && open ("/dev/null", O_RDWR) < 0)
      return;
}

static void
run_serve (SpwCli *cli)
{
  g_autoptr (GCancellable) connecting = g_cancellable_new ();
  Serve self = { cli, .connecting = connecting };

  fill_standard_streams ();
  cli->need = SPW_NEED_ALERTS;
  cli->options.insists = TRUE;
  if (!spw_cli_open (cli) || (listen_address.port != 0 && !listen_for_metrics (&self)))
    return;

  g_set_printerr_handler (print_error);
  serve (&self);

  g_cancellable_cancel (connecting);
  g_clear_pointer (&self.problems, g_hash_table_unref);
  g_clear_object (&self.bus);
  g_clear_object (&self.session);
  g_clear_pointer (&self.metrics, spw_metrics_server_free);
  spw_output_flush (spw_output_get_stderr (), EXIT_PATIENCE_US);
}

static const GOptionEntry entries[] = {
  { "alert-command", 0, 0, G_OPTION_ARG_FILENAME, &alert_command,
    N_ ("Run this shell command for events, in place of the stored one"), N_ ("COMMAND") },
  { "alert-events", 0, 0, G_OPTION_ARG_CALLBACK, parse_events,
    N_ ("Run it for these events, such as begin,worsen,end"), N_ ("LIST") },
  { "listen", 0, 0, G_OPTION_ARG_CALLBACK, parse_listen,
    N_ ("Serve /metrics for Prometheus; a bare port means loopback"), N_ ("[ADDRESS:]PORT") },
  { "guard", 0, 0, G_OPTION_ARG_FILENAME, &guard_mode,
    N_ ("The most that the guard may do: off, unload, pause or end"), N_ ("MODE") },
  { "protect", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &protected_names,
    N_ ("A name or label that the guard never touches; may be given several times"), N_ ("NAME") },
  { "dry-run", 0, 0, G_OPTION_ARG_NONE, &is_dry_run, N_ ("Only say what the guard would do"),
    NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_serve_command = {
  .name = "serve",
  .summary = N_ ("Watch without a display: print events, keep the history, run the alert command"),
  .entries = entries,
  .has_json = TRUE,
  .run = run_serve,
};

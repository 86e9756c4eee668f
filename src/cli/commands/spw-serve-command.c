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
#include "watcher/metrics/spw-metrics-server.h"
#include "watcher/spw-election.h"
#include "watcher/spw-event.h"

/* How long the last lines may wait for a reader at the end. */
#define EXIT_PATIENCE_US G_TIME_SPAN_SECOND

typedef struct
{
  SpwCli *cli;
  SpwElection *election;         /* NULL for a recording */
  SpwSubscription *subscription; /* of the next */
  SpwSession *session;           /* judges by its own options, whoever the watcher is */
  SpwOutput *output;
  SpwMetricsServer *metrics; /* nullable */
  GHashTable *told;          /* the sentences on the history */
  GHashTable *problems;      /* the messages of the last sample's */
} Serve;

static char *alert_command;
static guint alert_events;
static SpwListenAddress listen_address;
static char *guard_mode;
static GStrv protected_names;
static gboolean is_dry_run;
static gboolean is_in_background;
static gboolean is_for_app;

static gboolean
serves_desktop (void)
{
  return is_in_background || is_for_app;
}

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
      _ ("--alert-events: “%s” is not a list of events; choose from begin, worsen, end, forecast, offload, remedy, guard, exit and idle, with commas"),
      shown);
  return FALSE;
}

static gboolean
parse_listen (const char *option, const char *value, gpointer data, GError **error)
{
  return spw_listen_address_parse (&listen_address, value, error);
}

static char *
format_event (const SpwCli *cli, const SpwEvent *event)
{
  g_autofree char *sentence = NULL;

  if (cli->json)
    return spw_event_to_json (event);

  sentence = spw_event_to_sentence (event);
  return spw_text_for_terminal (sentence, cli->ascii);
}

static void
event_cb (Serve *self, const SpwEvent *event)
{
  g_autofree char *text = NULL, *line = NULL;

  if (!spw_subscription_covers (self->subscription, event->device_id))
    return;

  text = format_event (self->cli, event);
  line = g_strconcat (text, "\n", NULL);
  spw_output_write (self->output, line);
  if (event->remedy != NULL && event->remedy->is_dry_run && self->election != NULL)
    spw_election_record_remedy (self->election, event->remedy);
}

static void
failed_cb (Serve *self, const char *sentence)
{
  spw_cli_warn (self->cli, "%s", sentence);
}

/* @sentence is nullable. */
static void
tell_once (Serve *self, const char *sentence)
{
  if (sentence != NULL && g_hash_table_add (self->told, g_strdup (sentence)))
    spw_cli_warn (self->cli, "%s", sentence);
}

static void
state_changed_cb (Serve *self, SpwStreamSource *source)
{
  const SpwSessionState *state = spw_stream_source_get_state (source);
  g_autofree char *freeze =
      state->frozen_gpu != NULL ? spw_describe_freeze (state->frozen_ms) : NULL;

  tell_once (self, state->history_problem);
  tell_once (self, freeze);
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

  spw_detail_handle_change (self->cli->detail_handle, SPW_DETAIL_ALL);
  g_signal_connect_swapped (self->cli->monitor, "updated", G_CALLBACK (update_metrics_cb), self);
  return TRUE;
}

/* All that the options ask for. */
static SpwSubscription *
create_subscription (const SpwCli *cli)
{
  SpwSubscription *subscription = spw_options_to_subscription (&cli->options, SPW_ROLE_SERVE);

  subscription->gpu = spw_text_clean (cli->options.gpu, SPW_TEXT_MAX);
  subscription->guard = spw_text_clean (guard_mode, SPW_TEXT_MAX);
  subscription->protected_names = g_strdupv (protected_names);
  subscription->has_own_command = alert_command != NULL;
  subscription->alert_events = alert_events;

  return subscription;
}

/* A dry run is never a request. Nor is a mistyped mode, which its own session complains of. */
static gboolean
is_guard_requested (void)
{
  SpwGuardMode mode;

  return !is_dry_run && (guard_mode == NULL || spw_guard_mode_parse (guard_mode, &mode));
}

static void
leave_guard_out (SpwSubscription *subscription)
{
  g_free (subscription->guard);
  subscription->guard = g_strdup ("off");
  if (is_dry_run)
    g_clear_pointer (&subscription->protected_names, g_strfreev);
}

/* What it asks of the watcher. */
static SpwSubscription *
create_request (const SpwCli *cli)
{
  SpwSubscription *request;

  if (serves_desktop ())
    {
      request = spw_options_to_subscription (&cli->options, SPW_ROLE_BACKGROUND);
      spw_subscription_join_desktop (request, is_in_background && spw_session_bus_is_there ());
      return request;
    }

  request = create_subscription (cli);
  if (!is_guard_requested ())
    leave_guard_out (request);
  if (is_dry_run)
    request->thresholds = (SpwThresholds){ 0 };

  return request;
}

/* The session's guard is always a dry run, and the real one is the watcher's. */
static void
start_session (Serve *self)
{
  SpwCli *cli = self->cli;
  SpwSource *source = spw_monitor_get_source (cli->monitor);

  self->subscription = create_subscription (cli);
  if (self->election != NULL && is_guard_requested ())
    leave_guard_out (self->subscription);

  self->session =
      spw_session_new (cli->monitor, &(SpwSessionOptions){ .kind = SPW_SESSION_SERVE,
                                                           .alert_command = alert_command });
  spw_session_resubscribe (self->session, NULL, self->subscription);
  g_signal_connect_swapped (self->session, "event", G_CALLBACK (event_cb), self);
  g_signal_connect_swapped (self->session, "alert-failed", G_CALLBACK (failed_cb), self);
  g_signal_connect_swapped (cli->monitor, "updated", G_CALLBACK (tell_problems_cb), self);
  if (self->election == NULL)
    return;

  g_signal_connect_swapped (source, "state-changed", G_CALLBACK (state_changed_cb), self);
  g_signal_connect_object (source, "remedy", G_CALLBACK (spw_session_tell_remedy), self->session,
                           G_CONNECT_SWAPPED);
}

static gboolean
stop_cb (gpointer cli)
{
  spw_cli_finish (cli, SPW_EXIT_DONE);

  return G_SOURCE_CONTINUE;
}

static void
start (Serve *self)
{
  SpwCli *cli = self->cli;
  SpwSource *source = spw_monitor_get_source (cli->monitor);
  gboolean is_paced = self->metrics != NULL || cli->options.interval_s > 0;

  if (spw_source_is_live (source))
    {
      self->election =
          spw_election_new (SPW_STREAM_SOURCE (source), cli->settings, cli->options.clock);
      g_signal_connect_swapped (source, "quit", G_CALLBACK (stop_cb), cli);
    }
  if (!serves_desktop ())
    start_session (self);

  if (is_for_app && self->election != NULL)
    spw_election_stand_for_app (self->election);
  else
    spw_source_start (source, self->election != NULL || is_paced ? SPW_PACE_STEADY : SPW_PACE_RUSH);
}

/* Runs until the source ends or a signal comes. */
static void
serve (Serve *self)
{
  gboolean is_live = spw_source_is_live (spw_monitor_get_source (self->cli->monitor));

  spw_loop_add_stop_signals (stop_cb, self->cli);
  self->output = spw_output_open (fileno (self->cli->out), is_live);
  start (self);
  spw_cli_wait (self->cli);

  /* The watcher goes first, so that its last remedies are still printed. */
  g_clear_pointer (&self->election, spw_election_free);
  if (self->session != NULL)
    spw_session_close (self->session, FALSE);
  spw_session_bus_wait_for_closing ();

  /* A recording's output is waited for without a limit, so a signal must be able to end that. */
  if (!is_live)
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
  g_autoptr (GHashTable) told = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Serve self = { .cli = cli, .told = told };

  fill_standard_streams ();
  cli->detail = SPW_DETAIL_ALERTS;
  cli->subscription = create_request (cli);
  if (is_in_background)
    g_clear_pointer (&cli->options.gpu, g_free);

  if (!spw_cli_open (cli) || (listen_address.port != 0 && !listen_for_metrics (&self)))
    return;

  g_set_printerr_handler (print_error);
  serve (&self);

  g_clear_pointer (&self.problems, g_hash_table_unref);
  g_clear_object (&self.session);
  g_clear_pointer (&self.subscription, spw_subscription_free);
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
  /* These two are given by the app: for `spillway --background`, and when it finds no watcher. */
  { "background", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &is_in_background },
  { "for-app", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &is_for_app },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_serve_command = {
  .name = "serve",
  .summary = N_ ("Print events, keep the history, alert and guard, without a display"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_THRESHOLDS | SPW_OPTIONS_INTERVAL |
                    SPW_OPTIONS_SERVER | SPW_OPTIONS_CONNECT | SPW_OPTIONS_REPLAY,
  .has_json = TRUE,
  .stays_in_sandbox = serves_desktop,
  .run = run_serve,
};

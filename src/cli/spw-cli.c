/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-cli.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/spw-text.h"
#include "client/remote/spw-stream-source.h"
#include "settings/spw-settings.h"
#include "snapshot/spw-json.h"
#include "snapshot/wording/spw-phrases.h"

/* For a pipe or a file: wide enough for every column, narrow enough to read. */
#define PLAIN_WIDTH 120

/* A little over the time that the rules take to confirm a spill. */
#define SPILL_WAIT_S 4

void
spw_cli_init (SpwCli *self)
{
  const char *charset;

  self->out = stdout;
  self->ascii = !g_get_charset (&charset);
}

void
spw_cli_clear (SpwCli *self)
{
  spw_options_clear (&self->options);
  g_clear_pointer (&self->arguments, g_strfreev);
  g_clear_object (&self->settings);
  g_clear_object (&self->monitor);
  g_clear_pointer (&self->detail_handle, spw_detail_handle_free);
  g_clear_pointer (&self->subscription, spw_subscription_free);
  g_clear_object (&self->own_source);
  g_clear_pointer (&self->gpu_id, g_free);
  g_clear_pointer (&self->masks, spw_masks_free);
  if (self->out != stdout)
    fclose (self->out);
}

/* The first call decides the exit status. */
void
spw_cli_finish (SpwCli *self, int status)
{
  if (self->finished)
    return;

  self->finished = TRUE;
  self->status = status;
  if (self->monitor != NULL)
    spw_source_stop (spw_monitor_get_source (self->monitor));
}

static char *format_for_terminal (const SpwCli *self, const char *format, va_list args)
    G_GNUC_PRINTF (2, 0);

static char *
format_for_terminal (const SpwCli *self, const char *format, va_list args)
{
  g_autofree char *message = g_strdup_vprintf (format, args);

  return spw_text_for_terminal (message, self->ascii);
}

/* A line on standard output. */
void
spw_cli_print (SpwCli *self, const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list args;

  va_start (args, format);
  message = format_for_terminal (self, format, args);
  va_end (args);

  spw_cli_write (self, message);
  spw_cli_write (self, "\n");
}

/* A line on standard error. */
void
spw_cli_warn (SpwCli *self, const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list args;

  va_start (args, format);
  message = format_for_terminal (self, format, args);
  va_end (args);

  g_printerr ("%s: %s\n", g_get_prgname (), g_strchomp (message));
}

void
spw_cli_fail (SpwCli *self, int status, const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list args;

  va_start (args, format);
  message = g_strdup_vprintf (format, args);
  va_end (args);

  spw_cli_warn (self, "%s", g_strchomp (message));
  self->has_failed |= !self->finished;
  spw_cli_finish (self, status);
}

/* Fails as bad usage unless @path can become a plain file. Replacing a device would destroy it. */
gboolean
spw_cli_check_output (SpwCli *self, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *shown = spw_text_clean (path, SPW_TEXT_MAX);

  if (!g_file_test (folder, G_FILE_TEST_IS_DIR))
    spw_cli_fail (self, SPW_EXIT_USAGE, _ ("The folder of “%s” does not exist"), shown);
  else if (g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    spw_cli_fail (self, SPW_EXIT_USAGE, _ ("“%s” is not a plain file"), shown);

  return !self->finished;
}

/* Vendor libraries print to standard output, which would corrupt our JSON. So the real one moves
 * out of their reach, and what they print goes to standard error. */
void
spw_cli_protect_output (SpwCli *self)
{
  int fd = self->out == stdout ? fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
  FILE *out = fd >= 0 ? fdopen (fd, "w") : NULL;

  if (out == NULL)
    return;

  self->out = out;
  dup2 (STDERR_FILENO, STDOUT_FILENO);
}

/* Whether a live machine's newest sample lacks figures that a driver is about to give. */
static gboolean
is_starting (SpwMonitor *monitor)
{
  return spw_source_is_live (spw_monitor_get_source (monitor)) &&
         spw_snapshot_is_starting (spw_monitor_get_snapshot (monitor));
}

static void
resolve_gpu_cb (SpwCli *self, SpwMonitor *monitor)
{
  g_autoptr (GError) error = NULL;

  if (self->options.gpu == NULL || self->gpu_id != NULL)
    return;

  self->gpu_id = spw_find_gpu (spw_monitor_get_snapshot (monitor), self->options.gpu, &error);
  if (self->gpu_id != NULL || spw_snapshot_get_loss (spw_monitor_get_snapshot (monitor)) != NULL)
    return;

  /* A driver that is starting may yet list it. */
  g_signal_stop_emission_by_name (monitor, "updated");
  if (!is_starting (monitor))
    spw_cli_fail (self, SPW_EXIT_USAGE, "%s", error->message);
}

/* Thresholds in different units can be compared only once a GPU's size is known. */
static void
tell_raised_low_cb (SpwCli *self, SpwMonitor *monitor)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);

  for (guint i = 0; !self->has_told_raised_low && i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);
      g_autofree char *sentence =
          spw_describe_raised_low (device, &spw_monitor_get_verdict (monitor)->devices[i]);

      if (sentence == NULL || (self->gpu_id != NULL && !g_str_equal (self->gpu_id, device->id)))
        continue;

      spw_cli_warn (self, "%s", sentence);
      self->has_told_raised_low = TRUE;
    }
}

static void
ended_cb (SpwCli *self, const GError *error)
{
  if (error != NULL)
    spw_cli_fail (self, SPW_EXIT_FAILED, "%s", error->message);
  else
    spw_cli_finish (self, SPW_EXIT_DONE);
}

static void
warning_cb (SpwCli *self, const char *message)
{
  spw_cli_warn (self, "%s", message);
}

/* Has the command take its samples from the watcher where one runs, since that knows who grew, and
 * has paid for the vendor's library. One that names servers has them asked by itself. */
void
spw_cli_ask_watcher (SpwCli *self)
{
  if (self->options.connect != NULL || self->options.servers != NULL)
    return;

  self->subscription = spw_options_to_subscription (&self->options, SPW_ROLE_VIEWER);
  self->subscription->audience = spw_subscription_get_own_audience ();
}

static void
hold_source (SpwCli *self, SpwSource *source)
{
  g_clear_pointer (&self->detail_handle, spw_detail_handle_free);
  self->detail_handle = spw_source_request_detail (source, self->detail);
  g_signal_connect_swapped (source, "warning", G_CALLBACK (warning_cb), self);
}

static void
read_by_itself_cb (SpwCli *self)
{
  spw_monitor_set_source (self->monitor, self->own_source);
  hold_source (self, self->own_source);
  spw_source_start (self->own_source, self->pace);
}

/* Takes @own, and returns a source that gets the same machine from the watcher. */
static SpwSource *
connect_to_watcher (SpwCli *self, SpwSource *own)
{
  const char *sysroot = spw_source_get_sysroot (own);
  gboolean is_viewer = self->subscription->role == SPW_ROLE_VIEWER;
  SpwSource *source =
      spw_stream_source_new_for_watcher (sysroot, g_steal_pointer (&self->subscription));

  self->own_source = own;
  if (is_viewer)
    g_signal_connect_swapped (source, "vacant", G_CALLBACK (read_by_itself_cb), self);

  return source;
}

/* Makes the monitor for the source that the options name, without starting that. The command
 * finishes when the source ends; a handler of the monitor's ::ended comes first. Returns FALSE if
 * the command has finished. */
gboolean
spw_cli_open (SpwCli *self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwSource) source = spw_options_create_source (&self->options, NULL, &error);
  g_autoptr (SpwSubscription) wishes =
      spw_options_to_subscription (&self->options, SPW_ROLE_VIEWER);
  gboolean is_viewer = self->subscription != NULL && self->subscription->role == SPW_ROLE_VIEWER;

  if (source == NULL)
    {
      spw_cli_fail (self, SPW_EXIT_USAGE, "%s", error->message);
      return FALSE;
    }

  spw_cli_protect_output (self);
  signal (SIGPIPE, SIG_IGN);

  self->settings = self->ignores_settings ? NULL : spw_settings_open ();
  if (self->subscription != NULL && spw_source_is_live (source))
    source = connect_to_watcher (self, source);

  self->monitor = spw_monitor_new (source, self->settings);
  spw_monitor_override (self->monitor, wishes);
  if (is_viewer)
    spw_monitor_prefer_watcher (self->monitor);
  g_signal_connect_swapped (self->monitor, "updated", G_CALLBACK (resolve_gpu_cb), self);
  g_signal_connect_swapped (self->monitor, "updated", G_CALLBACK (tell_raised_low_cb), self);
  g_signal_connect_data (self->monitor, "ended", G_CALLBACK (ended_cb), self, NULL,
                         G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  hold_source (self, source);
  return TRUE;
}

/* Opens and starts the source, and calls @updated_cb, which is nullable, after each sample. */
void
spw_cli_start (SpwCli *self, SpwPace pace, GCallback updated_cb, gpointer user_data)
{
  if (!spw_cli_open (self))
    return;

  if (updated_cb != NULL)
    g_signal_connect_swapped (self->monitor, "updated", updated_cb, user_data);
  self->pace = pace;
  spw_source_start (spw_monitor_get_source (self->monitor), pace);
}

void
spw_cli_wait (SpwCli *self)
{
  while (!self->finished)
    g_main_context_iteration (NULL, TRUE);
}

typedef struct
{
  SpwCli *cli;
  void (*use_sample) (SpwCli *cli);
  double first_s;
} Once;

static gboolean
suspects_spill (const SpwVerdict *verdict)
{
  for (guint i = 0; i < verdict->n_devices; i++)
    if (verdict->devices[i].spill == SPW_SPILL_SUSPECTED)
      return TRUE;

  return FALSE;
}

/* Whether a live machine's newest sample is whole, and the rules have made up their mind on it.
 * @first_s starts as NAN, and keeps the time of the first whole sample. */
gboolean
spw_cli_is_settled (SpwMonitor *monitor, double *first_s)
{
  double now_s = spw_monitor_get_snapshot (monitor)->boottime_s;

  if (is_starting (monitor))
    return FALSE;

  *first_s = fmin (*first_s, now_s);
  return !suspects_spill (spw_monitor_get_verdict (monitor)) || now_s - *first_s >= SPILL_WAIT_S;
}

static void
once_ended_cb (Once *once, const GError *error)
{
  if (error != NULL)
    return;

  once->use_sample (once->cli);
  spw_cli_finish (once->cli, SPW_EXIT_DONE);
}

static void
once_updated_cb (Once *once, SpwMonitor *monitor)
{
  if (spw_source_is_live (spw_monitor_get_source (monitor)) &&
      spw_cli_is_settled (monitor, &once->first_s))
    once_ended_cb (once, NULL);
}

/* Calls @use_sample once, with the monitor at a recording's last sample, or at a machine's first
 * that is whole and on which the rules have made up their mind. */
void
spw_cli_run_once (SpwCli *self, void (*use_sample) (SpwCli *self))
{
  Once once = { self, use_sample, NAN };

  spw_cli_start (self, SPW_PACE_QUICK, G_CALLBACK (once_updated_cb), &once);
  if (self->finished)
    return;

  g_signal_connect_swapped (self->monitor, "ended", G_CALLBACK (once_ended_cb), &once);
  spw_cli_wait (self);
}

gboolean
spw_cli_is_terminal (const SpwCli *self)
{
  return isatty (fileno (self->out)) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;
}

gboolean
spw_cli_wants_color (const SpwCli *self)
{
  const char *no_color = g_getenv ("NO_COLOR");

  return spw_cli_is_terminal (self) && (no_color == NULL || *no_color == '\0');
}

guint
spw_cli_get_width (const SpwCli *self)
{
  struct winsize size;

  return ioctl (fileno (self->out), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                               : PLAIN_WIDTH;
}

/* Finishes the command if the output fails, and then writes no more. A reader that has had enough
 * is no failure. */
void
spw_cli_write (SpwCli *self, const char *text)
{
  if (self->has_lost_output || (fputs (text, self->out) != EOF && fflush (self->out) == 0))
    return;

  self->has_lost_output = TRUE;
  if (errno == EPIPE)
    spw_cli_finish (self, SPW_EXIT_DONE);
  else
    spw_cli_fail (self, SPW_EXIT_FAILED, _ ("Cannot write the output: %s"), g_strerror (errno));
}

void
spw_cli_write_json (SpwCli *self)
{
  g_autofree char *json = spw_snapshot_to_json (
      spw_monitor_get_snapshot (self->monitor), spw_monitor_get_verdict (self->monitor),
      self->gpu_id, self->full_commands ? SPW_JSON_FULL_COMMANDS : SPW_JSON_BRIEF_COMMANDS);
  g_autofree char *line = g_strconcat (json, "\n", NULL);

  spw_cli_write (self, line);
}

static void
next_sample_cb (gboolean *has_sample, SpwMonitor *monitor)
{
  *has_sample = !is_starting (monitor);
}

static void
last_sample_cb (gboolean *has_sample, const GError *error, SpwMonitor *monitor)
{
  *has_sample = error == NULL;
  if (error == NULL)
    g_signal_stop_emission_by_name (monitor, "ended");
}

/* Starts the source if need be, and waits for its next whole sample, or for a recording's last.
 * Returns FALSE if the command has finished. */
gboolean
spw_cli_wait_for_sample (SpwCli *self)
{
  gboolean has_sample = FALSE;

  if (self->monitor == NULL)
    spw_cli_start (self, SPW_PACE_QUICK, NULL, NULL);
  if (self->finished)
    return FALSE;

  if (spw_source_is_live (spw_monitor_get_source (self->monitor)))
    g_signal_connect_swapped (self->monitor, "updated", G_CALLBACK (next_sample_cb), &has_sample);
  else
    g_signal_connect_swapped (self->monitor, "ended", G_CALLBACK (last_sample_cb), &has_sample);

  while (!self->finished && !has_sample)
    g_main_context_iteration (NULL, TRUE);

  g_signal_handlers_disconnect_by_data (self->monitor, &has_sample);
  return !self->finished;
}

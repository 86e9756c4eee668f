/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl watch */

#include "config.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <signal.h>

#include "cli/export/spw-read-out.h"
#include "cli/hosts/spw-hosts-watch.h"
#include "cli/spw-agent.h"
#include "cli/terminal/spw-print.h"
#include "cli/terminal/spw-tui.h"

typedef struct
{
  SpwCli *cli;
  SpwTui *tui; /* NULL if samples are printed one below the other */
  guint64 n_samples;
} Watch;

static guint64 count;
static gboolean has_parent;

static gboolean
parse_count (const char *option, const char *value, gpointer data, GError **error)
{
  if (g_ascii_string_to_unsigned (value, 10, 1, G_MAXINT64, &count, NULL))
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               _ ("--count: “%s” is not a whole number above 0"), value);

  return FALSE;
}

static void
updated_cb (Watch *self)
{
  SpwCli *cli = self->cli;
  gboolean prints_screens = !cli->json && !spw_read_out_is_wanted ();

  /* Only now, so that a complaint about the options or the file is not wiped off the screen. */
  if (self->n_samples == 0 && prints_screens && spw_cli_is_terminal (cli))
    self->tui = spw_tui_open (cli);

  if (self->tui != NULL)
    spw_tui_show_sample (self->tui);
  else
    {
      if (self->n_samples > 0 && prints_screens)
        spw_cli_write (cli, "\n");
      spw_print_sample (cli);
    }

  if (++self->n_samples == count)
    spw_cli_finish (cli, SPW_EXIT_DONE);
}

/* The last picture of a recording stays until the user quits, if there is a user. */
static void
ended_cb (Watch *self, const GError *error, SpwMonitor *monitor)
{
  if (self->tui == NULL)
    return;

  if (error == NULL && count == 0)
    {
      spw_tui_show_end (self->tui);
      g_signal_stop_emission_by_name (monitor, "ended");
    }
  else
    g_clear_pointer (&self->tui, spw_tui_close);
}

static gboolean
interrupt_cb (gpointer cli)
{
  spw_cli_finish (cli, SPW_EXIT_DONE);

  return G_SOURCE_CONTINUE;
}

static void
watch (SpwCli *cli)
{
  Watch self = { cli };

  spw_cli_ask_watcher (cli);
  spw_cli_start (cli, SPW_PACE_STEADY, G_CALLBACK (updated_cb), &self);
  if (cli->finished)
    return;

  g_signal_connect_swapped (cli->monitor, "ended", G_CALLBACK (ended_cb), &self);
  spw_cli_wait (cli);

  g_clear_pointer (&self.tui, spw_tui_close);
}

static void
watch_hosts (SpwCli *cli)
{
  spw_hosts_watch (cli, count);
}

/* Stopping between samples leaves a recording whole and the terminal as it was. */
static void
run_until_interrupted (SpwCli *cli, void (*run) (SpwCli *cli))
{
  guint interrupt_id = g_unix_signal_add (SIGINT, interrupt_cb, cli);
  guint terminate_id = g_unix_signal_add (SIGTERM, interrupt_cb, cli);

  run (cli);
  g_source_remove (interrupt_id);
  g_source_remove (terminate_id);
}

static void
run_watch (SpwCli *cli)
{
  gboolean has_hosts = spw_options_has_several_hosts (&cli->options);

  if (has_parent && has_hosts)
    spw_cli_fail (cli, SPW_EXIT_USAGE,
                  _ ("--stdin serves one machine, so give only one --connect with it"));
  else if (has_parent)
    spw_agent_run (cli);
  else
    run_until_interrupted (cli, has_hosts ? watch_hosts : watch);
}

static const GOptionEntry entries[] = {
  { "count", 0, 0, G_OPTION_ARG_CALLBACK, parse_count, N_ ("Stop after this many samples"), "N" },
  { "stdin", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &has_parent },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_watch_command = {
  .name = "watch",
  .summary = N_ ("Show a live view, or with --json make a recording"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_THRESHOLDS | SPW_OPTIONS_INTERVAL |
                    SPW_OPTIONS_SERVER | SPW_OPTIONS_CONNECT | SPW_OPTIONS_REPLAY,
  .has_json = TRUE,
  .prints_snapshots = TRUE,
  .has_format = TRUE,
  .takes_hosts = TRUE,
  .run = run_watch,
};

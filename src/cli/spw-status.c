/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl status */

#include "config.h"

#include <glib/gi18n.h>

#include "cli/spw-print.h"

/* A little over the time that the rules take to confirm a spill. */
#define LONGEST_WAIT_S 4

typedef struct
{
  SpwCli *cli;
  double first_s;
} Status;

static gboolean once;

static gboolean
suspects_spill (const SpwVerdict *verdict)
{
  for (guint i = 0; i < verdict->n_devices; i++)
    if (verdict->devices[i].spill == SPW_SPILL_SUSPECTED)
      return TRUE;

  return FALSE;
}

static void
updated_cb (Status *self, SpwMonitor *monitor)
{
  double now_s = spw_monitor_get_snapshot (monitor)->boottime_s;

  /* Of a recording, the last sample is the status. */
  if (!spw_source_is_live (spw_monitor_get_source (monitor)))
    return;

  self->first_s = fmin (self->first_s, now_s);
  if (suspects_spill (spw_monitor_get_verdict (monitor)) && now_s - self->first_s < LONGEST_WAIT_S)
    return;

  spw_print_sample (self->cli);
  spw_cli_finish (self->cli, SPW_EXIT_DONE);
}

static void
ended_cb (Status *self, const GError *error)
{
  if (error == NULL)
    spw_print_sample (self->cli);
}

static void
run_status (SpwCli *cli)
{
  Status self = { cli, NAN };

  spw_cli_start (cli, SPW_PACE_QUICK, G_CALLBACK (updated_cb), &self);
  if (cli->finished)
    return;

  g_signal_connect_swapped (cli->monitor, "ended", G_CALLBACK (ended_cb), &self);
  spw_cli_wait (cli);
}

static const GOptionEntry entries[] = {
  { "once", 0, 0, G_OPTION_ARG_NONE, &once, N_("The same as the status command"), NULL },
    G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_status_command = {
  .name = "status",
  .summary = N_("Print one screen, or one snapshot (the default)"),
                 .entries = entries,
                 .has_json = TRUE,
                 .run = run_status,
  };

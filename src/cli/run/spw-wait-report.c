/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/run/spw-wait-report.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/spw-format.h"
#include "snapshot/wording/spw-claim-phrases.h"
#include "snapshot/wording/spw-phrases.h"

/* Whether the job needs every one of its candidates, each for a share of its own. */
static gboolean
needs_all (const SpwWaitReport *self)
{
  return self->options->gate.shares != NULL && self->options->n_gpus > 1 &&
         self->options->n_gpus == g_strv_length (self->placement->candidates);
}

/* The candidate with the most that is free and unclaimed, which goes into @room. Of a job that
 * needs them all, it is the one that lacks the most. Nullable. */
static const SpwDeviceSample *
find_telling_slot (const SpwWaitReport *self, gint64 *room)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->cli->monitor);
  const SpwDeviceSample *best = NULL;
  gint64 best_score = 0;

  for (guint i = 0; self->placement->candidates[i] != NULL; i++)
    {
      const SpwDeviceSample *slot = spw_slot_find (snapshot, self->placement->candidates[i]);
      gint64 left, score;

      if (slot == NULL)
        continue;

      left = spw_size_subtract (spw_slot_get_room (slot),
                                spw_slot_get_owed (slot, snapshot->claims, self->placement->outer));
      score = needs_all (self) ? spw_gate_get_need (&self->options->gate, slot) - left : left;
      if (best == NULL || score > best_score)
        {
          best_score = score;
          best = slot;
          *room = left;
        }
    }

  return best;
}

/* Says that other jobs are in the way, for a @slot that has enough free. Naming the figure would
 * only puzzle. */
static void
tell_of_other_jobs (const SpwWaitReport *self, const SpwDeviceSample *slot, gboolean is_waiting)
{
  g_autofree char *name = spw_describe_slot (spw_monitor_get_snapshot (self->cli->monitor), slot);
  g_autofree char *need = spw_format_size (spw_gate_get_need (&self->options->gate, slot));

  if (is_waiting)
    /* Translators: a size and a GPU */
    spw_cli_warn (self->cli, _ ("Waiting for %s on %s, where other jobs come first."), need, name);
  else
    /* Translators: a size and a GPU */
    spw_cli_warn (self->cli, _ ("There is no room for %s on %s, where other jobs come first."),
                  need, name);
}

void
spw_wait_report_tell_lack (SpwWaitReport *self, gboolean is_waiting)
{
  SpwCli *cli = self->cli;
  gint64 room = SPW_UNKNOWN;
  const SpwDeviceSample *slot = find_telling_slot (self, &room);
  const char *id = spw_own_claim_get_id (self->claim);
  g_autofree char *claims =
      id != NULL ? spw_describe_claims (spw_monitor_get_snapshot (cli->monitor), cli->gpu_id, id)
                 : NULL;
  g_auto (GStrv) lines = g_strsplit (claims != NULL ? claims : "", "\n", -1);

  spw_wait_report_hide_progress (self);
  if (slot == NULL)
    spw_cli_warn (cli, _ ("The GPU has gone."));
  else if ((self->options->n_gpus == 1 || needs_all (self)) &&
           spw_slot_get_room (slot) >= spw_gate_get_need (&self->options->gate, slot))
    tell_of_other_jobs (self, slot, is_waiting);
  else
    spw_gate_tell_lack (&self->options->gate, cli, slot, is_waiting);

  if (self->options->n_gpus > 1 && !needs_all (self))
    /* Translators: %u is a number above 1 */
    spw_cli_warn (cli, _ ("The command needs that much on each of %u GPUs."),
                  self->options->n_gpus);
  for (guint i = 0; lines[i] != NULL; i++)
    spw_cli_warn (cli, "%s", lines[i]);
}

/* Shows how the wait goes, if the job is in a terminal's foreground. */
void
spw_wait_report_show_progress (SpwWaitReport *self, double waited_s, guint n_ahead)
{
  gint64 room = SPW_UNKNOWN;
  g_autofree char *time = NULL, *size = NULL, *line = NULL, *shown = NULL;

  self->shows_progress =
      tcgetpgrp (STDERR_FILENO) == getpgrp () && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;
  if (!self->shows_progress)
    return;

  find_telling_slot (self, &room);
  time = spw_format_duration ((gint64) waited_s);
  size = spw_format_size (room);
  /* Translators: a duration, a size, and a number of jobs */
  line = g_strdup_printf (_ ("Waited %s · %s free and unclaimed · ahead in the queue: %u"), time,
                          size, n_ahead);
  shown = spw_text_for_terminal (line, self->cli->ascii);

  /* Without wrapping, or a narrow terminal would fill with them. */
  g_printerr ("\r\033[?7l%s\033[K\033[?7h\r", shown);
}

void
spw_wait_report_hide_progress (SpwWaitReport *self)
{
  if (self->shows_progress)
    g_printerr ("\r\033[K");
  self->shows_progress = FALSE;
}

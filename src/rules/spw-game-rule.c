/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-game-rule.h"

#include "base/spw-streak.h"
#include "snapshot/spw-apps.h"

/* A game can let go of the GPU for a moment, as when it changes its settings. */
#define OVER_AFTER_S 3

#define NOTABLE_SPILL (64 * SPW_MIB)

/* One run of a game. */
typedef struct
{
  SpwGameReport report;
  SpwStreak absence;
  gboolean is_told;
} Run;

struct _SpwGameRule
{
  GArray *runs; /* of Run: those that have seen a spill */
};

static void
run_clear (gpointer run)
{
  spw_game_report_clear (&((Run *) run)->report);
}

SpwGameRule *
spw_game_rule_new (void)
{
  SpwGameRule *self = g_new (SpwGameRule, 1);

  self->runs = g_array_new (FALSE, FALSE, sizeof (Run));
  g_array_set_clear_func (self->runs, run_clear);
  return self;
}

void
spw_game_rule_free (SpwGameRule *self)
{
  g_array_unref (self->runs);
  g_free (self);
}

static Run *
ensure_run (SpwGameRule *self, const SpwProcessSample *game)
{
  for (guint i = 0; i < self->runs->len; i++)
    if (g_str_equal (g_array_index (self->runs, Run, i).report.label, game->label))
      return &g_array_index (self->runs, Run, i);

  g_array_append_vals (self->runs, &(Run){ .report.label = g_strdup (game->label) }, 1);
  return &g_array_index (self->runs, Run, self->runs->len - 1);
}

/* Where the driver does not tell whose a spill is, it counts as that of the game that fills the
 * GPU. */
static void
note_spill (Run *run,
            const SpwDeviceSample *device,
            const SpwProcessSample *game,
            const SpwDeviceVerdict *verdict)
{
  gboolean is_guess = !spw_is_known (game->spilled) && game == verdict->game;
  gint64 spilled = is_guess ? device->spilled : game->spilled;
  const SpwOffer *offer = &verdict->offer;

  if (spilled <= run->report.spilled)
    return;

  run->report.spilled = spilled;
  run->report.is_estimate = is_guess || device->spill_is_estimate;
  run->report.remedy = offer->size >= spilled / 2 ? offer->kind : SPW_REMEDY_NONE;
  g_clear_pointer (&run->report.rival, g_free);
  if (run->report.remedy != SPW_REMEDY_NONE)
    run->report.rival =
        g_strdup (offer->model != NULL ? offer->model->name : offer->process->label);
}

static gboolean
is_running (const Run *run, const SpwDeviceSample *device)
{
  for (guint i = 0; i < device->apps->len; i++)
    {
      const SpwProcessSample *app = g_ptr_array_index (device->apps, i);

      if (app->game && g_str_equal (app->label, run->report.label))
        return TRUE;
    }

  return FALSE;
}

static gboolean
is_playing (const SpwDeviceSample *device)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);

  return holder != NULL && holder->game;
}

/* Gives @verdict the report of one run that is over, but not in the middle of another game. */
static void
close_runs (SpwGameRule *self,
            const SpwDeviceSample *device,
            double now_s,
            SpwDeviceVerdict *verdict)
{
  for (guint i = self->runs->len; i > 0; i--)
    {
      Run *run = &g_array_index (self->runs, Run, i - 1);

      if (!spw_streak_update (&run->absence, !is_running (run, device), now_s, OVER_AFTER_S) ||
          is_playing (device) || verdict->game_report.label != NULL)
        continue;

      if (run->report.spilled >= NOTABLE_SPILL)
        {
          verdict->game_report = run->report;
          run->report = (SpwGameReport){ 0 };
        }
      g_array_remove_index (self->runs, i - 1);
    }
}

/* Fills in the report of a @verdict that has its spill, its game and its offer. */
void
spw_game_rule_judge (SpwGameRule *self,
                     const SpwSnapshot *snapshot,
                     const SpwDeviceSample *device,
                     SpwDeviceVerdict *verdict)
{
  for (guint i = 0; verdict->spill == SPW_SPILL_SPILLING && i < device->apps->len; i++)
    {
      const SpwProcessSample *app = g_ptr_array_index (device->apps, i);

      if (app->game && spw_app_is_own (app, &snapshot->host))
        note_spill (ensure_run (self, app), device, app, verdict);
    }

  if (device->state != SPW_STATE_STALLED && !spw_snapshot_has_stale_processes (snapshot))
    close_runs (self, device, snapshot->boottime_s, verdict);
}

/* Returns TRUE only the first time in a run of @game. */
gboolean
spw_game_rule_tell_spill (SpwGameRule *self, const SpwProcessSample *game)
{
  Run *run = ensure_run (self, game);
  gboolean is_news = !run->is_told;

  run->is_told = TRUE;
  return is_news;
}

/* Makes the spills that have been told news again. */
void
spw_game_rule_forget (SpwGameRule *self)
{
  for (guint i = 0; i < self->runs->len; i++)
    g_array_index (self->runs, Run, i).is_told = FALSE;
}

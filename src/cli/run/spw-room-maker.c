/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/run/spw-room-maker.h"

#include "cli/spw-act.h"
#include "queue/spw-unload-plan.h"

/* By then the rules can tell that a model is idle. */
#define IDLE_SHOWS_S 3

/* By then a model that has gone has given its memory back. */
#define MEMORY_RETURNS_US (5 * G_TIME_SPAN_SECOND)

void
spw_room_maker_clear (SpwRoomMaker *self)
{
  g_clear_pointer (&self->tried, g_array_unref);
  g_clear_pointer (&self->gpu, g_free);
}

/* Otherwise a second model would go for room that the first is about to give. */
static gboolean
awaits_memory (const SpwRoomMaker *self, const SpwSnapshot *snapshot)
{
  const SpwDeviceSample *device =
      self->gpu != NULL ? spw_snapshot_get_device (snapshot, self->gpu) : NULL;

  return device != NULL && device->free < self->awaited_free &&
         g_get_monotonic_time () - self->unloaded_us < MEMORY_RETURNS_US;
}

static void
unload (SpwRoomMaker *self, SpwCli *cli, const SpwSnapshot *snapshot, const SpwOffer *offer)
{
  const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, offer->process->gpu);
  g_autofree char *outcome = NULL;

  g_array_append_val (self->tried, offer->model->pid);
  g_free (self->gpu);
  self->gpu = g_strdup (device->id);
  self->awaited_free = device->free + offer->size - offer->size / 10;

  outcome = spw_act_unload (cli, offer->model, NULL);
  spw_cli_warn (cli, "%s", outcome);
  self->unloaded_us = g_get_monotonic_time ();
}

/* Acts on the newest sample for the job with the claims @own. Returns whether room may be about to
 * come, so that it is too early to give up. */
gboolean
spw_room_maker_work (SpwRoomMaker *self, SpwCli *cli, const GPtrArray *own)
{
  /* An unload runs the main loop, which brings newer ones. */
  g_autoptr (SpwSnapshot) snapshot = spw_snapshot_ref (spw_monitor_get_snapshot (cli->monitor));
  g_autoptr (SpwVerdict) verdict =
      spw_verdict_ref ((SpwVerdict *) spw_monitor_get_verdict (cli->monitor));
  SpwUnloadPlan plan = {
    .snapshot = snapshot,
    .verdict = verdict,
    .own = own,
    .protected_names = (const char *const *) spw_monitor_get_config (cli->monitor)->guard_protected,
  };
  const SpwOffer *offer;

  if (self->tried == NULL)
    {
      self->tried = g_array_new (FALSE, FALSE, sizeof (gint64));
      self->first_s = snapshot->boottime_s;
    }
  if (awaits_memory (self, snapshot))
    return TRUE;

  plan.tried = self->tried;
  offer = spw_unload_plan_choose_next (&plan);
  if (offer != NULL)
    unload (self, cli, snapshot, offer);

  return offer != NULL ||
         (snapshot->models->len > 0 && snapshot->boottime_s - self->first_s < IDLE_SHOWS_S);
}

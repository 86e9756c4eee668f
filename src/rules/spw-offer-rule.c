/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-offer-rule.h"

#include "snapshot/spw-apps.h"

/* What must go for the spill to come back and leave @wanted_free. It is not above 0 if nothing
 * must.
 */
gint64
spw_measure_shortfall (const SpwDeviceSample *device,
                       const SpwDeviceVerdict *verdict,
                       gint64 wanted_free)
{
  gint64 spilled = verdict->spill == SPW_SPILL_SPILLING ? MAX (device->spilled, 0) : 0;

  return spw_is_known (device->free) ? wanted_free + spilled - device->free : 0;
}

/* A model that has just loaded is about to be used, so it does not make way for itself. It does for
 * another job that grows after it. */
gboolean
spw_offer_is_for_culprit (const SpwOffer *offer, const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *culprit = spw_device_verdict_get_current_culprit (verdict)->process;

  return culprit != NULL && culprit->app == offer->process->app;
}

static SpwOffer
find_smallest_idle_model (const SpwDeviceVerdict *verdict, gint64 shortfall)
{
  SpwOffer best = { SPW_REMEDY_NONE };

  for (guint i = 0; verdict->idle_models != NULL && i < verdict->idle_models->len; i++)
    {
      const SpwOffer *offer = &g_array_index (verdict->idle_models, SpwOffer, i);

      if (!spw_offer_is_for_culprit (offer, verdict) && offer->size >= shortfall &&
          (best.model == NULL || offer->size < best.size))
        best = *offer;
    }

  return best;
}

/* Whether pausing or ending @app would take the desktop or a game with it. */
static gboolean
is_needed (const SpwProcessSample *app, const SpwDeviceVerdict *verdict)
{
  if (app->game || spw_app_is_compositor (app) || g_strcmp0 (app->name, "plasmashell") == 0)
    return TRUE;

  return verdict->game != NULL && spw_name_serves_games (app->name);
}

/* What can be done about @app. It has no kind if that is nothing, or too harsh for the trouble. */
static SpwOffer
make_offer (const SpwSnapshot *snapshot,
            const SpwDeviceSample *device,
            const SpwDeviceVerdict *verdict,
            SpwSeverity severity,
            const SpwProcessSample *app)
{
  const SpwProcessSample *recent_culprit = verdict->recent_culprit.process;
  const SpwModelSample *model = app->paused ? NULL : spw_app_find_model_to_give_up (app, snapshot);
  SpwOffer offer = { SPW_REMEDY_NONE, app, model, spw_device_sample_get_held (device, app) };
  gboolean is_growing = recent_culprit != NULL && recent_culprit->app == app && !app->paused &&
                        verdict->recent_culprit.grew_lately >= SPW_NOTABLE_GROWTH;

  if (model != NULL)
    offer.kind = SPW_REMEDY_UNLOAD;
  else if (is_needed (app, verdict) || !spw_app_is_own (app, &snapshot->host) ||
           (verdict->is_benign && !app->leftover))
    offer.kind = SPW_REMEDY_NONE;
  else if (is_growing && severity != SPW_SEVERITY_SPILL)
    offer = (SpwOffer){ SPW_REMEDY_PAUSE, recent_culprit, NULL, offer.size };
  else if (app->paused || app->leftover || severity >= SPW_SEVERITY_CRITICAL)
    offer.kind = SPW_REMEDY_END;

  return offer;
}

/* Whether @offer stops the climb, or frees @shortfall. What a process has spilled goes with it. */
static gboolean
is_enough (const SpwOffer *offer, gint64 shortfall)
{
  return offer->kind == SPW_REMEDY_PAUSE ||
         (offer->kind != SPW_REMEDY_NONE &&
          spw_size_add (offer->size, offer->process->spilled) >= shortfall);
}

/* What else could go for a game that spills: the largest model, or else the largest program. It
 * need not be enough, since whatever it frees lets some of the spill come back. */
static SpwOffer
find_rival (const SpwSnapshot *snapshot,
            const SpwDeviceSample *device,
            const SpwDeviceVerdict *verdict)
{
  SpwOffer best = { SPW_REMEDY_NONE };

  for (guint i = 0; i < device->apps->len && best.kind != SPW_REMEDY_UNLOAD; i++)
    {
      SpwOffer offer =
          make_offer (snapshot, device, verdict, SPW_SEVERITY_SPILL, device->apps->pdata[i]);

      if (offer.size >= SPW_NOTABLE_GROWTH && (best.kind == SPW_REMEDY_NONE || offer.model != NULL))
        best = offer;
    }

  return best;
}

/* A verdict's severity lingers after its cause, so that it does not flap. This one does not, since
 * nothing may be ended for trouble that is over. */
static SpwSeverity
get_present_severity (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  if (spw_measure_shortfall (device, verdict, verdict->critical) > 0)
    return verdict->severity;
  if (spw_measure_shortfall (device, verdict, verdict->low) > 0)
    return MIN (verdict->severity, SPW_SEVERITY_LOW);

  return SPW_SEVERITY_NONE;
}

/* In this order: an idle model, the culprit, any model, the top holder, and a game's rival. */
SpwOffer
spw_choose_offer (const SpwSnapshot *snapshot,
                  const SpwDeviceSample *device,
                  const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  const SpwProcessSample *culprit = verdict->is_filling
                                        ? verdict->recent_culprit.process
                                        : spw_device_verdict_get_current_culprit (verdict)->process;
  SpwSeverity severity = get_present_severity (device, verdict);
  gint64 wanted_free = severity >= SPW_SEVERITY_CRITICAL ? verdict->critical : verdict->low;
  gint64 shortfall = MAX (spw_measure_shortfall (device, verdict, wanted_free), SPW_NOTABLE_GROWTH);
  SpwOffer offer;

  if (holder == NULL || (severity == SPW_SEVERITY_NONE && !verdict->is_filling))
    return (SpwOffer){ SPW_REMEDY_NONE };

  /* A climb that goes on needs room for half as much again as it has lately taken. */
  offer = find_smallest_idle_model (
      verdict, MAX (shortfall, verdict->is_filling ? verdict->recent_culprit.grew_lately / 2 : 0));
  if (offer.kind == SPW_REMEDY_NONE && culprit != NULL)
    offer = make_offer (snapshot, device, verdict, severity, culprit->app);

  for (guint i = 0; !is_enough (&offer, shortfall) && i < device->apps->len; i++)
    if (spw_app_find_model_to_give_up (device->apps->pdata[i], snapshot) != NULL)
      offer = make_offer (snapshot, device, verdict, severity, device->apps->pdata[i]);

  if (!is_enough (&offer, shortfall))
    offer = make_offer (snapshot, device, verdict, severity, holder);

  if (is_enough (&offer, shortfall))
    return offer;
  if (verdict->game != NULL && severity == SPW_SEVERITY_SPILL)
    return find_rival (snapshot, device, verdict);

  return (SpwOffer){ SPW_REMEDY_NONE };
}

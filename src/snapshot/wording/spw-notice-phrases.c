/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "snapshot/wording/spw-notice-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "snapshot/wording/spw-trouble-phrases.h"

/* What would help against a spill; NULL if nothing is known to. */
static char *
advise_on_spill (const SpwSnapshot *snapshot,
                 const SpwDeviceSample *device,
                 const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *victim = spw_device_sample_get_most_spilled (device);
  const SpwOffer *offer = &verdict->offer;
  g_autofree char *name = NULL;

  if (verdict->is_ram_at_risk && spw_device_verdict_is_only_game (verdict) &&
      offer->size < device->spilled)
    return g_strdup (_ ("Save your game, since the desktop may freeze."));
  if (offer->kind == SPW_REMEDY_NONE && verdict->game != NULL && (victim == NULL || victim->game))
    return g_strdup (_ ("A lower texture quality would help."));

  /* What could go for a game need not be enough. */
  if (verdict->game != NULL)
    return spw_describe_offer (snapshot, offer);
  if (offer->kind == SPW_REMEDY_UNLOAD)
    /* Translators: %s is a model's name */
    return g_strdup_printf (_ ("Unloading %s would make room."), offer->model->name);
  if (offer->kind != SPW_REMEDY_END)
    return spw_describe_offer (snapshot, offer);

  name = spw_describe_process (snapshot, offer->process);

  /* Translators: %s is a program's name */
  return g_strdup_printf (_ ("Ending %s would make room."), name);
}

static char *
explain_spill (const SpwSnapshot *snapshot,
               const SpwDeviceSample *device,
               const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *culprit = spw_device_verdict_get_current_culprit (verdict)->process;
  const SpwProcessSample *worst = spw_device_sample_get_most_spilled (device);
  g_autofree char *cause = culprit != NULL ? spw_describe_process (snapshot, culprit) : NULL;
  g_autofree char *victim = worst != NULL ? spw_describe_process (snapshot, worst) : NULL;

  if (cause != NULL && victim != NULL && culprit->app != worst)
    /* Translators: two programs' names */
    return g_strdup_printf (_ ("%s has pushed part of %s out into RAM."), cause, victim);
  if (victim != NULL)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("Part of %s has spilled to RAM."), victim);
  if (cause != NULL)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("%s has filled the GPU."), cause);

  return g_strdup (_ ("GPU memory has overflowed into RAM."));
}

/* How much is free, and who is behind that. */
static char *
explain_level (const SpwSnapshot *snapshot,
               const SpwDeviceSample *device,
               const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *culprit = spw_device_verdict_get_current_culprit (verdict)->process;
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  g_autofree char *size =
      spw_format_estimate (spw_format_size (device->free), device->free_is_estimate);
  g_autofree char *name = NULL;

  if (!spw_is_known (device->free))
    return g_strdup (_ ("How much is free now is unknown."));
  if (culprit == NULL &&
      (holder == NULL || device->unattributed > spw_device_sample_get_held (device, holder)))
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("Only %s is free, and no visible process explains that."), size);

  name = spw_describe_process (snapshot, culprit != NULL ? culprit : holder);
  if (culprit != NULL)
    /* Translators: a size and a program's name */
    return g_strdup_printf (_ ("Only %s is free, because %s has grown."), size, name);

  /* Translators: a size and a program's name */
  return g_strdup_printf (_ ("Only %s is free, and %s holds the most."), size, name);
}

static char *
explain (const SpwSnapshot *snapshot,
         const SpwDeviceSample *device,
         const SpwDeviceVerdict *verdict)
{
  if (verdict->alert == SPW_SEVERITY_SPILL)
    return explain_spill (snapshot, device, verdict);
  if (verdict->alert == SPW_SEVERITY_NONE && verdict->full_in_s > 0)
    return spw_describe_forecast (snapshot, verdict->full_in_s, verdict->recent_culprit.process);

  return explain_level (snapshot, device, verdict);
}

/* "Unloading qwen would free 9.3 GiB. Only 1.0 GiB is free, because Blender has grown." The
 * nullable @ending takes the second place. A spill is told without its size: that would soon be
 * wrong, and an update would bring the notification back each time that the user has put it away.
 */
char *
spw_word_warning (const SpwSnapshot *snapshot,
                  const SpwDeviceSample *device,
                  const SpwDeviceVerdict *verdict,
                  const char *ending)
{
  g_autofree char *cause = explain (snapshot, device, verdict);
  g_autofree char *advice = verdict->alert == SPW_SEVERITY_SPILL
                                ? advise_on_spill (snapshot, device, verdict)
                                : spw_describe_offer (snapshot, &verdict->offer);

  if (advice == NULL)
    return g_strjoin (" ", cause, ending, NULL);

  return g_strjoin (" ", advice, ending != NULL ? ending : cause, NULL);
}

char *
spw_word_offload (const SpwModelSample *model)
{
  g_autofree char *cause = spw_describe_offload (model);

  return g_strjoin (" ", _ ("A shorter context or a smaller model would help."), cause, NULL);
}

/* "Tidewater spilled 408 MiB into RAM" */
char *
spw_word_game_title (const SpwGameReport *report)
{
  g_autofree char *size =
      spw_format_estimate (spw_format_size (report->spilled), report->is_estimate);

  /* Translators: a game's name and a size */
  return g_strdup_printf (_ ("%s spilled %s into RAM"), report->label, size);
}

static char *
advise_on_game (const SpwGameReport *report)
{
  if (report->remedy == SPW_REMEDY_UNLOAD)
    /* Translators: %s is a model's name */
    return g_strdup_printf (_ ("Next time, unload %s first, or lower the texture quality."),
                            report->rival);
  if (report->remedy != SPW_REMEDY_NONE)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("Next time, close %s first, or lower the texture quality."),
                            report->rival);

  return g_strdup (_ ("Next time, lower the texture quality or the resolution."));
}

char *
spw_word_game_advice (const SpwGameReport *report)
{
  g_autofree char *advice = advise_on_game (report);

  return g_strjoin (" ", advice, _ ("A game that does not fit into VRAM can stutter."), NULL);
}

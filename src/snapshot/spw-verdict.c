/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-verdict.h"

#include "snapshot/spw-apps.h"

const char *
spw_level_to_string (SpwLevel level)
{
  static const char *const names[] = { "unknown", "ok", "low", "critical" };

  return names[level];
}

const char *
spw_event_kind_to_string (SpwEventKind kind)
{
  static const char *const names[SPW_N_EVENT_KINDS] = { "begin",    "worsen",  "end",
                                                        "forecast", "offload", "remedy",
                                                        "guard",    "exit",    "idle" };

  return names[kind];
}

gboolean
spw_event_kind_parse (const char *name, SpwEventKind *kind)
{
  for (*kind = 0; *kind < SPW_N_EVENT_KINDS; (*kind)++)
    if (g_ascii_strcasecmp (name, spw_event_kind_to_string (*kind)) == 0)
      return TRUE;

  return FALSE;
}

void
spw_game_report_clear (SpwGameReport *self)
{
  g_clear_pointer (&self->label, g_free);
  g_clear_pointer (&self->rival, g_free);
}

static void
event_clear (gpointer event)
{
  g_free (((SpwEpisodeEvent *) event)->device_id);
}

SpwVerdict *
spw_verdict_new (guint n_devices)
{
  SpwVerdict *self =
      g_atomic_rc_box_alloc0 (sizeof (SpwVerdict) + n_devices * sizeof (SpwDeviceVerdict));

  self->n_devices = n_devices;
  self->events = g_array_new (FALSE, FALSE, sizeof (SpwEpisodeEvent));
  g_array_set_clear_func (self->events, event_clear);

  return self;
}

SpwVerdict *
spw_verdict_ref (SpwVerdict *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
verdict_clear (gpointer data)
{
  SpwVerdict *self = data;

  g_array_unref (self->events);
  for (guint i = 0; i < self->n_devices; i++)
    {
      g_clear_pointer (&self->devices[i].changes, g_array_unref);
      g_clear_pointer (&self->devices[i].held_changes, g_array_unref);
      g_clear_pointer (&self->devices[i].idle_models, g_array_unref);
      g_clear_pointer (&self->devices[i].ram_growers, g_array_unref);
      g_clear_pointer (&self->devices[i].growers, g_array_unref);
      g_clear_pointer (&self->devices[i].idle_s, g_array_unref);
      spw_game_report_clear (&self->devices[i].game_report);
    }
}

void
spw_verdict_unref (SpwVerdict *self)
{
  g_atomic_rc_box_release_full (self, verdict_clear);
}

/* @model is nullable. */
void
spw_verdict_add_event (SpwVerdict *self,
                       const char *device_id,
                       SpwEventKind kind,
                       const SpwModelSample *model)
{
  SpwEpisodeEvent event = { g_strdup (device_id), kind, model };

  g_array_append_val (self->events, event);
}

/* Whether anything is wrong, or about to be. */
gboolean
spw_device_verdict_is_troubled (const SpwDeviceVerdict *self)
{
  return self->severity != SPW_SEVERITY_NONE || self->is_filling || self->offloaded != NULL;
}

/* Whether trouble deserves the colour of an error. */
gboolean
spw_device_verdict_is_grave (const SpwDeviceVerdict *self)
{
  return self->severity > SPW_SEVERITY_LOW && !self->is_benign;
}

/* Whether its notification may stay on the screen, over a full-screen window too. */
gboolean
spw_device_verdict_is_urgent (const SpwDeviceVerdict *self)
{
  return self->alert >= SPW_SEVERITY_CRITICAL && self->is_ram_at_risk;
}

/* Whether a game is behind the trouble, and no other program has grown. */
gboolean
spw_device_verdict_is_only_game (const SpwDeviceVerdict *self)
{
  const SpwProcessSample *culprit = self->culprit.process;

  return self->game != NULL && (culprit == NULL || culprit->app->game);
}

/* The same, and RAM can afford it. */
gboolean
spw_device_verdict_is_harmless_game (const SpwDeviceVerdict *self)
{
  return spw_device_verdict_is_only_game (self) && !self->is_ram_at_risk;
}

/* Who is growing now, or with nobody the culprit, which may have settled. */
const SpwCulprit *
spw_device_verdict_get_current_culprit (const SpwDeviceVerdict *self)
{
  return self->recent_culprit.grew_lately >= SPW_NOTABLE_GROWTH ? &self->recent_culprit
                                                                : &self->culprit;
}

/* @process can be the sum of an app. */
double
spw_device_verdict_get_change (const SpwDeviceVerdict *self, const SpwProcessSample *process)
{
  double sum = 0;

  if (self->changes == NULL)
    return NAN;

  for (guint i = 0; i < spw_app_count_members (process); i++)
    sum += g_array_index (self->changes, double, spw_app_get_member (process, i)->index);

  return sum;
}

/* @process can be the sum of an app. Unknown for under a minute, which is only a pause. */
gint64
spw_device_verdict_get_idle_s (const SpwDeviceVerdict *self, const SpwProcessSample *process)
{
  gint64 least = self->idle_s != NULL ? G_MAXINT64 : 0;

  for (guint i = 0; least > 0 && i < spw_app_count_members (process); i++)
    least =
        MIN (least, g_array_index (self->idle_s, gint64, spw_app_get_member (process, i)->index));

  return least >= 60 ? least : SPW_UNKNOWN;
}

/* Ranks GPUs by severity, and then by how full they are. RAM that others use is no pressure on an
 * integrated one. */
double
spw_device_verdict_get_pressure (const SpwDeviceVerdict *self, const SpwDeviceSample *device)
{
  double own_share = spw_size_to_double (spw_device_sample_get_used (device)) /
                     spw_size_to_double (device->capacity);

  return 2 * self->severity + (isnan (own_share) ? -1 : MIN (own_share, 1));
}

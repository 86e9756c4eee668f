/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "settings/spw-config.h"

#include <glib/gi18n.h>

#include "settings/spw-settings.h"

static void
parse_stored_size (const char *id, const char *text, SpwSize *size)
{
  g_autoptr (GError) error = NULL;

  if (*text != '\0' && !spw_size_parse (text, size, &error))
    g_message ("Ignoring a stored threshold of %s: %s", id, error->message);
}

/* @prefix is what the names of the source's GPUs begin with. */
static void
read_thresholds (GSettings *settings, const char *prefix, SpwPolicy *policy)
{
  g_autoptr (GVariantIter) iter = NULL;
  const char *id, *low, *critical;

  g_settings_get (settings, "thresholds", "a{s(ss)}", &iter);
  while (g_variant_iter_loop (iter, "{&s(&s&s)}", &id, &low, &critical))
    {
      SpwThresholds *thresholds;

      if (!g_str_has_prefix (id, prefix))
        continue;

      thresholds = g_new0 (SpwThresholds, 1);
      parse_stored_size (id, low, &thresholds->low);
      parse_stored_size (id, critical, &thresholds->critical);
      g_hash_table_insert (policy->thresholds, g_strdup (id + strlen (prefix)), thresholds);
    }
}

static void
read_muted_gpus (GSettings *settings, const char *prefix, SpwPolicy *policy)
{
  g_auto (GStrv) names = g_settings_get_strv (settings, "muted-gpus");

  for (guint i = 0; names[i] != NULL; i++)
    if (g_str_has_prefix (names[i], prefix))
      spw_words_add (&policy->muted_gpus, names[i] + strlen (prefix));
}

static void
read_policy (GSettings *settings, const char *source, SpwPolicy *policy)
{
  g_autofree char *prefix = spw_settings_name_gpu (source, "");

  read_thresholds (settings, prefix, policy);
  read_muted_gpus (settings, prefix, policy);
  policy->ignores[SPW_SEVERITY_LOW] = !g_settings_get_boolean (settings, "notify-low");
  policy->ignores[SPW_SEVERITY_CRITICAL] = !g_settings_get_boolean (settings, "notify-critical");
  policy->ignores[SPW_SEVERITY_SPILL] = !g_settings_get_boolean (settings, "notify-spill");
  policy->ignores_forecast = !g_settings_get_boolean (settings, "notify-forecast");
  policy->ignores_offload = !g_settings_get_boolean (settings, "notify-offload");
  policy->expected_programs = g_settings_get_strv (settings, "expected-apps");
}

/* A name that is not known may be a newer release's, and is passed over. */
static guint
read_alert_events (GSettings *settings)
{
  g_auto (GStrv) names = g_settings_get_strv (settings, "alert-events");
  SpwEventKind kind;
  guint events = 0;

  for (guint i = 0; names[i] != NULL; i++)
    if (spw_event_kind_parse (names[i], &kind))
      events |= SPW_EVENT_BIT (kind);

  return events;
}

/* A doubt about either setting turns the guard off, since a wrong kill is worse than a freeze. */
static void
read_guard (GSettings *settings, SpwConfig *self)
{
  g_autofree char *mode = g_settings_get_string (settings, "guard");

  self->guard_protected = g_settings_get_strv (settings, "guard-protected");
  for (guint i = 0; self->guard_protected[i] != NULL; i++)
    g_strstrip (self->guard_protected[i]);

  self->lacks_protections = spw_settings_is_unreadable (settings, "guard-protected");
  if (self->lacks_protections)
    self->guard_complaint = g_strdup (_ (
        "The guard is off, since the setting “guard-protected” is not a list such as ['blender', 'train.py']."));
  else if (!spw_guard_mode_parse (spw_settings_is_unreadable (settings, "guard") ? "" : mode,
                                  &self->guard))
    self->guard_complaint = g_strdup (
        _ ("The guard is off, since the setting “guard” is none of off, unload, pause and end."));
}

/* For the @source with that key. With NULL for @settings, gives the defaults. */
SpwConfig *
spw_config_read (GSettings *settings, const char *source)
{
  SpwConfig *self = g_atomic_rc_box_new0 (SpwConfig);

  self->policy = spw_policy_new ();
  if (settings == NULL)
    {
      self->servers = g_new0 (char *, 1);
      self->keeps_history = TRUE;
      self->alert_command = g_strdup ("");
      self->alert_events = SPW_EVENT_BIT (SPW_EVENT_BEGIN) | SPW_EVENT_BIT (SPW_EVENT_END);
      return self;
    }

  read_policy (settings, source, self->policy);
  read_guard (settings, self);
  self->muted_until = g_settings_get_int64 (settings, "muted-until");
  self->interval_s = g_settings_get_double (settings, "refresh-interval");
  self->servers = g_settings_get_strv (settings, "servers");
  self->keeps_history = g_settings_get_boolean (settings, "keep-history");
  self->alert_command = g_settings_get_string (settings, "alert-command");
  self->alert_events = read_alert_events (settings);

  return self;
}

SpwConfig *
spw_config_ref (SpwConfig *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
config_clear (gpointer data)
{
  SpwConfig *self = data;

  spw_policy_free (self->policy);
  g_strfreev (self->servers);
  g_free (self->alert_command);
  g_strfreev (self->guard_protected);
  g_free (self->guard_complaint);
}

void
spw_config_unref (SpwConfig *self)
{
  g_atomic_rc_box_release_full (self, config_clear);
}

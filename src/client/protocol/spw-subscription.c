/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/protocol/spw-subscription.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-fields.h"
#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "base/platform/spw-program.h"
#include "probe/spw-host.h"

static const char *const roles[SPW_N_ROLES] = { "viewer", "serve", "app", "background" };
static const char *const details[SPW_N_DETAILS] = { "all", "alerts", "free", "awake" };

static const SpwField fields[] = {
  { .key = "host", .type = SPW_FIELD_TEXT, .offset = offsetof (SpwSubscription, launcher.host) },
  { .key = "command",
    .type = SPW_FIELD_TEXT,
    .offset = offsetof (SpwSubscription, launcher.command) },
  SPW_FIELD (SpwSubscription, bus_address, TEXT),
  SPW_FIELD (SpwSubscription, audience, TEXT),
  SPW_FIELD (SpwSubscription, interval_s, NUMBER),
  SPW_FIELD (SpwSubscription, lasting_interval_s, NUMBER),
  SPW_FIELD (SpwSubscription, gpu, TEXT),
  SPW_FIELD (SpwSubscription, guard, TEXT),
  SPW_FIELD (SpwSubscription, has_own_command, FLAG),
  SPW_FIELD (SpwSubscription, has_window, FLAG),
  SPW_FIELD (SpwSubscription, stays, FLAG),
  { NULL },
};

SpwSubscription *
spw_subscription_new (SpwRole role)
{
  SpwSubscription *self = g_new0 (SpwSubscription, 1);

  self->role = role;
  self->detail = SPW_DETAIL_ALERTS;
  return self;
}

SpwSubscription *
spw_subscription_copy (const SpwSubscription *self)
{
  SpwSubscription *copy = g_memdup2 (self, sizeof *self);

  copy->launcher = (SpwAgentLauncher){ NULL };
  spw_agent_launcher_copy (&copy->launcher, &self->launcher);
  copy->audience = g_strdup (self->audience);
  copy->bus_address = g_strdup (self->bus_address);
  copy->servers = self->servers != NULL ? spw_server_config_ref (self->servers) : NULL;
  copy->gpu = g_strdup (self->gpu);
  copy->guard = g_strdup (self->guard);
  copy->protected_names = g_strdupv (self->protected_names);

  return copy;
}

void
spw_subscription_free (SpwSubscription *self)
{
  spw_fields_clear (fields, self);
  g_strfreev (self->launcher.environment);
  g_strfreev (self->protected_names);
  g_clear_pointer (&self->servers, spw_server_config_unref);
  g_free (self);
}

/* Names this process's desktop, where the watcher is to notify and to start the app. */
void
spw_subscription_join_desktop (SpwSubscription *self, gboolean has_bus)
{
  if (has_bus)
    self->bus_address = g_dbus_address_get_for_bus_sync (G_BUS_TYPE_SESSION, NULL, NULL);
  if (self->launcher.environment == NULL)
    self->launcher.environment = g_strdupv ((GStrv) spw_program_get_environment ());
}

/* Returns what this process's snapshots depend on besides the machine: the language of their
 * sentences, and the user that they are for. */
char *
spw_subscription_get_own_audience (void)
{
  /* Translators: the code of your language */
  const char *language = C_ ("language", "en");

  return g_strdup_printf ("%s/%" G_GINT64_FORMAT, language, spw_host_get_uid ());
}

gboolean
spw_subscription_asks_for_guard (const SpwSubscription *self)
{
  return self->guard != NULL && !g_str_equal (self->guard, "off");
}

/* Whether it asks for the guard and the alert command on that GPU. */
gboolean
spw_subscription_covers (const SpwSubscription *self, const char *gpu_id)
{
  return self->role != SPW_ROLE_VIEWER && (self->gpu == NULL || g_str_equal (self->gpu, gpu_id));
}

static void
put_servers (GString *out, const SpwServerConfig *servers)
{
  GHashTableIter iter;
  gpointer name, key;

  spw_json_put_words (out, "servers", servers->urls);
  spw_json_open (out, "keys", '{');
  for (g_hash_table_iter_init (&iter, servers->keys); g_hash_table_iter_next (&iter, &name, &key);)
    {
      spw_json_put_name (out, name);
      spw_json_put_text (out, NULL, key);
    }
  g_string_append_c (out, '}');
}

static void
put_size (GString *out, const char *key, const SpwSize *size)
{
  if (size->kind == SPW_SIZE_UNSET)
    return;

  spw_json_open (out, key, '{');
  spw_json_put_number (out, size->kind == SPW_SIZE_BYTES ? "bytes" : "percent", size->value);
  g_string_append_c (out, '}');
}

/* Returns a JSON object that lacks its closing brace. */
GString *
spw_subscription_to_message (const SpwSubscription *self)
{
  GString *out = g_string_new ("[");

  spw_json_begin_record (out, NULL, fields, self);
  spw_json_put_text (out, "role", roles[self->role]);
  spw_json_put_text (out, "need", details[self->detail]);
  spw_json_put_count (out, "alert_events", self->alert_events);
  spw_json_put_strings (out, "environment", self->launcher.environment);
  spw_json_put_strings (out, "protected_names", self->protected_names);
  put_size (out, "low", &self->thresholds.low);
  put_size (out, "critical", &self->thresholds.critical);
  if (self->servers != NULL)
    put_servers (out, self->servers);

  return g_string_erase (out, 0, 1);
}

static void
read_key (JsonObject *keys, const char *name, JsonNode *node, gpointer config)
{
  char *key = spw_json_read_text (node);

  if (key != NULL)
    g_hash_table_insert (((SpwServerConfig *) config)->keys, g_strdup (name), key);
}

static SpwServerConfig *
read_servers (JsonNode *message)
{
  SpwServerConfig *config = spw_server_config_new ();
  g_auto (GStrv) urls = spw_json_read_arguments (spw_json_get_member (message, "servers"));
  JsonObject *keys = spw_json_get_object (spw_json_get_member (message, "keys"));

  for (guint i = 0; urls[i] != NULL; i++)
    {
      g_autofree char *url = spw_server_url_parse (urls[i], NULL);

      spw_words_add (&config->urls, url);
    }

  if (keys != NULL)
    json_object_foreach_member (keys, read_key, config);

  return config;
}

static SpwSize
read_size (JsonNode *object)
{
  double bytes = spw_json_read_number (spw_json_get_member (object, "bytes"));
  double percent = spw_json_read_number (spw_json_get_member (object, "percent"));

  if (bytes >= 0)
    return (SpwSize){ .kind = SPW_SIZE_BYTES, .value = bytes };
  if (percent >= 0 && percent <= 100)
    return (SpwSize){ .kind = SPW_SIZE_PERCENT, .value = percent };

  return (SpwSize){ .kind = SPW_SIZE_UNSET };
}

/* The place of the member @key among @names; 0 if it is none of them. */
static guint
read_choice (JsonNode *message, const char *key, const char *const *names, guint n_names)
{
  for (guint i = 0; i < n_names; i++)
    if (g_strcmp0 (spw_json_peek_text (message, key), names[i]) == 0)
      return i;

  return 0;
}

static double
check_interval (double interval_s)
{
  return interval_s >= SPW_INTERVAL_MIN_S && interval_s <= SPW_INTERVAL_MAX_S ? interval_s : 0;
}

/* What is missing or of the wrong kind gets its default. */
SpwSubscription *
spw_subscription_from_json (JsonNode *message)
{
  SpwSubscription *self = spw_subscription_new (read_choice (message, "role", roles, SPW_N_ROLES));
  gint64 events = spw_json_read_count (spw_json_get_member (message, "alert_events"));

  spw_json_read_fields (message, fields, self);
  self->interval_s = check_interval (self->interval_s);
  self->lasting_interval_s = check_interval (self->lasting_interval_s);
  self->detail = read_choice (message, "need", details, SPW_N_DETAILS);
  self->alert_events = (guint) CLAMP (events, 0, G_MAXINT);
  self->launcher.environment = spw_json_read_strings (spw_json_get_member (message, "environment"));
  self->protected_names = spw_json_read_strings (spw_json_get_member (message, "protected_names"));
  self->thresholds.low = read_size (spw_json_get_member (message, "low"));
  self->thresholds.critical = read_size (spw_json_get_member (message, "critical"));
  self->servers = read_servers (message);

  return self;
}

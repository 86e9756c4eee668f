/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "settings/spw-settings.h"

#include <glib/gstdio.h>

#define G_SETTINGS_ENABLE_BACKEND
#include <gio/gsettingsbackend.h>

#define MUTE_FOR_S 3600

/* Reading a key that the schema lacks would abort. */
#define NEWEST_KEY "watched-hosts"

/* Loads the program's own copy of the schema. GSettings reads one only from a folder, and maps it,
 * so the folder can go at once. Returns NULL if there is nowhere to write. */
static GSettingsSchema *
load_own_schema (void)
{
  g_autoptr (GBytes) bytes = g_resources_lookup_data (APP_PATH "/gschemas.compiled", 0, NULL);
  g_autofree char *dir = g_dir_make_tmp ("spillway-XXXXXX", NULL);
  g_autofree char *path = NULL;
  g_autoptr (GSettingsSchemaSource) source = NULL;

  if (dir == NULL)
    return NULL;

  path = g_build_filename (dir, "gschemas.compiled", NULL);
  if (g_file_set_contents_full (path, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes),
                                G_FILE_SET_CONTENTS_NONE, 0600, NULL))
    source = g_settings_schema_source_new_from_directory (dir, NULL, TRUE, NULL);
  g_unlink (path);
  g_rmdir (dir);

  return source != NULL ? g_settings_schema_source_lookup (source, APP_ID, FALSE) : NULL;
}

/* Opens the settings, whose signals then come in the calling thread's main context. The installed
 * schema goes first, for a distribution's overrides. A program that is not installed, as when it is
 * started at login from its build folder, has its own. Returns NULL if there is neither. */
GSettings *
spw_settings_open (void)
{
  GSettingsSchemaSource *system = g_settings_schema_source_get_default ();
  g_autoptr (GSettingsSchema) schema = NULL;

  if (system != NULL)
    schema = g_settings_schema_source_lookup (system, APP_ID, TRUE);
  if (schema == NULL || !g_settings_schema_has_key (schema, NEWEST_KEY))
    {
      g_clear_pointer (&schema, g_settings_schema_unref);
      schema = load_own_schema ();
    }

  return schema != NULL ? g_settings_new_full (schema, NULL, NULL) : NULL;
}

/* Whether something is stored under @key that is not of its type. GSettings itself would give the
 * default without a word, so the backend is asked. A key file yields any line as a string. */
gboolean
spw_settings_is_unreadable (GSettings *settings, const char *key)
{
  g_autoptr (GVariant) value = g_settings_get_user_value (settings, key);
  g_autoptr (GSettingsBackend) backend = g_settings_backend_get_default ();
  g_autofree char *path = g_strconcat (APP_PATH "/", key, NULL);

  if (value != NULL)
    return FALSE;

  value = G_SETTINGS_BACKEND_GET_CLASS (backend)->read_user_value (backend, path,
                                                                   G_VARIANT_TYPE_STRING);
  return value != NULL;
}

/* Whether to go on without the window, and to start at login. */
void
spw_settings_keep_watching (GSettings *settings, gboolean keeps)
{
  g_settings_set_boolean (settings, "run-in-background", keeps);
  g_settings_set_boolean (settings, "start-at-login", keeps);
}

/* Mutes alerts for an hour, or ends that. */
void
spw_settings_set_muted (GSettings *settings, gboolean muted)
{
  gint64 until = g_get_real_time () / G_USEC_PER_SEC + MUTE_FOR_S;

  g_settings_set_int64 (settings, "muted-until", muted ? until : 0);
}

gboolean
spw_settings_is_listed (GSettings *settings, const char *key, const char *word)
{
  g_auto (GStrv) words = g_settings_get_strv (settings, key);

  return g_strv_contains ((const char *const *) words, word);
}

/* Adds @word to the list under @key, or takes it out. */
void
spw_settings_set_listed (GSettings *settings, const char *key, const char *word, gboolean listed)
{
  g_auto (GStrv) before = g_settings_get_strv (settings, key);
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  if (spw_settings_is_listed (settings, key, word) == listed)
    return;

  for (guint i = 0; before[i] != NULL; i++)
    if (!g_str_equal (before[i], word))
      g_ptr_array_add (words, before[i]);
  if (listed)
    g_ptr_array_add (words, (char *) word);
  g_settings_set_strv (settings, key, (const char *const *) words->pdata);
}

/* What a GPU's settings are stored under: its id, after "HOST/" if the @source with that key is
 * another machine. Who logs in there makes no difference. */
char *
spw_settings_name_gpu (const char *source, const char *id)
{
  const char *host = g_str_has_prefix (source, "ssh:") ? source + strlen ("ssh:") : NULL;

  if (host == NULL)
    return g_strdup (id);

  return g_strconcat (strchr (host, '@') != NULL ? strrchr (host, '@') + 1 : host, "/", id, NULL);
}

/* As they were typed; empty for a default. */
void
spw_settings_get_thresholds (GSettings *settings, const char *id, char **low, char **critical)
{
  g_autoptr (GVariant) all = g_settings_get_value (settings, "thresholds");

  if (g_variant_lookup (all, id, "(ss)", low, critical))
    return;

  *low = g_strdup ("");
  *critical = g_strdup ("");
}

void
spw_settings_set_thresholds (GSettings *settings,
                             const char *id,
                             const char *low,
                             const char *critical)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{s(ss)}"));
  g_autoptr (GVariantIter) iter = NULL;
  const char *other_id, *other_low, *other_critical;

  g_settings_get (settings, "thresholds", "a{s(ss)}", &iter);
  while (g_variant_iter_loop (iter, "{&s(&s&s)}", &other_id, &other_low, &other_critical))
    if (!g_str_equal (other_id, id))
      g_variant_builder_add (&builder, "{s(ss)}", other_id, other_low, other_critical);
  if (*low != '\0' || *critical != '\0')
    g_variant_builder_add (&builder, "{s(ss)}", id, low, critical);

  g_settings_set_value (settings, "thresholds", g_variant_builder_end (&builder));
}

/* A watched host keeps its own, whatever is set for the next one. @host is nullable. */
char *
spw_settings_get_remote_command (GSettings *settings, const char *host)
{
  g_autoptr (GVariant) commands = g_settings_get_value (settings, "watched-host-commands");
  char *command;

  if (host != NULL && spw_settings_is_listed (settings, "watched-hosts", host) &&
      g_variant_lookup (commands, host, "s", &command))
    return command;

  return g_settings_get_string (settings, "remote-command");
}

/* With NULL for @command, it is no longer watched. */
void
spw_settings_watch_host (GSettings *settings, const char *host, const char *command)
{
  g_autoptr (GVariant) before = g_settings_get_value (settings, "watched-host-commands");
  const char *other, *its_command;
  GVariantBuilder builder;
  GVariantIter iter;

  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a{ss}"));
  for (g_variant_iter_init (&iter, before);
       g_variant_iter_next (&iter, "{&s&s}", &other, &its_command);)
    if (!g_str_equal (other, host))
      g_variant_builder_add (&builder, "{ss}", other, its_command);
  if (command != NULL)
    g_variant_builder_add (&builder, "{ss}", host, command);

  g_settings_set_value (settings, "watched-host-commands", g_variant_builder_end (&builder));
  spw_settings_set_listed (settings, "watched-hosts", host, command != NULL);
}

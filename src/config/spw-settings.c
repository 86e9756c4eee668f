/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "config/spw-settings.h"

#include "util/spw-program.h"

static GSettingsSchema *
find_beside_program (const char *relative_dir)
{
  g_autofree char *dir = spw_program_find_beside (relative_dir);
  GSettingsSchemaSource *source =
      g_settings_schema_source_new_from_directory (dir, NULL, FALSE, NULL);
  GSettingsSchema *schema;

  if (source == NULL)
    return NULL;

  schema = g_settings_schema_source_lookup (source, APP_ID, FALSE);
  g_settings_schema_source_unref (source);

  return schema;
}

/* NULL where the schema is not installed. The schema that came with the program goes first, be it
 * in a build folder or under any prefix: an older one from elsewhere would lack keys. */
GSettings *
spw_settings_open (void)
{
  GSettingsSchemaSource *system = g_settings_schema_source_get_default ();
  g_autoptr (GSettingsSchema) schema = find_beside_program ("../data");

  if (schema == NULL)
    schema = find_beside_program ("../share/glib-2.0/schemas");
  if (schema == NULL && system != NULL)
    schema = g_settings_schema_source_lookup (system, APP_ID, TRUE);

  return schema != NULL ? g_settings_new_full (schema, NULL, NULL) : NULL;
}

static void
parse_stored_size (const char *id, const char *text, SpwSize *size)
{
  g_autoptr (GError) error = NULL;

  if (*text != '\0' && !spw_size_parse (text, size, &error))
    g_message ("Ignoring a stored threshold of %s: %s", id, error->message);
}

static void
read_thresholds (GSettings *settings, SpwPolicy *policy)
{
  g_autoptr (GVariantIter) iter = NULL;
  const char *id, *low, *critical;

  g_settings_get (settings, "thresholds", "a{s(ss)}", &iter);
  while (g_variant_iter_loop (iter, "{&s(&s&s)}", &id, &low, &critical))
    {
      SpwThresholds *thresholds = g_new0 (SpwThresholds, 1);

      parse_stored_size (id, low, &thresholds->low);
      parse_stored_size (id, critical, &thresholds->critical);
      g_hash_table_insert (policy->thresholds, g_strdup (id), thresholds);
    }
}

/* With NULL for @settings, gives the defaults. */
SpwPolicy *
spw_settings_read_policy (GSettings *settings)
{
  SpwPolicy *policy = spw_policy_new ();

  if (settings == NULL)
    return policy;

  read_thresholds (settings, policy);
  policy->ignores[SPW_SEVERITY_LOW] = !g_settings_get_boolean (settings, "notify-low");
  policy->ignores[SPW_SEVERITY_CRITICAL] = !g_settings_get_boolean (settings, "notify-critical");
  policy->ignores[SPW_SEVERITY_SPILL] = !g_settings_get_boolean (settings, "notify-spill");
  policy->muted_gpus = g_settings_get_strv (settings, "muted-gpus");
  policy->expected_programs = g_settings_get_strv (settings, "expected-apps");

  return policy;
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

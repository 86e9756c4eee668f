/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "model/spw-settings.h"

#include "core/spw-program.h"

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

  if (settings != NULL)
    read_thresholds (settings, policy);

  return policy;
}

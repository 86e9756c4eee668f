/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-default-pin.h"

/* Holds a GVariant's text: each changed variable's name, its old value and its new one. */
#define VARIABLE "SPILLWAY_PINNED"
#define CHANGES_TYPE "a(smsms)"

/* Adds the variables of @one that @other lacks or, with @is_newer, has another value for. */
static void
add_changes (GVariantBuilder *changes, GStrv one, GStrv other, gboolean is_newer)
{
  for (guint i = 0; one[i] != NULL; i++)
    {
      g_autofree char *name = g_strndup (one[i], strcspn (one[i], "="));
      const char *value = g_environ_getenv (one, name);
      const char *other_value = g_environ_getenv (other, name);

      if (g_strcmp0 (value, other_value) == 0 || !g_str_is_ascii (one[i]) ||
          (other_value != NULL && !g_str_is_ascii (other_value)))
        continue;

      if (is_newer)
        g_variant_builder_add (changes, "(smsms)", name, other_value, value);
      else if (other_value == NULL)
        g_variant_builder_add (changes, "(smsms)", name, value, NULL);
    }
}

/* Notes in @environment how it differs from @before. */
GStrv
spw_default_pin_record (GStrv before, GStrv environment)
{
  g_autoptr (GVariant) changes = NULL;
  g_autofree char *text = NULL;
  GVariantBuilder builder;

  g_variant_builder_init (&builder, G_VARIANT_TYPE (CHANGES_TYPE));
  add_changes (&builder, environment, before, TRUE);
  add_changes (&builder, before, environment, FALSE);
  changes = g_variant_ref_sink (g_variant_builder_end (&builder));
  text = g_variant_print (changes, FALSE);
  return g_environ_setenv (environment, VARIABLE, text, TRUE);
}

/* Gives the recorded variables their old values, apart from those that the job has set since. */
GStrv
spw_default_pin_undo (GStrv environment)
{
  const char *text = g_environ_getenv (environment, VARIABLE), *name, *before, *after;
  g_autoptr (GVariant) changes =
      text != NULL ? g_variant_parse (G_VARIANT_TYPE (CHANGES_TYPE), text, NULL, NULL, NULL) : NULL;
  GVariantIter iter;

  if (changes == NULL)
    return environment;

  g_variant_iter_init (&iter, changes);
  while (g_variant_iter_next (&iter, "(&sm&sm&s)", &name, &before, &after))
    {
      if (strchr (name, '=') != NULL ||
          g_strcmp0 (g_environ_getenv (environment, name), after) != 0)
        continue;

      if (before != NULL)
        environment = g_environ_setenv (environment, name, before, TRUE);
      else
        environment = g_environ_unsetenv (environment, name);
    }

  return g_environ_unsetenv (environment, VARIABLE);
}

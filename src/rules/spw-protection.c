/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-protection.h"

#include "snapshot/spw-apps.h"

/* @name is nullable. */
static gboolean
is_listed (const char *const *names, const char *name)
{
  for (guint i = 0; names != NULL && name != NULL && names[i] != NULL; i++)
    if (g_ascii_strcasecmp (names[i], name) == 0)
      return TRUE;

  return FALSE;
}

/* Ollama's users leave ":latest" out. */
static gboolean
is_model_listed (const char *const *names, const char *name)
{
  g_autofree char *stem = g_str_has_suffix (name, ":latest")
                              ? g_strndup (name, strlen (name) - strlen (":latest"))
                              : NULL;

  return is_listed (names, name) || is_listed (names, stem);
}

/* Whether it is a compositor, Spillway, or among the nullable @names by any name of its app, its
 * unit or its model. */
gboolean
spw_is_protected (const SpwProcessSample *process,
                  const SpwSnapshot *snapshot,
                  const char *const *names)
{
  static const char *const own[] = { "spillway", "spillwayctl", NULL };

  for (guint i = 0; i < spw_app_count_members (process->app); i++)
    {
      const SpwProcessSample *member = spw_app_get_member (process->app, i);

      if (spw_name_is_compositor (member->name) || is_listed (own, member->name) ||
          is_listed (names, member->name) || is_model_listed (names, member->label) ||
          is_listed (names, member->app_id) || is_listed (names, member->unit) ||
          is_listed (names, member->container) || is_listed (names, member->container_name))
        return TRUE;
    }

  for (guint i = 0; i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);

      if (spw_model_sample_is_run_by (model, process) && is_model_listed (names, model->name))
        return TRUE;
    }

  return FALSE;
}

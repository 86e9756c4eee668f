/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/remote/spw-catalog-agent.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "base/spw-text.h"
#include "history/store/spw-store-path.h"

/* @host is NULL for this machine. */
static char *
explain (const char *host, int status, const char *complaint)
{
  g_autofree char *shown = spw_text_clean (complaint, 300);

  if (host == NULL)
    /* Translators: %s is the reason */
    return g_strdup_printf (_ ("Spillway’s helper could not read the models (%s)."),
                            g_strstrip (shown));
  if (status == SPW_EXIT_USAGE)
    /* Translators: %s is a host's name */
    return g_strdup_printf (_ ("Spillway on %s is too old to read models. Update it there."), host);

  return spw_agent_launcher_explain (&(SpwAgentLauncher){ (char *) host }, status, complaint);
}

static void
answered_cb (GObject *process, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  g_auto (SpwAgentOutput) output = { 0 };
  g_autofree char *reason = NULL;
  const char *last_line;
  SpwCatalog *catalog;
  GError *error = NULL;

  if (!spw_agent_output_finish (&output, G_SUBPROCESS (process), result, &error))
    {
      g_task_return_error (task, error);
      return;
    }

  /* A login script may have printed something first. */
  last_line = g_strrstr (g_strchomp (output.answer), "{\"format\":");
  catalog = spw_catalog_from_json (last_line != NULL ? last_line : "", &error);
  if (catalog != NULL)
    g_task_return_pointer (task, catalog, (GDestroyNotify) spw_catalog_unref);
  else if (error != NULL)
    g_task_return_error (task, error);
  else
    {
      reason = explain (g_task_get_task_data (task), output.status, output.complaint);
      g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_FAILED, "%s", reason);
    }
}

void
spw_catalog_fetch_async (const SpwAgentLauncher *launcher,
                         const SpwQuery *query,
                         GCancellable *cancellable,
                         GAsyncReadyCallback callback,
                         gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, user_data);
  g_autofree char *store = spw_store_path_find ();
  SpwQuery sent = *query;
  g_autofree char *line = NULL;
  g_autoptr (GBytes) input = NULL;
  GError *error = NULL;
  g_autoptr (GSubprocess) process = spw_agent_launcher_spawn (launcher, "fit --stdin", &error);

  if (process == NULL)
    {
      g_task_return_error (task, error);
      return;
    }

  /* A Flatpak's history is not where its host would look. */
  sent.store = launcher->host == NULL ? store : NULL;
  line = spw_query_to_json (&sent);
  input = g_bytes_new (line, strlen (line));
  g_task_set_task_data (task, g_strdup (launcher->host), g_free);
  g_subprocess_communicate_async (process, input, cancellable, answered_cb,
                                  g_steal_pointer (&task));
}

SpwCatalog *
spw_catalog_fetch_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

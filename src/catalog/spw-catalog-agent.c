/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "catalog/spw-catalog-agent.h"

#include <glib/gi18n.h>

#include "history/store/spw-store.h"
#include "util/spw-program.h"
#include "util/spw-text.h"

static char *
decode (GBytes *bytes)
{
  return g_utf8_make_valid (g_bytes_get_size (bytes) > 0 ? g_bytes_get_data (bytes, NULL) : "",
                            (gssize) g_bytes_get_size (bytes));
}

/* @host is NULL for this machine. */
static char *
explain (const char *host, GSubprocess *process, const char *complaint)
{
  int status = g_subprocess_get_if_exited (process) ? g_subprocess_get_exit_status (process) : -1;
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
  g_autoptr (GBytes) out = NULL;
  g_autoptr (GBytes) err = NULL;
  g_autofree char *answer = NULL, *complaint = NULL, *reason = NULL;
  const char *last_line;
  SpwCatalog *catalog;
  GError *error = NULL;

  if (!g_subprocess_communicate_finish (G_SUBPROCESS (process), result, &out, &err, &error))
    {
      g_subprocess_force_exit (G_SUBPROCESS (process));
      g_task_return_error (task, error);
      return;
    }

  /* A login script may have printed something first. */
  answer = g_strchomp (decode (out));
  complaint = decode (err);
  last_line = g_strrstr (answer, "{\"format\":");
  catalog = spw_catalog_from_json (last_line != NULL ? last_line : "", &error);
  if (catalog != NULL)
    g_task_return_pointer (task, catalog, (GDestroyNotify) spw_catalog_unref);
  else if (error != NULL)
    g_task_return_error (task, error);
  else
    {
      reason = explain (g_task_get_task_data (task), G_SUBPROCESS (process), complaint);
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
  g_autofree char *store = spw_store_get_default_path ();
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

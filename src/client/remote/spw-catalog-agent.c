/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/remote/spw-catalog-agent.h"

#include "client/remote/spw-helper.h"
#include "history/store/spw-store-path.h"

static void
answered_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  GError *error = NULL;
  const SpwHelperResult *helper = spw_helper_run_finish (result, &error);
  SpwCatalog *catalog = helper != NULL ? spw_catalog_from_json (helper->output->str, &error) : NULL;

  if (catalog != NULL)
    g_task_return_pointer (task, catalog, (GDestroyNotify) spw_catalog_unref);
  else
    g_task_return_error (task, error != NULL ? error : spw_helper_result_to_error (helper));
}

void
spw_catalog_fetch_async (const SpwAgentLauncher *launcher,
                         const SpwQuery *query,
                         GCancellable *cancellable,
                         GAsyncReadyCallback callback,
                         gpointer user_data)
{
  g_autofree char *store = spw_store_path_find ();
  SpwQuery sent = *query;
  g_autofree char *line = NULL;

  /* A Flatpak's history is not where its host would look. */
  sent.store = launcher->host == NULL ? store : NULL;
  line = spw_query_to_json (&sent);
  spw_helper_run_async (
      launcher,
      &(SpwHelperCall){ .arguments = (const char *[]){ "fit", "--stdin", NULL }, .input = line },
      cancellable, answered_cb, g_task_new (NULL, cancellable, callback, user_data));
}

SpwCatalog *
spw_catalog_fetch_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

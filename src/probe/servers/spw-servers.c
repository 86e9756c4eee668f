/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/servers/spw-servers.h"

#include "probe/servers/spw-server-finder.h"
#include "probe/servers/spw-server-report.h"

/* So a server is asked with every third sample, or with each where they are far apart. */
#define PAUSE_IN_INTERVALS 2.5

struct _SpwServers
{
  SpwServerConfig *config;
  GPtrArray *list; /* of SpwServer */
};

SpwServers *
spw_servers_new (void)
{
  SpwServers *self = g_new (SpwServers, 1);

  self->config = spw_server_config_new ();
  self->list = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_server_unref);
  return self;
}

void
spw_servers_free (SpwServers *self)
{
  spw_server_config_unref (self->config);
  g_ptr_array_unref (self->list);
  g_free (self);
}

/* "localhost:8080" is the server that was found at 127.0.0.1:8080. */
static gboolean
is_at (gconstpointer server, gconstpointer url)
{
  const char *own_url = ((const SpwServer *) server)->endpoint.url;
  gint64 port = spw_server_url_get_local_port (url);

  return g_str_equal (own_url, url) ||
         (!((const SpwServer *) server)->is_configured && spw_is_known (port) &&
          port == spw_server_url_get_local_port (own_url));
}

static gboolean
is_shown_as (gconstpointer server, gconstpointer url)
{
  return g_str_equal (((const SpwServer *) server)->shown_url, url);
}

/* Addresses that differ only in what is masked are told apart by further stars. */
static void
add_configured (SpwServers *self, const char *url)
{
  SpwServer *server = spw_server_new (url);

  while (g_ptr_array_find_with_equal_func (self->list, server->shown_url, is_shown_as, NULL))
    {
      g_autofree char *taken = server->shown_url;

      server->shown_url = g_strconcat (taken, "*", NULL);
    }

  server->is_configured = TRUE;
  g_ptr_array_add (self->list, server);
}

/* Also retries at once the servers that do not answer, since a key may have come. */
void
spw_servers_configure (SpwServers *self, SpwServerConfig *config)
{
  spw_server_config_unref (self->config);
  self->config = spw_server_config_ref (config);

  for (guint i = self->list->len; i > 0; i--)
    {
      SpwServer *server = g_ptr_array_index (self->list, i - 1);

      server->due_us = 0;
      if (server->is_configured &&
          !g_strv_contains ((const char *const *) config->urls, server->endpoint.url))
        g_ptr_array_remove_index (self->list, i - 1);
    }

  for (guint i = 0, index; config->urls[i] != NULL; i++)
    {
      gboolean is_listed =
          g_ptr_array_find_with_equal_func (self->list, config->urls[i], is_at, &index);

      if (is_listed && ((SpwServer *) self->list->pdata[index])->is_configured)
        continue;
      if (is_listed)
        g_ptr_array_remove_index (self->list, index);

      add_configured (self, config->urls[i]);
    }
}

/* Takes @key, which is nullable. Any user can start a server on the port for which a key is stored.
 */
static void
set_key (SpwServer *server, char *key)
{
  server->is_key_withheld = key != NULL && !server->is_configured && !server->is_trusted;
  g_free (server->endpoint.key);
  server->endpoint.key = key;
  if (server->is_key_withheld)
    g_clear_pointer (&server->endpoint.key, g_free);
}

typedef struct
{
  SpwServerConfig *config;
  char *url;
} KeyQuery;

static void
key_query_free (gpointer query)
{
  spw_server_config_unref (((KeyQuery *) query)->config);
  g_free (((KeyQuery *) query)->url);
  g_free (query);
}

static void
find_key_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  const KeyQuery *query = data;

  g_task_return_pointer (task, spw_server_config_find_key (query->config, query->url), g_free);
}

static void
key_found_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwServer *server = user_data;

  set_key (server, g_task_propagate_pointer (G_TASK (result), NULL));
  server->n_in_flight--;
  if (!spw_server_has_died (server))
    spw_server_poll_async (server, NULL, NULL);
  spw_server_unref (server);
}

/* The key is read in a thread, since the home folder may hang. */
static void
poll_with_key (SpwServers *self, SpwServer *server)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, key_found_cb, spw_server_ref (server));
  KeyQuery query = { .config = spw_server_config_ref (self->config),
                     .url = g_strdup (server->endpoint.url) };

  server->n_in_flight++;
  g_task_set_task_data (task, g_memdup2 (&query, sizeof query), key_query_free);
  g_task_run_in_thread (task, find_key_in_thread);
}

/* The task's data is the number of polls that are under way. */
static void
polled_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  guint *n_polls = g_task_get_task_data (task);

  if (--*n_polls == 0)
    g_task_return_boolean (task, TRUE);
}

/* Asks again, at once, each server that answered last time. There is nothing to finish. */
void
spw_servers_poll_async (SpwServers *self, GAsyncReadyCallback callback, gpointer user_data)
{
  GTask *task = g_task_new (NULL, NULL, callback, user_data);
  guint *n_polls = g_memdup2 (&(guint){ 1 }, sizeof (guint));

  g_task_set_task_data (task, n_polls, g_free);
  for (guint i = 0; i < self->list->len; i++)
    {
      SpwServer *server = g_ptr_array_index (self->list, i);

      if (!server->was_polled || server->failure != NULL || spw_server_has_died (server))
        continue;

      (*n_polls)++;
      spw_server_poll_async (server, polled_cb, g_object_ref (task));
    }

  polled_cb (NULL, NULL, task);
}

/* Takes a sample's list of SpwServerProcess, and adds to its @snapshot, which is not sealed yet.
 * Returns FALSE while a server has yet to be heard for the first time. */
gboolean
spw_servers_update (SpwServers *self, const GPtrArray *processes, SpwSnapshot *snapshot)
{
  gboolean has_heard_all = TRUE;

  spw_find_servers (self->list, processes);
  for (guint i = 0; i < self->list->len; i++)
    {
      SpwServer *server = g_ptr_array_index (self->list, i);

      server->held = spw_snapshot_get_held (snapshot, server->pid);
      server->pause_us =
          (gint64) (PAUSE_IN_INTERVALS * fmin (snapshot->interval_s, 1) * G_USEC_PER_SEC);
      if (spw_server_is_due (server))
        poll_with_key (self, server);

      has_heard_all &= server->was_polled;
      spw_server_report (server, processes, snapshot);
    }

  return has_heard_all;
}

/* The listed server at @url, with the key of its last poll; NULL if there is none or it has died.
 * So no other address is ever asked. */
SpwServer *
spw_servers_find (SpwServers *self, const char *url)
{
  guint index;

  if (!g_ptr_array_find_with_equal_func (self->list, url, is_shown_as, &index) &&
      !g_ptr_array_find_with_equal_func (self->list, url, is_at, &index))
    return NULL;
  if (spw_server_has_died (self->list->pdata[index]))
    return NULL;

  return self->list->pdata[index];
}

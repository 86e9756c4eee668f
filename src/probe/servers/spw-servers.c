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

/* Any user can start a server on the port for which a key is stored. */
static void
load_key (SpwServers *self, SpwServer *server)
{
  g_autofree char *key = spw_server_config_find_key (self->config, server->endpoint.url);

  server->is_key_withheld = key != NULL && !server->is_configured && !server->is_trusted;
  g_free (server->endpoint.key);
  server->endpoint.key = server->is_key_withheld ? NULL : g_steal_pointer (&key);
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
        {
          load_key (self, server);
          spw_server_poll_async (server, NULL, NULL);
        }

      has_heard_all &= server->was_polled;
      spw_server_report (server, processes, snapshot);
    }

  return has_heard_all;
}

/* The listed server at @url, with its key loaded; NULL if there is none or it has died. So no
 * other address is ever asked. */
SpwServer *
spw_servers_find (SpwServers *self, const char *url)
{
  guint index;

  if (!g_ptr_array_find_with_equal_func (self->list, url, is_shown_as, &index) &&
      !g_ptr_array_find_with_equal_func (self->list, url, is_at, &index))
    return NULL;
  if (spw_server_has_died (self->list->pdata[index]))
    return NULL;

  load_key (self, self->list->pdata[index]);
  return self->list->pdata[index];
}

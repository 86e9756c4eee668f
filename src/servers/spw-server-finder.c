/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "servers/spw-server-finder.h"

#include "servers/spw-server-config.h"
#include "servers/spw-server.h"

#define FIRST_USER_PORT 1024
#define MAX_DEAD_SERVERS 4

/* A router's children answer like servers too, but are its own to tell of. */
static gboolean
is_root (const SpwServerProcess *process, const GPtrArray *processes)
{
  for (guint i = 0; i < processes->len; i++)
    {
      const SpwServerProcess *other = g_ptr_array_index (processes, i);

      if (other != process && spw_server_process_is_within (process, other->identity->pid) &&
          spw_server_kind_is_sure_of (spw_server_kind_find (other), other))
        return FALSE;
    }

  return spw_server_kind_find (process) != NULL;
}

static SpwServer *
find_by_port (const GPtrArray *servers, gint64 port)
{
  for (guint i = 0; i < servers->len; i++)
    if (spw_server_url_get_local_port (((SpwServer *) servers->pdata[i])->endpoint.url) == port)
      return servers->pdata[i];

  return NULL;
}

static guint
hash_family (const SpwServerProcess *root, const GPtrArray *processes)
{
  guint hash = 0;

  for (guint i = 0; i < processes->len; i++)
    if (spw_server_process_is_within (processes->pdata[i], root->identity->pid))
      hash += 2654435761U * (guint) ((SpwServerProcess *) processes->pdata[i])->identity->pid;

  return hash;
}

/* A process that comes or goes is a model that does, so the server is asked at once. */
static void
tie (SpwServer *server, const SpwServerProcess *root, const GPtrArray *processes)
{
  const SpwServerKind *kind = spw_server_kind_find (root);
  guint family = hash_family (root, processes);

  /* The same process keeps the API that it has answered in. */
  if (server->pid != root->identity->pid || !spw_server_kind_equal (server->kind, kind))
    server->kind = kind;
  if (server->pid != root->identity->pid)
    server->n_failures = 0;
  if (server->family != family && server->n_failures == 0)
    server->due_us = 0;

  server->forbids_unload = kind->forbids_unload != NULL && kind->forbids_unload (root);
  server->family = family;
  server->pid = root->identity->pid;
  g_free (server->unit);
  server->unit = g_strdup (root->identity->unit);
}

static gboolean
is_a_childs_port (const SpwServerProcess *root, const GPtrArray *processes, gint64 port)
{
  for (guint i = 0; i < processes->len; i++)
    if (processes->pdata[i] != root && spw_server_process_get_port (processes->pdata[i]) == port)
      return TRUE;

  return FALSE;
}

/* The ports where @root may answer, the likeliest first. LM Studio listens from a child. */
static GArray *
list_candidates (const SpwServerProcess *root, const GPtrArray *processes, gint64 expected)
{
  GArray *candidates = g_array_new (FALSE, FALSE, sizeof (SpwListener));

  for (guint i = 0; i < processes->len; i++)
    {
      const SpwServerProcess *member = g_ptr_array_index (processes, i);

      if (member != root &&
          (root->listeners->len > 0 || !spw_server_process_is_within (member, root->identity->pid)))
        continue;

      for (guint j = 0; j < member->listeners->len; j++)
        {
          const SpwListener *listener = &g_array_index (member->listeners, SpwListener, j);

          if (listener->port == expected)
            g_array_prepend_val (candidates, *listener);
          else if ((member->listeners_are_own ||
                    (listener->port >= FIRST_USER_PORT &&
                     !spw_is_known (spw_server_process_get_port (root)))) &&
                   !is_a_childs_port (root, processes, listener->port))
            g_array_append_val (candidates, *listener);
        }
    }

  return candidates;
}

static gboolean
is_wrong_guess (const SpwServer *server)
{
  return server->is_guess && server->was_polled && !server->has_answered;
}

/* Ties @root to the first candidate that has not been ruled out. Returns FALSE if there is none. */
static gboolean
try_candidates (GPtrArray *servers,
                const SpwServerProcess *root,
                const GPtrArray *processes,
                gint64 expected)
{
  g_autoptr (GArray) candidates = list_candidates (root, processes, expected);
  gboolean is_known_server = spw_server_kind_is_sure_of (spw_server_kind_find (root), root);

  for (guint i = 0; i < candidates->len; i++)
    {
      const SpwListener *listener = &g_array_index (candidates, SpwListener, i);
      SpwServer *server = find_by_port (servers, listener->port);
      gboolean is_sure =
          is_known_server &&
          (listener->port == expected || (root->listeners_are_own && root->listeners->len == 1));

      /* The other ports of a training job are NCCL's, which a stray connection can hang. */
      if (!is_known_server && listener->port != expected)
        continue;

      if (server == NULL)
        {
          g_autofree char *url = g_strdup_printf ("http://%s:%u", listener->host, listener->port);

          server = spw_server_new (url);
          server->is_guess = !is_sure;
          g_ptr_array_add (servers, server);
        }
      else if (is_sure && is_wrong_guess (server))
        server->is_guess = FALSE;
      else if (spw_is_known (server->pid) ||
               (!is_sure && server->is_configured &&
                !spw_server_kind_equal (server->kind, spw_server_kind_find (root))))
        continue;

      tie (server, root, processes);
      return TRUE;
    }

  return FALSE;
}

static SpwServer *
find_tied (const GPtrArray *servers, gint64 pid)
{
  for (guint i = 0; i < servers->len; i++)
    if (((SpwServer *) servers->pdata[i])->pid == pid && !is_wrong_guess (servers->pdata[i]))
      return servers->pdata[i];

  return NULL;
}

/* Where the sockets cannot be seen, a server that the user named on this machine is matched by its
 * port, or by its kind if the command line names no port. */
static SpwServer *
find_configured (const GPtrArray *servers, const SpwServerProcess *root)
{
  const SpwServerKind *kind = spw_server_kind_find (root);
  gint64 port = spw_server_process_get_port (root);
  gboolean port_is_enough = spw_is_known (port) && spw_server_kind_is_sure_of (kind, root);

  for (guint i = 0; !root->listeners_are_own && root->listeners->len == 0 && i < servers->len; i++)
    {
      SpwServer *server = g_ptr_array_index (servers, i);
      gint64 own_port = spw_server_url_get_local_port (server->endpoint.url);

      if (server->is_configured && !spw_is_known (server->pid) && spw_is_known (own_port) &&
          (!spw_is_known (port) || port == own_port) &&
          (port_is_enough || spw_server_kind_equal (server->kind, kind)))
        return server;
    }

  return NULL;
}

static SpwServer *
ensure_socket_server (GPtrArray *servers, const char *path)
{
  g_autofree char *url = spw_server_url_parse (path, NULL);

  for (guint i = 0; url != NULL && i < servers->len; i++)
    if (g_str_equal (((SpwServer *) servers->pdata[i])->endpoint.url, url))
      return servers->pdata[i];

  if (url == NULL)
    return NULL;

  g_ptr_array_add (servers, spw_server_new (url));
  return servers->pdata[servers->len - 1];
}

/* Where nothing but a reply tells a server, only ports that are seen to be its own are tried. */
static gboolean
is_worth_trying (const SpwServerProcess *root)
{
  return root->listeners_are_own || root->listeners->len == 0 ||
         spw_server_kind_is_sure_of (spw_server_kind_find (root), root);
}

static void
place (GPtrArray *servers, const SpwServerProcess *root, const GPtrArray *processes)
{
  SpwServer *server = find_tied (servers, root->identity->pid);
  gint64 port = spw_server_process_get_port (root);

  if (root->socket_path != NULL && spw_server_kind_is_sure_of (spw_server_kind_find (root), root))
    server = ensure_socket_server (servers, root->socket_path);
  if (server == NULL && is_worth_trying (root) &&
      !try_candidates (servers, root, processes,
                       spw_is_known (port) ? port : spw_server_kind_find (root)->default_port))
    server = find_configured (servers, root);
  if (server != NULL)
    tie (server, root, processes);
}

static gboolean
is_alive (const SpwServer *server, const GPtrArray *processes)
{
  for (guint i = 0; i < processes->len; i++)
    if (((SpwServerProcess *) processes->pdata[i])->identity->pid == server->pid)
      return spw_server_kind_find (processes->pdata[i]) != NULL;

  return FALSE;
}

/* A server that has died stays listed, so that the user learns of it; but only the last few. */
static void
bury (GPtrArray *servers, const GPtrArray *processes)
{
  guint n_dead = 0;

  for (guint i = servers->len; i > 0; i--)
    {
      SpwServer *server = g_ptr_array_index (servers, i - 1);

      if (spw_is_known (server->pid) && !is_alive (server, processes))
        {
          server->pid = SPW_UNKNOWN;
          server->family = 0;
          server->due_us = 0;
        }

      if (spw_server_has_died (server) && (!server->has_answered || ++n_dead > MAX_DEAD_SERVERS))
        g_ptr_array_remove_index (servers, i - 1);
    }
}

/* Brings @servers, a list of SpwServer, up to date with @processes, a list of SpwServerProcess. */
void
spw_find_servers (GPtrArray *servers, const GPtrArray *processes)
{
  bury (servers, processes);
  for (guint i = 0; i < processes->len; i++)
    if (is_root (processes->pdata[i], processes))
      place (servers, processes->pdata[i], processes);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/servers/spw-server-finder.h"

#include <unistd.h>

#include "probe/servers/spw-server-config.h"
#include "probe/servers/spw-server.h"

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

static gboolean
is_own_or_roots (const SpwServerProcess *process)
{
  return process->identity->uid == 0 || process->identity->uid == geteuid ();
}

/* Whether the process of @root's family that holds the address of @server is the user's or root's.
 * That need not be @root, which may have started it as another user. */
static gboolean
is_trusted (const SpwServer *server, const SpwServerProcess *root, const GPtrArray *processes)
{
  gint64 port = spw_server_url_get_local_port (server->endpoint.url);

  if (spw_server_url_get_socket (server->endpoint.url) != NULL)
    return root->socket_path != NULL && is_own_or_roots (root);

  for (guint i = 0; i < processes->len; i++)
    if (spw_server_process_is_within (processes->pdata[i], root->identity->pid) &&
        spw_server_process_listens_on (processes->pdata[i], port) &&
        is_own_or_roots (processes->pdata[i]))
      return TRUE;

  return FALSE;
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
  server->is_trusted = is_trusted (server, root, processes);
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

/* 1 for the port that @root's options or else its kind name first, 2 for the next, 0 for others. */
static guint
rank_port (const SpwServerProcess *root, guint16 port)
{
  const SpwServerKind *kind = spw_server_kind_find (root);

  if (spw_is_known (spw_server_process_get_port (root)))
    return port == spw_server_process_get_port (root);

  for (guint i = 0; i < G_N_ELEMENTS (kind->default_ports); i++)
    if (port == kind->default_ports[i])
      return i + 1;

  return 0;
}

/* Whether @member is the server itself, and @root only starts it, as `timeout` or `uv run` does. */
static gboolean
is_wrapped (const SpwServerProcess *root, const SpwServerProcess *member)
{
  return spw_server_kind_find (member) == spw_server_kind_find (root) &&
         g_strv_length (member->arguments) > 0 &&
         g_strcmp0 (member->identity->command, root->identity->command) != 0;
}

/* Whether @port of @member, which nothing names, may be where @root answers. A training job's or a
 * worker's ports are NCCL's, which a stray connection can hang. */
static gboolean
is_worth_guessing (const SpwServerProcess *root, const SpwServerProcess *member, guint16 port)
{
  const SpwServerKind *kind = spw_server_kind_find (root);

  return spw_server_kind_is_sure_of (kind, root) &&
         (member == root || kind->listens_from_child || is_wrapped (root, member)) &&
         !spw_is_known (spw_server_process_get_port (root)) &&
         (member->listeners_are_own || port >= FIRST_USER_PORT);
}

/* Adds the ports of @root's family that have @rank. */
static void
add_candidates (GArray *candidates,
                const SpwServerProcess *root,
                const GPtrArray *processes,
                guint rank)
{
  for (guint i = 0; i < processes->len; i++)
    {
      const SpwServerProcess *member = g_ptr_array_index (processes, i);

      if (member != root &&
          (root->listeners->len > 0 || !spw_server_process_is_within (member, root->identity->pid)))
        continue;

      for (guint j = 0; j < member->listeners->len; j++)
        {
          const SpwListener *listener = &g_array_index (member->listeners, SpwListener, j);

          if (rank_port (root, listener->port) == rank &&
              (rank > 0 || (is_worth_guessing (root, member, listener->port) &&
                            !is_a_childs_port (root, processes, listener->port))))
            g_array_append_val (candidates, *listener);
        }
    }
}

static gboolean
is_wrong_guess (const SpwServer *server)
{
  return server->is_guess && server->was_polled && !server->has_answered;
}

/* The server on @listener's port, if @root may have it; else NULL. */
static SpwServer *
take_port (GPtrArray *servers,
           const SpwServerProcess *root,
           const SpwListener *listener,
           gboolean is_likely)
{
  SpwServer *server = find_by_port (servers, listener->port);

  if (server == NULL)
    {
      g_autofree char *url = g_strdup_printf ("http://%s:%u", listener->host, listener->port);

      g_ptr_array_add (servers, spw_server_new (url));
      return servers->pdata[servers->len - 1];
    }

  if (spw_is_known (server->pid))
    return is_likely && is_wrong_guess (server) && server->pid != root->identity->pid ? server
                                                                                      : NULL;

  return is_likely || !server->is_configured ||
                 spw_server_kind_equal (server->kind, spw_server_kind_find (root))
             ? server
             : NULL;
}

/* The first port that has not been ruled out, or NULL. Only a known server's expected port is taken
 * for its own before it has answered. With @has_expected, one such port has already failed. */
static SpwServer *
try_candidates (GPtrArray *servers,
                const SpwServerProcess *root,
                const GPtrArray *processes,
                gboolean has_expected)
{
  g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (SpwListener));
  gboolean is_known_server = spw_server_kind_is_sure_of (spw_server_kind_find (root), root);
  gboolean has_one_port = root->listeners_are_own && root->listeners->len == 1;

  add_candidates (candidates, root, processes, 1);
  add_candidates (candidates, root, processes, 2);
  if (!has_expected)
    add_candidates (candidates, root, processes, 0);

  for (guint i = 0; i < candidates->len; i++)
    {
      const SpwListener *listener = &g_array_index (candidates, SpwListener, i);
      gboolean is_expected = is_known_server && rank_port (root, listener->port) > 0;
      gboolean is_likely = is_expected || (is_known_server && has_one_port);
      SpwServer *server = take_port (servers, root, listener, is_likely);

      if (server == NULL)
        continue;

      server->is_guess = !server->is_configured && (!is_expected || has_expected);
      server->is_likely = is_likely;
      return server;
    }

  return NULL;
}

/* The server of @pid that has answered, that the user named, or that is being asked; else NULL. */
static SpwServer *
find_settled (const GPtrArray *servers, gint64 pid)
{
  for (guint i = 0; i < servers->len; i++)
    {
      SpwServer *server = g_ptr_array_index (servers, i);

      if (server->pid == pid &&
          (server->has_answered || server->is_configured || !server->was_polled))
        return server;
    }

  return NULL;
}

static gboolean
has_expected_port (const GPtrArray *servers, gint64 pid)
{
  for (guint i = 0; i < servers->len; i++)
    if (((SpwServer *) servers->pdata[i])->pid == pid &&
        !((SpwServer *) servers->pdata[i])->is_guess)
      return TRUE;

  return FALSE;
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

/* Brings the ports of @root up to date. Once @chosen has answered, the others are given up. It is
 * nullable. */
static void
tie_all (GPtrArray *servers,
         const SpwServerProcess *root,
         const GPtrArray *processes,
         const SpwServer *chosen)
{
  for (guint i = 0; i < servers->len; i++)
    {
      SpwServer *server = g_ptr_array_index (servers, i);

      if (server != chosen && server->pid != root->identity->pid)
        continue;

      tie (server, root, processes);
      if (chosen != NULL && chosen->has_answered && !server->has_answered && !server->is_configured)
        {
          server->is_guess = TRUE;
          server->is_likely = FALSE;
        }
    }
}

static void
place (GPtrArray *servers, const SpwServerProcess *root, const GPtrArray *processes)
{
  SpwServer *server = find_settled (servers, root->identity->pid);

  if (root->socket_path != NULL && spw_server_kind_is_sure_of (spw_server_kind_find (root), root))
    server = ensure_socket_server (servers, root->socket_path);
  if (server == NULL && is_worth_trying (root))
    server =
        try_candidates (servers, root, processes, has_expected_port (servers, root->identity->pid));
  if (server == NULL)
    server = find_configured (servers, root);

  tie_all (servers, root, processes, server);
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
prune_dead_servers (GPtrArray *servers, const GPtrArray *processes)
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
  prune_dead_servers (servers, processes);
  for (guint i = 0; i < processes->len; i++)
    if (is_root (processes->pdata[i], processes))
      place (servers, processes->pdata[i], processes);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-listeners.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/stat.h>

#include "probe/spw-file.h"

#define STATE_LISTEN 0x0A

/* The kernel prints each 32 bits of an address as a number in the machine's byte order. Returns
 * FALSE for an address that loopback does not reach. */
static gboolean
parse_address (const char *hex, SpwListener *listener)
{
  gsize n_words = strlen (hex) / 8;
  guint32 words[4] = { 0 };
  struct in6_addr six;

  for (gsize i = 0; i < MIN (n_words, 4); i++)
    {
      g_autofree char *word = g_strndup (hex + 8 * i, 8);

      words[4 - MIN (n_words, 4) + i] = (guint32) g_ascii_strtoull (word, NULL, 16);
    }

  memcpy (&six, words, sizeof six);
  if (IN6_IS_ADDR_UNSPECIFIED (&six))
    g_strlcpy (listener->host, "127.0.0.1", sizeof listener->host);
  else if (n_words == 4 && IN6_IS_ADDR_LOOPBACK (&six))
    g_strlcpy (listener->host, "[::1]", sizeof listener->host);
  else if ((n_words == 1 || IN6_IS_ADDR_V4MAPPED (&six)) && six.s6_addr[12] == 127)
    inet_ntop (AF_INET, &words[3], listener->host, sizeof listener->host);

  return listener->host[0] != '\0';
}

/* Adds the socket on a line of /proc/net/tcp to @sockets if it listens on loopback. Returns FALSE
 * for a connection: those are listed last, and there can be very many. */
gboolean
spw_sockets_parse_line (GArray *sockets, const char *line)
{
  char address[33], port[5], state[3], uid[12], inode[21];
  SpwSocket socket = { 0 };

  if (sscanf (line, " %*s %32[0-9A-F]:%4s %*s %2s %*s %*s %*s %11s %*s %20s", address, port, state,
              uid, inode) != 5)
    return TRUE;
  if (spw_parse_count (state, 16, NULL) != STATE_LISTEN)
    return FALSE;

  socket.listener.port = (guint16) spw_parse_count (port, 16, NULL);
  socket.uid = spw_parse_count (uid, 10, NULL);
  socket.inode = spw_parse_count (inode, 10, NULL);
  if (parse_address (address, &socket.listener))
    g_array_append_val (sockets, socket);

  return TRUE;
}

/* Returns a new array of SpwSocket, which is empty where the files are not the kernel's. */
GArray *
spw_sockets_read (const SpwProcfs *procfs)
{
  static const char *const names[] = { "net/tcp", "net/tcp6" };
  GArray *sockets = g_array_new (FALSE, FALSE, sizeof (SpwSocket));

  for (guint i = 0; procfs->is_real && i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *path = g_build_filename (procfs->dir, names[i], NULL);
      FILE *file = fopen (path, "re");
      char line[256];

      while (file != NULL && fgets (line, sizeof line, file) != NULL &&
             spw_sockets_parse_line (sockets, line))
        continue;
      if (file != NULL)
        fclose (file);
    }

  return sockets;
}

/* NULL if the descriptors may not be read, or belong to a container's own network. */
static GHashTable *
list_socket_inodes (const SpwProcfs *procfs, gint64 pid)
{
  g_autofree char *dir = g_strdup_printf ("%s/%" G_GINT64_FORMAT "/fd", procfs->dir, pid);
  g_autofree char *network = spw_file_read_link_name (dir, "../ns/net");
  g_autofree char *own_network = spw_file_read_link_name (procfs->dir, "self/ns/net");
  g_auto (GStrv) names = spw_file_list (dir, "");
  GHashTable *inodes;

  if (network == NULL || names[0] == NULL || g_strcmp0 (network, own_network) != 0)
    return NULL;

  inodes = g_hash_table_new (NULL, NULL);
  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *target = spw_file_read_link_name (dir, names[i]);

      if (target != NULL && g_str_has_prefix (target, "socket:["))
        g_hash_table_add (
            inodes, GSIZE_TO_POINTER (spw_parse_count (target + strlen ("socket:["), 10, NULL)));
    }

  return inodes;
}

/* The Unix socket that its options name, or NULL. Anyone can put any path on a command line, so
 * the socket must belong to the process's user. */
static char *
find_socket_path (const SpwProcfs *procfs, const SpwServerProcess *process)
{
  static const char *const options[] = { "--host", "--uds" };

  for (guint i = 0; procfs->is_real && i < G_N_ELEMENTS (options); i++)
    {
      const char *named = spw_server_process_get_option (process, options[i]);
      g_autofree char *path = NULL;
      struct stat status;

      if (named == NULL || (*named != '/' && process->identity->folder == NULL))
        continue;

      path = g_canonicalize_filename (named, *named == '/' ? NULL : process->identity->folder);
      if (lstat (path, &status) == 0 && S_ISSOCK (status.st_mode) &&
          status.st_uid == process->identity->uid)
        return g_steal_pointer (&path);
    }

  return NULL;
}

/* Gives @process its listeners among @sockets, and its Unix socket. */
void
spw_sockets_assign (const GArray *sockets, const SpwProcfs *procfs, SpwServerProcess *process)
{
  g_autoptr (GHashTable) inodes =
      sockets->len > 0 ? list_socket_inodes (procfs, process->identity->pid) : NULL;

  g_clear_pointer (&process->listeners, g_array_unref);
  process->listeners = g_array_new (FALSE, FALSE, sizeof (SpwListener));
  process->listeners_are_own = inodes != NULL;

  /* One that is exiting shows neither arguments nor descriptors. Its user's sockets are not its. */
  if (process->arguments == NULL || process->arguments[0] == NULL)
    return;

  g_free (process->socket_path);
  process->socket_path = find_socket_path (procfs, process);

  for (guint i = 0; i < sockets->len; i++)
    {
      const SpwSocket *socket = &g_array_index (sockets, SpwSocket, i);

      if ((inodes != NULL ? g_hash_table_contains (inodes, GSIZE_TO_POINTER (socket->inode))
                          : socket->uid == process->identity->uid) &&
          !spw_server_process_listens_on (process, socket->listener.port))
        g_array_append_val (process->listeners, socket->listener);
    }
}

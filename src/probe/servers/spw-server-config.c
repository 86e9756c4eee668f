/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/servers/spw-server-config.h"

#include <gio/gio.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/un.h>

#include "base/spw-fields.h"
#include "base/spw-reading.h"
#include "base/spw-text.h"
#include "snapshot/commands/spw-secrets.h"

#define MAX_KEY_LENGTH 4096
#define UNIX_SCHEME "unix:"
#define UTF8_BOM "\xef\xbb\xbf"

/* Ref-counted, and not to be changed once it is shared. */
SpwServerConfig *
spw_server_config_new (void)
{
  SpwServerConfig *self = g_atomic_rc_box_new0 (SpwServerConfig);

  spw_words_add (&self->urls, NULL);
  self->keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

SpwServerConfig *
spw_server_config_ref (SpwServerConfig *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
config_clear (gpointer self)
{
  g_strfreev (((SpwServerConfig *) self)->urls);
  g_hash_table_unref (((SpwServerConfig *) self)->keys);
}

void
spw_server_config_unref (SpwServerConfig *self)
{
  g_atomic_rc_box_release_full (self, config_clear);
}

static gboolean
is_usable (GUri *uri)
{
  const char *host = uri != NULL ? g_uri_get_host (uri) : NULL;

  return host != NULL && *host != '\0' &&
         host[strspn (host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_:")] == '\0' &&
         g_uri_get_port (uri) != 0 && g_uri_get_query (uri) == NULL &&
         g_uri_get_fragment (uri) == NULL &&
         (g_str_equal (g_uri_get_scheme (uri), "http") ||
          g_str_equal (g_uri_get_scheme (uri), "https"));
}

static char *
parse_socket (const char *path, GError **error)
{
  g_autofree char *plain = g_canonicalize_filename (path + strspn (path, "/"), "/");

  if (*path == '/' && strlen (plain) < sizeof ((struct sockaddr_un *) NULL)->sun_path)
    return g_strconcat (UNIX_SCHEME, plain, NULL);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               _ ("“%s” is not a socket’s path; it must begin with / and have at most 107 bytes"),
               path);
  return NULL;
}

static char *
parse_network (const char *typed, GError **error)
{
  g_autofree char *whole =
      g_strconcat (strstr (typed, "://") != NULL ? "" : "http://", typed, NULL);
  g_autoptr (GUri) uri = g_uri_parse (whole, G_URI_FLAGS_ENCODED, NULL);
  g_autoptr (GString) path = NULL;
  g_autofree char *host = NULL;

  if (strchr (typed, '@') != NULL)
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          _ ("An address must not hold a user name or password; give an API key instead"));
      return NULL;
    }
  if (!is_usable (uri) || strchr (typed, ' ') != NULL)
    {
      g_set_error (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          _ ("“%s” is not a server’s address; write it like localhost:11434 or https://host:8080"),
          typed);
      return NULL;
    }

  path = g_string_new (g_uri_get_path (uri));
  while (g_str_has_suffix (path->str, "/") || g_str_has_suffix (path->str, "/v1"))
    g_string_truncate (path, strrchr (path->str, '/') - path->str);

  host = g_ascii_strdown (g_uri_get_host (uri), -1);
  return g_uri_join (G_URI_FLAGS_ENCODED, g_uri_get_scheme (uri), NULL, host, g_uri_get_port (uri),
                     path->str, NULL, NULL);
}

/* Returns the one spelling of what a person typed: with a scheme, and without the "/v1" that
 * clients' settings end in. A Unix socket is "unix:" and its path. */
char *
spw_server_url_parse (const char *text, GError **error)
{
  g_autofree char *typed = g_strstrip (spw_text_clean (text, SPW_TEXT_MAX));
  const char *path = spw_server_url_get_socket (typed);

  /* "unix:8080" is a port on a host of that name. */
  if (path != NULL && !g_ascii_isdigit (*path))
    return parse_socket (path, error);

  return *typed == '/' ? parse_socket (typed, error) : parse_network (typed, error);
}

/* A name that people choose has dashes or dots in it, or no digits, once it is this long. */
static gboolean
may_be_key (const char *word)
{
  return spw_secrets_are_in (word) || g_uuid_string_is_valid (word) ||
         g_regex_match_simple ("^(?=.*[0-9])[A-Za-z0-9]{12,}$", word, G_REGEX_RAW, 0);
}

/* A proxy can take its key as a part of the path. Returns @url with "***" for each such part. */
char *
spw_server_url_mask (const char *url)
{
  g_auto (GStrv) parts = g_strsplit (url, "/", -1);

  /* The first three are the scheme, nothing and the host. */
  for (guint i = 0; spw_server_url_get_socket (url) == NULL && parts[i] != NULL; i++)
    if (i >= 3 && may_be_key (parts[i]))
      {
        g_free (parts[i]);
        parts[i] = g_strdup ("***");
      }

  return g_strjoinv ("/", parts);
}

/* The path within @url, if that is a Unix socket's; else NULL. */
const char *
spw_server_url_get_socket (const char *url)
{
  return g_str_has_prefix (url, UNIX_SCHEME) ? url + strlen (UNIX_SCHEME) : NULL;
}

static int
split_url (const char *url, char **host)
{
  int port = -1;

  g_uri_split_network (url, G_URI_FLAGS_ENCODED, NULL, host, &port, NULL);
  if (port < 0)
    port = g_str_has_prefix (url, "https:") ? 443 : 80;

  return port;
}

/* The port of a server on this machine; unknown for any other. */
gint64
spw_server_url_get_local_port (const char *url)
{
  g_autofree char *host = NULL;
  int port = split_url (url, &host);
  g_autoptr (GInetAddress) address = host != NULL ? g_inet_address_new_from_string (host) : NULL;

  return g_strcmp0 (host, "localhost") == 0 ||
                 (address != NULL && g_inet_address_get_is_loopback (address))
             ? port
             : SPW_UNKNOWN;
}

/* "host:port", or a socket's URL with its slashes escaped, which names the server's key. */
char *
spw_server_url_get_key_name (const char *url)
{
  g_autofree char *host = NULL;
  int port = split_url (url, &host);

  if (spw_server_url_get_socket (url) != NULL)
    return g_uri_escape_string (url, ":", FALSE);

  return g_strdup_printf ("%s:%d", host != NULL ? host : "", port);
}

static char *
get_keys_dir (void)
{
  return g_build_filename (g_get_user_config_dir (), "spillway", "keys", NULL);
}

char *
spw_server_url_get_key_path (const char *url)
{
  g_autofree char *dir = get_keys_dir ();
  g_autofree char *name = spw_server_url_get_key_name (url);

  return g_build_filename (dir, name, NULL);
}

/* The first line of @text, if that can go into a header. */
char *
spw_server_key_parse (const char *text)
{
  g_autofree char *key = g_strstrip (g_strndup (text, strcspn (text, "\r\n")));

  for (const char *p = key; *p != '\0'; p++)
    if (!g_ascii_isprint (*p))
      return NULL;

  return *key != '\0' && strlen (key) <= MAX_KEY_LENGTH ? g_steal_pointer (&key) : NULL;
}

static char *
read_key_file (const char *name)
{
  g_autofree char *dir = get_keys_dir ();
  g_autofree char *path = g_build_filename (dir, name, NULL);
  g_autofree char *text = NULL;

  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents (path, &text, NULL, NULL))
    return NULL;

  return spw_server_key_parse (text + (g_str_has_prefix (text, UTF8_BOM) ? strlen (UTF8_BOM) : 0));
}

static char *
find_key (const SpwServerConfig *self, const char *url)
{
  g_autofree char *name = spw_server_url_get_key_name (url);
  const char *given = g_hash_table_lookup (self->keys, name);

  return given != NULL ? spw_server_key_parse (given) : read_key_file (name);
}

/* NULL if the user has given none for this server. One that was found goes by 127.0.0.1, which
 * people write as localhost. */
char *
spw_server_config_find_key (const SpwServerConfig *self, const char *url)
{
  g_autoptr (GString) alias = g_string_new (url);
  char *key = find_key (self, url);

  if (key == NULL && g_string_replace (alias, "://127.0.0.1:", "://localhost:", 1) > 0)
    key = find_key (self, alias->str);

  return key;
}

/* Writes the key file of @url, for the user alone. An empty @key removes it. */
gboolean
spw_server_url_store_key (const char *url, const char *key, GError **error)
{
  g_autofree char *dir = get_keys_dir ();
  g_autofree char *path = spw_server_url_get_key_path (url);

  if (*key == '\0')
    {
      g_unlink (path);
      return TRUE;
    }

  g_mkdir_with_parents (dir, 0700);
  return g_file_set_contents_full (path, key, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

/* A copy that also holds the keys of all key files, for a child that cannot read those. */
SpwServerConfig *
spw_server_config_with_key_files (const SpwServerConfig *self)
{
  SpwServerConfig *copy = spw_server_config_new ();
  g_autofree char *path = get_keys_dir ();
  g_autoptr (GDir) dir = g_dir_open (path, 0, NULL);
  GHashTableIter iter;
  const char *name;
  char *key;

  for (guint i = 0; self->urls[i] != NULL; i++)
    spw_words_add (&copy->urls, self->urls[i]);

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    if (g_str_is_ascii (name) && (key = read_key_file (name)) != NULL)
      g_hash_table_insert (copy->keys, g_strdup (name), key);

  for (g_hash_table_iter_init (&iter, self->keys);
       g_hash_table_iter_next (&iter, (gpointer *) &name, (gpointer *) &key);)
    g_hash_table_insert (copy->keys, g_strdup (name), g_strdup (key));

  return copy;
}

/* Adds the servers and keys of @other, which is nullable, that it lacks. Call it only before @self
 * is handed to anybody, since a thread may read it then. */
void
spw_server_config_merge (SpwServerConfig *self, const SpwServerConfig *other)
{
  GHashTableIter iter;
  gpointer name, key;

  if (other == NULL)
    return;

  for (guint i = 0; other->urls[i] != NULL; i++)
    spw_words_add (&self->urls, other->urls[i]);
  for (g_hash_table_iter_init (&iter, other->keys); g_hash_table_iter_next (&iter, &name, &key);)
    if (!g_hash_table_contains (self->keys, name))
      g_hash_table_insert (self->keys, g_strdup (name), g_strdup (key));
}

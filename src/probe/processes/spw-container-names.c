/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-container-names.h"

#include <gio/gunixsocketaddress.h>
#include <libsoup/soup.h>
#include <unistd.h>

#include "base/json/spw-json-values.h"
#include "base/spw-text.h"

#define MAX_REMEMBERED 1024
#define TIMEOUT_S 1

/* An engine that does not answer must not cost that time for each container. */
#define REST_US G_TIME_SPAN_MINUTE

struct _SpwContainerNames
{
  char *root;
  GHashTable *names; /* id → name, or NULL for one that nobody tells */
  gint64 rest_until_us;
};

SpwContainerNames *
spw_container_names_new (const char *root)
{
  SpwContainerNames *self = g_new0 (SpwContainerNames, 1);

  self->root = g_strdup (root);
  self->names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
spw_container_names_free (SpwContainerNames *self)
{
  g_hash_table_unref (self->names);
  g_free (self->root);
  g_free (self);
}

static JsonNode *
read_json (const char *path)
{
  g_autofree char *text = NULL;
  gsize length;

  return g_file_test (path, G_FILE_TEST_IS_REGULAR) &&
                 g_file_get_contents (path, &text, &length, NULL)
             ? spw_json_parse (text, length, NULL)
             : NULL;
}

/* Docker's file and its reply both have the name, behind a slash. */
static char *
get_docker_name (JsonNode *container)
{
  const char *name = spw_json_peek_text (container, "Name");

  return name != NULL ? spw_text_clean (name + strspn (name, "/"), SPW_LABEL_MAX) : NULL;
}

static char *
read_docker_file (SpwContainerNames *self, const char *data_dir, const char *id)
{
  g_autofree char *path =
      g_build_filename (self->root, data_dir, "docker/containers", id, "config.v2.json", NULL);
  g_autoptr (JsonNode) container = read_json (path);

  return get_docker_name (container);
}

/* A container that is removed when it ends is in the second file. */
static char *
read_podman_files (SpwContainerNames *self, const char *data_dir, const char *id)
{
  static const char *const files[] = { "containers.json", "volatile-containers.json" };

  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *path = g_build_filename (
          self->root, data_dir, "containers/storage/overlay-containers", files[i], NULL);
      g_autoptr (JsonNode) list = read_json (path);

      for (guint j = 0; j < spw_json_count_elements (list); j++)
        {
          JsonNode *container = spw_json_get_element (list, j);

          if (g_strcmp0 (spw_json_peek_text (container, "id"), id) == 0)
            return spw_json_read_text (
                spw_json_get_element (spw_json_get_member (container, "names"), 0));
        }
    }

  return NULL;
}

/* Podman's socket is left alone, since connecting to it starts a service. */
static char *
ask_docker (SpwContainerNames *self, const char *id)
{
  g_autofree char *path = g_build_filename (self->root, "run/docker.sock", NULL);
  g_autofree char *url = g_strdup_printf ("http://localhost/containers/%s/json", id);
  g_autoptr (GSocketAddress) address = g_unix_socket_address_new (path);
  g_autoptr (SoupSession) session = NULL;
  g_autoptr (SoupMessage) message = NULL;
  g_autoptr (GBytes) reply = NULL;
  g_autoptr (JsonNode) container = NULL;

  if (access (path, W_OK) != 0 || g_get_monotonic_time () < self->rest_until_us)
    return NULL;

  session = soup_session_new_with_options ("proxy-resolver", NULL, "remote-connectable", address,
                                           "timeout", TIMEOUT_S, NULL);
  message = soup_message_new ("GET", url);
  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT);
  reply = soup_session_send_and_read (session, message, NULL, NULL);
  if (reply == NULL)
    {
      self->rest_until_us = g_get_monotonic_time () + REST_US;
      return NULL;
    }

  container = spw_json_parse_reply (g_bytes_get_data (reply, NULL), g_bytes_get_size (reply), NULL);
  return get_docker_name (container);
}

static char *
look_up (SpwContainerNames *self, const SpwCgroup *cgroup)
{
  const char *data_dirs[] = { g_get_user_data_dir (), "/var/lib" };
  gboolean is_docker = g_str_has_prefix (cgroup->container, "docker ");
  char *name = NULL;

  for (guint i = 0; name == NULL && i < G_N_ELEMENTS (data_dirs); i++)
    name = (is_docker ? read_docker_file : read_podman_files) (self, data_dirs[i],
                                                               cgroup->container_id);

  return name == NULL && is_docker ? ask_docker (self, cgroup->container_id) : name;
}

const char *
spw_container_names_find (SpwContainerNames *self, const SpwCgroup *cgroup)
{
  const char *id = cgroup->container_id;

  if (id == NULL)
    return NULL;

  if (g_hash_table_size (self->names) >= MAX_REMEMBERED)
    g_hash_table_remove_all (self->names);
  if (!g_hash_table_contains (self->names, id))
    g_hash_table_insert (self->names, g_strdup (id), look_up (self, cgroup));

  return g_hash_table_lookup (self->names, id);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-registry.h"

#include "client/protocol/spw-registration.h"

struct _SpwRegistry
{
  char *folder;
  SpwSession *session;
  GHashTable *registrations; /* path → SpwRegistration */
};

static void
add (SpwRegistry *self, const char *path)
{
  SpwRegistration *registration = spw_registration_open (path);
  const char *host = spw_source_get_host (spw_session_get_source (self->session));

  if (registration == NULL)
    return;

  if (g_strcmp0 (registration->subscription->launcher.host, host) != 0)
    {
      spw_registration_free (registration);
      return;
    }

  g_hash_table_insert (self->registrations, registration->path, registration);
  spw_session_resubscribe (self->session, NULL, registration->subscription);
}

void
spw_registry_add_new (SpwRegistry *self)
{
  g_autoptr (GDir) dir = g_dir_open (self->folder, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *path = g_build_filename (self->folder, name, NULL);

      if (*name != '.' && !g_hash_table_contains (self->registrations, path))
        add (self, path);
    }
}

static gboolean
unsubscribe (gpointer path, gpointer registration, gpointer session)
{
  spw_session_resubscribe (session, ((SpwRegistration *) registration)->subscription, NULL);
  return TRUE;
}

static gboolean
unsubscribe_if_dead (gpointer path, gpointer registration, gpointer session)
{
  return !spw_registration_is_alive (registration) && unsubscribe (path, registration, session);
}

/* Returns whether there was any. It is cheap enough for every sample. */
gboolean
spw_registry_drop_dead (SpwRegistry *self)
{
  return g_hash_table_foreach_remove (self->registrations, unsubscribe_if_dead, self->session) > 0;
}

SpwRegistry *
spw_registry_new (const char *folder, SpwSession *session)
{
  SpwRegistry *self = g_new (SpwRegistry, 1);

  *self =
      (SpwRegistry){ .folder = g_strdup (folder),
                     .session = session,
                     .registrations = g_hash_table_new_full (
                         g_str_hash, g_str_equal, NULL, (GDestroyNotify) spw_registration_free) };
  return self;
}

void
spw_registry_free (SpwRegistry *self)
{
  g_hash_table_foreach_remove (self->registrations, unsubscribe, self->session);
  g_hash_table_unref (self->registrations);
  g_free (self->folder);
  g_free (self);
}

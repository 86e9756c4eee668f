/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/protocol/spw-registration.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/json/spw-json-values.h"

/* Registers @subscription without its servers' keys and its environment. The file is written and
 * locked under a hidden name, so that nobody takes it for a dead one. */
SpwRegistration *
spw_registration_new (const char *folder, const SpwSubscription *subscription)
{
  g_autofree char *id = g_uuid_string_random ();
  g_autofree char *hidden = g_strdup_printf ("%s/.%s", folder, id);
  SpwRegistration *self = g_new (SpwRegistration, 1);
  SpwSubscription shown = *subscription;
  g_autoptr (GString) text = NULL;

  shown.servers = NULL;
  shown.launcher.environment = NULL;
  text = g_string_append_c (spw_subscription_to_message (&shown), '}');

  g_mkdir_with_parents (folder, 0700);
  *self = (SpwRegistration){ .path = g_build_filename (folder, id, NULL),
                             .fd = open (hidden, O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
                             .is_own = TRUE };
  if (write (self->fd, text->str, text->len) == (gssize) text->len &&
      flock (self->fd, LOCK_EX | LOCK_NB) == 0 && g_rename (hidden, self->path) == 0)
    return self;

  g_unlink (hidden);
  spw_registration_free (self);
  return NULL;
}

/* Reads another's registration. One that is dead is deleted, and gives NULL. */
SpwRegistration *
spw_registration_open (const char *path)
{
  SpwRegistration *self = g_new (SpwRegistration, 1);
  g_autoptr (JsonNode) message = NULL;
  g_autofree char *text = NULL;

  *self = (SpwRegistration){ .path = g_strdup (path), .fd = open (path, O_RDONLY | O_CLOEXEC) };
  if (self->fd < 0 || !spw_registration_is_alive (self) ||
      !g_file_get_contents (path, &text, NULL, NULL))
    {
      spw_registration_free (self);
      return NULL;
    }

  message = spw_json_parse (text, strlen (text), NULL);
  self->subscription = spw_subscription_from_json (message);
  return self;
}

/* Only for another's. */
gboolean
spw_registration_is_alive (const SpwRegistration *self)
{
  return flock (self->fd, LOCK_SH | LOCK_NB) != 0;
}

/* Deletes the file if it is our own, or dead. */
void
spw_registration_free (SpwRegistration *self)
{
  if (self->fd >= 0)
    {
      if (self->is_own || !spw_registration_is_alive (self))
        g_unlink (self->path);
      close (self->fd);
    }

  g_clear_pointer (&self->subscription, spw_subscription_free);
  g_free (self->path);
  g_free (self);
}

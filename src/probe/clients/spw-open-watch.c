/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-open-watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include "probe/spw-file.h"

/* A folder can also be replaced by a mount, which makes no event. */
#define ROUNDS_BETWEEN_RENEWALS 30

struct _SpwOpenWatch
{
  char *dev_dir;
  int fd;        /* -1 without inotify */
  int dev_watch; /* on the folder above the nodes' own, which come and go with the drivers */
  guint round;
};

SpwOpenWatch *
spw_open_watch_new (const char *sysroot)
{
  SpwOpenWatch *self = g_new0 (SpwOpenWatch, 1);

  self->dev_dir = spw_file_path (sysroot, "dev");
  self->fd = inotify_init1 (IN_NONBLOCK | IN_CLOEXEC);
  return self;
}

void
spw_open_watch_free (SpwOpenWatch *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->dev_dir);
  g_free (self);
}

static void
renew (SpwOpenWatch *self)
{
  static const char *const folders[] = { "dri", "accel" };

  self->dev_watch = inotify_add_watch (self->fd, self->dev_dir, IN_CREATE | IN_ONLYDIR);
  for (guint i = 0; i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *dir = g_build_filename (self->dev_dir, folders[i], NULL);

      inotify_add_watch (self->fd, dir, IN_OPEN | IN_ONLYDIR);
    }
}

/* Whether a node may have been opened since the last call. Always FALSE where that cannot be
 * watched. */
gboolean
spw_open_watch_check (SpwOpenWatch *self)
{
  char events[4096];
  gboolean was_opened = FALSE, has_new_folder = FALSE;
  gssize length;

  if (self->fd < 0)
    return FALSE;
  if (self->round++ % ROUNDS_BETWEEN_RENEWALS == 0)
    renew (self);

  /* A flood of opens must not keep us here, and one event is all that is asked for. */
  for (guint n = 0; n < 256 && (length = read (self->fd, events, sizeof events)) > 0; n++)
    for (gssize at = 0; at < length;)
      {
        struct inotify_event event;

        memcpy (&event, events + at, sizeof event);
        if (event.wd == self->dev_watch)
          has_new_folder |= (event.mask & IN_ISDIR) != 0;
        else
          was_opened |= (event.mask & IN_ISDIR) == 0;
        at += (gssize) (sizeof event + event.len);
      }

  if (has_new_folder)
    renew (self);

  return was_opened || has_new_folder;
}

gboolean
spw_open_watch_is_working (const SpwOpenWatch *self)
{
  return self->fd >= 0 && self->dev_watch >= 0;
}

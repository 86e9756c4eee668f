/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-guard-turn.h"

#include <unistd.h>

#include "base/platform/spw-lock.h"
#include "history/store/spw-store-path.h"

/* Each source of each boot has a byte for each mode, which a guard locks. */
struct _SpwGuardTurn
{
  int fd; /* -1 if the file cannot be made; then the turn is always ours */
  gint64 first_byte;
  SpwGuardMode mode;
  gboolean has_lock;
};

/* @source is a source's key. */
SpwGuardTurn *
spw_guard_turn_new (const char *source, SpwGuardMode mode)
{
  SpwGuardTurn *self = g_new (SpwGuardTurn, 1);
  g_autofree char *dir = spw_store_path_get_state_dir ();
  g_autofree char *path = g_build_filename (dir, "guard.lock", NULL);
  g_autofree char *boot = NULL, *key = NULL;

  /* Machines that share a home folder each need their guard. */
  g_file_get_contents ("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
  key = g_strconcat (source, boot, NULL);

  *self = (SpwGuardTurn){ spw_lock_open (path, NULL), (gint64) g_str_hash (key) * SPW_N_GUARD_MODES,
                          mode };
  return self;
}

void
spw_guard_turn_free (SpwGuardTurn *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_free (self);
}

/* Whether it is our turn now. */
gboolean
spw_guard_turn_take (SpwGuardTurn *self)
{
  if (self->fd < 0)
    return TRUE;

  if (!self->has_lock)
    self->has_lock = spw_lock_take (self->fd, self->first_byte + self->mode);

  for (guint mode = self->mode + 1; mode < SPW_N_GUARD_MODES; mode++)
    if (spw_lock_is_held_by_another (self->fd, self->first_byte + mode))
      return FALSE;

  return self->has_lock;
}

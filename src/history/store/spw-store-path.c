/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/store/spw-store-path.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "history/store/spw-store-lock.h"

#define NAME "history.db"
#define NO_ID "no-machine-id"

/* Root shares the system unit's once that has run, so that `sudo spillwayctl history` shows it. */
char *
spw_store_path_get_state_dir (void)
{
  if (geteuid () == 0 && g_getenv ("XDG_STATE_HOME") == NULL &&
      g_file_test (SPW_SYSTEM_STATE_DIR, G_FILE_TEST_IS_DIR))
    return g_strdup (SPW_SYSTEM_STATE_DIR);

  return g_build_filename (g_get_user_state_dir (), "spillway", NULL);
}

/* A container often has no id, and its host name changes with each start. */
char *
spw_store_path_get_machine_dir (const char *state_dir)
{
  g_autofree char *id = NULL;

  if (g_file_get_contents ("/etc/machine-id", &id, NULL, NULL) && g_dbus_is_guid (g_strstrip (id)))
    return g_build_filename (state_dir, id, NULL);

  return g_build_filename (state_dir, NO_ID, NULL);
}

/* This machine's store, or one that it has yet to adopt. It changes nothing. */
char *
spw_store_path_find (void)
{
  g_autofree char *state_dir = spw_store_path_get_state_dir ();
  g_autofree char *machine_dir = spw_store_path_get_machine_dir (state_dir);
  g_autofree char *unowned = g_build_filename (state_dir, NAME, NULL);

  if (!g_file_test (machine_dir, G_FILE_TEST_EXISTS) && g_file_test (unowned, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&unowned);

  return g_build_filename (machine_dir, NAME, NULL);
}

/* A link is made anew, since a relative one would lead elsewhere from there. */
static void
move_file (const char *from_dir, const char *to_dir, const char *name)
{
  g_autofree char *from = g_build_filename (from_dir, name, NULL);
  g_autofree char *to = g_build_filename (to_dir, name, NULL);
  g_autofree char *target =
      g_file_test (from, G_FILE_TEST_IS_SYMLINK) ? realpath (from, NULL) : NULL;
  gboolean is_moved =
      target != NULL ? symlink (target, to) == 0 && g_unlink (from) == 0 : g_rename (from, to) == 0;

  if (!is_moved)
    g_debug ("Cannot move %s: %s", from, g_strerror (errno));
}

/* Moves the files that belong to the store, such as its log. A lock that is held stays, or we would
 * wait for a writer that writes elsewhere. */
static void
move_companions (const char *from_dir, const char *to_dir)
{
  g_autoptr (GDir) dir = g_dir_open (from_dir, 0, NULL);
  g_autofree char *store = g_build_filename (from_dir, NAME, NULL);
  gboolean is_locked = spw_store_is_kept (store);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    if (g_regex_match_simple ("^history\\.db(-wal|-shm|\\.lock|\\.aside-.*)$", name, G_REGEX_RAW,
                              0) &&
        !(is_locked && g_str_has_suffix (name, ".lock")))
      move_file (from_dir, to_dir, name);
}

/* Returns the store to open, after taking over one that lies in the state folder itself, where
 * stores without a machine are.
 *
 * The machine that moves the database has won it. Its files gather in a staging folder, which gets
 * the machine's name last, so nobody opens the database without its log. After a crash, or beside
 * another process, the same steps finish the move. */
char *
spw_store_path_adopt (void)
{
  g_autofree char *state_dir = spw_store_path_get_state_dir ();
  g_autofree char *machine_dir = spw_store_path_get_machine_dir (state_dir);
  g_autofree char *staging = g_strconcat (machine_dir, ".new", NULL);
  g_autofree char *unowned = g_build_filename (state_dir, NAME, NULL);
  g_autofree char *staged = g_build_filename (staging, NAME, NULL);

  /* A container must not take its host's store away. */
  if (g_str_has_suffix (machine_dir, NO_ID))
    return spw_store_path_find ();

  if (!g_file_test (machine_dir, G_FILE_TEST_EXISTS) && g_file_test (unowned, G_FILE_TEST_EXISTS) &&
      !g_file_test (staged, G_FILE_TEST_EXISTS))
    {
      g_mkdir (staging, 0700);
      move_file (state_dir, staging, NAME);
    }

  if (g_file_test (staged, G_FILE_TEST_EXISTS))
    {
      move_companions (state_dir, staging);
      g_rename (staging, machine_dir);
    }

  g_rmdir (staging);
  return spw_store_path_find ();
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-memory-limit.h"

#include "base/spw-text.h"
#include "probe/spw-file.h"

typedef struct
{
  const char *marker; /* stands before the group's path in /proc/PID/cgroup */
  const char *mount;
  const char *limit;
  const char *usage;
  const char *caches[2]; /* keys of memory.stat for pages that the kernel would drop */
} Hierarchy;

static const Hierarchy hierarchies[] = {
  { "0::", "sys/fs/cgroup", "memory.max", "memory.current", { "inactive_file ", "active_file " } },
  { ":memory:",
    "sys/fs/cgroup/memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    { "total_inactive_file ", "total_active_file " } },
};

static gint64
least_known (gint64 a, gint64 b)
{
  return spw_is_known (MIN (a, b)) ? MIN (a, b) : MAX (a, b);
}

static gint64
read_group (const Hierarchy *hierarchy, const char *dir)
{
  gint64 limit = spw_file_read_count (dir, hierarchy->limit);
  gint64 used = spw_file_read_count (dir, hierarchy->usage);
  char stat[SPW_TEXT_MAX];

  if (!spw_is_known (limit))
    return SPW_UNKNOWN;

  spw_file_read (dir, "memory.stat", stat, sizeof stat);
  for (guint i = 0; i < G_N_ELEMENTS (hierarchy->caches); i++)
    used -= MAX (spw_find_count (stat, hierarchy->caches[i]), 0);

  return MAX (limit - MAX (used, 0), 0);
}

/* The least room of the group at @path and of those above it. */
static gint64
read_groups (const Hierarchy *hierarchy, const char *root, const char *path)
{
  g_autoptr (GString) rest = g_string_new_len (path, (gssize) strcspn (path, "\n"));
  gint64 room = SPW_UNKNOWN;

  for (;;)
    {
      g_autofree char *dir = g_build_filename (root, hierarchy->mount, rest->str, NULL);
      const char *slash = strrchr (rest->str, '/');

      room = least_known (room, read_group (hierarchy, dir));
      if (slash == NULL)
        return room;

      g_string_truncate (rest, slash - rest->str);
    }
}

/* How much more RAM @pid can take before a limit has it killed. Unknown without a limit. */
gint64
spw_memory_limit_read_room (const SpwProcfs *procfs, gint64 pid)
{
  g_autofree char *root = g_path_get_dirname (procfs->dir);
  gint64 room = SPW_UNKNOWN;
  char text[SPW_TEXT_MAX];

  if (!spw_is_known (pid) || spw_procfs_read (procfs, pid, "cgroup", text, sizeof text) <= 0)
    return SPW_UNKNOWN;

  for (guint i = 0; i < G_N_ELEMENTS (hierarchies); i++)
    {
      const char *marker = strstr (text, hierarchies[i].marker);

      if (marker != NULL)
        room = least_known (
            room, read_groups (&hierarchies[i], root, marker + strlen (hierarchies[i].marker)));
    }

  return room;
}

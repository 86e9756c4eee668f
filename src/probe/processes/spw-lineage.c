/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-lineage.h"

#include "base/spw-text.h"
#include "snapshot/commands/spw-program-name.h"

#define MAX_ANCESTORS 16

static void
relative_clear (gpointer data)
{
  SpwRelative *relative = data;

  g_free (relative->name);
  g_strfreev (relative->arguments);
}

/* Takes @arguments. */
static void
add_relative (GArray *lineage, gint64 pid, const SpwProcStat *stat, GStrv arguments)
{
  SpwRelative relative = { .pid = pid,
                           .start_ticks = stat->start_ticks,
                           .group = stat->group,
                           .is_forked = stat->is_forked,
                           .name = spw_name_choose (stat->comm, arguments[0]),
                           .arguments = arguments };

  if (relative.name == NULL)
    relative.name = g_strdup ("");
  g_array_append_val (lineage, relative);
}

/* Returns the SpwRelative of the process that has just been read, of its parent, and so on. */
GArray *
spw_lineage_read (const SpwProcfs *procfs, gint64 pid, const SpwProcStat *own, GStrv arguments)
{
  GArray *lineage = g_array_new (FALSE, FALSE, sizeof (SpwRelative));
  SpwProcStat stat = *own;

  g_array_set_clear_func (lineage, relative_clear);
  add_relative (lineage, pid, own, g_strdupv (arguments));
  for (pid = stat.parent;
       pid > 0 && lineage->len <= MAX_ANCESTORS && spw_procfs_read_stat (procfs, pid, &stat);
       pid = stat.parent)
    {
      char cmdline[SPW_TEXT_MAX];
      gssize length = spw_procfs_read (procfs, pid, "cmdline", cmdline, sizeof cmdline);

      add_relative (lineage, pid, &stat, spw_procfs_split (cmdline, length));
    }

  return lineage;
}

/* The parent for a @depth of 1, and so on. NULL at PID 1, which is everybody's, and without a
 * @lineage. */
const SpwRelative *
spw_lineage_get_ancestor (const GArray *lineage, guint depth)
{
  if (lineage == NULL || depth >= lineage->len ||
      g_array_index (lineage, SpwRelative, depth).pid == 1)
    return NULL;

  return &g_array_index (lineage, SpwRelative, depth);
}

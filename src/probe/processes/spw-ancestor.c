/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-ancestor.h"

#include "base/spw-text.h"
#include "snapshot/commands/spw-program-name.h"

#define MAX_DEPTH 16

/* Moves on to the parent. Returns FALSE at PID 1, which is everybody's, and without a @procfs. */
gboolean
spw_ancestor_read_next (SpwAncestor *self, const SpwProcfs *procfs)
{
  char cmdline[SPW_TEXT_MAX];
  SpwProcStat stat;
  gssize length;

  if (procfs == NULL || self->parent <= 1 || self->depth++ >= MAX_DEPTH ||
      !spw_procfs_read_stat (procfs, self->parent, &stat))
    return FALSE;

  spw_ancestor_clear (self);
  self->pid = self->parent;
  self->parent = stat.parent;
  length = spw_procfs_read (procfs, self->pid, "cmdline", cmdline, sizeof cmdline);
  self->arguments = spw_procfs_split (cmdline, length);
  self->name = spw_name_choose (stat.comm, self->arguments[0]);
  if (self->name == NULL)
    self->name = g_strdup ("");

  return TRUE;
}

void
spw_ancestor_clear (SpwAncestor *self)
{
  g_clear_pointer (&self->name, g_free);
  g_clear_pointer (&self->arguments, g_strfreev);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-holder.h"

#include "base/spw-reading.h"

/* In a container, PID 1 is more often the command itself. */
static gboolean
is_init_system (const char *comm)
{
  static const char *const names[] = { "systemd", "runit", "shepherd", "s6-svscan", "tini", NULL };

  return g_strv_contains (names, comm) || g_str_has_suffix (comm, "init");
}

/* logind opens the compositor's node for it, and parks a copy with the init system. */
gboolean
spw_holder_only_keeps (int pid, const char *comm)
{
  return (pid == 1 && is_init_system (comm)) || g_str_equal (comm, "systemd-logind") ||
         g_str_has_prefix (comm, "elogind");
}

/* The oldest holder is the likeliest to have opened it. Lower is better. */
static gint64
rank_holder (const SpwProcfs *procfs, int pid)
{
  SpwProcStat stat;

  spw_procfs_read_stat (procfs, pid, &stat);
  if (spw_holder_only_keeps (pid, stat.comm))
    return pid == 1 ? G_MAXINT64 : G_MAXINT64 - 1;

  return spw_is_known (stat.start_ticks) ? stat.start_ticks : SPW_SIZE_MAX;
}

/* Whether @pid has more claim to the client than @other. */
gboolean
spw_holder_is_better (const SpwProcfs *procfs, int pid, int other)
{
  gint64 rank, other_rank;

  if (pid == other)
    return FALSE;

  rank = rank_holder (procfs, pid);
  other_rank = rank_holder (procfs, other);

  return rank != other_rank ? rank < other_rank : pid < other;
}

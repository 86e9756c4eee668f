/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-new-pids.h"

#include <fcntl.h>
#include <unistd.h>

#include "probe/spw-file.h"

/* A listing also finds the PIDs that were chosen by hand, as a restored container's are. */
#define ROUNDS_BETWEEN_LISTINGS 60

/* Beyond this many, trying each PID costs more than a listing. */
#define MAX_TRIES 1024

struct _SpwNewPids
{
  const SpwProcfs *procfs;
  int load_fd;
  gint64 last_pids[3]; /* in this round, the one before, and the one before that */
  guint round;
};

/* @procfs must outlive the result. */
SpwNewPids *
spw_new_pids_new (const SpwProcfs *procfs)
{
  SpwNewPids *self = g_new0 (SpwNewPids, 1);
  g_autofree char *path = g_build_filename (procfs->dir, "loadavg", NULL);

  self->procfs = procfs;
  self->load_fd = procfs->is_ours ? open (path, O_RDONLY | O_CLOEXEC) : -1;
  return self;
}

void
spw_new_pids_free (SpwNewPids *self)
{
  if (self->load_fd >= 0)
    close (self->load_fd);
  g_free (self);
}

static gint64
read_last_pid (SpwNewPids *self)
{
  char text[128] = "";
  gint64 pid;

  if (self->load_fd < 0 || pread (self->load_fd, text, sizeof text - 1, 0) <= 0)
    return SPW_UNKNOWN;

  pid = spw_parse_count (strrchr (text, ' '), 10, NULL);
  return pid <= SPW_PID_MAX ? pid : SPW_UNKNOWN;
}

static void
list_all (SpwNewPids *self, GArray *pids)
{
  g_autoptr (GDir) dir = g_dir_open (self->procfs->dir, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      int pid = (int) MIN (spw_name_get_number (name, ""), G_MAXINT);

      if (pid > 0)
        g_array_append_val (pids, pid);
    }
}

/* Begins a round. Appends to @pids, an array of int, each PID that may have become a process since
 * the last round. Returns TRUE if those are all the processes there are. */
gboolean
spw_new_pids_list (SpwNewPids *self, GArray *pids)
{
  gint64 *last = self->last_pids;

  last[2] = self->round > 1 ? last[1] : last[0];
  last[1] = last[0];
  last[0] = read_last_pid (self);
  if (self->round++ % ROUNDS_BETWEEN_LISTINGS == 0 || last[2] <= 0 || last[1] < last[2] ||
      last[0] < last[1] || last[0] - last[2] > MAX_TRIES)
    {
      list_all (self, pids);
      return TRUE;
    }

  /* A PID is handed out a moment before its process shows, so each is tried in two rounds. */
  for (int pid = (int) last[2] + 1; pid <= last[0]; pid++)
    g_array_append_val (pids, pid);

  return FALSE;
}

/* Whether @pid was handed out since the last round, so that what is known of it may be of another.
 */
gboolean
spw_new_pids_include (const SpwNewPids *self, int pid)
{
  const gint64 *last = self->last_pids;

  return last[0] >= last[1] ? pid > last[1] && pid <= last[0] : pid > last[1] || pid <= last[0];
}

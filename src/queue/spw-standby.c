/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-standby.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/processes/spw-procfs.h"

/* The standby gets two packets: a GVariant of this type, and then the command's PID. */
#define BRIEF_TYPE "(^asm@a{sx}smsms)"
#define MAX_BRIEF_BYTES 16384

static GPid standby_pid;
static int channel = -1;

void
spw_handover_clear (SpwHandover *self)
{
  g_strfreev (self->gpus);
  g_clear_pointer (&self->shares, g_variant_unref);
  g_free (self->mark);
  g_free (self->claim_id);
  g_free (self->outer);
}

static gssize
receive (gpointer buffer, gsize size)
{
  return TEMP_FAILURE_RETRY (recv (channel, buffer, size, 0));
}

/* Blocks until `run` has died. Returns FALSE if it had not started its command. */
static gboolean
wait_for_handover (SpwHandover *handover)
{
  g_autofree char *data = g_malloc (MAX_BRIEF_BYTES);
  gssize length = receive (data, MAX_BRIEF_BYTES);
  g_autoptr (GBytes) bytes = g_bytes_new (data, MAX (length, 0));
  g_autoptr (GVariant) brief = NULL;
  g_auto (SpwProcfs) procfs = { 0 };
  SpwProcStat stat;
  char end;

  spw_procfs_init (&procfs, NULL);
  if (length <= 0 || receive (&handover->pid, sizeof handover->pid) <= 0)
    return FALSE;

  spw_procfs_read_stat (&procfs, handover->pid, &stat);
  handover->start_ticks = stat.start_ticks;
  brief = g_variant_ref_sink (
      g_variant_new_from_bytes (G_VARIANT_TYPE ("(asma{sx}smsms)"), bytes, FALSE));
  g_variant_get (brief, BRIEF_TYPE, &handover->gpus, &handover->shares, &handover->mark,
                 &handover->claim_id, &handover->outer);
  return receive (&end, 1) == 0;
}

/* Separates the standby from the job: it takes none of the job's signals, and keeps none of its
 * pipes open but standard error. Its own name keeps it from `pkill spillwayctl`. */
static void
detach (void)
{
  static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
  int null_fd = open ("/dev/null", O_RDWR | O_CLOEXEC);

  prctl (PR_SET_NAME, "spw-standby");
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    signal (numbers[i], SIG_IGN);

  if (null_fd < 0)
    return;

  dup2 (null_fd, STDIN_FILENO);
  dup2 (null_fd, STDOUT_FILENO);
  close (null_fd);
}

/* Call it before any thread starts. It returns FALSE at once in `run`. In the standby it returns
 * TRUE once there is a job to take over, and has then filled in @handover. */
gboolean
spw_standby_fork (SpwHandover *handover)
{
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return FALSE;

  standby_pid = fork ();
  channel = ends[standby_pid == 0];
  close (ends[standby_pid != 0]);
  if (standby_pid != 0)
    return FALSE;

  detach ();
  if (!wait_for_handover (handover))
    _exit (0);

  return TRUE;
}

/* Tells the standby, if there is one, all of @handover but the command's identity. */
void
spw_standby_brief (const SpwHandover *handover)
{
  g_autoptr (GVariant) brief =
      g_variant_ref_sink (g_variant_new (BRIEF_TYPE, handover->gpus, handover->shares,
                                         handover->mark, handover->claim_id, handover->outer));

  if (channel >= 0)
    send (channel, g_variant_get_data (brief), g_variant_get_size (brief), MSG_NOSIGNAL);
}

/* Tells the standby the command's PID. The command calls it between fork and exec, so that it never
 * runs unknown to the standby. */
void
spw_standby_send_own_pid (void)
{
  GPid pid = getpid ();

  if (channel >= 0)
    send (channel, &pid, sizeof pid, MSG_NOSIGNAL);
}

void
spw_standby_dismiss (void)
{
  /* If somebody else has killed it, it has been reaped and its PID is no longer ours. */
  if (standby_pid > 0 && waitpid (standby_pid, NULL, WNOHANG) == 0 &&
      kill (standby_pid, SIGKILL) == 0)
    waitpid (standby_pid, NULL, 0);
  standby_pid = 0;
}

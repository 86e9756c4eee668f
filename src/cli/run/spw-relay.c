/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/run/spw-relay.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/processes/spw-procfs.h"

/* Sets of signals have a bit for each, as /proc has them. */
#define BIT(number) (1U << ((number) -1))
#define N_SIGNALS 32

/* The members of a group get its signal within far less. */
#define STRAY_AFTER_US (100 * G_TIME_SPAN_MILLISECOND)

static const int relayed[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };

static guint ignored; /* by our caller, as under nohup */
static guint spent;   /* on the command, while it ran */

/* Atomic, since a signal's handler can run on any thread. */
static guint caught;
static guint owed;
static guint from_terminal;

/* The kernel does not tell whether a signal was sent to us alone or to our group. The witness is an
 * idle member of the group that blocks these signals, so what the group gets stays pending there.
 * It is cat, and no fork of ours, so that `pkill spillwayctl` misses it; and it ends when its input
 * does. */
static GPid witness_pid;
static int witness_fd = -1;

/* Call it before anything changes them. */
void
spw_relay_remember_dispositions (void)
{
  struct sigaction action;

  for (int number = 1; number < N_SIGNALS; number++)
    if (sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      ignored |= BIT (number);
}

/* Between fork and exec. */
void
spw_relay_restore_dispositions (void)
{
  for (int number = 1; number < N_SIGNALS; number++)
    signal (number, ignored & BIT (number) ? SIG_IGN : SIG_DFL);
}

static void
block_relayed (gpointer unused)
{
  sigset_t set;

  sigemptyset (&set);
  for (guint i = 0; i < G_N_ELEMENTS (relayed); i++)
    sigaddset (&set, relayed[i]);
  sigprocmask (SIG_BLOCK, &set, NULL);
}

static void
start_witness (void)
{
  const char *argv[] = { "cat", NULL };

  if (!g_spawn_async_with_pipes ("/", (GStrv) argv, NULL,
                                 G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                     G_SPAWN_CLOEXEC_PIPES | G_SPAWN_STDOUT_TO_DEV_NULL |
                                     G_SPAWN_STDERR_TO_DEV_NULL,
                                 block_relayed, NULL, &witness_pid, &witness_fd, NULL, NULL, NULL))
    witness_pid = 0;
}

/* The witness must be gone before anybody counts our children. */
void
spw_relay_stop (void)
{
  if (witness_pid == 0)
    return;

  /* If somebody else has killed it, it has been reaped and its PID is no longer ours. */
  if (waitpid (witness_pid, NULL, WNOHANG) == 0 && kill (witness_pid, SIGKILL) == 0)
    waitpid (witness_pid, NULL, 0);
  close (witness_fd);
  witness_pid = 0;
}

static guint
ask_witness (void)
{
  g_auto (SpwProcfs) procfs = { 0 };
  char status[8192];
  const char *line = NULL;

  spw_procfs_init (&procfs, NULL);
  if (witness_pid != 0 && procfs.is_ours &&
      spw_procfs_read (&procfs, witness_pid, "status", status, sizeof status) > 0)
    line = strstr (status, "\nShdPnd:");

  return line != NULL ? (guint) g_ascii_strtoull (line + strlen ("\nShdPnd:"), NULL, 16) : 0;
}

static void
catch_cb (int number, siginfo_t *info, void *context)
{
  int saved_errno = errno;

  /* A hangup goes to the session's leader alone. */
  if (info->si_code == SI_KERNEL && number != SIGHUP)
    g_atomic_int_or (&from_terminal, BIT (number));
  g_atomic_int_or (&caught, BIT (number));
  if (number != SIGCHLD)
    g_atomic_int_or (&owed, BIT (number));

  g_main_context_wakeup (NULL);
  errno = saved_errno;
}

/* From here on, each signal and each child that ends wakes the main loop. */
void
spw_relay_start (void)
{
  struct sigaction action = { .sa_sigaction = catch_cb, .sa_flags = SA_SIGINFO | SA_RESTART };

  sigaction (SIGCHLD, &action, NULL);
  start_witness ();
  for (guint i = 0; i < G_N_ELEMENTS (relayed); i++)
    if (!(ignored & BIT (relayed[i])))
      sigaction (relayed[i], &action, NULL);
}

/* One that has had a signal of its own, as from `killall cat`, would have ours taken for the
 * group's. */
static void
check_witness (void)
{
  static gint64 since_us;

  if (ask_witness () == 0)
    since_us = 0;
  else if (since_us == 0)
    since_us = g_get_monotonic_time ();
  else if (g_get_monotonic_time () - since_us > STRAY_AFTER_US && g_atomic_int_get (&owed) == 0)
    {
      spw_relay_stop ();
      start_witness ();
      since_us = 0;
    }
}

/* A command that @is_new was not there to get the group's signals, and one that has left the group
 * is no longer. */
void
spw_relay_pass_on (GPid pid, gboolean is_new)
{
  guint shared, due;

  if (g_atomic_int_get (&owed) == 0)
    {
      check_witness ();
      return;
    }

  due = g_atomic_int_and (&owed, 0);
  spent |= due;
  shared = ask_witness () | g_atomic_int_and (&from_terminal, ~due);
  for (int number = 1; number < N_SIGNALS; number++)
    if (due & BIT (number) && (is_new || !(shared & BIT (number)) || getpgid (pid) != getpgrp ()))
      kill (pid, number);

  /* Only a new one can tell the next signal from this one. */
  if (shared != 0 && witness_pid != 0)
    {
      spw_relay_stop ();
      start_witness ();
    }
}

gboolean
spw_relay_has_caught (int number)
{
  return (g_atomic_int_get (&caught) & BIT (number)) != 0;
}

/* Forgets those that the command has had, apart from SIGTERM. */
void
spw_relay_forget (void)
{
  g_atomic_int_and (&caught, ~spent | BIT (SIGTERM));
  g_atomic_int_or (&caught, g_atomic_int_get (&owed));
}

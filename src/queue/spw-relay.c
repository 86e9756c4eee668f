/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-relay.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* Sets of signals have a bit for each. */
#define BIT(number) (1U << ((number) -1))
#define N_SIGNALS 32

static const int relayed[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };

static guint ignored; /* by our caller, as under nohup */
static guint spent;   /* on the command, while it ran */

/* Atomic, since a signal's handler can run on any thread. */
static guint caught;
static guint owed;
static guint from_terminal;

/* Call it before anything changes them. */
void
spw_relay_remember_dispositions (void)
{
  struct sigaction action;

  for (int number = 1; number < N_SIGNALS; number++)
    if (sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      ignored |= BIT (number);
}

/* Gives the signals their original dispositions back, between fork and exec. */
void
spw_relay_restore_dispositions (void)
{
  for (int number = 1; number < N_SIGNALS; number++)
    signal (number, ignored & BIT (number) ? SIG_IGN : SIG_DFL);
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

/* Starts catching signals. Each of them, and each child that ends, wakes the main loop. */
void
spw_relay_start (void)
{
  struct sigaction action = { .sa_sigaction = catch_cb, .sa_flags = SA_SIGINFO | SA_RESTART };

  sigaction (SIGCHLD, &action, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (relayed); i++)
    if (!(ignored & BIT (relayed[i])))
      sigaction (relayed[i], &action, NULL);
}

/* Sends the command the signals that we have caught. It already has those from the terminal, unless
 * it @is_new or has left our process group. */
void
spw_relay_pass_on (GPid pid, gboolean is_new)
{
  guint due = g_atomic_int_and (&owed, 0);
  guint shared = g_atomic_int_and (&from_terminal, ~due);

  spent |= due;
  for (int number = 1; number < N_SIGNALS; number++)
    if (due & BIT (number) && (is_new || !(shared & BIT (number)) || getpgid (pid) != getpgrp ()))
      kill (pid, number);
}

gboolean
spw_relay_has_caught (int number)
{
  return (g_atomic_int_get (&caught) & BIT (number)) != 0;
}

/* Drops the pending signals, which the command has had already. SIGTERM is kept. */
void
spw_relay_forget (void)
{
  g_atomic_int_and (&caught, ~spent | BIT (SIGTERM));
  g_atomic_int_or (&caught, g_atomic_int_get (&owed));
}

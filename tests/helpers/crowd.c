/* SPDX-License-Identifier: GPL-3.0-or-later */

/* crowd NODE N_PROCESSES: a desktop's worth of sleeping processes with 50 descriptors each, of
 * which 20 hold NODE. For each byte on standard input, a tenth of them run for a moment and five
 * start. Those end at once, or after a "+" with the next byte. It answers with a newline, also when
 * ready. */

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define N_FDS 50
#define N_CLIENTS 20
#define N_PASSERS_BY 5

static void
wake (int number)
{
}

static pid_t
start (const char *node)
{
  pid_t pid = fork ();

  if (pid < 0)
    exit (EXIT_FAILURE);
  if (pid > 0)
    return pid;

  prctl (PR_SET_PDEATHSIG, SIGKILL);
  if (node != NULL && (close (N_FDS - 1) != 0 || open (node, O_PATH) < 0))
    _exit (EXIT_FAILURE);
  for (;;)
    pause ();
}

static void
stop (pid_t *pid)
{
  if (*pid > 0 && kill (*pid, SIGKILL) == 0)
    waitpid (*pid, NULL, 0);
  *pid = 0;
}

static void
open_descriptors (void)
{
  for (int fd = 0; fd < N_FDS - 1;)
    if ((fd = open ("/dev/null", O_RDONLY)) < 0)
      exit (EXIT_FAILURE);
}

int
main (int argc, char **argv)
{
  int n_processes = argc == 3 ? (int) strtol (argv[2], NULL, 10) : 0;
  pid_t *crowd = calloc (n_processes + N_PASSERS_BY, sizeof (pid_t));
  char byte;

  signal (SIGUSR1, wake);
  open_descriptors ();
  for (int i = 0; i < n_processes; i++)
    crowd[i] = start (i % (n_processes / N_CLIENTS) == 0 ? argv[1] : NULL);

  while (write (STDOUT_FILENO, "\n", 1) == 1 && read (STDIN_FILENO, &byte, 1) == 1)
    {
      for (int i = 0; i < n_processes / 10; i++)
        kill (crowd[i], SIGUSR1);

      for (pid_t *passer_by = crowd + n_processes; passer_by < crowd + n_processes + N_PASSERS_BY;
           passer_by++)
        {
          stop (passer_by);
          *passer_by = start (NULL);
          if (byte != '+')
            stop (passer_by);
        }
    }

  free (crowd);
  return EXIT_SUCCESS;
}

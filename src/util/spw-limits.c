/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "util/spw-limits.h"

#include <glib/gi18n.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/spw-program.h"

#define STACK_BYTES ((gsize) 1 << 20)

/* Enough for the first threads. GLib's pools would wait for ever for one that cannot start. */
#define LEAST_ROOM_BYTES ((gsize) 12 << 20)

/* With fewer, GLib cannot even make its main loops. */
#define LEAST_OPEN_FILES 24

/* Made beforehand, since there is no memory to do so when it is needed. */
static char *last_words;
static int last_status;

static rlim_t
get_limit (int resource)
{
  struct rlimit limit;

  return getrlimit (resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* POSIX does not promise that these are safe in a signal handler, but they are bare system calls.
 */
static gboolean
has_room (gsize size)
{
  /* NOLINTBEGIN(bugprone-signal-handler) */
  void *room = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  return room != MAP_FAILED && munmap (room, size) == 0;
  /* NOLINTEND(bugprone-signal-handler) */
}

/* Several threads can run out at once, and only the first speaks. */
static void
give_up (void)
{
  static int has_begun;
  G_GNUC_UNUSED gssize written;

  while (!g_atomic_int_compare_and_exchange (&has_begun, FALSE, TRUE))
    pause ();

  written = write (STDERR_FILENO, last_words, strlen (last_words));
  _exit (last_status);
}

/* GLib has no other way to tell that it lacks memory, or a thread that it needs for itself. */
static void
fatal_error_cb (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
  if (strstr (message, "creating thread") != NULL || strstr (message, "failed to allocate") != NULL)
    give_up ();

  g_log_default_handler (domain, level, message, data);
}

/* With too little memory even for its message, GLib aborts. Any other abort takes its course. */
static void
abort_cb (int number)
{
  if (!has_room (STACK_BYTES))
    give_up ();

  signal (number, SIG_DFL);
  raise (number);
}

/* Left alone, each thread reserves 8 MiB for its stack and 64 MiB for an arena of malloc(). */
static void
reserve_less (void)
{
  pthread_attr_t attributes;

#ifdef M_ARENA_MAX
  mallopt (M_ARENA_MAX, 1);
#endif
  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, STACK_BYTES);
  pthread_setattr_default_np (&attributes);
  pthread_attr_destroy (&attributes);
}

/* Call it before any thread starts. From then on, a lack of memory or threads ends the program with
 * one sentence and @failure_status. */
void
spw_limits_fit_in (int failure_status)
{
  g_autofree char *line = g_strdup_printf (
      "%s: %s\n", program_invocation_short_name,
      _ ("There is not enough memory, or no more threads are allowed. Check “ulimit -v”, “ulimit -d” and “ulimit -u”."));

  if (get_limit (RLIMIT_NOFILE) < LEAST_OPEN_FILES)
    {
      g_printerr ("%s: %s\n", program_invocation_short_name,
                  _ ("Too few files may be open. Raise “ulimit -n”."));
      exit (failure_status);
    }

  last_words = spw_text_for_terminal (line, !g_get_charset (NULL));
  last_status = failure_status;
  g_log_set_handler ("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                     fatal_error_cb, NULL);
  if (get_limit (RLIMIT_AS) == RLIM_INFINITY && get_limit (RLIMIT_DATA) == RLIM_INFINITY)
    return;

  reserve_less ();
  signal (SIGABRT, abort_cb);
  if (!has_room (LEAST_ROOM_BYTES))
    give_up ();
}

/* How many descriptors the process may have. */
guint
spw_limits_get_open_files (void)
{
  return (guint) MIN (get_limit (RLIMIT_NOFILE), G_MAXUINT);
}

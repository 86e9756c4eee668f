/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillway-sentinel: the part of the guard that works while the machine thrashes. It is small
 * enough to be locked in memory, and once it is armed it touches only the kernel's own files. When
 * its standard input ends, however Spillway has ended, it undoes what it did. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "watcher/sentinel/spw-held-job.h"
#include "watcher/sentinel/spw-orders.h"

#define MAX_JOBS 128
#define EXIT_USAGE 2

#define KILL_AFTER_S 2

/* How often room is read: while it is armed and under this many times the limit, and otherwise. */
#define NEAR_LIMITS 8
#define NEAR_TICK_S 0.1
#define FAR_TICK_S 0.25

/* The serials of jobs, in the order of their blame. */
typedef struct
{
  int32_t serials[SPW_MAX_TARGETS];
  int length;
} List;

static int meminfo_fd;
static int arcstats_fd;
static int pressure_fd;
static SpwRamWatch ram;

static SpwHeldJob jobs[MAX_JOBS];
static List armed;
static List next;
static double armed_until_s;

static double
get_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_BOOTTIME, &now);
  return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

static int64_t
get_room (void)
{
  return spw_room_trace_get (&ram.room, 0);
}

/* Reports to the watcher without blocking, so one that reads nothing only loses its reports. */
static void
send_report (SpwSentinelReport report)
{
  if (write (STDOUT_FILENO, &report, sizeof report) < 0)
    return;
}

static void
report (SpwReportKind kind, const SpwHeldJob *job)
{
  send_report ((SpwSentinelReport){ .kind = kind,
                                    .serial = job->serial,
                                    .is_frozen = spw_held_job_is_frozen (job),
                                    .room = kind == SPW_REPORT_ADOPTED ? job->room : get_room () });
}

static void
report_failure (int32_t serial, int error)
{
  send_report ((SpwSentinelReport){ .kind = error == ESRCH ? SPW_REPORT_GONE : SPW_REPORT_FAILED,
                                    .serial = serial,
                                    .error = error });
}

/* With a @serial of 0, an unused one. Nullable. */
static SpwHeldJob *
find_job (int32_t serial)
{
  for (SpwHeldJob *job = jobs; job < jobs + MAX_JOBS; job++)
    if (job->serial == serial)
      return job;

  return NULL;
}

/* NULL if there are too many. */
static SpwHeldJob *
ensure_job (int32_t serial)
{
  SpwHeldJob *job = find_job (serial);

  if (job == NULL && (job = find_job (0)) != NULL)
    *job = (SpwHeldJob){ .serial = serial, .room = -1 };

  return job;
}

static bool
is_listed (const List *list, int32_t serial)
{
  for (int i = 0; i < list->length; i++)
    if (list->serials[i] == serial)
      return true;

  return false;
}

/* A job that is no longer a target stays paused, but is no longer the OOM killer's first choice. */
static void
arm (List list)
{
  armed = list;
  for (SpwHeldJob *job = jobs; job < jobs + MAX_JOBS; job++)
    {
      if (job->serial == 0 || job->ended_s != 0 || is_listed (&armed, job->serial))
        continue;

      if (spw_held_job_has_paused (job))
        spw_held_job_set_marked (job, false);
      else
        spw_held_job_close (job);
    }
}

/* Reports a failure, and lets go of the job then. */
static bool
pause_job (SpwHeldJob *job, double now_s)
{
  int error = spw_held_job_pause (job, now_s);

  if (error == 0)
    return true;

  report_failure (job->serial, error);
  spw_held_job_close (job);
  return false;
}

/* The job that @order names, with its @processes opened. NULL if it is ending, or after reporting
 * why it cannot be had. */
static SpwHeldJob *
take_job (const SpwSentinelOrder *order, const SpwOrderProcess *processes)
{
  SpwHeldJob *job = ensure_job (order->serial);
  int error = job != NULL ? 0 : EMFILE;

  if (job != NULL && job->ended_s != 0)
    return NULL;

  if (job != NULL && !job->target.is_paused)
    spw_held_job_prune (job);
  for (int i = 0; i < order->n_processes && (error == 0 || error == ESRCH); i++)
    error = spw_held_job_add (job, processes[i].pid, processes[i].start_ticks);

  if (job != NULL && (error == 0 || error == ESRCH || job->target.is_paused))
    {
      job->may_freeze = order->may_freeze;
      return job;
    }

  report_failure (order->serial, error);
  if (job != NULL)
    spw_held_job_close (job);
  return NULL;
}

static void
obey (const SpwSentinelOrder *order, const SpwOrderProcess *processes, double now_s)
{
  SpwHeldJob *job;

  if (order->kind == SPW_ORDER_ARM)
    {
      ram.total = order->ram;
      if (now_s + order->rest_s > ram.rest_until_s)
        ram.rest_until_s = now_s + order->rest_s;
      armed_until_s = now_s + order->valid_s;
      arm (next);
      next.length = 0;
    }
  else if ((job = take_job (order, processes)) == NULL)
    return;
  else if (order->kind == SPW_ORDER_RESUME)
    spw_held_job_close (job);
  else if (order->kind == SPW_ORDER_TARGET && next.length < SPW_MAX_TARGETS)
    {
      job->target.permit = order->permit;
      next.serials[next.length++] = job->serial;
    }
  else if (order->kind == SPW_ORDER_PAUSE && pause_job (job, now_s))
    report (spw_held_job_has_paused (job) ? SPW_REPORT_PAUSED : SPW_REPORT_RESUMED, job);
}

static void
pause_for_danger (SpwHeldJob *job, double now_s)
{
  bool had_paused = spw_held_job_has_paused (job);

  if (!had_paused || job->room < 0)
    job->room = get_room ();
  if (pause_job (job, now_s) && !had_paused && spw_held_job_has_paused (job))
    report (SPW_REPORT_DANGER, job);
}

static void
take_step (double now_s)
{
  SpwHeldJob *listed[SPW_MAX_TARGETS];
  SpwTarget *targets[SPW_MAX_TARGETS];
  int n_targets = 0, index;
  SpwStep step;

  for (int i = 0; i < armed.length; i++)
    {
      SpwHeldJob *job = find_job (armed.serials[i]);

      if (job == NULL || job->ended_s != 0)
        continue;

      listed[n_targets] = job;
      targets[n_targets++] = &job->target;
    }

  step = spw_step_take (&ram, targets, n_targets, &index);
  if (step == SPW_STEP_PAUSE)
    pause_for_danger (listed[index], now_s);
  else if (step == SPW_STEP_UNMARK)
    spw_held_job_set_marked (listed[index], false);
  else if (step != SPW_STEP_WAIT)
    {
      /* The watcher must hear of it before it can see the job come back. */
      report (step == SPW_STEP_END ? SPW_REPORT_ENDED : SPW_REPORT_ENDED_THRASHING, listed[index]);
      spw_held_job_end (listed[index], now_s);
    }
}

/* Kills a job that ignores SIGTERM. */
static void
follow_end (SpwHeldJob *job, double now_s)
{
  if (spw_held_job_prune (job) > 0 && now_s - job->ended_s < KILL_AFTER_S &&
      get_room () >= spw_room_get_limit (ram.total) / 2)
    return;

  spw_held_job_kill (job);
  spw_held_job_close (job);
}

/* Whoever resumes one of a job's processes with a signal resumes them all. */
static void
follow_pause (SpwHeldJob *job, double now_s)
{
  static const SpwReportKind kinds[] = { [SPW_JOB_RESUMED] = SPW_REPORT_RESUMED,
                                         [SPW_JOB_TAKEN_OVER] = SPW_REPORT_TAKEN_OVER,
                                         [SPW_JOB_GONE] = SPW_REPORT_GONE };
  SpwJobFate fate = spw_held_job_check (job, now_s);

  if (fate == SPW_JOB_HELD)
    return;

  report (kinds[fate], job);
  spw_held_job_close (job);
}

static void
read_room (double now_s)
{
  static char meminfo[8192], arcstats[32768], pressure[256];
  int64_t room = spw_room_parse (spw_read_text (meminfo_fd, meminfo, sizeof meminfo),
                                 spw_read_text (arcstats_fd, arcstats, sizeof arcstats));
  int64_t stall_us = -1;

  if (spw_room_is_scarce (room, ram.total))
    stall_us = spw_room_parse_stall (spw_read_text (pressure_fd, pressure, sizeof pressure));
  spw_ram_watch_add (&ram, now_s, room, stall_us);
}

static void
tick (double now_s)
{
  if (now_s > armed_until_s)
    arm ((List){ .length = 0 });

  read_room (now_s);
  for (SpwHeldJob *job = jobs; job < jobs + MAX_JOBS; job++)
    if (job->ended_s != 0)
      follow_end (job, now_s);
    else if (job->target.is_paused)
      follow_pause (job, now_s);
  take_step (now_s);
}

/* The seconds from one tick to the next; negative if there is nothing to watch. */
static double
get_pace (void)
{
  bool is_watching = armed.length > 0, is_urgent = is_watching;

  for (const SpwHeldJob *job = jobs; job < jobs + MAX_JOBS; job++)
    {
      is_watching |= job->target.is_paused;
      is_urgent |= job->ended_s != 0;
    }

  if (!is_watching)
    return -1;

  return is_urgent && get_room () < NEAR_LIMITS * spw_room_get_limit (ram.total) ? NEAR_TICK_S
                                                                                 : FAR_TICK_S;
}

static void
release_all (void)
{
  double now_s = get_time ();

  for (SpwHeldJob *job = jobs; job < jobs + MAX_JOBS; job++)
    if (job->target.is_paused && job->ended_s == 0)
      follow_pause (job, now_s);

  for (SpwHeldJob *job = jobs; job < jobs + MAX_JOBS; job++)
    {
      int32_t serial = job->serial;
      bool had_paused = job->serial != 0 && spw_held_job_has_paused (job);

      if (job->serial != 0)
        spw_held_job_close (job);
      if (had_paused)
        send_report ((SpwSentinelReport){ SPW_REPORT_RELEASED, serial });
    }
}

/* Its serial is made from a PID, and is negative so that it is none of the guard's. */
static void
adopt_cb (const SpwPauseRecord *record, int fd)
{
  SpwHeldJob *job = record->job > 0 ? ensure_job ((int32_t) -record->job) : NULL;

  if (job != NULL)
    spw_held_job_adopt (job, record, fd);
  else
    close (fd);
}

static void
adopt_orphans (void)
{
  double now_s = get_time ();

  spw_pause_record_list_orphans (adopt_cb);
  for (SpwHeldJob *job = jobs; job < jobs + MAX_JOBS; job++)
    {
      if (job->serial == 0)
        continue;

      job->target.paused_s = now_s;
      if (spw_held_job_has_paused (job) && spw_held_job_check (job, now_s) == SPW_JOB_HELD)
        report (SPW_REPORT_ADOPTED, job);
      else
        spw_held_job_close (job);
    }
}

/* Leaves the session's process group and its signals, so that it outlives whatever ends that. */
static void
set_up (void)
{
  static const int ignored[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGTSTP };
  struct rlimit files;

  setsid ();
  for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
    signal (ignored[i], SIG_IGN);

  /* It keeps up to five descriptors for each process. */
  getrlimit (RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit (RLIMIT_NOFILE, &files);

  fcntl (STDOUT_FILENO, F_SETFL, O_NONBLOCK);
  meminfo_fd = open ("/proc/meminfo", O_RDONLY);
  arcstats_fd = open ("/proc/spl/kstat/zfs/arcstats", O_RDONLY);
  pressure_fd = open ("/proc/pressure/memory", O_RDONLY);
  adopt_orphans ();
  send_report ((SpwSentinelReport){
      SPW_REPORT_READY, .error = mlockall (MCL_CURRENT | MCL_FUTURE) != 0 ? errno : 0 });
}

/* Returns false once the input has ended. */
static bool
read_order (void)
{
  static SpwOrderProcess processes[SPW_MAX_JOB_PROCESSES];
  SpwSentinelOrder order;
  ssize_t size;

  if (read (STDIN_FILENO, &order, sizeof order) != sizeof order || order.n_processes < 0 ||
      order.n_processes > SPW_MAX_JOB_PROCESSES)
    return false;

  size = order.n_processes * (ssize_t) sizeof *processes;
  if (size > 0 && read (STDIN_FILENO, processes, size) != size)
    return false;

  obey (&order, processes, get_time ());
  return true;
}

/* Ticks if that is due, so that orders do not change the pace. Returns the milliseconds until the
 * next tick, or -1 for none. */
static int
tick_if_due (void)
{
  double now_s = get_time ();

  if (get_pace () >= 0 && now_s >= ram.now_s + get_pace ())
    tick (now_s);

  return get_pace () >= 0 ? (int) ((ram.now_s + get_pace () - now_s) * 1000) + 1 : -1;
}

int
main (int argc, char **argv)
{
  struct pollfd input = { STDIN_FILENO, POLLIN };

  if (argc != 2 || strcmp (argv[1], SPW_ORDERS_VERSION) != 0)
    {
      fputs ("spillway-sentinel: only Spillway's guard of the same release can run this\n", stderr);
      return EXIT_USAGE;
    }

  set_up ();
  while (poll (&input, 1, tick_if_due ()) <= 0 || read_order ())
    continue;

  release_all ();
  return EXIT_SUCCESS;
}

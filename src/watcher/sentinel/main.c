/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillway-sentinel: the part of the guard that works while the machine thrashes. It is small
 * enough to be locked in memory, and once it is armed it only reads /proc and sends signals. When
 * its standard input ends, however Spillway has ended, it undoes what it did. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "rules/spw-room.h"
#include "watcher/sentinel/spw-orders.h"
#include "watcher/sentinel/spw-target.h"

#define MAX_TARGETS 32
#define EXIT_USAGE 2

#define KILL_AFTER_S 2

/* A process that runs this long after it was paused was resumed before we looked. */
#define STOPS_WITHIN_S 1

/* How often room is read: while it is armed and under this many times the limit, and otherwise. */
#define NEAR_LIMITS 8
#define NEAR_TICK_MS 100
#define FAR_TICK_MS 250

static int meminfo_fd;
static int arcstats_fd;
static int64_t room = -1;
static SpwRoomTrace trace;

static SpwTarget targets[MAX_TARGETS];
static SpwTarget *armed; /* NULL unless it is armed */
static SpwSentinelOrder arming;
static double armed_s;
static double rest_until_s;

static double
get_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_BOOTTIME, &now);
  return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

/* Reports to the watcher without blocking, so one that reads nothing only loses its reports. */
static void
send_report (SpwSentinelReport report)
{
  report.room = room;
  if (write (STDOUT_FILENO, &report, sizeof report) < 0)
    return;
}

static void
report (SpwReportKind kind, const SpwTarget *target)
{
  send_report ((SpwSentinelReport){ kind, target->pid, 0, target->oom_score });
}

static void
report_failure (int32_t pid, int error)
{
  send_report (
      (SpwSentinelReport){ error == ESRCH ? SPW_REPORT_GONE : SPW_REPORT_FAILED, pid, error });
}

static void
disarm (void)
{
  if (armed != NULL && !armed->is_held)
    spw_target_close (armed);
  else if (armed != NULL)
    armed->danger_s = 0;
  armed = NULL;
}

static void
let_go (SpwTarget *target)
{
  spw_target_restore_oom_score (target);
  spw_target_close (target);
  if (armed == target)
    armed = NULL;
}

/* The process that @order names, which is opened if need be. NULL after reporting why not. */
static SpwTarget *
find_target (const SpwSentinelOrder *order)
{
  SpwTarget *unused = NULL;
  int error;

  for (SpwTarget *target = targets; target < targets + MAX_TARGETS; target++)
    if (target->pid == 0)
      unused = target;
    else if (target->pid == order->pid && target->start_ticks == order->start_ticks)
      return target;

  error = unused != NULL ? spw_target_open (unused, order->pid, order->start_ticks) : EMFILE;
  if (error == 0)
    return unused;

  report_failure (order->pid, error);
  return NULL;
}

/* Reports a failure, and lets go of the target then. */
static bool
pause_target (SpwTarget *target, double now_s)
{
  int error = spw_target_pause (target, now_s);

  if (error == 0)
    return true;

  report_failure (target->pid, error);
  let_go (target);
  return false;
}

static void
obey (const SpwSentinelOrder *order, double now_s)
{
  SpwTarget *target = order->kind != SPW_ORDER_DISARM ? find_target (order) : NULL;

  if (order->kind == SPW_ORDER_ARM || order->kind == SPW_ORDER_DISARM)
    {
      /* The last target stays paused, but is no longer the OOM killer's first choice. */
      if (target != armed && armed != NULL)
        {
          spw_target_restore_oom_score (armed);
          disarm ();
        }
      armed = target;
      if (target != NULL)
        arming = *order;
      armed_s = now_s;
    }
  else if (target != NULL && order->kind == SPW_ORDER_ADOPT)
    {
      target->is_held = target->has_stopped = true;
      target->is_paused = order->is_paused;
      target->oom_score = order->oom_score;
    }
  else if (target != NULL && pause_target (target, now_s))
    report (target->is_paused ? SPW_REPORT_PAUSED : SPW_REPORT_MARKED, target);
}

static void
pause_for_danger (SpwTarget *target, double now_s)
{
  bool was_paused = target->is_paused;

  if (!pause_target (target, now_s))
    return;

  spw_target_raise_oom_score (target);
  target->danger_s = now_s;
  report (target->is_paused && !was_paused ? SPW_REPORT_DANGER : SPW_REPORT_MARKED, target);
}

/* Asks the target to end, and resumes it, since a stopped process does not act on SIGTERM. */
static void
end (SpwTarget *target, double now_s)
{
  spw_target_signal (target, SIGTERM);
  spw_target_signal (target, SIGCONT);
  target->ended_s = now_s;
  rest_until_s = now_s + SPW_REST_S;
  report (SPW_REPORT_ENDED, target);
  disarm ();
}

static void
judge_room (double now_s)
{
  SpwStep step;

  if (armed == NULL || now_s < rest_until_s || armed->ended_s != 0)
    return;

  step = spw_room_choose_step (&trace, arming.limit,
                               armed->danger_s != 0 ? now_s - armed->danger_s : -1, arming.may_end);
  if (step == SPW_STEP_PAUSE)
    pause_for_danger (armed, now_s);
  else if (step == SPW_STEP_END)
    end (armed, now_s);
}

static bool
was_resumed (const SpwTarget *target, char state, double now_s)
{
  if (target->has_stopped)
    return state != 'T';

  return (state == 'R' || state == 'S') && now_s - target->held_s > STOPS_WITHIN_S;
}

/* Checks on a held target, which may have gone, been resumed, or ignored SIGTERM. */
static void
follow (SpwTarget *target, double now_s)
{
  char state = spw_target_read_state (target);

  if (target->ended_s != 0)
    {
      if (state != 'X' && now_s - target->ended_s < KILL_AFTER_S && room >= arming.limit / 2)
        return;

      spw_target_signal (target, SIGKILL);
      spw_target_close (target);
      armed = armed != target ? armed : NULL;
    }
  else if (state == 'X' || was_resumed (target, state, now_s))
    {
      /* A stop may still be on its way to a process that is busy in the kernel. */
      spw_target_signal (target, SIGCONT);
      report (state == 'X' ? SPW_REPORT_GONE : SPW_REPORT_RESUMED, target);
      let_go (target);
    }
  else
    target->has_stopped |= state == 'T';
}

static void
read_room (double now_s)
{
  static char meminfo[8192], arcstats[32768];

  room = spw_room_parse (spw_read_text (meminfo_fd, meminfo, sizeof meminfo),
                         spw_read_text (arcstats_fd, arcstats, sizeof arcstats));
  spw_room_trace_add (&trace, now_s, room);
}

/* Returns the milliseconds until it should be called again, or -1 if there is nothing to watch. */
static int
tick (double now_s)
{
  int wait_ms = -1;

  if (now_s - armed_s > arming.valid_s)
    disarm ();

  read_room (now_s);
  for (SpwTarget *target = targets; target < targets + MAX_TARGETS; target++)
    if (target->is_held)
      {
        wait_ms = FAR_TICK_MS;
        follow (target, now_s);
      }
  judge_room (now_s);

  if (armed == NULL && now_s >= rest_until_s)
    return wait_ms;

  return room < NEAR_LIMITS * arming.limit ? NEAR_TICK_MS : FAR_TICK_MS;
}

static void
release_all (void)
{
  for (SpwTarget *target = targets; target < targets + MAX_TARGETS; target++)
    if (target->is_held)
      {
        spw_target_restore_oom_score (target);
        if (target->is_paused && target->ended_s == 0 && spw_target_signal (target, SIGCONT) == 0)
          report (SPW_REPORT_RELEASED, target);
      }
}

/* Leaves the session's process group and its signals, so that it outlives whatever ends that. */
static void
set_up (void)
{
  static const int ignored[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGTSTP };

  setsid ();
  for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
    signal (ignored[i], SIG_IGN);

  fcntl (STDOUT_FILENO, F_SETFL, O_NONBLOCK);
  meminfo_fd = open ("/proc/meminfo", O_RDONLY);
  arcstats_fd = open ("/proc/spl/kstat/zfs/arcstats", O_RDONLY);
  send_report ((SpwSentinelReport){
      SPW_REPORT_READY, .error = mlockall (MCL_CURRENT | MCL_FUTURE) != 0 ? errno : 0 });
}

int
main (int argc, char **argv)
{
  struct pollfd input = { STDIN_FILENO, POLLIN };
  SpwSentinelOrder order;

  if (argc != 2 || strcmp (argv[1], SPW_ORDERS_VERSION) != 0)
    {
      fputs ("spillway-sentinel: only Spillway's guard of the same release can run this\n", stderr);
      return EXIT_USAGE;
    }

  set_up ();
  for (;;)
    {
      if (poll (&input, 1, tick (get_time ())) <= 0)
        continue;
      if (read (STDIN_FILENO, &order, sizeof order) != sizeof order)
        break;
      obey (&order, get_time ());
    }

  release_all ();
  return EXIT_SUCCESS;
}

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
#include "watcher/sentinel/spw-victim.h"

#define MAX_VICTIMS 32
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

static SpwVictim victims[MAX_VICTIMS];
static SpwVictim *target; /* NULL unless it is armed */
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

/* The output does not block, so a session that reads nothing only loses its reports. */
static void
send_report (SpwSentinelReport report)
{
  report.room = room;
  if (write (STDOUT_FILENO, &report, sizeof report) < 0)
    return;
}

static void
report (SpwReportKind kind, const SpwVictim *victim)
{
  send_report ((SpwSentinelReport){ kind, victim->pid, 0, victim->oom_score });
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
  if (target != NULL && !target->is_held)
    spw_victim_close (target);
  else if (target != NULL)
    target->braked_s = 0;
  target = NULL;
}

static void
let_go (SpwVictim *victim)
{
  spw_victim_restore_oom_score (victim);
  spw_victim_close (victim);
  if (target == victim)
    target = NULL;
}

/* The process that @order names, which is opened if need be. NULL after reporting why not. */
static SpwVictim *
find_victim (const SpwSentinelOrder *order)
{
  SpwVictim *unused = NULL;
  int error;

  for (SpwVictim *victim = victims; victim < victims + MAX_VICTIMS; victim++)
    if (victim->pid == 0)
      unused = victim;
    else if (victim->pid == order->pid && victim->start_ticks == order->start_ticks)
      return victim;

  error = unused != NULL ? spw_victim_open (unused, order->pid, order->start_ticks) : EMFILE;
  if (error == 0)
    return unused;

  report_failure (order->pid, error);
  return NULL;
}

/* Reports a failure, and lets go of the victim then. */
static bool
pause_victim (SpwVictim *victim, double now_s)
{
  int error = spw_victim_pause (victim, now_s);

  if (error == 0)
    return true;

  report_failure (victim->pid, error);
  let_go (victim);
  return false;
}

static void
obey (const SpwSentinelOrder *order, double now_s)
{
  SpwVictim *victim = order->kind != SPW_ORDER_DISARM ? find_victim (order) : NULL;

  if (order->kind == SPW_ORDER_ARM || order->kind == SPW_ORDER_DISARM)
    {
      /* Who is no longer the suspect stays paused, but is not the OOM killer's first choice. */
      if (victim != target && target != NULL)
        {
          spw_victim_restore_oom_score (target);
          disarm ();
        }
      target = victim;
      if (victim != NULL)
        arming = *order;
      armed_s = now_s;
    }
  else if (victim != NULL && order->kind == SPW_ORDER_ADOPT)
    {
      victim->is_held = victim->has_stopped = true;
      victim->is_paused = order->is_paused;
      victim->oom_score = order->oom_score;
    }
  else if (victim != NULL && pause_victim (victim, now_s))
    report (victim->is_paused ? SPW_REPORT_PAUSED : SPW_REPORT_MARKED, victim);
}

static void
brake (SpwVictim *victim, double now_s)
{
  bool was_paused = victim->is_paused;

  if (!pause_victim (victim, now_s))
    return;

  spw_victim_raise_oom_score (victim);
  victim->braked_s = now_s;
  report (victim->is_paused && !was_paused ? SPW_REPORT_BRAKED : SPW_REPORT_MARKED, victim);
}

/* A stopped process acts on SIGTERM only once it is resumed. */
static void
end (SpwVictim *victim, double now_s)
{
  spw_victim_signal (victim, SIGTERM);
  spw_victim_signal (victim, SIGCONT);
  victim->ended_s = now_s;
  rest_until_s = now_s + SPW_REST_S;
  report (SPW_REPORT_ENDED, victim);
  disarm ();
}

static void
judge_room (double now_s)
{
  SpwStep step;

  if (target == NULL || now_s < rest_until_s || target->ended_s != 0)
    return;

  step = spw_room_choose_step (
      &trace, arming.limit, target->braked_s != 0 ? now_s - target->braked_s : -1, arming.may_end);
  if (step == SPW_STEP_PAUSE)
    brake (target, now_s);
  else if (step == SPW_STEP_END)
    end (target, now_s);
}

static bool
was_resumed (const SpwVictim *victim, char state, double now_s)
{
  if (victim->has_stopped)
    return state != 'T';

  return (state == 'R' || state == 'S') && now_s - victim->held_s > STOPS_WITHIN_S;
}

/* Sees to a victim that we hold, which may have gone, been resumed, or ignored its end. */
static void
follow (SpwVictim *victim, double now_s)
{
  char state = spw_victim_read_state (victim);

  if (victim->ended_s != 0)
    {
      if (state != 'X' && now_s - victim->ended_s < KILL_AFTER_S && room >= arming.limit / 2)
        return;

      spw_victim_signal (victim, SIGKILL);
      spw_victim_close (victim);
      target = target != victim ? target : NULL;
    }
  else if (state == 'X' || was_resumed (victim, state, now_s))
    {
      /* A stop may still be on its way to a process that is busy in the kernel. */
      spw_victim_signal (victim, SIGCONT);
      report (state == 'X' ? SPW_REPORT_GONE : SPW_REPORT_RESUMED, victim);
      let_go (victim);
    }
  else
    victim->has_stopped |= state == 'T';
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
  for (SpwVictim *victim = victims; victim < victims + MAX_VICTIMS; victim++)
    if (victim->is_held)
      {
        wait_ms = FAR_TICK_MS;
        follow (victim, now_s);
      }
  judge_room (now_s);

  if (target == NULL && now_s >= rest_until_s)
    return wait_ms;

  return room < NEAR_LIMITS * arming.limit ? NEAR_TICK_MS : FAR_TICK_MS;
}

static void
release_all (void)
{
  for (SpwVictim *victim = victims; victim < victims + MAX_VICTIMS; victim++)
    if (victim->is_held)
      {
        spw_victim_restore_oom_score (victim);
        if (victim->is_paused && victim->ended_s == 0 && spw_victim_signal (victim, SIGCONT) == 0)
          report (SPW_REPORT_RELEASED, victim);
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

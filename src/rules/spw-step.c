/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-step.h"

/* Long enough for the next reading and for a stop, and no longer, so that a load which fits
 * finishes. */
#define LOOK_AHEAD_S 0.5

/* How long a pause is given to stop the fall, and to bring room back. */
#define NEXT_PAUSE_AFTER_S 0.2
#define END_AFTER_S 2

/* The machine thrashes if programs wait for memory for this share of each window. */
#define STALL_SHARE 0.1
#define STALL_WINDOW_S 2
#define THRASHES_AFTER_S 4

/* Timers jitter: a reading that is a hair early must not cost a whole interval. */
#define SLACK_S 0.02

/* @stall_us is as spw_room_parse_stall() gives it. */
void
spw_ram_watch_add (SpwRamWatch *self, double now_s, int64_t room, int64_t stall_us)
{
  double span_s = now_s - self->window_s + SLACK_S;
  bool can_stall = stall_us >= 0 && spw_room_is_scarce (room, self->total);
  bool has_window = can_stall && self->window_stall_us > 0;

  self->now_s = now_s;
  spw_room_trace_add (&self->room, now_s, room);
  if (has_window && span_s < STALL_WINDOW_S)
    return;

  if (!has_window || (double) (stall_us - self->window_stall_us) < STALL_SHARE * span_s * 1e6)
    self->stalled_s = now_s;
  self->window_s = now_s;
  self->window_stall_us = can_stall ? stall_us : 0;
}

bool
spw_ram_watch_is_running_out (const SpwRamWatch *self)
{
  return spw_room_trace_falls_short (&self->room, spw_room_get_limit (self->total), LOOK_AHEAD_S);
}

static bool
thrashes_since (const SpwRamWatch *ram, double since_s)
{
  double start_s = since_s > ram->stalled_s ? since_s : ram->stalled_s;

  return ram->window_s - start_s + SLACK_S >= THRASHES_AFTER_S;
}

/* The time since any of the @targets was last marked. */
static double
measure_wait (const SpwRamWatch *ram, SpwTarget *const *targets, int n_targets)
{
  double wait_s = SPW_REST_S;

  for (int i = 0; i < n_targets; i++)
    if (targets[i]->is_marked && ram->now_s - targets[i]->marked_s < wait_s)
      wait_s = ram->now_s - targets[i]->marked_s;

  return wait_s + SLACK_S;
}

/* The first target is paused when room runs out. The next is only if that has not stopped the fall.
 * Returns -1 for none. */
static int
choose_pause (const SpwRamWatch *ram, SpwTarget *const *targets, int n_targets)
{
  int64_t fall = spw_room_trace_get (&ram->room, 1) - spw_room_trace_get (&ram->room, 0);
  bool goes_on = fall > spw_room_get_limit (ram->total) / 100 &&
                 measure_wait (ram, targets, n_targets) >= NEXT_PAUSE_AFTER_S;

  for (int i = 0; i < n_targets && spw_ram_watch_is_running_out (ram); i++)
    if (!targets[i]->is_marked && (i == 0 || goes_on))
      return i;

  return -1;
}

static int
choose_unmark (const SpwRamWatch *ram, SpwTarget *const *targets, int n_targets)
{
  for (int i = 0; i < n_targets && !spw_ram_watch_is_running_out (ram); i++)
    if (targets[i]->is_marked && spw_room_trace_get (&ram->room, 0) >
                                     targets[i]->marked_room + spw_room_get_limit (ram->total))
      return i;

  return -1;
}

/* The largest paused job that may go. */
static int
choose_end (const SpwRamWatch *ram, SpwTarget *const *targets, int n_targets, SpwStep *step)
{
  bool stays_short = spw_room_trace_get (&ram->room, 0) < spw_room_get_limit (ram->total) &&
                     measure_wait (ram, targets, n_targets) >= END_AFTER_S;
  int chosen = -1;

  for (int i = 0; i < n_targets && ram->now_s >= ram->rest_until_s; i++)
    {
      const SpwTarget *target = targets[i];
      bool is_for_room = stays_short && target->is_marked && target->permit.may_end_if_short;
      bool is_for_stall = target->is_paused && target->permit.may_end_if_thrashing &&
                          thrashes_since (ram, target->paused_s);

      if ((is_for_room || is_for_stall) &&
          (chosen < 0 || target->permit.size > targets[chosen]->permit.size))
        {
          chosen = i;
          *step = is_for_room ? SPW_STEP_END : SPW_STEP_END_THRASHING;
        }
    }

  return chosen;
}

static void
mark (SpwTarget *target, const SpwRamWatch *ram)
{
  if (!target->is_paused)
    target->paused_s = ram->now_s;
  target->is_paused = target->is_marked = true;
  target->marked_s = ram->now_s;
  target->marked_room = spw_room_trace_get (&ram->room, 0);
}

/* Returns what to do by the newest reading, and sets @index to the target that it is done to. It
 * notes the step in both. The @targets come in the order of their blame. */
SpwStep
spw_step_take (SpwRamWatch *ram, SpwTarget *const *targets, int n_targets, int *index)
{
  SpwStep step = SPW_STEP_WAIT;

  if (spw_room_trace_get (&ram->room, 0) < 0)
    return SPW_STEP_WAIT;

  if ((*index = choose_pause (ram, targets, n_targets)) >= 0)
    {
      mark (targets[*index], ram);
      return SPW_STEP_PAUSE;
    }

  if ((*index = choose_unmark (ram, targets, n_targets)) >= 0)
    {
      targets[*index]->is_marked = false;
      return SPW_STEP_UNMARK;
    }

  if ((*index = choose_end (ram, targets, n_targets, &step)) >= 0)
    ram->rest_until_s = ram->now_s + SPW_REST_S;

  return step;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A process that the sentinel can pause, resume and end through descriptors that are already open,
 * and so never hits another that has got its PID. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed memory is a closed one. */
typedef struct
{
  int64_t start_ticks;
  int32_t pid;
  int pidfd;
  int stat_fd;
  int oom_fd;        /* -1 if its score may not be written */
  int32_t oom_score; /* its own, while ours is in force; else SPW_OOM_SCORE_UNCHANGED */

  bool is_held;     /* we have paused it or raised its score, and must undo that */
  bool is_paused;   /* by us, and not by its user */
  bool has_stopped; /* it has been seen to */
  double held_s;
  double danger_s; /* when room ran out; 0 if it has not */
  double ended_s;  /* when it was asked to end; 0 if it was not */
} SpwTarget;

int spw_target_open (SpwTarget *self, int32_t pid, int64_t start_ticks);
void spw_target_close (SpwTarget *self);
char spw_target_read_state (const SpwTarget *self);
int spw_target_signal (const SpwTarget *self, int number);
int spw_target_pause (SpwTarget *self, double now_s);
void spw_target_raise_oom_score (SpwTarget *self);
void spw_target_restore_oom_score (SpwTarget *self);

const char *spw_read_text (int fd, char *buffer, int size);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the guard has done to a process is written down before it is done, so that the next guard or
 * `resume` can undo it after any crash. This needs only libc, since the sentinel writes it. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The OOM score that makes a process the OOM killer's first choice. */
#define SPW_OOM_FIRST_CHOICE 1000

/* It is stored as it is, in a folder that a reboot empties. */
typedef struct
{
  int64_t pid;
  int64_t start_ticks;
  int64_t job;       /* the PID of one process that was paused with it, the same for all */
  int64_t oom_score; /* its own */
  int64_t is_paused; /* by the guard, and not by its user */
  int64_t room;      /* at a pause for a danger; else -1 */
} SpwPauseRecord;

/* Takes @fd, which holds the record's lock. */
typedef void (*SpwPauseRecordFunc) (const SpwPauseRecord *record, int fd);

int spw_pause_record_write (const SpwPauseRecord *self);
bool spw_pause_record_rewrite (const SpwPauseRecord *self, int fd);
bool spw_pause_record_read (SpwPauseRecord *self, int64_t pid, int64_t start_ticks);
void spw_pause_record_remove (const SpwPauseRecord *self);
void spw_pause_record_list_orphans (SpwPauseRecordFunc callback);

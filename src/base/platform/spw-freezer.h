/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Pauses a process with the cgroup freezer, which neither its shell nor its parent notices. The
 * process is moved into a group of its own, just below the one that it is in, so nothing else is
 * frozen. This needs only libc, since the sentinel uses it too. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The group's name goes on with the PID. */
#define SPW_FREEZER_PREFIX "spillway-paused-"

typedef struct
{
  int parent_fd; /* of the group that the process came from */
  char name[32];
} SpwFreezer;

/* After either has returned true, @self must be thawed or closed. */
bool spw_freezer_freeze (SpwFreezer *self, int32_t pid);
bool spw_freezer_find (SpwFreezer *self, int32_t pid);

void spw_freezer_thaw (SpwFreezer *self);
void spw_freezer_close (SpwFreezer *self);

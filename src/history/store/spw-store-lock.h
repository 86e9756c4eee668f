/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Makes one of the processes that keep a store its writer. The others wait their turn. */

#pragma once

#include <glib.h>

typedef enum
{
  SPW_TURN_FAILED,   /* with an error */
  SPW_TURN_WAIT,     /* another process writes */
  SPW_TURN_FIRST,    /* ours, and nobody was watching: open episodes have broken off */
  SPW_TURN_HANDOVER, /* ours, and the watch was never broken: open episodes go on */
} SpwTurn;

/* Starts as SPW_STORE_LOCK_INIT. */
typedef struct
{
  int fd;
  gboolean has_waited;
} SpwStoreLock;

#define SPW_STORE_LOCK_INIT                                                                        \
  {                                                                                                \
    -1, FALSE                                                                                      \
  }

SpwTurn spw_store_lock_take (SpwStoreLock *self, const char *store_path, GError **error);
void spw_store_lock_release (SpwStoreLock *self);
gboolean spw_store_is_kept (const char *store_path);
void spw_store_lock_set_left_cleanly (SpwStoreLock *self, gboolean has_left);
gboolean spw_store_was_left_cleanly (const char *store_path);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The thread that owns a store, so that no disk ever holds the main thread up. It opens the store
 * when it first needs it, and sets aside one that it cannot use. */

#pragma once

#include <gio/gio.h>

#include "history/spw-past.h"

typedef enum
{
  SPW_CHORE_WRITE,
  SPW_CHORE_READ,
  SPW_CHORE_CLEAR,
} SpwChoreKind;

typedef struct
{
  SpwChoreKind kind;
  GPtrArray *entries; /* of SpwEntry: to write, or to read as if they had been */
  char *gpu_at_risk;
  SpwPast *past; /* to fill in */

  /* What opening the store brought to light, if this chore did that. Each is nullable. */
  char *notice;
  char *frozen_gpu;
  gint64 frozen_ms;
} SpwChore;

typedef struct _SpwKeeper SpwKeeper;

SpwKeeper *spw_keeper_new (const char *path);
void spw_keeper_free (SpwKeeper *self);
void spw_keeper_add (SpwKeeper *self,
                     const SpwChore *chore,
                     GAsyncReadyCallback callback,
                     gpointer user_data);

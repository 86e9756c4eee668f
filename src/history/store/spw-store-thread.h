/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The thread that owns a store, so that no disk ever holds a session up. It opens the store when it
 * first needs it, and sets aside one that it cannot use. */

#pragma once

#include <gio/gio.h>

#include "history/spw-history-range.h"

typedef enum
{
  SPW_STORE_WRITE,
  SPW_STORE_READ,
  SPW_STORE_CLEAR,
} SpwStoreRequestKind;

typedef struct
{
  SpwStoreRequestKind kind;
  GPtrArray *entries; /* of SpwEntry: to write, or to read as if they had been */
  char *gpu_at_risk;
  SpwHistoryRange *range; /* to fill in */
  GStrv gone_gpus;        /* whose episodes are to be ended; nullable */
  gboolean lets_go;       /* closes the store afterwards */

  /* What opening the store brought to light, if this request did that. Each is nullable. */
  char *notice;
  SpwFreeze freeze;
} SpwStoreRequest;

typedef struct _SpwStoreThread SpwStoreThread;

SpwStoreThread *spw_store_thread_new (const char *path, gboolean continues);
void spw_store_thread_free (SpwStoreThread *self);
void spw_store_thread_add (SpwStoreThread *self,
                           const SpwStoreRequest *request,
                           GAsyncReadyCallback callback,
                           gpointer user_data);

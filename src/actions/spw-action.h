/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the user can ask a source to do, and how that can come out. */

#pragma once

#include <gio/gio.h>

#include "snapshot/spw-snapshot.h"

typedef enum
{
  SPW_ACTION_END,
  SPW_ACTION_UNLOAD,
} SpwActionKind;

typedef struct
{
  SpwActionKind kind;

  gint64 pid;
  gint64 start_ticks; /* unknown to take the start that the process has in the newest sample */
  gboolean force;

  const char *server; /* its URL */
  const char *model;
} SpwAction;

typedef enum
{
  SPW_OUTCOME_FAILED, /* with an error */
  SPW_OUTCOME_DONE,
  SPW_OUTCOME_STILL_RUNNING, /* the process has the signal, but has not ended */
  SPW_OUTCOME_RELOADED,      /* the model went, and a client brought it back */
} SpwOutcome;

SpwOutcome spw_outcome_propagate (GAsyncResult *result, GError **error);
char *spw_describe_outcome (const SpwAction *action, const char *label, SpwOutcome outcome);
char *spw_describe_ending (const SpwSnapshot *snapshot, const SpwProcessSample *app);

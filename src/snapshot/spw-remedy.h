/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the guard has done about a GPU, or why it has done nothing. */

#pragma once

#include "snapshot/spw-snapshot.h"

/* Each mode includes those before it. */
typedef enum
{
  SPW_GUARD_OFF,
  SPW_GUARD_UNLOAD,
  SPW_GUARD_PAUSE,
  SPW_GUARD_END,
  SPW_N_GUARD_MODES
} SpwGuardMode;

typedef enum
{
  SPW_REMEDY_NONE,
  SPW_REMEDY_UNLOAD,
  SPW_REMEDY_PAUSE,
  SPW_REMEDY_RESUME,
  SPW_REMEDY_END,
} SpwRemedyKind;

/* docs/guard.md defines the first three. */
typedef enum
{
  SPW_CAUSE_SQUEEZE,
  SPW_CAUSE_RUNAWAY,
  SPW_CAUSE_DANGER,
  SPW_CAUSE_USER,     /* somebody resumed it */
  SPW_CAUSE_STOPPING, /* the guard itself stops */
} SpwCause;

/* What keeps the guard from the culprit. */
typedef enum
{
  SPW_OBSTACLE_NONE,
  SPW_OBSTACLE_PROTECTED,
  SPW_OBSTACLE_UNKNOWN,
  SPW_OBSTACLE_OUT_OF_REACH,
  SPW_OBSTACLE_GAVE_UP,
} SpwObstacle;

/* It owns its texts, each of which is nullable but the GPU's id. */
typedef struct
{
  SpwRemedyKind kind;
  SpwCause cause;
  SpwObstacle obstacle;
  gboolean is_dry_run;
  gint64 time_ms; /* Unix time */
  char *device_id;

  /* What it was done to. */
  gint64 pid;
  gint64 start_ticks;
  char *label;
  char *server;
  char *model;
  gint64 size;

  char *culprit; /* its label */
  gint64 figure; /* the culprit's growth, the spill's growth, or the room, as the cause is */
  char *reason;  /* all that as sentences, once it has been worded */
} SpwRemedy;

const char *spw_guard_mode_to_string (SpwGuardMode mode);
gboolean spw_guard_mode_parse (const char *text, SpwGuardMode *mode);
const char *spw_remedy_kind_to_string (SpwRemedyKind kind);
SpwRemedyKind spw_remedy_kind_from_string (const char *name);

/* Each returns: (transfer full) */
SpwRemedy *spw_remedy_new (SpwRemedyKind kind, SpwCause cause, const char *device_id);
SpwRemedy *spw_remedy_copy (const SpwRemedy *self);
void spw_remedy_free (SpwRemedy *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwRemedy, spw_remedy_free)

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

/* docs/dev/guard.md defines the situations. */
typedef enum
{
  SPW_CAUSE_SQUEEZE,
  SPW_CAUSE_RUNAWAY,
  SPW_CAUSE_DANGER,
  SPW_CAUSE_THRASHING,
  SPW_CAUSE_SHORTAGE,     /* room is short, and no job has grown */
  SPW_CAUSE_RESTART,      /* of a job that the guard has ended */
  SPW_CAUSE_NEXT_COMMAND, /* of a shell whose last one the guard has stopped */
  SPW_CAUSE_CLAIM,
  SPW_CAUSE_CRASH, /* a guard that has died had paused it */

  /* Why a pause is over. */
  SPW_CAUSE_ROOM_IS_BACK,
  SPW_CAUSE_CLAIM_IS_OVER,
  SPW_CAUSE_USER,     /* somebody resumed it */
  SPW_CAUSE_STOPPING, /* the guard itself stops */
  SPW_CAUSE_EXIT,     /* the job has gone */
} SpwCause;

/* What keeps the guard from the culprit. */
typedef enum
{
  SPW_OBSTACLE_NONE,
  SPW_OBSTACLE_PROTECTED,
  SPW_OBSTACLE_UNKNOWN,
  SPW_OBSTACLE_OUT_OF_REACH,
  SPW_OBSTACLE_GAVE_UP,
  SPW_N_OBSTACLES
} SpwObstacle;

typedef struct
{
  gint64 pid;
  gint64 start_ticks;
} SpwProcessId;

/* It owns its texts, each of which is nullable but the GPU's id. */
typedef struct
{
  SpwRemedyKind kind;
  SpwCause cause;
  SpwObstacle obstacle;
  gboolean is_dry_run;
  gint64 time_ms; /* Unix time */
  char *device_id;

  /* What it was done to. Of a job, that is its largest process. */
  gint64 pid;
  gint64 start_ticks;
  char *label;
  char *server;
  char *model;
  gint64 size;

  char *culprit; /* its label, or that of the job which it follows or takes room from */
  gint64 grew;   /* the culprit's growth */
  gint64 figure; /* the spill's growth, or the room, as the cause is */
  char *reason;  /* all that as sentences, once it has been worded */

  /* These stay within the guard. */
  gint32 serial;      /* of the job; 0 for none */
  GArray *processes;  /* of SpwProcessId: all of the job's; nullable */
  gboolean is_frozen; /* a pause needed no signal */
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

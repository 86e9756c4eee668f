/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Ranks the jobs whose GPU memory is taking the RAM. A job that has not grown is never among them.
 */

#pragma once

#include "rules/spw-guard-context.h"

typedef enum
{
  SPW_BLAME_NONE,
  SPW_BLAME_GREW,    /* within the last minute, and has settled */
  SPW_BLAME_RESUMED, /* by somebody who accepts what it has taken so far */
  SPW_BLAME_PAUSED,  /* by the guard, while it grew */
  SPW_BLAME_GROWING,
} SpwBlameKind;

typedef struct
{
  SpwBlameKind kind;
  SpwGuardJob *job; /* NULL for memory that no visible process explains */
  guint gpu;        /* where it has grown most */
  gint64 grew_there;
  SpwCulprit growth; /* on all GPUs, as far as that can have taken RAM */
  gint64 grew;       /* the figure to tell */
  gboolean is_negligible;
  gboolean was_just_resumed; /* by the guard, so that no sample can show its growth yet */
} SpwBlame;

gint64 spw_guard_get_held_in_ram (const SpwGuardContext *context, guint gpu);

/* Returns: (transfer full) */
GArray *spw_guard_list_blame (const SpwGuardContext *context);

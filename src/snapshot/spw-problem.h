/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Something that keeps Spillway from a reading. Code goes by a problem's code, never by its text.
 */

#pragma once

#include "base/spw-fields.h"

/* docs/dev/json.md lists their names, which are public. */
typedef enum
{
  SPW_PROBLEM_UNREADABLE, /* the default for a driver's own explanation */
  SPW_PROBLEM_NO_GPU,
  SPW_PROBLEM_NO_MEMORY_FIGURES,
  SPW_PROBLEM_NO_ACCESS,
  SPW_PROBLEM_NEEDS_ROOT,
  SPW_PROBLEM_LIBRARY,
  SPW_PROBLEM_STARTING,
  SPW_PROBLEM_STALLED,
  SPW_PROBLEM_HELD_UP,
  SPW_PROBLEM_UNBOUND,
  SPW_PROBLEM_SLOW_SCAN,
  SPW_PROBLEM_SLOW_CLIENT,
  SPW_PROBLEM_SLOW_CLAIMS,
  SPW_PROBLEM_HIDDEN_PROCESSES,
  SPW_PROBLEM_HOST_PIDS,
  SPW_PROBLEM_SANDBOX,
  SPW_PROBLEM_CONNECTION,
  SPW_PROBLEM_SERVER,
  SPW_PROBLEM_GUARD,
  SPW_PROBLEM_LEFTOVERS,
  SPW_PROBLEM_HEALTH,
  SPW_PROBLEM_PROGRAM_FAULT,
  SPW_PROBLEM_CUT_SHORT, /* a list is longer than docs/dev/limits.md allows */
} SpwProblemCode;

typedef struct
{
  char *source;   /* the part that ran into it, such as a driver's name */
  char *device;   /* NULL if it concerns the whole machine */
  char *message;  /* a sentence naming cause and remedy */
  char *code;     /* as text, since a newer release may have sent it; nullable */
  char *severity; /* "note", "warning" or "error"; nullable */
} SpwProblem;

extern const SpwField spw_problem_fields[];

/* Returns: (transfer full) */
SpwProblem *
spw_problem_new (SpwProblemCode code, const char *source, const char *device, const char *message);
void spw_problem_free (SpwProblem *self);
void spw_problem_infer_code (SpwProblem *self);
gboolean spw_problem_is (const SpwProblem *self, SpwProblemCode code);
gboolean spw_problem_is_note (const SpwProblem *self);

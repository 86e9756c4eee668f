/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-problem.h"

#include "base/spw-text.h"

const SpwField spw_problem_fields[] = {
  SPW_FIELD (SpwProblem, source, TEXT),   SPW_FIELD (SpwProblem, device, TEXT),
  SPW_FIELD (SpwProblem, message, TEXT),  SPW_FIELD (SpwProblem, code, TEXT),
  SPW_FIELD (SpwProblem, severity, TEXT), { NULL },
};

/* An error leaves a GPU unwatched, a warning leaves a part of the picture out, and a note needs
 * no remedy. */
static const struct
{
  const char *name;
  const char *severity;
  const char *own_source; /* a source that has no other problem; nullable */
} codes[] = {
  [SPW_PROBLEM_UNREADABLE] = { "unreadable", "error" },
  [SPW_PROBLEM_NO_GPU] = { "no-gpu", "error" },
  [SPW_PROBLEM_NO_MEMORY_FIGURES] = { "no-memory-figures", "error" },
  [SPW_PROBLEM_NO_ACCESS] = { "no-access", "warning" },
  [SPW_PROBLEM_NEEDS_ROOT] = { "needs-root", "warning" },
  [SPW_PROBLEM_LIBRARY] = { "library", "error" },
  [SPW_PROBLEM_STARTING] = { "starting", "note", "start" },
  [SPW_PROBLEM_STALLED] = { "stalled", "error" },
  [SPW_PROBLEM_HELD_UP] = { "held-up", "warning" },
  [SPW_PROBLEM_UNBOUND] = { "unbound", "note" },
  [SPW_PROBLEM_SLOW_SCAN] = { "slow-scan", "warning" },
  [SPW_PROBLEM_SLOW_CLIENT] = { "slow-client", "warning" },
  [SPW_PROBLEM_SLOW_CLAIMS] = { "slow-claims", "warning", "claims" },
  [SPW_PROBLEM_HIDDEN_PROCESSES] = { "hidden-processes", "note" },
  [SPW_PROBLEM_HOST_PIDS] = { "host-pids", "warning", "container" },
  [SPW_PROBLEM_SANDBOX] = { "sandbox", "warning", "sandbox" },
  [SPW_PROBLEM_CONNECTION] = { "connection", "error", "connection" },
  [SPW_PROBLEM_SERVER] = { "server", "warning", "servers" },
  [SPW_PROBLEM_GUARD] = { "guard", "warning", "guard" },
  [SPW_PROBLEM_LEFTOVERS] = { "leftovers", "warning" },
  [SPW_PROBLEM_HEALTH] = { "health", "warning" },
  [SPW_PROBLEM_PROGRAM_FAULT] = { "program-fault", "note" },
  [SPW_PROBLEM_CUT_SHORT] = { "cut-short", "warning", "limits" },
};

static void
set_code (SpwProblem *self, SpwProblemCode code)
{
  g_free (self->severity);
  self->code = g_strdup (codes[code].name);
  self->severity = g_strdup (codes[code].severity);
}

/* @source is NULL for a code that has a source of its own. @device is nullable. */
SpwProblem *
spw_problem_new (SpwProblemCode code, const char *source, const char *device, const char *message)
{
  SpwProblem *self = g_new0 (SpwProblem, 1);

  self->source = g_strdup (source != NULL ? source : codes[code].own_source);
  self->device = g_strdup (device);
  self->message = spw_text_clean (message, SPW_TEXT_MAX);
  set_code (self, code);

  return self;
}

void
spw_problem_free (SpwProblem *self)
{
  spw_fields_clear (spw_problem_fields, self);
  g_free (self);
}

/* Gives a problem that was written without a code the one that its source implies, if any. */
void
spw_problem_infer_code (SpwProblem *self)
{
  for (guint i = 0; self->code == NULL && self->source != NULL && i < G_N_ELEMENTS (codes); i++)
    if (g_strcmp0 (codes[i].own_source, self->source) == 0)
      set_code (self, i);
}

gboolean
spw_problem_is (const SpwProblem *self, SpwProblemCode code)
{
  return g_strcmp0 (self->code, codes[code].name) == 0;
}

/* Whether nothing is wrong that the user should see to. */
gboolean
spw_problem_is_note (const SpwProblem *self)
{
  return g_strcmp0 (self->severity, "note") == 0;
}

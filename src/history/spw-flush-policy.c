/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-flush-policy.h"

#define STEADY_FOR_S 60

/* A game streams textures all the time; that is no move. */
#define NOTABLE_MOVE (128 * SPW_MIB)

/* Returns whether this sample must be written now. A change of severity always is. */
gboolean
spw_flush_policy_update (SpwFlushPolicy *self, const SpwBucket *sample, double now_s)
{
  gboolean has_moved = ABS (sample->used.max - self->used) >= NOTABLE_MOVE ||
                       ABS (sample->gtt.max - self->gtt) >= NOTABLE_MOVE;
  gboolean is_news = sample->severity != self->severity;

  if (sample->severity >= SPW_SEVERITY_CRITICAL && (has_moved || sample->severity > self->severity))
    {
      self->used = sample->used.max;
      self->gtt = sample->gtt.max;
      self->until_s = now_s + STEADY_FOR_S;
    }

  self->severity = (SpwSeverity) sample->severity;
  return is_news || now_s < self->until_s;
}

/* Whether a run that stopped now would look like a frozen machine. */
gboolean
spw_flush_policy_is_at_risk (const SpwFlushPolicy *self, double now_s)
{
  return self->severity >= SPW_SEVERITY_CRITICAL && now_s < self->until_s;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Decides what the guard does, as docs/dev/guard.md describes it. It is pure like the other rules,
 * so a recording shows what would have been done. */

#pragma once

#include "rules/spw-step.h"
#include "snapshot/spw-verdict.h"

typedef struct
{
  SpwGuardMode mode;                  /* the strongest of any GPU */
  const char *const *protected_names; /* nullable */
  GHashTable *device_modes; /* id → mode, with "" for the rest; NULL if all have the same */

  /* Nothing is carried out, so the rule also decides what the sentinel would have. */
  gboolean is_dry_run;

  /* These are of a real run. */
  gboolean can_signal;
  gboolean is_root;
  gboolean is_unloading; /* the last unload has no outcome yet */
} SpwGuardPolicy;

/* A job that the sentinel is to pause if room runs out. */
typedef struct
{
  SpwRemedy *pause;
  SpwPermit permit;
  double chosen_s;
} SpwGuardTarget;

typedef struct
{
  GPtrArray *remedies;  /* of SpwRemedy: to carry out now, or with no kind only to tell */
  GArray *targets;      /* of SpwGuardTarget, in the order of their blame */
  double rest_s;        /* for so long, the sentinel is to end nothing */
  gboolean is_restless; /* a job may be about to follow one that was stopped, so sample faster */
} SpwGuardDecision;

typedef struct _SpwGuardRule SpwGuardRule;

/* Returns: (transfer full) */
SpwGuardRule *spw_guard_rule_new (void);
void spw_guard_rule_free (SpwGuardRule *self);
void spw_guard_rule_judge (SpwGuardRule *self,
                           const SpwSnapshot *snapshot,
                           const SpwVerdict *verdict,
                           const SpwGuardPolicy *policy,
                           SpwGuardDecision *decision);
void spw_guard_rule_note (SpwGuardRule *self, const SpwRemedy *remedy);
void spw_guard_rule_disarm (SpwGuardRule *self);

void spw_guard_decision_clear (SpwGuardDecision *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwGuardRule, spw_guard_rule_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwGuardDecision, spw_guard_decision_clear)

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The user's settings, as far as the rules go by them. */

#pragma once

#include "rules/spw-size.h"
#include "snapshot/spw-verdict.h"

typedef struct
{
  SpwSize low;
  SpwSize critical;
} SpwThresholds;

typedef struct
{
  SpwThresholds override; /* for every GPU, from the command line */
  GHashTable *thresholds; /* device id → SpwThresholds */

  gboolean muted;
  gboolean ignores[SPW_SEVERITY_SPILL + 1]; /* the kinds of alert that are turned off */
  gboolean ignores_forecast;
  gboolean ignores_offload;
  GStrv muted_gpus;        /* nullable */
  GStrv expected_programs; /* nullable; they fill memory on purpose */

  /* No setting, but known only on the live machine. It is borrowed, and nullable. */
  GHashTable *needs; /* the PID of a model that is loading → gint64, all that it will hold */
} SpwPolicy;

SpwPolicy *spw_policy_new (void);
void spw_policy_free (SpwPolicy *self);
SpwThresholds spw_policy_get_thresholds (const SpwPolicy *self, const char *device_id);

gint64 spw_policy_get_need (const SpwPolicy *self, gint64 pid);
gboolean spw_policy_mutes (const SpwPolicy *self, const char *device_id);
gboolean spw_policy_expects (const SpwPolicy *self, const char *name);
SpwSeverity spw_policy_choose_alert (const SpwPolicy *self,
                                     SpwLevel level,
                                     SpwSpill spill,
                                     gboolean is_expected);

void spw_thresholds_merge (SpwThresholds *self, const SpwThresholds *other);
gboolean spw_thresholds_check (const SpwThresholds *self, gint64 capacity, GError **error);
void
spw_thresholds_resolve (const SpwThresholds *self, gint64 capacity, gint64 *low, gint64 *critical);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwPolicy, spw_policy_free)

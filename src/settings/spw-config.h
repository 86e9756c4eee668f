/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The settings that watching goes by, as they were at one moment. Immutable and ref-counted. */

#pragma once

#include <gio/gio.h>

#include "rules/spw-policy.h"

#define SPW_EVENT_BIT(kind) (1U << (kind))

typedef struct
{
  SpwPolicy *policy;
  gint64 muted_until; /* Unix time */
  double interval_s;  /* 0 without settings */
  GStrv servers;      /* as they were typed */
  gboolean keeps_history;
  char *alert_command; /* empty for none */
  guint alert_events;  /* of SPW_EVENT_BIT() */

  SpwGuardMode guard;
  GStrv guard_protected;      /* nullable */
  char *guard_complaint;      /* why the guard is off, whatever its setting says; nullable */
  gboolean lacks_protections; /* their setting cannot be read, so no option may turn it on either */
} SpwConfig;

/* Returns: (transfer full) */
SpwConfig *spw_config_read (GSettings *settings, const char *source);
SpwConfig *spw_config_ref (SpwConfig *self);
void spw_config_unref (SpwConfig *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwConfig, spw_config_unref)

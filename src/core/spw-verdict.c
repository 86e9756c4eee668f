/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "core/spw-verdict.h"

const char *
spw_level_to_string (SpwLevel level)
{
  static const char *const names[] = { "unknown", "ok", "low", "critical" };

  return names[level];
}

SpwVerdict *
spw_verdict_new (guint n_devices)
{
  SpwVerdict *self = g_malloc0 (sizeof (SpwVerdict) + n_devices * sizeof (SpwDeviceVerdict));

  self->n_devices = n_devices;

  return self;
}

void
spw_verdict_free (SpwVerdict *self)
{
  g_free (self);
}

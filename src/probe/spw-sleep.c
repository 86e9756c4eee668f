/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-sleep.h"

#include "probe/spw-file.h"

/* For drivers that keep a timer of their own and do not tell its length. */
#define ASSUMED_DELAY_MS 10000
#define LONGEST_DELAY_MS 3600000

/* Covers the reads themselves, the suspend, and the kernel's rounding of timers to a second. */
#define MARGIN_US (2 * G_USEC_PER_SEC)

#define ALERT_AFTER_WAKING_US (4 * G_TIME_SPAN_SECOND)

static gboolean
drives_display (const SpwGpu *gpu)
{
  g_auto (GStrv) connectors = spw_file_list (gpu->card_dir, "card");

  for (guint i = 0; connectors[i] != NULL; i++)
    {
      g_autofree char *dir = g_build_filename (gpu->card_dir, connectors[i], NULL);

      /* A laptop's panel can be wired to both GPUs, and is driven by one. */
      if (spw_file_says (dir, "status", "connected") && !spw_file_says (dir, "enabled", "disabled"))
        return TRUE;
    }

  return FALSE;
}

/* Reads only files that leave the GPU alone. */
SpwPower
spw_power_read (const SpwGpu *gpu)
{
  g_autofree char *status = spw_file_read_line (gpu->dir, "power/runtime_status");
  SpwPower power = { .asleep = status != NULL && g_str_has_prefix (status, "suspend") };
  double delay_ms;

  if (power.asleep || status == NULL || g_str_equal (status, "unsupported") ||
      !spw_file_says (gpu->dir, "power/control", "auto") || drives_display (gpu))
    return power;

  /* A negative delay forbids suspending. */
  delay_ms =
      spw_file_read_scaled (gpu->dir, "power/autosuspend_delay_ms", 1, -INFINITY, LONGEST_DELAY_MS);
  power.may_sleep = !(delay_ms < 0);
  power.delay_us = (gint64) (delay_ms >= 0 ? delay_ms : ASSUMED_DELAY_MS) * 1000;

  return power;
}

/* Call once for each sample, with saw_work telling what the last one showed. */
SpwAccess
spw_pacer_decide (SpwPacer *self, const SpwPower *power, gint64 now_us)
{
  gboolean is_free, is_first = !self->has_read;

  /* Whoever wakes the GPU is about to use it, and may take a moment to begin. */
  if (power->asleep)
    self->alert_until_us = G_MAXINT64;
  else
    self->alert_until_us = MIN (self->alert_until_us, now_us + ALERT_AFTER_WAKING_US);

  is_free = !power->may_sleep || self->saw_work || now_us < self->alert_until_us;
  if (is_free)
    self->quiet_until_us = 0;
  if (power->asleep || now_us < self->quiet_until_us)
    return SPW_ACCESS_NONE;

  /* Rates take two readings, so the first cannot show that there is no work. */
  self->has_read = TRUE;
  if (!is_free && !is_first)
    self->quiet_until_us = now_us + power->delay_us + MARGIN_US;

  return is_free ? SPW_ACCESS_FREE : SPW_ACCESS_BRIEF;
}

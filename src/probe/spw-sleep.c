/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-sleep.h"

#include "probe/spw-file.h"

/* For drivers that keep a timer of their own and do not tell its length. */
#define ASSUMED_DELAY_MS 10000
#define LONGEST_DELAY_MS 3600000

/* Covers the reads themselves, the suspend, and the kernel's rounding of timers to a second. */
#define MARGIN_US (2 * G_USEC_PER_SEC)

/* A load that gives no sign in a pause is seen only at its end, so pauses grow to at most this many
 * times the first. */
#define MAX_PAUSE_FACTOR 5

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

static gint64
get_pause_us (const SpwPacer *self, const SpwPower *power)
{
  gint64 factor = self->ability == SPW_SLEEP_UNTIMED ? 1 << MIN (self->n_vain_pauses, 8) : 1;

  return (power->delay_us + MARGIN_US) * MIN (factor, MAX_PAUSE_FACTOR);
}

/* Whether the GPU can be read at will, because it is not about to sleep anyway. */
static gboolean
is_free (SpwPacer *self, const SpwPower *power, gint64 now_us)
{
  /* Whoever wakes or opens the GPU is about to use it, and may take a moment to begin. */
  if (power->asleep)
    self->alert_until_us = G_MAXINT64;
  else if (self->expects_work)
    self->alert_until_us = now_us + ALERT_AFTER_WAKING_US;
  else
    self->alert_until_us = MIN (self->alert_until_us, now_us + ALERT_AFTER_WAKING_US);

  return !power->may_sleep || self->ability == SPW_SLEEP_NEVER || self->saw_work ||
         now_us < self->alert_until_us;
}

/* Call once for each sample, with saw_work telling what the last one showed. @is_reading tells that
 * an earlier read of the GPU is still in flight. */
SpwAccess
spw_pacer_decide (SpwPacer *self, const SpwPower *power, gboolean is_reading, gint64 now_us)
{
  gboolean is_first = !self->has_read;

  self->has_read |= !power->asleep;
  if (is_free (self, power, now_us))
    {
      self->quiet_until_us = 0;
      self->n_vain_pauses = 0;
      return power->asleep ? SPW_ACCESS_NONE : SPW_ACCESS_FREE;
    }

  /* A pause counts from the end of the read before it, which a slow start can delay. */
  if (self->quiet_until_us != 0 && is_reading)
    self->quiet_until_us = now_us + get_pause_us (self, power);
  if (now_us < self->quiet_until_us)
    return SPW_ACCESS_NONE;

  if (self->quiet_until_us != 0)
    self->n_vain_pauses++;

  /* Rates take two readings, so the first cannot show that there is no work. And a task that is
   * busy drops this request, so it would not close the GPU before the pause. */
  if (!is_first && !is_reading)
    self->quiet_until_us = now_us + get_pause_us (self, power);

  return SPW_ACCESS_BRIEF;
}

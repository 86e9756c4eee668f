/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-level-rule.h"

#define LOW_AFTER_S 2
#define CLEAR_AFTER_S 5
#define MARGIN_BYTES (256 * SPW_MIB)
#define MARGIN_PERCENT 3
#define HARDLY_USED_PERCENT 10

/* After a gap in the samples, nobody knows what held in between. */
void
spw_level_rule_interrupt (SpwLevelRule *self)
{
  self->under_low.holds = FALSE;
  self->clear_of_low.holds = FALSE;
  self->clear_of_critical.holds = FALSE;
}

/* The level that the present one is on its way down to, if it is. A level lingers so that it does
 * not flap, and no new alarm may be raised on the strength of that. */
SpwLevel
spw_level_rule_get_pressure (const SpwLevelRule *self)
{
  if (self->clear_of_low.holds)
    return SPW_LEVEL_OK;

  return self->clear_of_critical.holds ? MIN (self->level, SPW_LEVEL_LOW) : self->level;
}

/* Whether all of the GPU's use shows in its figures. A compute runtime can also take plain RAM, and
 * a server's figure stands in only for that server. */
static gboolean
is_use_known (const SpwDeviceSample *device)
{
  for (guint i = 0; i < device->processes->len; i++)
    if (((SpwProcessSample *) device->processes->pdata[i])->vram_from_server)
      return FALSE;

  return spw_is_known (spw_device_sample_get_used (device)) &&
         !spw_is_known (device->compute_requested);
}

/* A desktop fills a small carve-out, which is no sign of use. Filling a large one is. */
static gboolean
is_hardly_used (const SpwDeviceSample *device)
{
  return device->integrated && is_use_known (device) &&
         spw_device_sample_get_used (device) < device->capacity * HARDLY_USED_PERCENT / 100 &&
         spw_size_add (device->vram_used, device->gtt_used) < device->capacity / 2;
}

static void
follow (SpwLevelRule *self, gint64 room, gint64 capacity, double now_s)
{
  gint64 margin = MIN (MARGIN_BYTES, capacity * MARGIN_PERCENT / 100);
  gboolean stayed_low = spw_streak_update (&self->under_low, room < self->low, now_s, LOW_AFTER_S);
  gboolean left_low =
      spw_streak_update (&self->clear_of_low, room >= self->low + margin, now_s, CLEAR_AFTER_S);
  gboolean left_critical = spw_streak_update (
      &self->clear_of_critical, room >= self->critical + margin, now_s, CLEAR_AFTER_S);

  if (room < self->critical)
    self->level = SPW_LEVEL_CRITICAL;
  else if (self->level == SPW_LEVEL_UNKNOWN)
    self->level = room < self->low ? SPW_LEVEL_LOW : SPW_LEVEL_OK;
  else if (left_low)
    self->level = SPW_LEVEL_OK;
  else if (self->level == SPW_LEVEL_CRITICAL ? left_critical : stayed_low)
    self->level = SPW_LEVEL_LOW;
}

/* Sets the level and the thresholds of @verdict. */
void
spw_level_rule_judge (SpwLevelRule *self,
                      const SpwDeviceSample *device,
                      const SpwThresholds *thresholds,
                      double now_s,
                      SpwDeviceVerdict *verdict)
{
  gboolean known = spw_is_known (device->free) && spw_is_known (device->capacity);

  spw_thresholds_resolve (thresholds, device->capacity, &verdict->low, &verdict->critical);
  verdict->low_was_raised = thresholds->low.kind != SPW_SIZE_UNSET &&
                            spw_is_known (device->capacity) &&
                            spw_size_resolve (&thresholds->low, device->capacity) < verdict->low;

  /* A GPU that hangs under pressure has not recovered. */
  if (spw_streak_update (&self->unknown, !known && device->state != SPW_STATE_STALLED, now_s,
                         CLEAR_AFTER_S))
    self->level = SPW_LEVEL_UNKNOWN;
  if (!known)
    {
      spw_level_rule_interrupt (self);
      verdict->level = SPW_LEVEL_UNKNOWN;
      return;
    }

  /* New thresholds apply at once: the sample is judged alone, like a first one. */
  if (verdict->low != self->low || verdict->critical != self->critical)
    *self = (SpwLevelRule){ .low = verdict->low, .critical = verdict->critical };

  verdict->hardly_used = is_hardly_used (device);
  follow (self, verdict->hardly_used ? G_MAXINT64 : device->free, device->capacity, now_s);
  verdict->level = self->level;
}

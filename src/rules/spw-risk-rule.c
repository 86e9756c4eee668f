/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-risk-rule.h"

#include "rules/spw-room.h"

/* Room is at risk under this many times what the guard counts as short. */
#define MARGIN 2

/* How often the spill's growth of the last 10 s is taken to repeat. */
#define LOOK_AHEAD 2

static gboolean
leaves_little_room (const SpwHostSample *host, gint64 spill_growth)
{
  gint64 room = spw_host_sample_get_room (host), limit = spw_room_get_limit (host->memory_total);

  if (!spw_is_known (MIN (room, host->memory_total)))
    return FALSE;

  return room < MARGIN * limit || room - LOOK_AHEAD * spill_growth < limit;
}

/* An integrated GPU never spills: all of its memory is RAM. */
static gboolean
takes_ram (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  return verdict->severity >= (device->integrated ? SPW_SEVERITY_CRITICAL : SPW_SEVERITY_SPILL);
}

/* Fills in a @verdict that has its severity and its spill's growth, and returns whether a risk
 * begins. Within its episode, one lasts until it has been over for a while, so that wavering room
 * is told once. */
gboolean
spw_risk_rule_judge (SpwRiskRule *self,
                     const SpwSnapshot *snapshot,
                     const SpwDeviceSample *device,
                     SpwDeviceVerdict *verdict)
{
  gboolean holds =
      takes_ram (device, verdict) && leaves_little_room (&snapshot->host, verdict->spill_growth);
  gboolean begins = holds && !self->is_at_risk;

  self->is_at_risk |= holds;
  if (spw_streak_update (&self->safe, !holds, snapshot->boottime_s, SPW_SPILL_PAST_AFTER_S) ||
      verdict->severity == SPW_SEVERITY_NONE)
    self->is_at_risk = FALSE;

  verdict->is_ram_at_risk = takes_ram (device, verdict) && self->is_at_risk;
  return begins;
}

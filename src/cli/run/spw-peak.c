/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/run/spw-peak.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"

/* @verdict is that of its GPU. @before is the slot at the job's start; NULL if it was not there. */
void
spw_usage_add (SpwUsage *self,
               const SpwDeviceSample *sample,
               const SpwDeviceVerdict *verdict,
               const SpwDeviceSample *before)
{
  self->used = spw_size_add (self->used, spw_device_sample_get_used (sample));
  if (verdict->spill == SPW_SPILL_SPILLING)
    {
      self->is_spilling = TRUE;
      self->spilled = spw_size_add (self->spilled, sample->spilled);
    }

  if (before != NULL)
    {
      self->used_before = spw_size_add (self->used_before, spw_device_sample_get_used (before));
      self->spilled_before = spw_size_add (self->spilled_before, before->spilled);
    }
}

static gint64
get_growth (const SpwUsage *usage)
{
  return spw_size_subtract (usage->used, MAX (usage->used_before, 0));
}

void
spw_peak_update (SpwPeak *self, const SpwUsage *usage, gint64 held)
{
  if (get_growth (usage) > get_growth (&self->most_used))
    self->most_used = *usage;
  if (usage->is_spilling && usage->spilled >= self->most_spilled.spilled)
    self->most_spilled = *usage;
  self->held = MAX (self->held, held);
}

static void
report_spill (const SpwUsage *usage, SpwCli *cli)
{
  g_autofree char *spilled = spw_format_size (usage->spilled);
  g_autofree char *before = spw_format_size (usage->spilled_before);

  if (usage->spilled >= SPW_MIB && usage->spilled_before >= SPW_MIB)
    /* Translators: two sizes */
    spw_cli_warn (cli, _ ("Up to %s spilled into RAM; %s had before the start."), spilled, before);
  else if (usage->spilled >= SPW_MIB)
    /* Translators: %s is a size */
    spw_cli_warn (cli, _ ("Up to %s spilled into RAM."), spilled);
  else if (usage->is_spilling)
    spw_cli_warn (cli, _ ("GPU memory spilled into RAM."));
}

void
spw_peak_report (const SpwPeak *self, SpwCli *cli)
{
  const SpwUsage *usage = &self->most_used;
  g_autofree char *used = spw_format_size (usage->used);
  g_autofree char *more = spw_format_size (spw_size_subtract (usage->used, usage->used_before));
  g_autofree char *held = spw_format_size (self->held);

  if (spw_is_known (usage->used))
    /* Translators: two sizes */
    spw_cli_warn (cli, _ ("Peak VRAM: %s in use, %s more than at the start."), used, more);
  if (spw_is_known (self->held))
    /* Translators: %s is a size */
    spw_cli_warn (cli, _ ("The command’s own processes held up to %s."), held);
  report_spill (&self->most_spilled, cli);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/widgets/spw-fullness.h"

/* One segment, in the colour of any trouble. */
void
spw_bar_show_fullness (SpwBar *self, SpwDevice *device)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const char *trouble_class = spw_get_severity_class (spw_device_get_verdict (device));
  SpwSegment used = { trouble_class != NULL ? trouble_class : "accent", NULL,
                      spw_size_subtract (sample->capacity, sample->free) };

  spw_bar_set_segments (self, &used, 1, used.size, sample->capacity);
}

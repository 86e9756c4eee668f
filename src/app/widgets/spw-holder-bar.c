/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/widgets/spw-holder-bar.h"

#include <glib/gi18n.h>

#include "snapshot/wording/spw-trouble-phrases.h"

/* @ghost is nullable. It follows what is in use, as far as the bar goes. */
void
spw_marked_bar_show_holders (SpwMarkedBar *self, SpwDevice *device, const SpwSegment *ghost)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  const SpwHolders *holders = spw_device_get_holders (device);
  gint64 filled = spw_size_subtract (sample->capacity, sample->free);
  gint64 held = spw_size_add (holders->others, sample->unattributed);
  SpwSegment segments[SPW_N_HOLDERS + 4];
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  guint n = 0;

  for (; n < holders->n_top; n++)
    {
      g_ptr_array_add (
          names, spw_describe_process (spw_device_get_snapshot (device), holders->top[n].app));
      segments[n] = (SpwSegment){ spw_get_holder_class (holders->top[n].color), names->pdata[n],
                                  holders->top[n].size };
      held = spw_size_add (held, holders->top[n].size);
    }

  /* Translators: the processes that hold little memory, together */
  segments[n++] = (SpwSegment){ "others", _ ("Other"), holders->others };
  segments[n++] = (SpwSegment){ "unattributed", _ ("Unattributed"), sample->unattributed };
  segments[n++] =
      (SpwSegment){ "unavailable", sample->integrated ? _ ("Rest of system") : _ ("Reserved"),
                    spw_size_subtract (filled, held) };

  if (ghost != NULL && spw_is_known (filled))
    {
      segments[n] = *ghost;
      segments[n].size = MIN (ghost->size, sample->free);
      filled += segments[n++].size;
    }

  spw_bar_set_segments (spw_marked_bar_get_bar (self), segments, n, filled, sample->capacity);
  spw_marked_bar_set_marks (self, verdict->low, verdict->critical, sample->capacity);

  spw_marked_bar_set_legend (self, segments, n);
}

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

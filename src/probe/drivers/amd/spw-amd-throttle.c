/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/amd/spw-amd-throttle.h"

#include "probe/drivers/spw-driver.h"

#define HOTSPOT_BIT 36
#define HOTSPOT_MARGIN_C 10
#define USUAL_HOTSPOT_LIMIT_C 100

/* The kernel's SMU_THROTTLER_* names, by bit. Each sixteen bits are one kind. */
static const char *const bit_kinds[] = { "power", "current", "thermal", "other" };
static const char *const bit_names[64] = {
  [0] = "PPT0",
  "PPT1",
  "PPT2",
  "PPT3",
  "SPL",
  "FPPT",
  "SPPT",
  "SPPT_APU",
  [16] = "TDC_GFX",
  "TDC_SOC",
  "TDC_MEM",
  "TDC_VDD",
  "TDC_CVIP",
  "EDC_CPU",
  "EDC_GFX",
  "APCC",
  [32] = "TEMP_GPU",
  "TEMP_CORE",
  "TEMP_MEM",
  "TEMP_EDGE",
  "TEMP_HOTSPOT",
  "TEMP_SOC",
  "TEMP_VR_GFX",
  "TEMP_VR_SOC",
  "TEMP_VR_MEM0",
  "TEMP_VR_MEM1",
  "TEMP_LIQUID0",
  "TEMP_LIQUID1",
  "VRHOT0",
  "VRHOT1",
  "PROCHOT_CPU",
  "PROCHOT_GFX",
  [56] = "PPM",
  "FIT",
};

static const struct
{
  SpwMetric metric;
  const char *kind;
  const char *name;
} counters[] = {
  { SPW_METRIC_HELD_BY_PROCHOT, "thermal", "PROCHOT" },
  { SPW_METRIC_HELD_BY_PPT, "power", "PPT" },
  { SPW_METRIC_HELD_BY_SOCKET_HEAT, "thermal", "SOCKET_THM" },
  { SPW_METRIC_HELD_BY_VR_HEAT, "thermal", "VR_THM" },
  { SPW_METRIC_HELD_BY_HBM_HEAT, "thermal", "HBM_THM" },
  { SPW_METRIC_HELD_BY_SPL, "power", "SPL" },
  { SPW_METRIC_HELD_BY_FPPT, "power", "FPPT" },
  { SPW_METRIC_HELD_BY_SPPT, "power", "SPPT" },
  { SPW_METRIC_HELD_BY_CORE_HEAT, "thermal", "THM_CORE" },
  { SPW_METRIC_HELD_BY_GFX_HEAT, "thermal", "THM_GFX" },
  { SPW_METRIC_HELD_BY_SOC_HEAT, "thermal", "THM_SOC" },
};

/* RDNA 3 and 4 set the hotspot bit nearly always, even cold and idle. */
static gboolean
is_hotspot_hot (const SpwDeviceSample *sample)
{
  double limit_c = spw_measures_get (sample->temperature_limits_c, "junction");

  return spw_measures_get (sample->temperatures_c, "junction") >=
         (isnan (limit_c) ? USUAL_HOTSPOT_LIMIT_C : limit_c) - HOTSPOT_MARGIN_C;
}

static void
read_bits (guint64 bits, SpwDeviceSample *sample)
{
  spw_driver_add_throttle (sample, NULL, NULL);

  for (guint bit = 0; bit < G_N_ELEMENTS (bit_names); bit++)
    if ((bits >> bit) & 1 && (bit != HOTSPOT_BIT || is_hotspot_hot (sample)))
      {
        g_autofree char *number = g_strdup_printf ("BIT_%u", bit);

        spw_driver_add_throttle (sample, bit_kinds[bit / 16],
                                 bit_names[bit] != NULL ? bit_names[bit] : number);
      }
}

static void
read_counters (const SpwGpuMetrics *metrics, const SpwGpuMetrics *before, SpwDeviceSample *sample)
{
  for (guint i = 0; i < G_N_ELEMENTS (counters); i++)
    {
      double rise = metrics->values[counters[i].metric] - before->values[counters[i].metric];

      if (rise > 0)
        spw_driver_add_throttle (sample, counters[i].kind, counters[i].name);
      else if (!isnan (rise))
        spw_driver_add_throttle (sample, NULL, NULL);
    }
}

/* @sample has its temperatures. @before is the previous reading, or zeroed. */
void
spw_amd_throttle_read (const SpwGpuMetrics *metrics,
                       const SpwGpuMetrics *before,
                       SpwDeviceSample *sample)
{
  double chip_bits = metrics->values[SPW_METRIC_CHIP_THROTTLE];

  if (metrics->has_throttle_bits)
    read_bits (metrics->throttle_bits, sample);
  else if (chip_bits > 0)
    {
      g_autofree char *number = g_strdup_printf ("0x%x", (guint) chip_bits);

      spw_driver_add_throttle (sample, "other", number);
    }
  else if (chip_bits == 0)
    spw_driver_add_throttle (sample, NULL, NULL);
  else if (before->format == metrics->format)
    read_counters (metrics, before, sample);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Layouts are from the kernel's kgd_pp_interface.h. They are not extensions of each other. */

#include "probe/drivers/amd/spw-gpu-metrics.h"

#define HEADER_SIZE 4

/* Byte offsets; 0 is a field that the version lacks. */
typedef struct
{
  guint8 format;
  guint8 first_content;
  guint8 last_content;
  guint16 temperatures; /* dGPU: hotspot, then memory. APU: gfx, then SoC */
  guint16 edge;
  guint16 activity; /* dGPU: gfx, then memory */
  guint16 power;
  guint16 core_clock;
  guint16 memory_clock;
  guint16 chip_throttle;
  guint16 throttle;
  guint16 fan;
  guint16 pcie; /* lanes, then speed */
  guint16 pcie_bandwidth;
  guint16 residencies;
} Layout;

/* clang-format off */
static const Layout layouts[] = {
  /* version  temp edge busy power core  mem chip thr fan pcie   bw  resid */
  { 1, 0, 0,    18,  16,  28,   34,  54,  58,  68,   0, 72,  74,   0,   0 },
  { 1, 1, 2,     6,   4,  16,   22,  54,  58,  68,   0, 72,  74,   0,   0 },
  { 1, 3, 3,     6,   4,  16,   22,  54,  58,  68, 112, 72,  74,   0,   0 },
  { 1, 4, 4,     4,   0,  12,   10, 240, 280,  40,   0,  0,  48,  72,   0 },
  { 1, 5, 5,     4,   0,  12,   10, 312, 352, 104,   0,  0, 112, 136,   0 },
  { 1, 6, 6,     4,   0,  12,   10, 264, 304,   0,   0,  0,  60,  88,  36 },
  { 1, 7, 8,     4,   0,  12,   10, 296, 336,   0,   0,  0,  68,  96,  44 },
  { 2, 0, 0,    16,   0,  40,   44,  80,  84, 112,   0,  0,   0,   0,   0 },
  { 2, 1, 1,     4,   0,  28,   40,  76,  80, 108,   0,  0,   0,   0,   0 },
  { 2, 2, 4,     4,   0,  28,   40,  76,  80, 108, 120,  0,   0,   0,   0 },
  { 3, 0, 0,     4,   0,  42,  112, 174, 186,   0,   0,  0,   0,   0, 228 },
};
/* clang-format on */

typedef struct
{
  const guint8 *data;
  gsize length;
} Blob;

/* Host byte order, at any alignment. A field that is all ones was not filled in. */
static gboolean
read_bits (const Blob *blob, gsize offset, gsize size, guint64 *bits)
{
  gsize padding = G_BYTE_ORDER == G_BIG_ENDIAN ? sizeof *bits - size : 0;

  *bits = 0;
  if (offset == 0 || offset + size > blob->length)
    return FALSE;
  memcpy ((guint8 *) bits + padding, blob->data + offset, size);

  return *bits != G_MAXUINT64 >> (64 - 8 * size);
}

static double
read_value (const Blob *blob, gsize offset, gsize size)
{
  guint64 bits;

  return read_bits (blob, offset, size, &bits) ? (double) bits : NAN;
}

static void
read_residencies (SpwGpuMetrics *self,
                  const Blob *blob,
                  gsize offset,
                  const SpwMetric *order,
                  gsize count)
{
  for (gsize i = 0; offset != 0 && i < count; i++)
    self->values[order[i]] = read_value (blob, offset + 4 * i, 4);
}

static void
parse_discrete (SpwGpuMetrics *self, const Blob *blob, const Layout *layout)
{
  static const SpwMetric order[] = { SPW_METRIC_HELD_BY_PROCHOT, SPW_METRIC_HELD_BY_PPT,
                                     SPW_METRIC_HELD_BY_SOCKET_HEAT, SPW_METRIC_HELD_BY_VR_HEAT,
                                     SPW_METRIC_HELD_BY_HBM_HEAT };
  gsize pcie_size = layout->first_content == 0 ? 1 : 2;
  double *values = self->values;

  values[SPW_METRIC_EDGE_C] = read_value (blob, layout->edge, 2);
  values[SPW_METRIC_JUNCTION_C] = read_value (blob, layout->temperatures, 2);
  values[SPW_METRIC_MEMORY_C] = read_value (blob, layout->temperatures + 2, 2);
  values[SPW_METRIC_MEM_BUSY_PERCENT] = read_value (blob, layout->activity + 2, 2);
  values[SPW_METRIC_POWER_W] = read_value (blob, layout->power, 2);
  values[SPW_METRIC_FAN_RPM] = read_value (blob, layout->fan, 2);
  values[SPW_METRIC_PCIE_LANES] = read_value (blob, layout->pcie, pcie_size);
  values[SPW_METRIC_PCIE_GTS] = read_value (blob, layout->pcie + pcie_size, pcie_size) / 10;
  values[SPW_METRIC_PCIE_BANDWIDTH] = read_value (blob, layout->pcie_bandwidth, 8);
  read_residencies (self, blob, layout->residencies, order, G_N_ELEMENTS (order));
}

static void
parse_apu (SpwGpuMetrics *self, const Blob *blob, const Layout *layout)
{
  static const SpwMetric order[] = { SPW_METRIC_HELD_BY_PROCHOT,   SPW_METRIC_HELD_BY_SPL,
                                     SPW_METRIC_HELD_BY_FPPT,      SPW_METRIC_HELD_BY_SPPT,
                                     SPW_METRIC_HELD_BY_CORE_HEAT, SPW_METRIC_HELD_BY_GFX_HEAT,
                                     SPW_METRIC_HELD_BY_SOC_HEAT };
  double *values = self->values;

  values[SPW_METRIC_GFX_C] = read_value (blob, layout->temperatures, 2) / 100;
  values[SPW_METRIC_SOC_C] = read_value (blob, layout->temperatures + 2, 2) / 100;
  values[SPW_METRIC_POWER_W] = read_value (blob, layout->power, layout->format == 3 ? 4 : 2) / 1000;
  read_residencies (self, blob, layout->residencies, order, G_N_ELEMENTS (order));

  /* Units depend on the firmware. Some counts watts, or hundredths of a percent (all chips with
   * version 2.1), or puts something else in the memory clock: a doubtful figure is left out. */
  if (values[SPW_METRIC_POWER_W] < 0.25)
    values[SPW_METRIC_POWER_W] = NAN;
  if (values[SPW_METRIC_MEMORY_MHZ] < 100)
    values[SPW_METRIC_MEMORY_MHZ] = NAN;
  if (layout->format == 2 && layout->first_content == 1)
    values[SPW_METRIC_BUSY_PERCENT] = NAN;
}

/* In the older layouts the averaged clocks come just before the current ones, in the same order. */
static double
read_clock (const Blob *blob, const Layout *layout, gsize offset)
{
  double mhz = read_value (blob, offset, 2);

  if (isnan (mhz) && layout->format == 2)
    return read_value (blob, offset - 6 * sizeof (guint16), 2);
  if (isnan (mhz) && layout->format == 1 && layout->last_content <= 3)
    return read_value (blob, offset - 7 * sizeof (guint16), 2);

  return mhz;
}

static gboolean
parse_fixed (SpwGpuMetrics *self, const Blob *blob, guint format, guint content)
{
  const Layout *layout = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++)
    if (layouts[i].format == format && layouts[i].first_content <= content &&
        content <= layouts[i].last_content)
      layout = &layouts[i];
  if (layout == NULL)
    return FALSE;

  self->values[SPW_METRIC_BUSY_PERCENT] = read_value (blob, layout->activity, 2);
  self->values[SPW_METRIC_CORE_MHZ] = read_clock (blob, layout, layout->core_clock);
  self->values[SPW_METRIC_MEMORY_MHZ] = read_clock (blob, layout, layout->memory_clock);
  self->values[SPW_METRIC_CHIP_THROTTLE] = read_value (blob, layout->chip_throttle, 4);
  self->has_throttle_bits = read_bits (blob, layout->throttle, 8, &self->throttle_bits);

  if (format == 1)
    parse_discrete (self, blob, layout);
  else
    parse_apu (self, blob, layout);

  return TRUE;
}

/* Version 1.9 is a count, then that many entries: a tag and its values. */
static gboolean
parse_tagged (SpwGpuMetrics *self, const Blob *blob)
{
  static const guint ids[][2] = {
    { 0, SPW_METRIC_JUNCTION_C },       { 1, SPW_METRIC_MEMORY_C },
    { 3, SPW_METRIC_POWER_W },          { 4, SPW_METRIC_BUSY_PERCENT },
    { 5, SPW_METRIC_MEM_BUSY_PERCENT }, { 10, SPW_METRIC_HELD_BY_PROCHOT },
    { 11, SPW_METRIC_HELD_BY_PPT },     { 12, SPW_METRIC_HELD_BY_SOCKET_HEAT },
    { 13, SPW_METRIC_HELD_BY_VR_HEAT }, { 14, SPW_METRIC_HELD_BY_HBM_HEAT },
    { 16, SPW_METRIC_PCIE_LANES },      { 17, SPW_METRIC_PCIE_GTS },
    { 23, SPW_METRIC_PCIE_BANDWIDTH },  { 33, SPW_METRIC_CORE_MHZ },
    { 37, SPW_METRIC_MEMORY_MHZ },
  };
  gsize offset = 8;
  guint64 entries, tag;

  if (!read_bits (blob, HEADER_SIZE, 4, &entries))
    return FALSE;

  for (; entries > 0 && read_bits (blob, offset, 8, &tag); entries--)
    {
      guint count = tag & 0x3ff, id = (tag >> 10) & 0x3ff, type = (tag >> 20) & 0xf;
      gsize size = (gsize) 1 << (type / 2);

      /* The next entry cannot be found behind one of an unknown size. */
      if (size > 8)
        break;

      for (guint i = 0; i < G_N_ELEMENTS (ids) && count > 0; i++)
        if (ids[i][0] == id)
          self->values[ids[i][1]] = read_value (blob, offset + 8, size);
      offset += 8 + count * size;
    }
  self->values[SPW_METRIC_PCIE_GTS] /= 10;

  return TRUE;
}

static void
discard_outside (SpwGpuMetrics *self, SpwMetric first, SpwMetric last, double min, double max)
{
  for (SpwMetric metric = first; metric <= last; metric++)
    if (self->values[metric] < min || self->values[metric] > max)
      self->values[metric] = NAN;
}

/* Returns FALSE, with everything unknown, for a version that is not known. */
gboolean
spw_gpu_metrics_parse (SpwGpuMetrics *self, const guint8 *data, gsize length)
{
  Blob blob = { data, length };
  guint16 size;

  *self = (SpwGpuMetrics){ 0 };
  for (guint i = 0; i < SPW_N_METRICS; i++)
    self->values[i] = NAN;
  if (length < HEADER_SIZE)
    return FALSE;

  memcpy (&size, data, sizeof size);
  if (data[2] == 1 && data[3] == 9)
    {
      if (!parse_tagged (self, &blob))
        return FALSE;
    }
  else
    {
      blob.length = MIN (length, size);
      if (!parse_fixed (self, &blob, data[2], data[3]))
        return FALSE;
    }

  self->format = data[2];
  discard_outside (self, SPW_METRIC_EDGE_C, SPW_METRIC_SOC_C, 0, 250);
  discard_outside (self, SPW_METRIC_BUSY_PERCENT, SPW_METRIC_MEM_BUSY_PERCENT, 0, 100);
  discard_outside (self, SPW_METRIC_POWER_W, SPW_METRIC_FAN_RPM, 0, 50000);
  discard_outside (self, SPW_METRIC_PCIE_LANES, SPW_METRIC_PCIE_GTS, 1, 256);
  discard_outside (self, SPW_METRIC_PCIE_BANDWIDTH, SPW_METRIC_PCIE_BANDWIDTH, 0,
                   (double) SPW_SIZE_MAX);

  return TRUE;
}

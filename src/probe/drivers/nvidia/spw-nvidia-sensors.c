/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/nvidia/spw-nvidia.h"
#include "probe/spw-pci.h"

#define MASK_WORDS 64
#define WORD_BITS (sizeof (unsigned long) * CHAR_BIT)

static gint64
read_count (SpwNvml *nvml, int (*function) (SpwNvmlDevice, unsigned *))
{
  unsigned value = 0;

  return function != NULL && function (nvml->device, &value) == SPW_NVML_SUCCESS ? (gint64) value
                                                                                 : SPW_UNKNOWN;
}

static gint64
read_count_of (SpwNvml *nvml, int (*function) (SpwNvmlDevice, int, unsigned *), int which)
{
  unsigned value = 0;

  return function != NULL && function (nvml->device, which, &value) == SPW_NVML_SUCCESS
             ? (gint64) value
             : SPW_UNKNOWN;
}

static void
read_temperature (SpwNvml *nvml, SpwDeviceSample *sample)
{
  SpwNvmlTemperature reading = { SPW_NVML_STRUCT_VERSION (SpwNvmlTemperature, 1),
                                 SPW_NVML_TEMPERATURE_GPU };
  double celsius = SPW_NVML (nvml, get_temperature_v, nvml->device, &reading) == SPW_NVML_SUCCESS
                       ? reading.temperature
                       : spw_size_to_double (read_count_of (nvml, nvml->call.get_temperature,
                                                            SPW_NVML_TEMPERATURE_GPU));

  spw_measures_set (&sample->temperatures_c, "gpu", celsius);
}

static void
add_reason (SpwDeviceSample *sample, guint64 bit)
{
  static const struct
  {
    guint64 bit;
    const char *kind; /* NULL for what is no fault */
    const char *name;
  } reasons[] = {
    { SPW_NVML_REASON_GpuIdle, NULL, "GpuIdle" },
    { SPW_NVML_REASON_ApplicationsClocksSetting, "setting", "ApplicationsClocksSetting" },
    { SPW_NVML_REASON_SwPowerCap, "power", "SwPowerCap" },
    { SPW_NVML_REASON_HwSlowdown, "hardware", "HwSlowdown" },
    { SPW_NVML_REASON_SyncBoost, "sync", "SyncBoost" },
    { SPW_NVML_REASON_SwThermalSlowdown, "thermal", "SwThermalSlowdown" },
    { SPW_NVML_REASON_HwThermalSlowdown, "thermal", "HwThermalSlowdown" },
    { SPW_NVML_REASON_HwPowerBrakeSlowdown, "power", "HwPowerBrakeSlowdown" },
    { SPW_NVML_REASON_DisplayClockSetting, "display", "DisplayClockSetting" },
    { SPW_NVML_REASON_BoardLimit, "hardware", "BoardLimit" },
    { SPW_NVML_REASON_Reliability, "reliability", "Reliability" },
  };
  g_autofree char *number = g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", bit);

  for (guint i = 0; i < G_N_ELEMENTS (reasons); i++)
    if (reasons[i].bit == bit)
      {
        spw_driver_add_throttle (sample, reasons[i].kind, reasons[i].name);
        return;
      }

  spw_driver_add_throttle (sample, "other", number);
}

static void
read_throttle (SpwNvml *nvml, SpwDeviceSample *sample)
{
  unsigned long long bits = 0;

  if (SPW_NVML (nvml, get_reasons, nvml->device, &bits) != SPW_NVML_SUCCESS &&
      SPW_NVML (nvml, get_old_reasons, nvml->device, &bits) != SPW_NVML_SUCCESS)
    return;

  spw_driver_add_throttle (sample, NULL, NULL);
  for (guint64 bit = 1; bit != 0; bit <<= 1)
    if (bits & bit)
      add_reason (sample, bit);
}

/* The load, the temperature and the power. */
void
spw_nvidia_read_sensors (SpwNvml *nvml, SpwDeviceSample *sample)
{
  SpwNvmlLoad load = { 0 };

  if (SPW_NVML (nvml, get_load, nvml->device, &load) == SPW_NVML_SUCCESS &&
      MAX (load.gpu, load.memory) <= 100)
    {
      sample->busy_percent = load.gpu;
      sample->mem_busy_percent = load.memory;
    }

  read_temperature (nvml, sample);
  sample->power_w = spw_size_to_double (read_count (nvml, nvml->call.get_power)) / 1000;
}

/* The other sensors, which nothing goes by while nobody looks. */
void
spw_nvidia_read_details (SpwNvml *nvml, SpwDeviceSample *sample)
{
  const SpwNvmlFunctions *call = &nvml->call;
  gint64 limit =
      read_count_of (nvml, call->get_temperature_limit, SPW_NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);

  spw_measures_set (&sample->temperature_limits_c, "gpu", spw_size_to_double (limit));
  read_throttle (nvml, sample);
  sample->power_cap_w = spw_size_to_double (read_count (nvml, call->get_power_limit)) / 1000;
  sample->fan_percent = read_count (nvml, call->get_fan);
  sample->core_mhz = read_count_of (nvml, call->get_clock, SPW_NVML_CLOCK_GRAPHICS);
  sample->core_max_mhz = read_count_of (nvml, call->get_max_clock, SPW_NVML_CLOCK_GRAPHICS);
  sample->memory_mhz = read_count_of (nvml, call->get_clock, SPW_NVML_CLOCK_MEM);
  sample->memory_max_mhz = read_count_of (nvml, call->get_max_clock, SPW_NVML_CLOCK_MEM);
  sample->pcie_gts = spw_pci_get_generation_gts (read_count (nvml, call->get_link_generation));
  sample->pcie_max_gts =
      spw_pci_get_generation_gts (read_count (nvml, call->get_max_link_generation));
  sample->pcie_lanes = read_count (nvml, call->get_link_width);
  sample->pcie_max_lanes = read_count (nvml, call->get_max_link_width);
}

static gboolean
has_bit (const unsigned long *mask, gsize bit)
{
  return bit < MASK_WORDS * WORD_BITS && (mask[bit / WORD_BITS] >> bit % WORD_BITS) & 1;
}

/* "0-15,32-47", as the kernel writes it; NULL for an empty mask. */
static char *
format_mask (const unsigned long *mask)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (gsize bit = 0; bit < MASK_WORDS * WORD_BITS; bit++)
    if (has_bit (mask, bit) && (bit == 0 || !has_bit (mask, bit - 1)))
      g_string_append_printf (text, "%s%" G_GSIZE_FORMAT, text->len > 0 ? "," : "", bit);
    else if (has_bit (mask, bit) && !has_bit (mask, bit + 1))
      g_string_append_printf (text, "-%" G_GSIZE_FORMAT, bit);

  return text->len > 0 ? g_strdup (text->str) : NULL;
}

/* The nearest CPUs and memory. nvmlDeviceGetNumaNodeId() is something else: a GPU's own node. */
void
spw_nvidia_read_place (SpwNvml *nvml, SpwDeviceSample *sample)
{
  unsigned long cpus[MASK_WORDS] = { 0 }, nodes[MASK_WORDS] = { 0 };

  if (SPW_NVML (nvml, get_cpu_affinity, nvml->device, MASK_WORDS, cpus) == SPW_NVML_SUCCESS)
    sample->cpu_affinity = format_mask (cpus);

  if (SPW_NVML (nvml, get_memory_affinity, nvml->device, MASK_WORDS, nodes,
                SPW_NVML_AFFINITY_SCOPE_NODE) == SPW_NVML_SUCCESS)
    for (gsize bit = MASK_WORDS * WORD_BITS; bit > 0; bit--)
      if (has_bit (nodes, bit - 1))
        sample->numa_node = (gint64) bit - 1;
}

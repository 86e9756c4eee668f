/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Huawei Ascend NPUs, through DCMI. Each chip of a card is a device. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"
#include "probe/drivers/ascend/spw-dcmi.h"
#include "probe/drivers/spw-driver.h"
#include "probe/spw-pci.h"

#define MAX_CHIPS 16
#define MAX_CELSIUS 250

/* No chip has 2 TiB: a figure this large is from a driver that counts KiB. */
#define KIB_FROM (1u << 21)

enum
{
  LOAD_AI_CORE = 2,
  LOAD_DDR_BANDWIDTH = 5,
  LOAD_HBM_BANDWIDTH = 10,
};

enum
{
  CLOCK_DDR = 1,
  CLOCK_HBM = 6,
  CLOCK_AI_CORE = 7,
  CLOCK_AI_CORE_MAX = 9,
};

#define HEALTH_ABSENT 0xFFFFFFFF

static gboolean
ascend_claims (const SpwGpu *gpu)
{
  return spw_gpu_has_driver (gpu, "ascend");
}

/* Chips that share a PCI address, or have none, go by their numbers. */
static void
add_chip (SpwGpuListing *listing, const SpwDcmi *dcmi, int card, int chip)
{
  const SpwGpu numbers = { .card = card, .chip = chip };
  SpwDcmiPci pci = { 0 };
  g_autofree char *address =
      SPW_DCMI (dcmi, get_pci, &numbers, &pci)
          ? spw_pci_format_address (pci.domain, pci.bus, pci.device, pci.function)
          : NULL;
  g_autofree char *name = g_strdup_printf ("ascend-%d-%d", card, chip);
  SpwGpu *gpu = address != NULL && spw_gpu_list_find (listing->found, address) == NULL
                    ? spw_gpu_new_for_address (listing->sysroot, address)
                    : spw_gpu_new (listing->sysroot, name);

  g_free (gpu->driver);
  gpu->driver = g_strdup ("ascend");
  gpu->card = card;
  gpu->chip = chip;
  g_ptr_array_add (listing->found, gpu);
}

static int
count_chips (const SpwDcmi *dcmi, int card)
{
  int count = 1, mcu, cpu;

  if (!SPW_DCMI_OLD (dcmi, get_chip_ids, card, &count, &mcu, &cpu) &&
      !SPW_DCMI_OLD (dcmi, get_chip_count, card, &count))
    return 1;

  return count;
}

static void
ascend_list (SpwGpuListing *listing)
{
  g_autoptr (GError) error = NULL;
  const SpwDcmi *dcmi = spw_dcmi_get (listing->sysroot, &error);
  int cards[SPW_DCMI_MAX_CARDS] = { 0 }, count = 0;

  if (dcmi == NULL)
    {
      if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
        listing->problem = g_strdup (error->message);
      return;
    }

  if (!SPW_DCMI_NEW (dcmi, get_devices, cards, &count, SPW_DCMI_MAX_CARDS) &&
      !SPW_DCMI_OLD (dcmi, get_cards, &count, cards, SPW_DCMI_MAX_CARDS))
    {
      listing->problem =
          g_strdup (_ ("Ascend’s library cannot list the cards. Check whether npu-smi works."));
      return;
    }

  count = (int) spw_gpu_listing_limit (listing, count, SPW_DCMI_MAX_CARDS);
  for (int i = 0; i < count; i++)
    {
      int n_chips = (int) spw_gpu_listing_limit (listing, count_chips (dcmi, cards[i]), MAX_CHIPS);

      for (int chip = 0; chip < n_chips; chip++)
        add_chip (listing, dcmi, cards[i], chip);
    }
}

/* The original 910 has both kinds of memory, and works from its HBM. */
static gboolean
read_hbm (const SpwDcmi *dcmi, const SpwGpu *gpu, SpwDcmiHbm *hbm)
{
  return SPW_DCMI (dcmi, get_hbm, gpu, hbm) && hbm->size_mib > 0;
}

static void
read_pool (const SpwDcmi *dcmi, const SpwGpu *gpu, SpwDeviceSample *sample)
{
  SpwDcmiHbm hbm = { 0 };
  SpwDcmiDdr ddr = { 0 };

  if (read_hbm (dcmi, gpu, &hbm))
    {
      gint64 unit = hbm.size_mib >= KIB_FROM ? SPW_KIB : SPW_MIB;

      sample->vram_total = spw_size_scale (hbm.size_mib, unit);
      sample->vram_used = spw_size_scale (hbm.used_mib, unit);
    }
  else if (SPW_DCMI_OLD (dcmi, get_ddr, gpu->card, gpu->chip, &ddr) && ddr.size_mib > 0)
    {
      sample->vram_total = spw_size_scale (ddr.size_mib, SPW_MIB);
      if (ddr.available_mib <= ddr.size_mib)
        sample->vram_used = spw_size_scale (ddr.size_mib - ddr.available_mib, SPW_MIB);
    }
}

static void
read_processes (const SpwDcmi *dcmi, SpwReading *reading)
{
  g_autofree SpwDcmiProcess *records = g_new0 (SpwDcmiProcess, SPW_DCMI_MAX_PROCESSES);
  int count = 0;

  if (!SPW_DCMI (dcmi, get_processes, reading->gpu, records, &count))
    return;
  if (count > SPW_DCMI_MAX_PROCESSES)
    {
      spw_reading_refuse_processes (reading, SPW_DCMI_MAX_PROCESSES);
      return;
    }

  for (int i = 0; i < count; i++)
    if (records[i].pid > 0)
      spw_device_sample_ensure_process (reading->sample, records[i].pid)->vram =
          spw_size_scale (records[i].bytes, 1);
}

static char *
read_name (const SpwDcmi *dcmi, const SpwGpu *gpu)
{
  SpwDcmiChip chip = { 0 };
  gboolean has_name = SPW_DCMI (dcmi, get_chip, gpu, &chip) && chip.name[0] != '\0';
  const char *prefix = strncmp (chip.name, "Ascend", strlen ("Ascend")) == 0 ? "" : "Ascend ";
  g_autofree char *name =
      g_strdup_printf ("%s%.*s", prefix, (int) sizeof chip.name, has_name ? chip.name : "NPU");

  return spw_text_clean (name, SPW_TEXT_MAX);
}

static void
ascend_read_memory (SpwReading *reading)
{
  const SpwDcmi *dcmi = spw_dcmi_get (reading->gpu->sysroot, NULL);

  reading->held_back = reading->access == SPW_ACCESS_NONE;
  if (dcmi == NULL || reading->held_back)
    return;

  reading->sample->name = read_name (dcmi, reading->gpu);
  read_pool (dcmi, reading->gpu, reading->sample);
  if (!spw_is_known (reading->sample->vram_used))
    reading->problem = g_strdup (
        _ ("Ascend’s library gives no memory figures for this chip. Check whether npu-smi does."));
  read_processes (dcmi, reading);
}

static double
read_load (const SpwDcmi *dcmi, const SpwGpu *gpu, int type)
{
  unsigned percent = 0;

  return SPW_DCMI (dcmi, get_load, gpu, type, &percent) && percent <= 100 ? (double) percent : NAN;
}

static gint64
read_mhz (const SpwDcmi *dcmi, const SpwGpu *gpu, int type)
{
  unsigned mhz = 0;

  return SPW_DCMI_OLD (dcmi, get_frequency, gpu->card, gpu->chip, type, &mhz) ? (gint64) mhz
                                                                              : SPW_UNKNOWN;
}

static void
read_health (const SpwDcmi *dcmi, SpwReading *reading)
{
  static const char *const words[] = { "ok", "minor", "major", "critical" };
  unsigned health = 0;

  if (!SPW_DCMI_OLD (dcmi, get_health, reading->gpu->card, reading->gpu->chip, &health))
    return;

  if (health == HEALTH_ABSENT)
    reading->sample->state = SPW_STATE_LOST;
  else if (health < G_N_ELEMENTS (words))
    reading->sample->health = g_strdup (words[health]);

  if (health >= 2)
    reading->problem =
        g_strdup (_ ("The chip reports a serious fault. Run “npu-smi info” to learn more."));
}

static void
ascend_read_sensors (SpwReading *reading)
{
  const SpwGpu *gpu = reading->gpu;
  const SpwDcmi *dcmi = spw_dcmi_get (gpu->sysroot, NULL);
  SpwDeviceSample *sample = reading->sample;
  SpwDcmiHbm hbm = { 0 };
  int celsius = 0, deciwatts = 0;
  gboolean has_hbm;

  if (dcmi == NULL)
    return;

  has_hbm = read_hbm (dcmi, gpu, &hbm);
  sample->busy_percent = read_load (dcmi, gpu, LOAD_AI_CORE);
  sample->mem_busy_percent =
      read_load (dcmi, gpu, has_hbm ? LOAD_HBM_BANDWIDTH : LOAD_DDR_BANDWIDTH);
  sample->core_mhz = read_mhz (dcmi, gpu, CLOCK_AI_CORE);
  sample->core_max_mhz = read_mhz (dcmi, gpu, CLOCK_AI_CORE_MAX);
  sample->memory_mhz = read_mhz (dcmi, gpu, has_hbm ? CLOCK_HBM : CLOCK_DDR);

  if (SPW_DCMI (dcmi, get_temperature, gpu, &celsius) && celsius <= MAX_CELSIUS)
    spw_measures_set (&sample->temperatures_c, "chip", celsius);
  if (has_hbm && hbm.temperature > 0 && hbm.temperature <= MAX_CELSIUS)
    spw_measures_set (&sample->temperatures_c, "mem", hbm.temperature);

  /* The 310P tells only the whole card's power. */
  if ((SPW_DCMI (dcmi, get_power, gpu, &deciwatts) ||
       SPW_DCMI_OLD (dcmi, get_card_power, gpu->card, &deciwatts)) &&
      deciwatts >= 0)
    sample->power_w = deciwatts / 10.0;

  read_health (dcmi, reading);
}

const SpwDriver spw_ascend_driver = {
  .name = "dcmi",
  .claims = ascend_claims,
  .list = ascend_list,
  .read_memory = ascend_read_memory,
  .read_sensors = ascend_read_sensors,
  .library_nodes = (const char *const[]){ "/dev/davinci", NULL },
  .fdinfo_is_blank = TRUE,
  .runtimes = { &spw_cann_runtime },
};

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The settings of kernel, firmware and hardware that invite a freeze, or make a spill slower. */

#include "config.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/spw-format.h"
#include "doctor/spw-check-runner.h"
#include "probe/drivers/spw-ttm.h"
#include "probe/spw-file.h"
#include "probe/spw-pci.h"

/* Shares of the RAM that GPUs may take. The kernel's default is half. */
#define DANGEROUS_PERCENT 90
#define ADVISED_PERCENT 75
#define MODEST_PERCENT 55
#define WASTEFUL_PERCENT 25

/* With less RAM than this, the system needs the other half. */
#define AMPLE_RAM (30 * SPW_GIB)
#define LARGE_CARVE_OUT (8 * SPW_GIB)

/* A link narrows to save power, so it is judged only from this load on. */
#define LOADED_PERCENT 30

static gint64
get_share_of_ram (const SpwCheckRunner *runner, int percent)
{
  return runner->snapshot->host.memory_total * percent / 100;
}

static void
advise_limit (const SpwCheckRunner *runner, const SpwTtm *ttm, SpwCheck *check)
{
  gint64 limit = get_share_of_ram (runner, ADVISED_PERCENT) / SPW_GIB * SPW_GIB;
  g_autofree char *size = spw_format_size (limit);
  g_autofree char *setting = g_strdup_printf ("%s=%" G_GINT64_FORMAT, ttm->parameter,
                                              MAX (limit, SPW_GIB) / sysconf (_SC_PAGESIZE));

  /* Translators: a kernel parameter with its value, and a size */
  spw_check_advise (check, _ ("Start the kernel with %s, which is %s."), setting, size);
  if (ttm->override != NULL)
    /* Translators: %s is a kernel parameter */
    spw_check_advise (check, _ ("Also remove %s, which would override it."), ttm->override);
}

/* Whether the driver has told a limit. Else an integrated GPU's total is only the size of RAM. */
static gboolean
has_gtt_limit (const SpwCheckRunner *runner, const SpwDeviceSample *device, const SpwTtm *ttm)
{
  gboolean is_size_of_ram =
      device->use_is_estimate && device->gtt_total == runner->snapshot->host.memory_total;

  if (device->integrated && (device->gtt_setting == NULL || (is_size_of_ram && ttm->limit <= 0)))
    return FALSE;

  return device->gtt_total > 0;
}

static void
check_gtt_limit (SpwCheckRunner *runner, const SpwDeviceSample *device, const SpwTtm *ttm)
{
  gint64 limit = MAX (device->gtt_total, ttm->limit);
  g_autofree char *size = spw_format_size (limit);
  g_autofree char *ram = spw_format_size (runner->snapshot->host.memory_total);
  SpwCheck *check;

  if (limit < get_share_of_ram (runner, DANGEROUS_PERCENT))
    {
      spw_checks_add (runner->checks, SPW_CHECK_GTT_LIMIT, SPW_CHECK_OK, device->id,
                      /* Translators: two sizes */
                      _ ("The GPU may borrow up to %s of the %s of system RAM."), size, ram);
      return;
    }

  if (runner->procfs.is_container)
    {
      check =
          spw_checks_add (runner->checks, SPW_CHECK_GTT_LIMIT, SPW_CHECK_NOTE, device->id,
                          /* Translators: two sizes */
                          _ ("The GPU may borrow up to %s of the %s of system RAM."), size, ram);
      spw_check_advise (
          check, _ ("A container may see only its share of the RAM, so check this on the host."));
      return;
    }

  check = spw_checks_add (
      runner->checks, SPW_CHECK_GTT_LIMIT, SPW_CHECK_WARNING, device->id,
      /* Translators: two sizes */
      _ ("The GPU may borrow %s of system RAM, and the machine has %s. That memory is not swapped out, so an overflow freezes the machine."),
      size, ram);
  advise_limit (runner, ttm, check);
}

static void
check_small_gtt (SpwCheckRunner *runner, const SpwDeviceSample *device, const SpwTtm *ttm)
{
  /* ROCm keeps to TTM's limit, even where amdgpu.gttsize is larger. */
  gint64 gtt = ttm->limit > 0 ? MIN (device->gtt_total, ttm->limit) : device->gtt_total;
  gint64 reach = MAX (gtt, device->vram_total);
  gboolean is_wasteful = reach < get_share_of_ram (runner, WASTEFUL_PERCENT);
  g_autofree char *size = spw_format_size (reach);
  g_autofree char *ram = spw_format_size (runner->snapshot->host.memory_total);

  if (!is_wasteful && (runner->snapshot->host.memory_total < AMPLE_RAM ||
                       reach > get_share_of_ram (runner, MODEST_PERCENT)))
    return;

  advise_limit (
      runner, ttm,
      spw_checks_add (
          runner->checks, SPW_CHECK_SMALL_GTT, is_wasteful ? SPW_CHECK_WARNING : SPW_CHECK_NOTE,
          device->id,
          /* Translators: two sizes */
          _ ("A model on this GPU can have at most %s, though the machine has %s of RAM."), size,
          ram));
}

static void
check_carve_out (SpwCheckRunner *runner, const SpwDeviceSample *device, const SpwTtm *ttm)
{
  gint64 whole = device->vram_total + runner->snapshot->host.memory_total;
  gboolean is_used = device->vram_used >= device->vram_total / 2;
  g_autofree char *size = spw_format_size (device->vram_total);
  SpwCheck *check;

  if (device->vram_total < LARGE_CARVE_OUT || device->vram_total < whole / 100 * WASTEFUL_PERCENT)
    return;

  check = spw_checks_add (
      runner->checks, SPW_CHECK_CARVE_OUT, is_used ? SPW_CHECK_NOTE : SPW_CHECK_WARNING, device->id,
      /* Translators: %s is a size */
      _ ("The firmware keeps %s of RAM for this GPU, which the system cannot use even while the GPU is idle."),
      size);
  spw_check_advise (
      check,
      /* Translators: %s is a kernel parameter */
      _ ("Lower the “UMA frame buffer size” in the firmware’s setup and raise %s instead, so that the GPU borrows RAM as it needs it."),
      ttm->parameter);
}

/* Where the kernel does not say what the card could do, a small BAR is only a note. */
static void
check_bar (SpwCheckRunner *runner, const SpwDeviceSample *device, const SpwGpu *gpu)
{
  SpwBar bar = spw_pci_read_bar (gpu, device->state == SPW_STATE_ACTIVE);
  gint64 visible = device->visible_vram_total > 0 ? device->visible_vram_total : bar.size;
  g_autofree char *size = spw_format_size (visible);
  SpwCheck *check;

  if (visible <= 0 || device->vram_total <= 0)
    return;
  if (visible > device->vram_total / 2)
    {
      spw_checks_add (runner->checks, SPW_CHECK_SMALL_BAR, SPW_CHECK_OK, device->id,
                      _ ("The CPU reaches the whole of the card’s memory (large BAR)."));
      return;
    }
  if (spw_is_known (bar.largest) && bar.largest <= MAX (visible, bar.size))
    return;

  check = spw_checks_add (
      runner->checks, SPW_CHECK_SMALL_BAR,
      spw_is_known (bar.largest) ? SPW_CHECK_WARNING : SPW_CHECK_NOTE, device->id,
      /* Translators: %s is a size */
      _ ("The CPU reaches only %s of the card’s memory (small BAR), so buffers can move to RAM before the card is full."),
      size);
  if (!spw_is_known (bar.largest))
    spw_check_advise (check, _ ("The kernel does not say whether this card can do more."));
  spw_check_advise (check,
                    _ ("Turn on “Above 4G Decoding” and “Resizable BAR” in the firmware’s setup."));
}

/* By SMBIOS's chassis types: portable, laptop, notebook, sub-notebook, and those that fold. */
static gboolean
is_laptop (const SpwCheckRunner *runner)
{
  g_autofree char *dir = spw_file_path (runner->sysroot, "sys/class/dmi/id");
  gint64 type = spw_file_read_count (dir, "chassis_type");

  return (type >= 8 && type <= 10) || type == 14 || (type >= 30 && type <= 32);
}

/* A laptop's GPU is often wired with half its lanes, and nothing can be done about that. */
static void
check_link (SpwCheckRunner *runner, const SpwDeviceSample *device)
{
  SpwCheck *check;

  if (!(device->busy_percent >= LOADED_PERCENT) || device->pcie_lanes <= 0 ||
      device->pcie_max_lanes <= 0)
    return;

  if (device->pcie_lanes >= device->pcie_max_lanes)
    {
      spw_checks_add (runner->checks, SPW_CHECK_NARROW_LINK, SPW_CHECK_OK, device->id,
                      _ ("Under load the card uses all of its PCIe lanes."));
      return;
    }

  check = spw_checks_add (
      runner->checks, SPW_CHECK_NARROW_LINK,
      is_laptop (runner) ? SPW_CHECK_NOTE : SPW_CHECK_WARNING, device->id,
      /* Translators: two numbers of lanes */
      _ ("Under load the PCIe link is x%d, and the card can do x%d. Loading and spilling are that much slower."),
      (int) device->pcie_lanes, (int) device->pcie_max_lanes);
  spw_check_advise (
      check, _ ("If the card is in a slot, move it to one that is wired for all its lanes."));
}

static gboolean
has_card (const SpwCheckRunner *runner)
{
  for (guint i = 0; i < runner->snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (runner->snapshot->devices, i);

      if (!device->integrated && spw_device_sample_is (device, "gpu"))
        return TRUE;
    }

  return FALSE;
}

static void
check_limits (SpwCheckRunner *runner, const SpwDeviceSample *device)
{
  SpwTtm ttm = spw_ttm_read (runner->sysroot);

  if (runner->snapshot->host.memory_total <= 0 || !has_gtt_limit (runner, device, &ttm))
    return;

  check_gtt_limit (runner, device, &ttm);
  if (!device->integrated)
    return;

  /* The limit is one for all GPUs, so raising it would let a card overflow further. */
  if (!has_card (runner))
    check_small_gtt (runner, device, &ttm);
  check_carve_out (runner, device, &ttm);
}

void
spw_check_freeze (SpwCheckRunner *runner)
{
  for (guint i = 0; i < runner->snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (runner->snapshot->devices, i);
      const SpwGpu *gpu = spw_gpu_list_find (runner->gpus, device->id);

      if (!spw_check_runner_covers (runner, device->id) || !spw_device_sample_is (device, "gpu"))
        continue;

      check_limits (runner, device);
      if (!device->integrated && gpu != NULL)
        check_bar (runner, device, gpu);
      if (!device->integrated)
        check_link (runner, device);
    }
}

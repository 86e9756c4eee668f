/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-pci.h"

#include "probe/spw-file.h"

/* A card's own switch has an upstream and a downstream port. */
#define MAX_OWN_BRIDGES 2

#define N_BARS 6

/* As sysfs spells it. */
char *
spw_pci_format_address (guint domain, guint bus, guint device, guint function)
{
  return g_strdup_printf ("%04x:%02x:%02x.%x", domain, bus, device, function);
}

/* Its ids and its place among the CPUs. Wakes nothing. */
SpwDeviceSample *
spw_pci_read_place (const SpwGpu *gpu)
{
  SpwDeviceSample *sample = spw_device_sample_new ();

  if (spw_is_known (gpu->vendor) && spw_is_known (gpu->product))
    sample->pci_id = g_strdup_printf ("%04x:%04x", (guint) gpu->vendor, (guint) gpu->product);
  sample->numa_node = spw_file_read_count (gpu->dir, "numa_node");
  sample->cpu_affinity = spw_file_read_line (gpu->dir, "local_cpulist");

  return sample;
}

/* Recent cards sit behind bridges of their own, and report the link to those. The link to the slot
 * is the topmost bridge's. A root port, whose parent is no PCI device, is never the card's. */
static char *
find_slot_end (const SpwGpu *gpu)
{
  g_autofree char *dir = g_strdup (gpu->dir);

  for (guint i = 0; i < MAX_OWN_BRIDGES; i++)
    {
      g_autofree char *parent = g_path_get_dirname (dir);

      if (spw_file_read_hex (parent, "vendor") != gpu->vendor ||
          !spw_file_exists (parent, "../vendor"))
        break;

      g_free (dir);
      dir = g_steal_pointer (&parent);
    }

  return g_steal_pointer (&dir);
}

/* "16.0 GT/s PCIe", or "Unknown". */
static double
read_gts (const char *dir, const char *name)
{
  g_autofree char *text = spw_file_read_line (dir, name);
  double gts = text != NULL ? g_ascii_strtod (text, NULL) : 0;

  return gts > 0 && gts <= 256 ? gts : NAN;
}

static gint64
read_lanes (const char *dir, const char *name)
{
  gint64 lanes = spw_file_read_count (dir, name);

  return lanes >= 1 && lanes <= 32 ? lanes : SPW_UNKNOWN;
}

/* Fills in what the driver has not. It can wake the GPU. */
void
spw_pci_fill_link (const SpwGpu *gpu, SpwDeviceSample *sample)
{
  g_autofree char *dir =
      gpu->dir != NULL && spw_is_known (gpu->vendor) ? find_slot_end (gpu) : NULL;

  if (isnan (sample->pcie_gts))
    sample->pcie_gts = read_gts (dir, "current_link_speed");
  if (!spw_is_known (sample->pcie_lanes))
    sample->pcie_lanes = read_lanes (dir, "current_link_width");
  if (isnan (sample->pcie_max_gts))
    sample->pcie_max_gts = read_gts (dir, "max_link_speed");
  if (!spw_is_known (sample->pcie_max_lanes))
    sample->pcie_max_lanes = read_lanes (dir, "max_link_width");
}

double
spw_pci_get_generation_gts (gint64 generation)
{
  static const double speeds[] = { 2.5, 5, 8, 16, 32, 64, 128 };

  return generation >= 1 && generation <= (gint64) G_N_ELEMENTS (speeds) ? speeds[generation - 1]
                                                                         : NAN;
}

/* A line of `resource` is a start, an end and flags. Returns 0 for a region that is not in use. */
static gint64
parse_region_size (const char *line)
{
  gint64 start = spw_parse_count (line, 16, &line), end = spw_parse_count (line, 16, NULL);

  return spw_is_known (start) && end > start ? MIN (end - start, SPW_SIZE_MAX) + 1 : 0;
}

/* The memory is behind the largest BAR. Asking what it could be resized to wakes the GPU. The
 * answer has a bit for each size, from 1 MiB up. */
SpwBar
spw_pci_read_bar (const SpwGpu *gpu, gboolean may_wake)
{
  g_autofree char *text = spw_file_read_text (gpu->dir, "resource");
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", N_BARS + 1);
  SpwBar bar = { SPW_UNKNOWN, SPW_UNKNOWN };

  for (guint i = 0; i < N_BARS && lines[i] != NULL; i++)
    if (parse_region_size (lines[i]) > MAX (bar.size, 0))
      bar.size = parse_region_size (lines[i]);

  for (guint i = 0; may_wake && i < N_BARS; i++)
    {
      g_autofree char *name = g_strdup_printf ("resource%u_resize", i);
      gint64 sizes = spw_file_read_hex (gpu->dir, name);

      if (sizes > 0)
        bar.largest =
            MAX (bar.largest, spw_size_scale (1ULL << g_bit_nth_msf (sizes, -1), SPW_MIB));
    }

  return bar;
}

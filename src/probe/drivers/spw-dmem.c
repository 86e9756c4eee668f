/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-dmem.h"

#include "probe/spw-file.h"

/* Whether a region is VRAM of @gpu. They are named "drm/0000:03:00.0/vram0", one for each tile, or
 * "nvidia/00000000:03:00.0/vidmem", in either case of hexadecimal. */
static gboolean
is_vram_of (const char *region, const SpwGpu *gpu)
{
  g_auto (GStrv) parts = g_strsplit (region, "/", 3);

  if (g_strv_length (parts) < 3 ||
      !(g_str_has_prefix (parts[2], "vram") || g_str_has_prefix (parts[2], "vidmem")))
    return FALSE;

  return g_ascii_strcasecmp (parts[1] + strspn (parts[1], "0"), gpu->id + strspn (gpu->id, "0")) ==
         0;
}

/* Each line is a region and its bytes. */
static gint64
sum_regions (const char *dir, const char *name, const SpwGpu *gpu)
{
  g_autofree char *text = spw_file_read_text (dir, name);
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);
  gint64 sum = SPW_UNKNOWN;

  for (guint i = 0; lines[i] != NULL; i++)
    if (is_vram_of (lines[i], gpu))
      sum = spw_size_add (sum,
                          spw_size_scale (spw_parse_count (strchr (lines[i], ' '), 10, NULL), 1));

  return sum;
}

/* Replaces the sample's VRAM figures if the kernel has them. A container's own root has no
 * capacity file, and its use would be the container's alone. */
void
spw_dmem_read (const SpwGpu *gpu, SpwDeviceSample *sample)
{
  g_autofree char *dir = spw_file_path (gpu->sysroot, "sys/fs/cgroup");
  gint64 total = sum_regions (dir, "dmem.capacity", gpu);
  gint64 used = total > 0 ? sum_regions (dir, "dmem.current", gpu) : SPW_UNKNOWN;

  if (total > 0)
    sample->vram_total = total;
  if (spw_is_known (used))
    sample->vram_used = used;
}

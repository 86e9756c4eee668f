/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-dmem.h"

#include "probe/spw-file.h"

/* Lines are "drm/0000:03:00.0/vram0 8589934592", one for each tile. */
static gint64
sum_regions (const char *dir, const char *name, const SpwGpu *gpu)
{
  g_autofree char *text = spw_file_read_text (dir, name);
  g_autofree char *key = g_strdup_printf ("drm/%s/vram", gpu->id);
  gint64 sum = SPW_UNKNOWN;

  for (const char *rest = spw_find_value (text, key); rest != NULL;
       rest = spw_find_value (rest, key))
    sum = spw_size_add (
        sum, spw_size_scale (spw_parse_count (rest + strspn (rest, G_CSET_DIGITS), 10, NULL), 1));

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

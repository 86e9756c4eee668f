/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/amd/spw-xgmi.h"

#include "probe/spw-file.h"

#define HOP_BITS 0x7

/* xgmi_num_hops has a hex byte for each member of the hive, in the order of their numbers. */
static void
read_hive (const SpwGpu *gpu, GArray **hops)
{
  g_autofree char *hive = g_build_filename (gpu->dir, "xgmi_hive_info", NULL);
  g_auto (GStrv) members = spw_file_list (hive, "node");
  g_autofree char *counts = spw_file_read_line (gpu->dir, "xgmi_num_hops");
  const char *rest = counts;

  for (guint i = 0; members[i] != NULL; i++)
    {
      g_autofree char *link = g_build_filename (hive, members[i], NULL);
      g_autofree char *dir = spw_file_resolve (link);
      g_autoptr (SpwGpu) peer = dir != NULL ? spw_gpu_new_from_sysfs (gpu->sysroot, dir) : NULL;
      gint64 count = spw_parse_count (rest, 16, &rest);

      if (peer != NULL)
        spw_measures_set (hops, peer->id, spw_is_known (count) ? (double) (count & HOP_BITS) : 0);
    }
}

/* Returns the hops to each other GPU, as in SpwDeviceSample, or NULL. @kfd may be NULL. */
GArray *
spw_xgmi_read_links (const SpwGpu *gpu, const SpwKfd *kfd)
{
  g_autoptr (GArray) all = NULL;
  GArray *others = NULL;

  read_hive (gpu, &all);
  if (kfd != NULL)
    spw_kfd_read_links (kfd, gpu->sysroot, &all);

  for (guint i = 0; i < spw_measures_count (all); i++)
    if (!g_str_equal (spw_measures_at (all, i)->name, gpu->id))
      spw_measures_set (&others, spw_measures_at (all, i)->name, spw_measures_at (all, i)->value);

  return others;
}

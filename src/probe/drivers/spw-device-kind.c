/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-device-kind.h"

#define VENDOR_AMD 0x1002

static gboolean
begins_with_any (const char *text, const char *const *prefixes)
{
  for (guint i = 0; text != NULL && prefixes[i] != NULL; i++)
    if (g_str_has_prefix (text, prefixes[i]))
      return TRUE;

  return FALSE;
}

/* Whether the kernel made the device up. amdgpu_xcp_N stands for a partition of another GPU. */
gboolean
spw_gpu_is_software (const SpwGpu *gpu)
{
  static const char *const names[] = { "amdgpu_xcp", "evdi", "vgem", "vkms", NULL };

  return begins_with_any (gpu->id, names) ||
         (gpu->dir != NULL && strstr (gpu->dir, "/devices/faux/") != NULL);
}

static gboolean
names_a_display (const char *name)
{
  return name != NULL && strstr (name, "display") != NULL;
}

/* Whether it is the part of a SoC that shows pictures. Many have a render node, for their buffers.
 */
gboolean
spw_gpu_is_display_controller (const SpwGpu *gpu)
{
  /* These two have no place in the device tree. */
  static const char *const unlisted[] = { "exynos-drm", "omapdrm", NULL };

  /* Adreno has no node of its own, and works through its display controller's. */
  static const char *const with_gpu[] = { "msm", NULL };

  if (spw_is_known (gpu->vendor) || begins_with_any (gpu->driver, with_gpu))
    return FALSE;

  return names_a_display (gpu->id) || names_a_display (gpu->of_name) ||
         names_a_display (gpu->of_compatible) || begins_with_any (gpu->id, unlisted);
}

/* Whether it is an adapter that a hypervisor emulates. */
gboolean
spw_gpu_is_virtual (const SpwGpu *gpu)
{
  static const gint64 vendors[] = {
    0x1013, /* Cirrus Logic, which lives on in QEMU */
    0x1234, /* QEMU */
    0x1414, /* Hyper-V */
    0x15ad, /* VMware */
    0x1ab8, /* Parallels */
    0x1af4, /* virtio */
    0x1b36, /* QXL */
    0x80ee, /* VirtualBox */
  };
  static const char *const drivers[] = { "virtio", "hyperv", NULL };

  for (guint i = 0; i < G_N_ELEMENTS (vendors); i++)
    if (gpu->vendor == vendors[i])
      return TRUE;

  return begins_with_any (gpu->driver, drivers);
}

/* Some makers' own kernels give an NPU a render node. */
gboolean
spw_gpu_is_npu (const SpwGpu *gpu)
{
  if (g_str_has_suffix (gpu->id, ".npu") || g_strcmp0 (gpu->of_name, "npu") == 0)
    return TRUE;

  return spw_gpu_find_node (gpu, "accel") != NULL && spw_gpu_find_node (gpu, "renderD") == NULL;
}

/* Whether it is one of the integrated chips that the radeon driver knows, which nothing in sysfs
 * gives away. No more will be made. */
gboolean
spw_gpu_is_old_apu (const SpwGpu *gpu)
{
  static const gint64 products[][2] = {
    { 0x1304, 0x131d }, /* Kaveri */
    { 0x4136, 0x4137 }, /* RS100 and RS200 */
    { 0x4237, 0x4237 }, /* RS250 */
    { 0x4336, 0x4437 }, /* the same three, for laptops */
    { 0x5834, 0x5835 }, /* RS300 */
    { 0x5954, 0x5955 }, /* RS480 */
    { 0x5974, 0x5975 }, /* RS482 */
    { 0x5a41, 0x5a62 }, /* RS400 */
    { 0x7834, 0x7835 }, /* RS350 */
    { 0x791e, 0x796f }, /* RS600 to RS740 */
    { 0x9610, 0x964f }, /* RS780 and Llano */
    { 0x9710, 0x9715 }, /* RS880 */
    { 0x9802, 0x985f }, /* Ontario, Kabini and Mullins */
    { 0x9900, 0x99a4 }, /* Trinity and Richland */
  };

  for (guint i = 0; gpu->vendor == VENDOR_AMD && i < G_N_ELEMENTS (products); i++)
    if (gpu->product >= products[i][0] && gpu->product <= products[i][1])
      return TRUE;

  return FALSE;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Mesa's Vulkan drivers, which every open kernel driver has. */

#include "probe/drivers/spw-runtime.h"

/* Without the "!", DRI_PRIME only puts a GPU first. */
static void
list (const GPtrArray *gpus, GPtrArray *devices)
{
  for (guint i = 0; i < gpus->len; i++)
    {
      const SpwGpu *gpu = g_ptr_array_index (gpus, i);
      g_autofree char *tag = g_strdelimit (g_strconcat ("pci-", gpu->id, "!", NULL), ":.", '_');

      spw_runtime_devices_add (devices, gpu, spw_is_known (gpu->vendor) ? tag : NULL);
    }
}

static gboolean
apply_masks (GPtrArray *devices, GStrv environment)
{
  const char *mask = g_environ_getenv (environment, "DRI_PRIME");

  if (mask == NULL || !g_str_has_suffix (mask, "!"))
    return TRUE;

  return g_str_has_prefix (mask, "pci-") && spw_runtime_devices_apply_mask (devices, mask);
}

/* It can name only one GPU. MESA_VK_DEVICE_SELECT would override it, and cannot tell twins apart.
 */
static GStrv
pin (const GPtrArray *devices, GStrv environment)
{
  if (devices->len != 1 || ((SpwRuntimeDevice *) devices->pdata[0])->uuid == NULL)
    return environment;

  return spw_runtime_devices_set_mask (
      devices, TRUE, g_environ_unsetenv (environment, "MESA_VK_DEVICE_SELECT"), "DRI_PRIME");
}

const SpwRuntime spw_mesa_runtime = { "Vulkan", list, apply_masks, pin };

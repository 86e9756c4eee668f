/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Mesa's choice of a GPU: its OpenGL loader, and the layer that filters any vendor's Vulkan. */

#include "probe/drivers/spw-runtime.h"

#define MASK "DRI_PRIME"

/* A name ends in "!", without which it only puts a GPU first. */
static char *
name_by_address (const SpwGpu *gpu)
{
  return g_strdelimit (g_strconcat ("pci-", gpu->id, "!", NULL), ":.", '_');
}

static gboolean
has_twin (const SpwGpu *gpu, const GPtrArray *gpus)
{
  for (guint i = 0; i < gpus->len; i++)
    {
      const SpwGpu *other = g_ptr_array_index (gpus, i);

      if (other != gpu && other->vendor == gpu->vendor && other->product == gpu->product)
        return TRUE;
    }

  return FALSE;
}

/* OpenGL does not understand an address with the "!", so only twins are named by theirs. NULL for a
 * GPU that is not on PCI. */
static char *
choose_name (const SpwGpu *gpu, const GPtrArray *gpus)
{
  if (!spw_is_known (gpu->vendor))
    return NULL;
  if (!spw_is_known (gpu->product) || has_twin (gpu, gpus))
    return name_by_address (gpu);

  return g_strdup_printf ("%04x:%04x!", (guint) gpu->vendor, (guint) gpu->product);
}

static void
list (const GPtrArray *gpus, GPtrArray *devices)
{
  for (guint i = 0; i < gpus->len; i++)
    {
      g_autofree char *name = choose_name (gpus->pdata[i], gpus);

      spw_runtime_devices_add (devices, gpus->pdata[i], name);
    }
}

static gboolean
is_named (gconstpointer data, gconstpointer mask)
{
  const SpwRuntimeDevice *device = data;
  g_autofree char *address = name_by_address (device->gpu);

  return device->uuid != NULL &&
         (g_ascii_strcasecmp (device->uuid, mask) == 0 || g_ascii_strcasecmp (address, mask) == 0);
}

static gboolean
apply_masks (GPtrArray *devices, GStrv environment)
{
  const char *mask = g_environ_getenv (environment, MASK);
  guint index;

  if (mask == NULL || !g_str_has_suffix (mask, "!"))
    return TRUE;
  if (!g_ptr_array_find_with_equal_func (devices, mask, is_named, &index))
    return FALSE;

  g_ptr_array_remove_range (devices, 0, index);
  g_ptr_array_set_size (devices, 1);
  return TRUE;
}

/* It can name only one GPU. MESA_VK_DEVICE_SELECT would override it. */
static GStrv
pin (const GPtrArray *devices, GStrv environment)
{
  if (devices->len != 1 || ((SpwRuntimeDevice *) devices->pdata[0])->uuid == NULL)
    return environment;

  return spw_runtime_devices_set_mask (
      devices, TRUE, g_environ_unsetenv (environment, "MESA_VK_DEVICE_SELECT"), MASK);
}

const SpwRuntime spw_mesa_runtime = {
  .name = "Vulkan",
  .mask = MASK,
  .list = list,
  .apply_masks = apply_masks,
  .pin = pin,
};

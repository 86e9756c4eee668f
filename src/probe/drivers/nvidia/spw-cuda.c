/* SPDX-License-Identifier: GPL-3.0-or-later */

/* How CUDA numbers and hides GPUs. */

#include "probe/drivers/nvidia/spw-nvidia.h"

#define MASK "CUDA_VISIBLE_DEVICES"
#define ORDER "CUDA_DEVICE_ORDER"
#define BY_ADDRESS "PCI_BUS_ID"

static void
add_instances (GPtrArray *devices, const SpwGpu *gpu)
{
  g_auto (SpwNvml) nvml = { 0 };
  g_auto (GStrv) ids =
      spw_nvml_open (&nvml, gpu, NULL) ? spw_nvidia_list_instances (&nvml, gpu) : NULL;

  for (guint i = 0; ids != NULL && ids[i] != NULL; i++)
    spw_runtime_devices_add (devices, gpu, ids[i])->is_instance = TRUE;
}

/* CUDA has the cards that NVML has, which in a container are not all that sysfs shows. Their MIG
 * instances come last. */
static void
list (const GPtrArray *gpus, GPtrArray *devices)
{
  g_auto (SpwNvml) started = { 0 };

  spw_nvml_start (&started, ((SpwGpu *) gpus->pdata[0])->sysroot, NULL);
  for (guint i = 0; i < gpus->len; i++)
    {
      g_auto (SpwNvml) nvml = { 0 };
      g_autofree char *uuid = NULL;

      if (!spw_nvml_open (&nvml, gpus->pdata[i], NULL))
        continue;

      uuid = spw_nvml_read_text (nvml.call.get_uuid, nvml.device);
      spw_runtime_devices_add (devices, gpus->pdata[i], uuid);
    }

  for (guint i = 0, n_cards = devices->len; i < n_cards; i++)
    add_instances (devices, ((SpwRuntimeDevice *) devices->pdata[i])->gpu);
}

static gboolean
are_alike (const GPtrArray *devices)
{
  for (guint i = 1; i < devices->len; i++)
    if (((SpwRuntimeDevice *) devices->pdata[i])->gpu->product !=
        ((SpwRuntimeDevice *) devices->pdata[0])->gpu->product)
      return FALSE;

  return TRUE;
}

static gboolean
is_same_slot (gconstpointer a, gconstpointer b)
{
  return g_str_equal (spw_runtime_device_get_slot (a), spw_runtime_device_get_slot (b));
}

static gboolean
is_card_of (gconstpointer device, gconstpointer instance)
{
  return !((const SpwRuntimeDevice *) device)->is_instance &&
         ((const SpwRuntimeDevice *) device)->gpu == ((const SpwRuntimeDevice *) instance)->gpu;
}

/* A mask that names a card under MIG leaves all of its @instances. */
static void
replace_cards (GPtrArray *devices, const GPtrArray *instances)
{
  guint index;

  for (guint i = 0; i < instances->len; i++)
    {
      const SpwRuntimeDevice *instance = g_ptr_array_index (instances, i);

      if (g_ptr_array_find_with_equal_func (devices, instance, is_card_of, NULL) &&
          !g_ptr_array_find_with_equal_func (devices, instance, is_same_slot, NULL))
        spw_runtime_devices_add (devices, instance->gpu, instance->uuid)->is_instance = TRUE;
    }

  for (guint i = 0; i < instances->len; i++)
    if (g_ptr_array_find_with_equal_func (devices, instances->pdata[i], is_card_of, &index))
      g_ptr_array_remove_index (devices, index);
}

/* Unless it is told otherwise, CUDA numbers the card first that it takes for the fastest. */
static gboolean
apply_masks (GPtrArray *devices, GStrv environment)
{
  const char *mask = g_environ_getenv (environment, MASK);
  g_autoptr (GPtrArray) instances = spw_runtime_devices_new ();

  if (mask != NULL && g_ascii_isdigit (*mask) && !are_alike (devices) &&
      g_strcmp0 (g_environ_getenv (environment, ORDER), BY_ADDRESS) != 0)
    return FALSE;

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwRuntimeDevice *device = g_ptr_array_index (devices, i);

      if (device->is_instance)
        spw_runtime_devices_add (instances, device->gpu, device->uuid)->is_instance = TRUE;
    }

  if (!spw_runtime_devices_apply_mask (devices, mask))
    return FALSE;

  replace_cards (devices, instances);
  return TRUE;
}

/* By number, since vLLM and older releases of Ray crash on a UUID. An instance has no other name.
 */
static GStrv
pin (const GPtrArray *devices, GStrv environment)
{
  gboolean has_instance = FALSE;

  for (guint i = 0; i < devices->len; i++)
    has_instance |= ((SpwRuntimeDevice *) devices->pdata[i])->is_instance;

  return spw_runtime_devices_set_mask (
      devices, has_instance, g_environ_setenv (environment, ORDER, BY_ADDRESS, TRUE), MASK);
}

const SpwRuntime spw_cuda_runtime = {
  .name = "CUDA",
  .mask = MASK,
  .list = list,
  .apply_masks = apply_masks,
  .pin = pin,
};

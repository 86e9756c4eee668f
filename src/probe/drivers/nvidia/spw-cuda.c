/* SPDX-License-Identifier: GPL-3.0-or-later */

/* How CUDA numbers and hides GPUs. */

#include "probe/drivers/nvidia/spw-nvml.h"
#include "probe/drivers/spw-runtime.h"

#define MASK "CUDA_VISIBLE_DEVICES"
#define ORDER "CUDA_DEVICE_ORDER"
#define BY_ADDRESS "PCI_BUS_ID"

/* CUDA has the cards that NVML has, which in a container are not all that sysfs shows. */
static void
list (const GPtrArray *gpus, GPtrArray *devices)
{
  g_auto (SpwNvml) started = { 0 };

  spw_nvml_start (&started, ((SpwGpu *) gpus->pdata[0])->sysroot, NULL);
  for (guint i = 0; i < gpus->len; i++)
    {
      g_auto (SpwNvml) nvml = { 0 };
      char uuid[96] = "";

      if (spw_nvml_open (&nvml, gpus->pdata[i], NULL))
        spw_runtime_devices_add (devices, gpus->pdata[i],
                                 SPW_NVML (&nvml, get_uuid, nvml.device, uuid, sizeof uuid - 1) ==
                                             SPW_NVML_SUCCESS &&
                                         *uuid != '\0'
                                     ? uuid
                                     : NULL);
    }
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

/* Unless it is told otherwise, CUDA numbers the card first that it takes for the fastest. */
static gboolean
apply_masks (GPtrArray *devices, GStrv environment)
{
  const char *mask = g_environ_getenv (environment, MASK);

  if (mask != NULL && g_ascii_isdigit (*mask) && !are_alike (devices) &&
      g_strcmp0 (g_environ_getenv (environment, ORDER), BY_ADDRESS) != 0)
    return FALSE;

  return spw_runtime_devices_apply_mask (devices, mask);
}

/* By number, since vLLM and older releases of Ray crash on a UUID. */
static GStrv
pin (const GPtrArray *devices, GStrv environment)
{
  return spw_runtime_devices_set_mask (
      devices, FALSE, g_environ_setenv (environment, ORDER, BY_ADDRESS, TRUE), MASK);
}

const SpwRuntime spw_cuda_runtime = {
  .name = "CUDA",
  .mask = MASK,
  .list = list,
  .apply_masks = apply_masks,
  .pin = pin,
};

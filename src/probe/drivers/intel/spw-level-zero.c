/* SPDX-License-Identifier: GPL-3.0-or-later */

/* How Level Zero numbers and hides GPUs. */

#include "probe/drivers/intel/spw-intel.h"
#include "probe/drivers/spw-runtime.h"

#define MASK "ZE_AFFINITY_MASK"
#define BY_ADDRESS "ZE_ENABLE_PCI_ID_DEVICE_ORDER"

/* An empty mask hides nothing, and a number that no GPU has hides all. */
#define NO_GPU "65535"

static gboolean
is_integrated (const SpwRuntimeDevice *device)
{
  return g_str_equal (device->gpu->id, SPW_INTEL_INTEGRATED_ADDRESS);
}

static int
compare_discrete_first (gconstpointer a, gconstpointer b)
{
  return is_integrated (*(SpwRuntimeDevice **) a) - is_integrated (*(SpwRuntimeDevice **) b);
}

/* A mask counts the discrete GPUs first, unless a variable asks for the order of addresses. One
 * that names tiles is not ours to narrow. */
static gboolean
apply_masks (GPtrArray *devices, GStrv environment)
{
  const char *mask = g_environ_getenv (environment, MASK);
  const char *by_address = g_environ_getenv (environment, BY_ADDRESS);

  if (mask == NULL || *mask == '\0')
    return TRUE;

  if (by_address == NULL || g_ascii_strtoll (by_address, NULL, 10) == 0)
    g_ptr_array_sort (devices, compare_discrete_first);

  return strchr (mask, '.') == NULL && spw_runtime_devices_apply_mask (devices, mask);
}

/* By default it counts tiles, and in an order of its own. */
static GStrv
pin (const GPtrArray *devices, GStrv environment)
{
  if (devices->len == 0)
    return g_environ_setenv (environment, MASK, NO_GPU, TRUE);

  environment = g_environ_setenv (environment, BY_ADDRESS, "1", TRUE);
  environment = g_environ_setenv (environment, "ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", TRUE);
  return spw_runtime_devices_set_mask (devices, FALSE, environment, MASK);
}

const SpwRuntime spw_level_zero_runtime = {
  .name = "Level Zero",
  .mask = MASK,
  .apply_masks = apply_masks,
  .pin = pin,
};

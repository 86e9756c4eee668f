/* SPDX-License-Identifier: GPL-3.0-or-later */

/* How Level Zero numbers and hides GPUs. */

#include "probe/drivers/spw-runtime.h"

#define MASK "ZE_AFFINITY_MASK"

/* An empty mask hides nothing, and one that names tiles is not ours to narrow. */
static gboolean
apply_masks (GPtrArray *devices, GStrv environment)
{
  const char *mask = g_environ_getenv (environment, MASK);

  return mask == NULL || *mask == '\0' ||
         (strchr (mask, '.') == NULL && spw_runtime_devices_apply_mask (devices, mask));
}

/* By default it counts tiles, and in an order of its own. */
static GStrv
pin (const GPtrArray *devices, GStrv environment)
{
  environment = g_environ_setenv (environment, "ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1", TRUE);
  environment = g_environ_setenv (environment, "ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", TRUE);
  return spw_runtime_devices_set_mask (devices, FALSE, environment, MASK);
}

const SpwRuntime spw_level_zero_runtime = { "Level Zero", NULL, apply_masks, pin };

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* How Ascend's runtime numbers and hides chips. */

#include "probe/drivers/spw-runtime.h"

#define MASK "ASCEND_RT_VISIBLE_DEVICES"

static int
compare_chips (gconstpointer a, gconstpointer b)
{
  const SpwGpu *first = *(SpwGpu **) a, *second = *(SpwGpu **) b;

  return first->card != second->card ? first->card - second->card : first->chip - second->chip;
}

/* Its logical ids count from 0 among the chips that are there, also in a container. */
static void
list (const GPtrArray *gpus, GPtrArray *devices)
{
  g_autoptr (GPtrArray) chips = g_ptr_array_new ();

  g_ptr_array_extend (chips, (GPtrArray *) gpus, NULL, NULL);
  g_ptr_array_sort (chips, compare_chips);
  for (guint i = 0; i < chips->len; i++)
    spw_runtime_devices_add (devices, chips->pdata[i], NULL);
}

static gboolean
apply_masks (GPtrArray *devices, GStrv environment)
{
  return spw_runtime_devices_apply_mask (devices, g_environ_getenv (environment, MASK));
}

static int
compare_numbers (gconstpointer a, gconstpointer b)
{
  return (int) (*(SpwRuntimeDevice **) a)->number - (int) (*(SpwRuntimeDevice **) b)->number;
}

/* CANN refuses ids that do not ascend. */
static GStrv
pin (const GPtrArray *devices, GStrv environment)
{
  g_autoptr (GPtrArray) sorted = g_ptr_array_new ();

  g_ptr_array_extend (sorted, (GPtrArray *) devices, NULL, NULL);
  g_ptr_array_sort (sorted, compare_numbers);
  return spw_runtime_devices_set_mask (sorted, FALSE, environment, MASK);
}

const SpwRuntime spw_cann_runtime = {
  .name = "CANN",
  .mask = MASK,
  .list = list,
  .apply_masks = apply_masks,
  .pin = pin,
};

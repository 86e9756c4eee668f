/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-binding.h"

#include "probe/drivers/spw-driver.h"
#include "probe/spw-file.h"

/* uevent names the driver until it has let go. */
static gboolean
uevent_names_driver (const SpwGpu *gpu)
{
  g_autofree char *uevent = spw_file_read_text (gpu->dir, "uevent");

  return spw_find_value (uevent, "DRIVER=") != NULL;
}

/* A sysroot need not have the link, so there only one that was seen can go. */
static gboolean
has_lost_driver (const SpwGpu *gpu, GHashTable *seen_bound)
{
  g_autofree char *driver = spw_file_read_link_name (gpu->dir, "driver");
  gboolean was_bound = g_hash_table_contains (seen_bound, gpu->id);

  if (driver != NULL && !was_bound)
    g_hash_table_add (seen_bound, g_strdup (gpu->id));

  return driver == NULL && (was_bound || (gpu->sysroot == NULL && uevent_names_driver (gpu)));
}

static void
hold_up_others (const GPtrArray *gpus, const SpwDriver *driver, SpwBinding *bindings)
{
  for (guint i = 0; i < gpus->len; i++)
    if (bindings[i] == SPW_BINDING_BOUND && spw_driver_find (gpus->pdata[i]) == driver)
      bindings[i] = SPW_BINDING_HELD_UP;
}

/* Returns a new array with a SpwBinding for each of @gpus. @seen_bound is a set of ids that owns
 * its keys, and that the caller keeps from one call to the next. */
GArray *
spw_bindings_read (const GPtrArray *gpus, GHashTable *seen_bound)
{
  GArray *result = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (SpwBinding)), gpus->len);
  SpwBinding *bindings = (SpwBinding *) result->data;

  for (guint i = 0; i < gpus->len; i++)
    {
      const SpwGpu *gpu = g_ptr_array_index (gpus, i);

      if (!has_lost_driver (gpu, seen_bound))
        continue;

      bindings[i] = SPW_BINDING_UNBOUND;
      if (spw_driver_find (gpu)->library_holds_all && uevent_names_driver (gpu))
        hold_up_others (gpus, spw_driver_find (gpu), bindings);
    }

  return result;
}

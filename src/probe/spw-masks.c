/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-masks.h"

#include "probe/drivers/spw-driver.h"
#include "probe/spw-libraries.h"

static void
view_clear (gpointer view)
{
  g_ptr_array_unref (((SpwRuntimeView *) view)->gpus);
  g_strfreev (((SpwRuntimeView *) view)->slots);
  g_ptr_array_unref (((SpwRuntimeView *) view)->devices);
}

static void
add_to_view (SpwMasks *self, const SpwRuntime *runtime, SpwGpu *gpu)
{
  guint i = 0;

  while (i < self->views->len && g_array_index (self->views, SpwRuntimeView, i).runtime != runtime)
    i++;
  if (i == self->views->len)
    g_array_append_vals (
        self->views,
        &(SpwRuntimeView){ runtime, g_ptr_array_new (), NULL, spw_runtime_devices_new () }, 1);

  if (spw_gpu_list_find (g_array_index (self->views, SpwRuntimeView, i).gpus, gpu->id) == NULL)
    g_ptr_array_add (g_array_index (self->views, SpwRuntimeView, i).gpus, gpu);
}

static void
look (SpwRuntimeView *view, GStrv environment)
{
  if (view->runtime->list != NULL)
    view->runtime->list (view->gpus, view->devices);
  for (guint i = 0; view->runtime->list == NULL && i < view->gpus->len; i++)
    spw_runtime_devices_add (view->devices, view->gpus->pdata[i], NULL);

  for (guint i = 0; i < view->devices->len; i++)
    spw_words_add (&view->slots, spw_runtime_device_get_slot (view->devices->pdata[i]));

  view->is_understood = view->runtime->apply_masks (view->devices, environment);

  /* Mesa has every vendor's GPUs, so its variable tells nothing of the job's runtime. */
  view->is_named = view->runtime != &spw_mesa_runtime && view->devices->len > 0 &&
                   (g_environ_getenv (environment, view->runtime->mask) != NULL ||
                    (view->runtime->second_mask != NULL &&
                     g_environ_getenv (environment, view->runtime->second_mask) != NULL));
}

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(SpwGpu **) a)->id, (*(SpwGpu **) b)->id);
}

/* Whether "NAME=VALUE" could hide a GPU. It spares most jobs the cost of finding out. */
gboolean
spw_is_mask (const char *assignment)
{
  return g_regex_match_simple ("^(\\w+_VISIBLE_DEVICES|ZE_AFFINITY_MASK|DRI_PRIME)=", assignment,
                               G_REGEX_RAW, 0);
}

gboolean
spw_has_mask (const char *const *environment)
{
  for (guint i = 0; environment[i] != NULL; i++)
    if (spw_is_mask (environment[i]))
      return TRUE;

  return FALSE;
}

/* Blocks, and starts the vendors' libraries. */
SpwMasks *
spw_masks_new (const char *sysroot, const char *const *environment)
{
  SpwMasks *self = g_new (SpwMasks, 1);

  *self = (SpwMasks){ spw_libraries_list_all_now (sysroot),
                      g_array_new (FALSE, FALSE, sizeof (SpwRuntimeView)) };
  g_array_set_clear_func (self->views, view_clear);
  g_ptr_array_sort (self->gpus, compare_ids);
  for (guint i = 0; i < self->gpus->len; i++)
    {
      SpwGpu *gpu = g_ptr_array_index (self->gpus, i);
      const SpwDriver *driver = spw_driver_find (gpu);

      for (guint j = 0; gpu->access_error == 0 && j < G_N_ELEMENTS (driver->runtimes); j++)
        if (driver->runtimes[j] != NULL)
          add_to_view (self, driver->runtimes[j], gpu);
    }

  for (guint i = 0; i < self->views->len; i++)
    look (&g_array_index (self->views, SpwRuntimeView, i), (GStrv) environment);

  return self;
}

void
spw_masks_free (SpwMasks *self)
{
  g_array_unref (self->views);
  g_ptr_array_unref (self->gpus);
  g_free (self);
}

static gboolean
has_slot (const SpwRuntimeView *view, const char *id)
{
  return view->slots != NULL && g_strv_contains ((const char *const *) view->slots, id);
}

/* Adds the devices of the slot @id that the masks leave to @devices, which borrows them. */
void
spw_runtime_view_collect (const SpwRuntimeView *view, const char *id, GPtrArray *devices)
{
  for (guint i = 0; i < view->devices->len; i++)
    if (g_str_equal (spw_runtime_device_get_slot (view->devices->pdata[i]), id))
      g_ptr_array_add (devices, view->devices->pdata[i]);
}

/* Whether none of the user's masks is known to hide it. */
static gboolean
allows (const SpwMasks *self, const char *id)
{
  for (guint i = 0; i < self->views->len; i++)
    {
      const SpwRuntimeView *view = &g_array_index (self->views, SpwRuntimeView, i);
      g_autoptr (GPtrArray) devices = g_ptr_array_new ();

      spw_runtime_view_collect (view, id, devices);
      if (view->is_understood && devices->len == 0 && has_slot (view, id))
        return FALSE;
    }

  return TRUE;
}

/* Whether it is known what each of the user's masks hides. */
gboolean
spw_masks_are_understood (const SpwMasks *self)
{
  for (guint i = 0; i < self->views->len; i++)
    if (!g_array_index (self->views, SpwRuntimeView, i).is_understood)
      return FALSE;

  return TRUE;
}

/* Whether the slot @id is of a runtime whose GPUs the user has named, or they have named none. One
 * who sets CUDA's variable has a job for CUDA, however much room another vendor's GPU has. */
static gboolean
prefers (const SpwMasks *self, const char *id)
{
  gboolean has_named = FALSE;

  for (guint i = 0; i < self->views->len; i++)
    {
      const SpwRuntimeView *view = &g_array_index (self->views, SpwRuntimeView, i);

      if (view->is_named && has_slot (view, id))
        return TRUE;
      has_named |= view->is_named;
    }

  return !has_named;
}

/* Whether the masks leave the slot @id to a job. @is_asked tells that the user has named its GPU.
 */
gboolean
spw_masks_leave (const SpwMasks *self, const char *id, gboolean is_asked)
{
  return allows (self, id) && (is_asked || prefers (self, id));
}

/* Returns the ids of the slots that the masks leave to a job, in the order of their runtimes. */
GStrv
spw_masks_list_slots (const SpwMasks *self)
{
  GStrv ids = NULL, by_mesa = NULL;

  for (guint i = 0; i < self->views->len; i++)
    {
      const SpwRuntimeView *view = &g_array_index (self->views, SpwRuntimeView, i);

      for (guint j = 0; j < view->devices->len; j++)
        {
          const char *id = spw_runtime_device_get_slot (view->devices->pdata[j]);

          if (spw_masks_leave (self, id, FALSE))
            spw_words_add (view->runtime == &spw_mesa_runtime ? &by_mesa : &ids, id);
        }
    }

  for (guint i = 0; by_mesa != NULL && by_mesa[i] != NULL; i++)
    spw_words_add (&ids, by_mesa[i]);
  g_strfreev (by_mesa);

  return ids;
}

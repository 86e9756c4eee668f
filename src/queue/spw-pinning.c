/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-pinning.h"

#include "probe/drivers/spw-driver.h"
#include "probe/spw-libraries.h"

/* What one runtime would show the job. */
typedef struct
{
  const SpwRuntime *runtime;
  GPtrArray *gpus;    /* of SpwGpu, borrowed: those of its drivers */
  GStrv slots;        /* the ids of all that it has; nullable */
  GPtrArray *devices; /* of SpwRuntimeDevice: those that the user's masks leave */
  gboolean is_understood;
  gboolean is_named; /* the user has named some of its GPUs, in a variable of its own */
} View;

struct _SpwPinning
{
  GPtrArray *gpus;
  GArray *views;
};

static void
view_clear (gpointer view)
{
  g_ptr_array_unref (((View *) view)->gpus);
  g_strfreev (((View *) view)->slots);
  g_ptr_array_unref (((View *) view)->devices);
}

static void
add_to_view (SpwPinning *self, const SpwRuntime *runtime, SpwGpu *gpu)
{
  guint i = 0;

  while (i < self->views->len && g_array_index (self->views, View, i).runtime != runtime)
    i++;
  if (i == self->views->len)
    g_array_append_vals (
        self->views, &(View){ runtime, g_ptr_array_new (), NULL, spw_runtime_devices_new () }, 1);

  if (spw_gpu_list_find (g_array_index (self->views, View, i).gpus, gpu->id) == NULL)
    g_ptr_array_add (g_array_index (self->views, View, i).gpus, gpu);
}

static void
look (View *view, GStrv environment)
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
spw_pinning_is_mask (const char *assignment)
{
  return g_regex_match_simple ("^(\\w+_VISIBLE_DEVICES|ZE_AFFINITY_MASK|DRI_PRIME)=", assignment,
                               G_REGEX_RAW, 0);
}

gboolean
spw_pinning_has_mask (const char *const *environment)
{
  for (guint i = 0; environment[i] != NULL; i++)
    if (spw_pinning_is_mask (environment[i]))
      return TRUE;

  return FALSE;
}

/* Blocks, and starts the vendors' libraries. */
SpwPinning *
spw_pinning_new (const char *sysroot, const char *const *environment)
{
  SpwPinning *self = g_new (SpwPinning, 1);

  *self = (SpwPinning){ spw_libraries_list_all_now (sysroot),
                        g_array_new (FALSE, FALSE, sizeof (View)) };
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
    look (&g_array_index (self->views, View, i), (GStrv) environment);

  return self;
}

void
spw_pinning_free (SpwPinning *self)
{
  g_array_unref (self->views);
  g_ptr_array_unref (self->gpus);
  g_free (self);
}

static gboolean
has_slot (const View *view, const char *id)
{
  return view->slots != NULL && g_strv_contains ((const char *const *) view->slots, id);
}

/* Adds the devices of the slot @id that the masks leave to @devices, which borrows them. */
static void
collect (const View *view, const char *id, GPtrArray *devices)
{
  for (guint i = 0; i < view->devices->len; i++)
    if (g_str_equal (spw_runtime_device_get_slot (view->devices->pdata[i]), id))
      g_ptr_array_add (devices, view->devices->pdata[i]);
}

/* Whether none of the user's masks is known to hide it. */
static gboolean
allows (const SpwPinning *self, const char *id)
{
  for (guint i = 0; i < self->views->len; i++)
    {
      const View *view = &g_array_index (self->views, View, i);
      g_autoptr (GPtrArray) devices = g_ptr_array_new ();

      collect (view, id, devices);
      if (view->is_understood && devices->len == 0 && has_slot (view, id))
        return FALSE;
    }

  return TRUE;
}

/* Whether it is known what each of the user's masks hides. */
gboolean
spw_pinning_is_understood (const SpwPinning *self)
{
  for (guint i = 0; i < self->views->len; i++)
    if (!g_array_index (self->views, View, i).is_understood)
      return FALSE;

  return TRUE;
}

/* Whether the slot @id is of a runtime whose GPUs the user has named, or they have named none. One
 * who sets CUDA's variable has a job for CUDA, however much room another vendor's GPU has. */
static gboolean
prefers (const SpwPinning *self, const char *id)
{
  gboolean has_named = FALSE;

  for (guint i = 0; i < self->views->len; i++)
    {
      const View *view = &g_array_index (self->views, View, i);

      if (view->is_named && has_slot (view, id))
        return TRUE;
      has_named |= view->is_named;
    }

  return !has_named;
}

/* Whether the masks leave the slot @id to a job. @is_asked tells that the user has named its GPU.
 */
gboolean
spw_pinning_suits (const SpwPinning *self, const char *id, gboolean is_asked)
{
  return allows (self, id) && (is_asked || prefers (self, id));
}

/* Whether @mask is the own variable of a runtime that has GPUs here. */
static gboolean
is_in_use (const SpwPinning *self, const char *mask)
{
  for (guint i = 0; i < self->views->len; i++)
    {
      const View *view = &g_array_index (self->views, View, i);

      if (view->slots != NULL && g_str_equal (view->runtime->mask, mask))
        return TRUE;
    }

  return FALSE;
}

static GStrv
pin_view (const SpwPinning *self, const View *view, const GPtrArray *devices, GStrv environment)
{
  const char *borrowed = view->runtime->borrowed_mask;

  /* Its numbers would now mean other GPUs. Where its owner has GPUs, that one sets it. */
  if (devices->len > 0 && borrowed != NULL && !is_in_use (self, borrowed))
    environment = g_environ_unsetenv (environment, borrowed);

  return view->runtime->pin (devices, environment);
}

/* Takes @environment and returns it, set so that each runtime sees only the slots @ids, or none.
 * The names of the runtimes whose variables stay as the user has set them are added to @unpinned.
 */
GStrv
spw_pinning_apply (const SpwPinning *self,
                   const char *const *ids,
                   GStrv environment,
                   GStrv *unpinned)
{
  for (guint i = 0; i < self->views->len; i++)
    {
      const View *view = &g_array_index (self->views, View, i);
      g_autoptr (GPtrArray) devices = g_ptr_array_new ();

      for (guint j = 0; ids[j] != NULL; j++)
        collect (view, ids[j], devices);

      if (devices->len > 0 && !view->is_understood)
        spw_words_add (unpinned, view->runtime->name);
      else if (view->slots != NULL)
        environment = pin_view (self, view, devices, environment);
    }

  return environment;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-pinning.h"

#include "base/spw-fields.h"

/* Whether @mask is the own variable of a runtime that has GPUs here. */
static gboolean
is_in_use (const SpwMasks *masks, const char *mask)
{
  for (guint i = 0; i < masks->views->len; i++)
    {
      const SpwRuntimeView *view = &g_array_index (masks->views, SpwRuntimeView, i);

      if (view->slots != NULL && g_str_equal (view->runtime->mask, mask))
        return TRUE;
    }

  return FALSE;
}

static GStrv
pin_view (const SpwMasks *masks,
          const SpwRuntimeView *view,
          const GPtrArray *devices,
          GStrv environment)
{
  const char *borrowed = view->runtime->borrowed_mask;

  /* Its numbers would now mean other GPUs. Where its owner has GPUs, that one sets it. */
  if (devices->len > 0 && borrowed != NULL && !is_in_use (masks, borrowed))
    environment = g_environ_unsetenv (environment, borrowed);

  return view->runtime->pin (devices, environment);
}

/* Takes @environment and returns it, set so that each runtime sees only the slots @ids, or none.
 * The names of the runtimes whose variables stay as the user has set them are added to @unpinned.
 */
GStrv
spw_pinning_apply (const SpwMasks *masks,
                   const char *const *ids,
                   GStrv environment,
                   GStrv *unpinned)
{
  for (guint i = 0; i < masks->views->len; i++)
    {
      const SpwRuntimeView *view = &g_array_index (masks->views, SpwRuntimeView, i);
      g_autoptr (GPtrArray) devices = g_ptr_array_new ();

      for (guint j = 0; ids[j] != NULL; j++)
        spw_runtime_view_collect (view, ids[j], devices);

      if (devices->len > 0 && !view->is_understood)
        spw_words_add (unpinned, view->runtime->name);
      else if (view->slots != NULL)
        environment = pin_view (masks, view, devices, environment);
    }

  return environment;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/fit/spw-fit-unloading.h"

static gint64
get_held (const SpwFitGpu *gpu, const SpwModelSample *model)
{
  const SpwProcessSample *row =
      gpu->slot != NULL ? spw_model_sample_find_row (model, gpu->slot) : NULL;

  return row != NULL ? MAX (spw_device_sample_get_held (gpu->slot, row), 0) : 0;
}

static gint64
add_up_held (const SpwEstimate *estimate, const SpwModelSample *model)
{
  gint64 sum = 0;

  for (guint i = 0; i < estimate->n_gpus; i++)
    sum = spw_size_add (sum, get_held (&estimate->gpus[i], model));

  return sum;
}

static void
unload_one (SpwEstimate *estimate, const SpwModelSample *model)
{
  for (guint i = 0; i < estimate->n_gpus; i++)
    estimate->gpus[i].free =
        spw_size_add (estimate->gpus[i].free, get_held (&estimate->gpus[i], model));
}

/* Adds what @models hold to the free memory. */
void
spw_estimate_unload (SpwEstimate *estimate, const GPtrArray *models)
{
  for (guint i = 0; i < models->len; i++)
    unload_one (estimate, models->pdata[i]);
}

static gboolean
has_same_process (gconstpointer a, gconstpointer b)
{
  return ((const SpwModelSample *) a)->pid == ((const SpwModelSample *) b)->pid;
}

static int
compare_held (gconstpointer a, gconstpointer b, gpointer estimate)
{
  gint64 first = add_up_held (estimate, *(SpwModelSample **) a),
         second = add_up_held (estimate, *(SpwModelSample **) b);

  return (first > second) - (first < second);
}

/* Those that hold any of the estimate's GPUs, the smallest first. Models that share a process
 * cannot be told apart, so its memory counts once. @snapshot is nullable. */
GPtrArray *
spw_list_unloadable (const SpwEstimate *estimate, const SpwSnapshot *snapshot)
{
  GPtrArray *models = g_ptr_array_new ();

  for (guint i = 0; snapshot != NULL && i < snapshot->models->len; i++)
    {
      SpwModelSample *model = g_ptr_array_index (snapshot->models, i);

      if (model->can_unload && add_up_held (estimate, model) > 0 &&
          !g_ptr_array_find_with_equal_func (models, model, has_same_process, NULL))
        g_ptr_array_add (models, model);
    }

  g_ptr_array_sort_with_data (models, compare_held, (gpointer) estimate);
  return models;
}

/* With @model unloaded, which is nullable. */
static gboolean
would_fit (const SpwEstimate *estimate, const SpwModelSample *model, gboolean keeps_margin)
{
  SpwEstimate trial = *estimate;

  if (model != NULL)
    unload_one (&trial, model);
  if (spw_estimate_keeps_margin (&trial))
    return TRUE;

  return !keeps_margin && trial.refusal == SPW_REFUSAL_NONE &&
         spw_estimate_get_spare (&trial, FALSE) >= 0;
}

/* Takes the smallest that is enough, or else the largest and looks again. It is empty if the model
 * fits as it is, or would not fit without all of them. */
GPtrArray *
spw_choose_unloading (const SpwEstimate *estimate,
                      const SpwSnapshot *snapshot,
                      gboolean keeps_margin)
{
  g_autoptr (GPtrArray) left = spw_list_unloadable (estimate, snapshot);
  GPtrArray *chosen = g_ptr_array_new ();
  SpwEstimate trial = *estimate;

  while (left->len > 0 && !would_fit (&trial, NULL, keeps_margin))
    {
      guint index = 0;

      while (index + 1 < left->len && !would_fit (&trial, left->pdata[index], keeps_margin))
        index++;

      unload_one (&trial, left->pdata[index]);
      g_ptr_array_add (chosen, g_ptr_array_remove_index (left, index));
    }

  if (chosen->len > 0 && !would_fit (&trial, NULL, keeps_margin))
    g_ptr_array_set_size (chosen, 0);

  return chosen;
}

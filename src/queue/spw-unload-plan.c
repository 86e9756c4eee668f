/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-unload-plan.h"

#include "rules/spw-protection.h"
#include "snapshot/spw-slots.h"

/* What it takes to make room on one GPU. */
typedef struct
{
  guint n_models;
  const SpwOffer *first; /* NULL if there is room already */
} Cost;

static gboolean
is_idle_on (const SpwDeviceVerdict *verdict, const SpwModelSample *model)
{
  for (guint i = 0; verdict->idle_models != NULL && i < verdict->idle_models->len; i++)
    if (g_array_index (verdict->idle_models, SpwOffer, i).model == model)
      return TRUE;

  return FALSE;
}

/* A model that is split must be idle on all of its GPUs. */
static gboolean
may_unload (const SpwUnloadPlan *self, const SpwOffer *offer)
{
  for (guint i = 0; i < self->tried->len; i++)
    if (g_array_index (self->tried, gint64, i) == offer->model->pid)
      return FALSE;

  for (guint i = 0; i < self->verdict->n_devices; i++)
    if (spw_model_sample_find_row (offer->model, self->snapshot->devices->pdata[i]) != NULL &&
        !is_idle_on (&self->verdict->devices[i], offer->model))
      return FALSE;

  return offer->size > 0 &&
         !spw_is_protected (offer->process, self->snapshot, self->protected_names);
}

static int
compare_sizes (gconstpointer a, gconstpointer b)
{
  gint64 first = (*(const SpwOffer *const *) a)->size,
         second = (*(const SpwOffer *const *) b)->size;

  return (first < second) - (first > second);
}

/* Takes the largest models, so that they are the fewest, but the smallest that will do by itself.
 * Fails if all of them are not enough. */
static gboolean
find_cost (const SpwUnloadPlan *self, const SpwDeviceSample *slot, gint64 lack, Cost *cost)
{
  const GArray *idle =
      self->verdict->devices[spw_slot_get_gpu_index (slot, self->snapshot)].idle_models;
  g_autoptr (GPtrArray) offers = g_ptr_array_new ();
  gint64 freed = 0;

  for (guint i = 0; idle != NULL && i < idle->len; i++)
    {
      SpwOffer *offer = &g_array_index (idle, SpwOffer, i);

      if ((slot->card == NULL || g_strcmp0 (offer->process->instance, slot->id) == 0) &&
          may_unload (self, offer))
        g_ptr_array_add (offers, offer);
    }
  g_ptr_array_sort (offers, compare_sizes);

  *cost = (Cost){ 0 };
  for (guint i = 0; i < offers->len && lack > 0; i++)
    {
      const SpwOffer *offer = g_ptr_array_index (offers, i);

      if (i == 0 || offer->size >= lack)
        cost->first = offer;
      cost->n_models += freed < lack;
      freed = spw_size_add (freed, offer->size);
    }

  return freed >= lack;
}

static int
compare_costs (gconstpointer a, gconstpointer b)
{
  const Cost *first = a, *second = b;

  if (first->n_models != second->n_models || first->n_models == 0)
    return (int) first->n_models - (int) second->n_models;

  return compare_sizes (&second->first, &first->first);
}

/* The next model to unload. NULL if none need be, or if no choice of them would make the room. */
const SpwOffer *
spw_unload_plan_choose_next (const SpwUnloadPlan *self)
{
  g_autoptr (GArray) costs = g_array_new (FALSE, FALSE, sizeof (Cost));
  guint n_gpus = 1;

  for (guint i = 0; i < self->own->len; i++)
    {
      const SpwClaim *record = g_ptr_array_index (self->own, i);
      const SpwDeviceSample *slot = spw_slot_find (self->snapshot, record->gpu);
      gint64 owed;
      Cost cost;

      n_gpus = MAX (record->n_gpus, 1);
      if (slot == NULL || !spw_is_known (slot->free))
        continue;

      owed = spw_slot_get_owed (slot, self->snapshot->claims, record->parent);
      if (find_cost (self, slot, record->size + owed - spw_slot_get_room (slot), &cost))
        g_array_append_val (costs, cost);
    }

  g_array_sort (costs, compare_costs);
  for (guint i = 0; costs->len >= n_gpus && i < n_gpus; i++)
    if (g_array_index (costs, Cost, i).first != NULL)
      return g_array_index (costs, Cost, i).first;

  return NULL;
}

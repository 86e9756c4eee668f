/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/fit/spw-fit-advice.h"

#include "models/fit/spw-fit-unloading.h"
#include "models/formats/spw-tensor-type.h"

static gboolean
needs_advice (const SpwFit *fit)
{
  return fit->verdict == SPW_FIT_TIGHT || fit->verdict == SPW_FIT_NO;
}

static gint64
find_cache_type (const SpwFit *fit)
{
  static const gint64 types[] = { SPW_TENSOR_Q8_0, SPW_TENSOR_Q4_0 };

  for (guint i = 0; needs_advice (fit) && i < G_N_ELEMENTS (types); i++)
    {
      SpwWay way = { .estimate = fit->estimate };

      spw_way_quantize_cache (&way, types[i]);
      if (spw_estimate_keeps_margin (&way.estimate))
        return types[i];
    }

  return SPW_UNKNOWN;
}

/* A discrete GPU is preferred. */
static const SpwFitGpu *
find_roomier (const SpwFit *fit)
{
  const GArray *machine = fit->question.machine;
  g_autoptr (GArray) one = spw_fit_gpus_new ();
  SpwFitQuestion question = fit->question;
  const SpwFitGpu *best = NULL;

  question.named = one;
  for (guint i = 0; machine != NULL && i < machine->len; i++)
    {
      const SpwFitGpu *gpu = &g_array_index (machine, SpwFitGpu, i);
      g_auto (SpwFit) there = { 0 };

      if (gpu->slot->inaccessible || !spw_device_sample_is (gpu->slot, "gpu") ||
          (best != NULL && (!best->is_integrated || gpu->is_integrated)))
        continue;

      g_array_append_vals (g_array_set_size (one, 0), gpu, 1);
      spw_fit_judge (&there, &question);
      if (there.verdict == SPW_FIT_FITS)
        best = gpu;
    }

  return best;
}

static void
way_clear (gpointer way)
{
  g_ptr_array_unref (((SpwWay *) way)->unload);
}

/* Runs the estimate of @way, and returns whether its verdict is better than that of @fit. */
static gboolean
helps (SpwWay *way, const SpwFit *fit)
{
  return spw_estimate_keeps_margin (&way->estimate) ||
         (fit->verdict == SPW_FIT_NO && way->estimate.refusal == SPW_REFUSAL_NONE &&
          spw_estimate_get_spare (&way->estimate, FALSE) >= 0);
}

/* Adds @way, which has one change at most, if that helps and the plan is another. */
static void
add_single (SpwFitAdvice *self, const SpwFit *fit, SpwWay way)
{
  const SpwWay *plan = self->has_plan ? &g_array_index (self->ways, SpwWay, 0) : NULL;
  guint n_unloaded = way.unload != NULL ? way.unload->len : 0;

  if (!helps (&way, fit))
    return;

  way.changes = spw_list_changes (&fit->estimate, &way.estimate);
  if ((way.changes == 0 && n_unloaded == 0) ||
      (way.changes & ~SPW_CHANGE_FLASH & ~fit->estimate.changes) != 0)
    return;
  if (plan != NULL && plan->unload->len == n_unloaded &&
      spw_list_changes (&way.estimate, &plan->estimate) == 0)
    return;

  way.unload = way.unload != NULL ? g_ptr_array_ref (way.unload) : g_ptr_array_new ();
  g_array_append_val (self->ways, way);
}

/* Adds the way in which the option at the offset @member has @value, if that is above 0. */
static void
add_option (SpwFitAdvice *self, const SpwFit *fit, gsize member, gint64 value)
{
  SpwWay way = { .estimate = fit->estimate };

  G_STRUCT_MEMBER (gint64, &way.estimate.options, member) = value;
  if (value > 0)
    add_single (self, fit, way);
}

static void
add_singles (SpwFitAdvice *self, const SpwFit *fit)
{
  SpwWay fraction = { .estimate = fit->estimate }, cache = fraction, unloading = fraction;

  if (spw_way_choose_fraction (&fraction))
    add_single (self, fit, fraction);
  add_option (self, fit, offsetof (SpwLoadOptions, context), self->max_context);
  if (spw_is_known (self->cache_type))
    spw_way_quantize_cache (&cache, self->cache_type);
  add_single (self, fit, cache);
  add_option (self, fit, offsetof (SpwLoadOptions, cpu_moe), self->cpu_moe);
  add_option (self, fit, offsetof (SpwLoadOptions, gpu_layers), self->gpu_layers);

  unloading.unload = fit->unload;
  spw_estimate_unload (&unloading.estimate, fit->unload);
  add_single (self, fit, unloading);
}

/* @self borrows from @fit. */
void
spw_fit_advise (SpwFitAdvice *self, const SpwFit *fit)
{
  const SpwEstimate *estimate = &fit->estimate;
  gint64 n_layers = estimate->shape->n_layers;
  SpwWay plan;

  *self = (SpwFitAdvice){ .max_context = SPW_UNKNOWN,
                          .cache_type = SPW_UNKNOWN,
                          .gpu_layers = SPW_UNKNOWN,
                          .cpu_moe = SPW_UNKNOWN,
                          .ways = g_array_new (FALSE, FALSE, sizeof (SpwWay)) };
  g_array_set_clear_func (self->ways, way_clear);
  if (estimate->changes & SPW_CHANGE_CONTEXT)
    self->max_context =
        spw_estimate_find_context (estimate, spw_estimate_get_context_limit (estimate));
  if (estimate->changes & SPW_CHANGE_CACHE)
    self->cache_type = find_cache_type (fit);
  if (estimate->changes & SPW_CHANGE_LAYERS)
    self->gpu_layers =
        spw_estimate_find_first (estimate, offsetof (SpwLoadOptions, gpu_layers), n_layers + 1, 0);
  if ((estimate->changes & SPW_CHANGE_LAYERS) && spw_shape_has_experts (estimate->shape))
    self->cpu_moe =
        spw_estimate_find_first (estimate, offsetof (SpwLoadOptions, cpu_moe), 0, n_layers);
  if (!needs_advice (fit))
    return;

  self->roomier = find_roomier (fit);
  self->has_plan = spw_fit_find_plan (fit, &plan);
  if (self->has_plan)
    g_array_append_val (self->ways, plan);
  add_singles (self, fit);
}

void
spw_fit_advice_clear (SpwFitAdvice *self)
{
  g_clear_pointer (&self->ways, g_array_unref);
}

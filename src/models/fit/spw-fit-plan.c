/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the mildest set of changes that makes a model fit. */

#include "models/fit/spw-fit-advice.h"
#include "models/fit/spw-fit-unloading.h"
#include "models/formats/spw-tensor-type.h"

/* The most context that is worth keeping experts, or whole layers, on the CPU for. */
#define CONTEXT_FOR_EXPERTS 32768
#define CONTEXT_FOR_LAYERS 8192

/* The highest part of a GPU that an engine is advised to reserve. */
#define MAX_PERCENT 95

/* Each is tried with every model unloaded that can be, and with the best split or fraction. A cache
 * of 8 bits costs next to nothing, experts on the CPU some speed, and layers there most of it. */
static const SpwChanges loading_plans[] = {
  0,
  SPW_CHANGE_CACHE,
  SPW_CHANGE_EXPERTS,
  SPW_CHANGE_CACHE | SPW_CHANGE_EXPERTS,
  SPW_CHANGE_CACHE | SPW_CHANGE_CONTEXT,
  SPW_CHANGE_CONTEXT,
  SPW_CHANGE_CACHE | SPW_CHANGE_CONTEXT | SPW_CHANGE_EXPERTS,
  SPW_CHANGE_CONTEXT | SPW_CHANGE_LAYERS,
};

/* Here a cache of 8 bits can cost accuracy, so it comes last. */
static const SpwChanges reserving_plans[] = {
  0,
  SPW_CHANGE_CONTEXT,
  SPW_CHANGE_PARALLEL,
  SPW_CHANGE_PARALLEL | SPW_CHANGE_CONTEXT,
  SPW_CHANGE_CACHE | SPW_CHANGE_CONTEXT,
};

static double
get_element_bytes (gint64 type)
{
  return (double) spw_tensor_type_get (type)->block_bytes /
         spw_tensor_type_get (type)->block_elements;
}

/* Gives the cache the tensor type @type, or for an engine that reserves memory 8 bits, unless it is
 * that small already. */
void
spw_way_quantize_cache (SpwWay *self, gint64 type)
{
  SpwLoadOptions *options = &self->estimate.options;

  if (self->estimate.engine->reserves)
    options->cache_bytes = 1;
  else if (get_element_bytes (options->k_type) + get_element_bytes (options->v_type) >
           2 * get_element_bytes (type))
    {
      options->k_type = options->v_type = type;
      options->flash = TRUE;
    }
}

/* Takes the fraction to reserve that keeps the margin and is nearest to the present one. Returns
 * FALSE if there is none. */
gboolean
spw_way_choose_fraction (SpwWay *self)
{
  SpwEstimate trial = self->estimate;
  double given = trial.options.fraction, best = INFINITY;

  if (spw_estimate_keeps_margin (&self->estimate))
    return TRUE;

  for (int percent = 1; (trial.changes & SPW_CHANGE_FRACTION) && percent <= MAX_PERCENT; percent++)
    {
      trial.options.fraction = percent / 100.0;
      if (fabs (trial.options.fraction - given) < fabs (best - given) &&
          spw_estimate_keeps_margin (&trial))
        best = trial.options.fraction;
    }

  if (isinf (best))
    return FALSE;

  self->estimate.options.fraction = best;
  return spw_estimate_keeps_margin (&self->estimate);
}

/* Keeps on the CPU the fewest experts or layers that will do, if @changes allow either. */
static gboolean
offload (SpwWay *self, SpwChanges changes)
{
  SpwLoadOptions *options = &self->estimate.options;
  gint64 n_layers = self->estimate.shape->n_layers;

  if (changes & SPW_CHANGE_EXPERTS)
    options->cpu_moe =
        spw_estimate_find_first (&self->estimate, offsetof (SpwLoadOptions, cpu_moe), 0, n_layers);
  else if (changes & SPW_CHANGE_LAYERS)
    options->gpu_layers = spw_estimate_find_first (
        &self->estimate, offsetof (SpwLoadOptions, gpu_layers), n_layers + 1, 1);
  else
    return spw_way_choose_fraction (self);

  return spw_is_known (options->cpu_moe) && spw_is_known (options->gpu_layers);
}

/* Takes the longest context up to @wanted that the rest of the way leaves room for. */
static void
lengthen (SpwWay *self, gint64 wanted)
{
  gint64 longest = spw_estimate_find_context (&self->estimate, wanted);

  self->estimate.options.context = MAX (MIN (longest, wanted), self->estimate.options.context);
}

/* Halves the context until the rest of @changes will do. Work on the CPU is accepted for a context
 * of some use, and not for the longest. */
static gboolean
shorten (SpwWay *self, SpwChanges changes, gint64 wanted)
{
  gint64 least = MIN (wanted, SPW_SMALL_CONTEXT), context = least;

  if (changes & SPW_CHANGE_EXPERTS)
    context = MIN (wanted, CONTEXT_FOR_EXPERTS);
  else if (changes & SPW_CHANGE_LAYERS)
    context = MIN (wanted, CONTEXT_FOR_LAYERS);

  for (;; context = MAX (context / 2, least))
    {
      SpwWay trial = *self;

      trial.estimate.options.context = context;
      if (offload (&trial, changes))
        {
          *self = trial;
          return TRUE;
        }
      if (context == least)
        return FALSE;
    }
}

/* @wanted is the context that was asked for, or else the whole. */
static gboolean
make_changes (SpwWay *self, SpwChanges changes, gint64 wanted)
{
  if (changes & SPW_CHANGE_CACHE)
    spw_way_quantize_cache (self, SPW_TENSOR_Q8_0);
  if (!(changes & SPW_CHANGE_CONTEXT))
    return offload (self, changes);
  if (!shorten (self, changes, wanted))
    return FALSE;

  if (!(changes & (SPW_CHANGE_EXPERTS | SPW_CHANGE_LAYERS)))
    lengthen (self, wanted);
  return TRUE;
}

/* Doubles the GPUs that share each layer, as often as there are more. */
static gboolean
try_changes (SpwWay *self, SpwChanges changes, gint64 wanted)
{
  if (!(changes & SPW_CHANGE_PARALLEL))
    return make_changes (self, changes, wanted);

  for (gint64 count = 1; count <= self->estimate.n_gpus; count *= 2)
    {
      SpwWay trial = *self;

      trial.estimate.options.tensor_parallel = count;
      if (count != self->estimate.options.tensor_parallel && make_changes (&trial, changes, wanted))
        {
          *self = trial;
          return TRUE;
        }
    }

  return FALSE;
}

/* What differs from @before, so that no change is advised that has come to nothing. */
SpwChanges
spw_list_changes (const SpwEstimate *before, const SpwEstimate *after)
{
  const SpwLoadOptions *a = &before->options, *b = &after->options;
  SpwChanges changes = 0;

  changes |= a->context != b->context ? SPW_CHANGE_CONTEXT : 0;
  changes |= a->k_type != b->k_type || a->v_type != b->v_type || a->cache_bytes != b->cache_bytes
                 ? SPW_CHANGE_CACHE
                 : 0;
  changes |= a->flash != b->flash ? SPW_CHANGE_FLASH : 0;
  changes |= a->cpu_moe != b->cpu_moe ? SPW_CHANGE_EXPERTS : 0;
  changes |= a->gpu_layers != b->gpu_layers ? SPW_CHANGE_LAYERS : 0;
  changes |= after->balances ? SPW_CHANGE_SPLIT : 0;
  changes |= before->engine->reserves && a->fraction != b->fraction ? SPW_CHANGE_FRACTION : 0;
  return changes | (a->tensor_parallel != b->tensor_parallel ? SPW_CHANGE_PARALLEL : 0);
}

/* Takes back from @plan, which has every model unloaded and the best split, what it does not need.
 */
static void
trim (SpwWay *plan, const SpwFit *fit, gint64 wanted)
{
  SpwEstimate *estimate = &plan->estimate;
  gboolean balances = estimate->balances;

  for (guint i = 0; i < estimate->n_gpus; i++)
    estimate->gpus[i].free = fit->estimate.gpus[i].free;
  plan->unload = spw_choose_unloading (estimate, fit->question.snapshot, TRUE);
  spw_estimate_unload (estimate, plan->unload);

  if (fit->is_shortened && estimate->options.cpu_moe == fit->estimate.options.cpu_moe &&
      estimate->options.gpu_layers == fit->estimate.options.gpu_layers)
    lengthen (plan, wanted);

  estimate->balances = FALSE;
  if (!spw_estimate_keeps_margin (estimate))
    estimate->balances = balances;

  spw_estimate_run (estimate);
  plan->changes = spw_list_changes (&fit->estimate, estimate);
}

static gboolean
try_plans (SpwWay *plan, const SpwFit *fit, const SpwWay *start)
{
  gboolean reserves = fit->estimate.engine->reserves;
  const SpwChanges *plans = reserves ? reserving_plans : loading_plans;
  guint n_plans = reserves ? G_N_ELEMENTS (reserving_plans) : G_N_ELEMENTS (loading_plans);
  gint64 limit = spw_estimate_get_context_limit (&fit->estimate);
  gint64 wanted = fit->is_shortened ? limit : MIN (fit->estimate.options.context, limit);

  for (guint i = 0; i < n_plans; i++)
    {
      /* With no context given, it is the plan that chooses one. */
      gboolean is_moot =
          fit->is_shortened && (plans[i] & SPW_CHANGE_EXPERTS) && !(plans[i] & SPW_CHANGE_CONTEXT);

      *plan = *start;
      if ((plans[i] & ~fit->estimate.changes) == 0 && !is_moot &&
          try_changes (plan, plans[i], wanted))
        {
          trim (plan, fit, wanted);
          return TRUE;
        }
    }

  return FALSE;
}

/* Returns FALSE if nothing makes it fit. Otherwise @plan owns its list of models. */
gboolean
spw_fit_find_plan (const SpwFit *fit, SpwWay *plan)
{
  g_autoptr (GPtrArray) all = spw_list_unloadable (&fit->estimate, fit->question.snapshot);
  SpwWay start = { .estimate = fit->estimate };

  spw_estimate_unload (&start.estimate, all);
  start.estimate.balances =
      (fit->estimate.changes & SPW_CHANGE_SPLIT) && fit->estimate.taken.length > 1;
  if (try_plans (plan, fit, &start))
    return TRUE;
  if (!fit->estimate.engine->reserves || fit->verdict != SPW_FIT_NO)
    return FALSE;

  /* An engine that reserves its memory does not grow, so it is enough that it starts. */
  for (guint i = 0; i < start.estimate.n_gpus; i++)
    start.estimate.gpus[i].margin = 0;

  return try_plans (plan, fit, &start);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/engines/spw-estimate.h"

#include "models/engines/spw-engine.h"

void
spw_option_fill (gint64 *option, gint64 min, gint64 fallback)
{
  if (*option < min)
    *option = fallback;
}

/* Without a context, an engine takes all that the model was trained for. */
void
spw_estimate_fill_context (SpwEstimate *self)
{
  gint64 trained = self->shape->context_length;

  spw_option_fill (&self->options.context, 1, trained > 0 ? trained : SPW_SMALL_CONTEXT);
}

void
spw_estimate_take_all (const SpwEstimate *self, SpwGpuList *list)
{
  for (list->length = 0; list->length < self->n_gpus; list->length++)
    list->indexes[list->length] = list->length;
}

gboolean
spw_gpu_list_has (const SpwGpuList *self, guint index)
{
  return memchr (self->indexes, (int) index, self->length) != NULL;
}

gint64
spw_fit_gpu_get_overhead (const SpwFitGpu *self, gint64 fallback)
{
  return spw_is_known (self->overhead) ? self->overhead : fallback;
}

/* Engines reckon in doubles, which hold every real size exactly and cannot overflow on a hostile
 * one. */
void
spw_add_bytes (gint64 *part, double bytes)
{
  *part = (gint64) fmin ((double) *part + fmax (bytes, 0), (double) SPW_SIZE_MAX);
}

gint64
spw_gpu_share_add_up (const SpwGpuShare *self)
{
  return self->weights + self->cache + self->compute + self->overhead;
}

/* Works out the shares anew, for the options and the free memory as they are now. */
void
spw_estimate_run (SpwEstimate *self)
{
  gint64 correction = self->correction;

  memset (self->shares, 0, sizeof self->shares);
  self->refusal = self->lacks_gpu ? SPW_REFUSAL_FEW_GPUS : SPW_REFUSAL_NONE;
  self->is_balanced = FALSE;
  self->pool_tokens = self->longest_request = self->request_cache = SPW_UNKNOWN;
  self->engine->estimate (self);

  for (guint i = 0; i < self->n_gpus; i++)
    {
      SpwGpuShare *share = &self->shares[i];

      if (share->need == 0 && spw_gpu_share_add_up (share) > 0)
        {
          share->need = MAX (spw_gpu_share_add_up (share) + correction, 1);
          correction = 0;
        }
      share->to_start = MAX (share->to_start, share->need);
    }
}

/* What is left on the GPU that has the least to spare. It is negative for a lack. A GPU that gets
 * nothing does not count. */
gint64
spw_estimate_get_spare (const SpwEstimate *self, gboolean keeps_margin)
{
  gint64 least = SPW_SIZE_MAX;

  for (guint i = 0; i < self->n_gpus; i++)
    {
      const SpwGpuShare *share = &self->shares[i];
      gint64 wanted =
          MAX (share->to_start, share->need + (keeps_margin ? self->gpus[i].margin : 0));

      if (share->need > 0)
        least = MIN (least, self->gpus[i].free - wanted);
    }

  return least;
}

/* Runs the estimate, and returns whether the model starts, has its context and keeps the margin. */
gboolean
spw_estimate_keeps_margin (SpwEstimate *self)
{
  spw_estimate_run (self);
  return self->refusal == SPW_REFUSAL_NONE && spw_estimate_get_spare (self, TRUE) >= 0 &&
         (!spw_is_known (self->longest_request) || self->longest_request >= self->options.context);
}

/* The longest context that is of use: what the model was trained for, in each slot. */
gint64
spw_estimate_get_context_limit (const SpwEstimate *self)
{
  gint64 n_slots = self->options.is_unified ? 1 : CLAMP (self->options.slots, 1, G_MAXUINT16);
  gint64 limit = MIN (self->shape->context_length, G_MAXUINT32) * n_slots;

  return limit > 0 ? limit : self->options.context;
}

static gint64
bisect_context (SpwEstimate *trial, gint64 limit)
{
  gint64 low = 0, high = MAX (limit / SPW_CONTEXT_STEP, 1);

  while (low < high)
    {
      gint64 middle = (low + high + 1) / 2;

      trial->options.context = middle * SPW_CONTEXT_STEP;
      if (spw_estimate_keeps_margin (trial))
        low = middle;
      else
        high = middle - 1;
    }

  return low > 0 ? low * SPW_CONTEXT_STEP : SPW_UNKNOWN;
}

/* The longest context up to @limit that keeps the margin, or that an engine has reserved room for.
 * Unknown if there is none. */
gint64
spw_estimate_find_context (const SpwEstimate *self, gint64 limit)
{
  SpwEstimate trial = *self;

  if (self->engine->reserves)
    {
      spw_estimate_run (&trial);
      return trial.longest_request > 0 ? MIN (trial.longest_request, limit) : SPW_UNKNOWN;
    }

  /* An engine balances its GPUs only once one is too full, so a longer context can keep the margin
   * where a shorter one does not. The longest that any split allows is therefore tried first. */
  if (self->may_balance && self->taken.length > 1)
    {
      trial.balances = TRUE;
      trial.options.context = bisect_context (&trial, limit);
      trial.balances = self->balances;
      if (trial.options.context > 0 && spw_estimate_keeps_margin (&trial))
        return trial.options.context;
    }

  return bisect_context (&trial, limit);
}

/* Tries the values from @first to @last for the option at the offset @member. Returns the first
 * that keeps the margin, or unknown. */
gint64
spw_estimate_find_first (const SpwEstimate *self, gsize member, gint64 first, gint64 last)
{
  SpwEstimate trial = *self;
  gint64 *value = G_STRUCT_MEMBER_P (&trial.options, member), step = first <= last ? 1 : -1;

  for (*value = first; *value != last + step; *value += step)
    if (spw_estimate_keeps_margin (&trial))
      return *value;

  return SPW_UNKNOWN;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/fit/spw-fit-json.h"

#include "base/json/spw-json-put.h"
#include "models/fit/spw-fit-phrases.h"
#include "models/formats/spw-tensor-type.h"
#include "snapshot/spw-slots.h"

static GString *
begin_line (const SpwCatalogEntry *entry)
{
  GString *out = g_string_new ("{\"format\":1");

  spw_json_put_text (out, "model", entry->name);
  spw_json_put_text (out, "path", entry->path);
  spw_json_put_text (out, "origin", entry->origin);
  spw_json_put_text (out, "error", entry->problem);
  return out;
}

char *
spw_fit_problem_to_json (const SpwCatalogEntry *entry)
{
  GString *out = begin_line (entry);

  spw_json_put_text (out, "verdict", NULL);
  return g_string_free (g_string_append (out, "}\n"), FALSE);
}

static void
write_unload (GString *out, const GPtrArray *models)
{
  spw_json_open (out, "unload", '[');
  for (guint i = 0; i < models->len; i++)
    spw_json_put_text (out, NULL, ((const SpwModelSample *) models->pdata[i])->name);
  g_string_append_c (out, ']');
}

static void
write_plan (GString *out, const SpwWay *plan)
{
  g_auto (GStrv) lines = spw_way_spell_options (plan);
  g_autofree char *options = g_strjoinv ("\n", lines);

  spw_json_open (out, "plan", '{');
  write_unload (out, plan->unload);
  spw_json_put_text (out, "options", options);
  g_string_append_c (out, '}');
}

static void
write_advice (GString *out, const SpwFit *self, const SpwFitAdvice *advice)
{
  const SpwTensorType *cache_type = spw_tensor_type_get (advice->cache_type);
  const char *cache_name = cache_type != NULL ? cache_type->name : NULL;

  if (advice->has_plan)
    write_plan (out, &g_array_index (advice->ways, SpwWay, 0));
  else
    spw_json_put_text (out, "plan", NULL);

  spw_json_put_count (out, "max_context", advice->max_context);
  spw_json_put_count (out, "gpu_layers", advice->gpu_layers);
  spw_json_put_count (out, "cpu_moe", advice->cpu_moe);
  spw_json_put_text (out, "cache_type",
                     cache_name != NULL && self->estimate.engine->reserves ? "fp8" : cache_name);
  write_unload (out, self->unload);
}

static void
write_share (GString *out, const SpwGpuShare *share, const SpwFitGpu *gpu, gint64 free)
{
  spw_json_put_text (out, "gpu", gpu->slot != NULL ? spw_slot_get_card (gpu->slot)->id : NULL);
  spw_json_put_count (out, "weights", share->weights);
  spw_json_put_count (out, "cache", share->cache);
  spw_json_put_count (out, "compute", share->compute);
  spw_json_put_count (out, "overhead", share->overhead);
  spw_json_put_count (out, "need", share->need);
  spw_json_put_count (out, "free", free);
}

static void
write_gpus (GString *out, const SpwFit *self)
{
  spw_json_open (out, "gpus", '[');
  for (guint i = 0; i < self->gpus.length; i++)
    {
      const SpwFitGpu *gpu = &self->estimate.gpus[self->gpus.indexes[i]];

      spw_json_open (out, NULL, '{');
      write_share (out, &self->estimate.shares[self->gpus.indexes[i]], gpu, gpu->free);
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}

char *
spw_fit_to_json (const SpwFit *self)
{
  static const char *const verdicts[] = { "unknown", "fits", "tight", "no" };
  const SpwEstimate *estimate = &self->estimate;
  g_auto (SpwFitAdvice) advice = { 0 };
  g_auto (GStrv) notes = NULL;
  GString *out = begin_line (self->question.entry);

  spw_fit_advise (&advice, self);
  notes = spw_fit_list_notes (self, &advice);
  spw_json_put_text (out, "engine", estimate->engine->name);
  spw_json_put_text (out, "architecture", estimate->shape->architecture);
  spw_json_put_count (out, "context",
                      estimate->shape->kind == SPW_SHAPE_LANGUAGE ? estimate->options.context
                                                                  : SPW_UNKNOWN);
  write_share (out, &self->total, &estimate->gpus[self->tightest], self->free);
  spw_json_put_count (out, "margin", self->margin);
  write_gpus (out, self);
  spw_json_put_count (out, "cache_tokens", estimate->pool_tokens);
  spw_json_put_count (out, "estimate", estimate->is_measured ? self->plain_need : self->total.need);
  spw_json_put_flag (out, "measured", estimate->is_measured);
  spw_json_put_flag (out, "loaded", self->is_loaded);
  spw_json_put_text (out, "verdict", verdicts[self->verdict]);
  write_advice (out, self, &advice);
  spw_json_put_words (out, "notes", notes);
  return g_string_free (g_string_append (out, "}\n"), FALSE);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The lines of `spillwayctl fit --json`, which docs/fit.md describes. */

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
write_advice (GString *out, const SpwFit *self, const SpwFitAdvice *advice)
{
  const SpwTensorType *cache_type = spw_tensor_type_get (advice->cache_type);

  spw_json_put_count (out, "max_context", advice->max_context);
  spw_json_put_count (out, "gpu_layers", advice->gpu_layers);
  spw_json_put_count (out, "cpu_moe", advice->cpu_moe);
  spw_json_put_text (out, "cache_type", cache_type != NULL ? cache_type->name : NULL);
  spw_json_open (out, "unload", '[');
  for (guint i = 0; i < self->unload->len; i++)
    spw_json_put_text (out, NULL, ((const SpwModelSample *) self->unload->pdata[i])->name);
  g_string_append_c (out, ']');
}

char *
spw_fit_to_json (const SpwFit *self)
{
  static const char *const verdicts[] = { NULL, "fits", "tight", "no" };
  const SpwFitQuestion *question = &self->question;
  SpwFitAdvice advice = spw_fit_advise (self);
  g_auto (GStrv) notes = spw_fit_list_notes (self, &advice);
  GString *out = begin_line (question->entry);

  spw_json_put_text (out, "architecture", question->entry->shape->architecture);
  spw_json_put_count (out, "context", self->options.context);
  spw_json_put_count (out, "weights", self->parts.weights);
  spw_json_put_count (out, "cache", self->parts.cache);
  spw_json_put_count (out, "compute", self->parts.compute);
  spw_json_put_count (out, "overhead", self->overhead);
  spw_json_put_count (out, "need", self->need);
  spw_json_put_count (out, "estimate", self->estimate);
  spw_json_put_flag (out, "measured", self->is_measured);
  spw_json_put_flag (out, "loaded", self->is_loaded);
  spw_json_put_text (out, "gpu",
                     question->device != NULL ? spw_slot_get_card (question->device)->id : NULL);
  spw_json_put_count (out, "free", question->free);
  spw_json_put_count (out, "margin", question->margin);
  spw_json_put_text (out, "verdict", verdicts[self->verdict]);
  write_advice (out, self, &advice);
  spw_json_put_words (out, "notes", notes);
  return g_string_free (g_string_append (out, "}\n"), FALSE);
}

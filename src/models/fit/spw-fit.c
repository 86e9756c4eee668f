/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/fit/spw-fit.h"

#include "models/fit/spw-fit-unloading.h"
#include "snapshot/spw-slots.h"

/* Two loads with the same key and file ask for the same. Ollama picks its batch as it loads. */
char *
spw_fit_get_options_key (const SpwFit *self)
{
  const SpwLoadOptions *options = &self->estimate.options;
  gboolean is_ollama = spw_catalog_entry_is_from (self->question.entry, SPW_ORIGIN_OLLAMA);
  const gint64 values[] = {
    options->context,
    is_ollama ? 0 : MIN (options->batch, options->ubatch),
    options->slots,
    options->is_unified && options->slots > 1,
    options->k_type,
    options->v_type,
    options->flash,
    options->gpu_layers,
    options->cpu_moe,
    options->swa_full,
    options->offloads_cache,
    options->offloads_projector ? MAX (self->question.entry->projector, 0) : 0,
  };
  GString *key = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    g_string_append_printf (key, "%" G_GINT64_FORMAT ",", values[i]);

  return g_string_free (g_string_append (key, options->digest != NULL ? options->digest : ""),
                        FALSE);
}

/* The index of the only GPU that gets anything; past the last if there are several, or none. */
static guint
find_only_gpu (const SpwEstimate *estimate)
{
  guint found = estimate->n_gpus, n_used = 0;

  for (guint i = 0; i < estimate->n_gpus; i++)
    if (estimate->shares[i].need > 0)
      {
        found = i;
        n_used++;
      }

  return n_used == 1 ? found : estimate->n_gpus;
}

static gint64
find_measurement (const SpwFit *self, const SpwFitGpu *gpu)
{
  const SpwFitQuestion *question = &self->question;
  g_autofree char *key = NULL;

  for (guint i = 0; gpu->slot != NULL && !spw_is_known (gpu->overhead) && i < question->loads->len;
       i++)
    {
      const SpwLoad *load = g_ptr_array_index (question->loads, i);

      if (load->stamp == NULL || g_strcmp0 (load->stamp, question->entry->stamp) != 0 ||
          g_strcmp0 (load->gpu, spw_slot_get_card (gpu->slot)->id) != 0)
        continue;

      key = key != NULL ? key : spw_fit_get_options_key (self);
      if (g_strcmp0 (load->options, key) == 0)
        return MIN (load->asked, SPW_SIZE_MAX);
    }

  return SPW_UNKNOWN;
}

/* Runs the estimate, and corrects it by a load with the same options. That corrects the estimates
 * of its neighbours by as much. */
static void
estimate_or_measure (SpwFit *self)
{
  SpwEstimate *estimate = &self->estimate;
  gint64 asked = SPW_UNKNOWN;
  guint index;

  spw_estimate_run (estimate);
  index = find_only_gpu (estimate);
  if (index < estimate->n_gpus)
    asked = find_measurement (self, &estimate->gpus[index]);

  estimate->is_measured = asked > 0;
  if (!estimate->is_measured)
    return;

  estimate->correction = asked - spw_gpu_share_add_up (&estimate->shares[index]);
  spw_estimate_run (estimate);
}

/* Where the engine would shrink a context that nobody has given, that is the answer. */
static void
shorten_context (SpwFit *self)
{
  SpwEstimate *estimate = &self->estimate;
  gint64 whole = estimate->options.context, longest;

  if (estimate->least_context <= 0 || estimate->least_context >= whole ||
      self->question.keeps_context || spw_estimate_keeps_margin (estimate))
    return;

  longest = spw_estimate_find_context (estimate, whole);
  if (estimate->engine->reserves && (!spw_is_known (longest) || longest == whole))
    return;

  self->is_shortened = TRUE;
  estimate->options.context = MAX (longest, estimate->least_context);
  estimate_or_measure (self);
}

/* Makes the parts of @share add up to its need, where that was measured or is all that the engine
 * reserves. Those that are known best keep their size. */
static void
reconcile (SpwGpuShare *share, gboolean keeps_weights)
{
  if (!keeps_weights)
    share->weights = MIN (share->weights, share->need);
  share->cache = CLAMP (share->need - share->weights, 0, share->cache);
  share->compute = CLAMP (share->need - share->weights - share->cache, 0, share->compute);
  share->overhead = MAX (share->need - share->weights - share->cache - share->compute, 0);
}

/* By the arithmetic alone, as it is stored with a load. */
static gint64
get_plain_need (const SpwEstimate *estimate)
{
  SpwEstimate plain = *estimate;
  gint64 sum = 0;

  plain.correction = 0;
  for (guint i = 0; i < plain.n_gpus; i++)
    plain.gpus[i].learned_overhead = SPW_UNKNOWN;

  spw_estimate_run (&plain);
  for (guint i = 0; i < plain.n_gpus; i++)
    sum = spw_size_add (sum, plain.shares[i].need);

  return sum;
}

static gint64
get_left (const SpwEstimate *estimate, guint index)
{
  if (estimate->shares[index].need == 0)
    return G_MAXINT64;

  return estimate->gpus[index].free - estimate->shares[index].need;
}

static void
add_up (SpwFit *self)
{
  SpwEstimate *estimate = &self->estimate;

  self->plain_need = get_plain_need (estimate);
  self->gpus = estimate->taken;
  for (guint i = 0; i < estimate->n_gpus; i++)
    if (estimate->shares[i].need > 0 && !spw_gpu_list_has (&self->gpus, i))
      self->gpus.indexes[self->gpus.length++] = i;
  self->gpus.length = MAX (self->gpus.length, 1);

  self->tightest = self->gpus.indexes[0];
  for (guint i = 0; i < self->gpus.length; i++)
    {
      guint index = self->gpus.indexes[i];
      SpwGpuShare *share = &estimate->shares[index];

      reconcile (share, estimate->engine->reserves);
      self->total.weights += share->weights;
      self->total.cache += share->cache;
      self->total.compute += share->compute;
      self->total.overhead += share->overhead;
      self->total.need += share->need;
      self->free += estimate->gpus[index].free;
      self->margin += estimate->gpus[index].margin;
      if (get_left (estimate, index) < get_left (estimate, self->tightest))
        self->tightest = index;
    }
}

/* A load that was measured has settled what the options and the architecture take. */
static SpwDoubts
find_model_doubts (const SpwEstimate *estimate)
{
  SpwDoubts doubts = 0;

  if (estimate->is_measured)
    return 0;

  if (estimate->options.uncovered != NULL || estimate->uncovered != NULL)
    doubts |= SPW_DOUBT_OPTIONS;
  if (estimate->shape->has_own_cache || (estimate->draft != NULL && estimate->draft->has_own_cache))
    doubts |= SPW_DOUBT_CACHE;
  if (estimate->shape->kind != SPW_SHAPE_LANGUAGE)
    doubts |= SPW_DOUBT_WORK;
  if (estimate->doubt > MAX (spw_estimate_get_spare (estimate, FALSE), 0))
    doubts |= SPW_DOUBT_EXPANSION;

  return doubts;
}

static SpwFitVerdict
get_verdict (const SpwEstimate *estimate)
{
  SpwEstimate trial = *estimate;

  if (estimate->refusal != SPW_REFUSAL_NONE || spw_estimate_get_spare (estimate, FALSE) < 0)
    return SPW_FIT_NO;

  return spw_estimate_keeps_margin (&trial) ? SPW_FIT_FITS : SPW_FIT_TIGHT;
}

/* Ollama goes by the memory of all the GPUs that it sees. */
static gint64
get_ollama_vram (const SpwFitQuestion *question, const GArray *seen)
{
  gint64 sum = 0;

  if (!spw_catalog_entry_is_from (question->entry, SPW_ORIGIN_OLLAMA))
    return SPW_UNKNOWN;

  for (guint i = 0; i < seen->len; i++)
    sum = spw_size_add (sum, g_array_index (seen, SpwFitGpu, i).capacity);

  return sum;
}

/* Judges on @n_gpus @gpus, of which there is at least one, and leaves aside any doubt. */
static void
judge_on (SpwFit *self,
          const SpwFitQuestion *question,
          const SpwFitGpu *gpus,
          guint n_gpus,
          const GArray *seen)
{
  SpwEstimate *estimate = &self->estimate;

  *self = (SpwFit){ .question = *question };
  *estimate = (SpwEstimate){
    .engine = spw_engine_get (question->options),
    .shape = question->entry->shape,
    .draft = question->entry->draft,
    .projector = question->entry->projector,
    .options = *question->options,
    .n_gpus = MIN (n_gpus, SPW_MAX_MODEL_GPUS),
    .is_named = question->named != NULL && n_gpus == 1 && !question->is_pinned,
    .ollama_vram = get_ollama_vram (question, seen),
  };
  memcpy (estimate->gpus, gpus, estimate->n_gpus * sizeof *gpus);

  estimate->engine->prepare (estimate);
  estimate->lacks_gpu |= estimate->engine->reserves && question->entry->sees_no_gpu &&
                         question->machine != NULL && question->named == NULL;
  estimate_or_measure (self);
  shorten_context (self);
  self->verdict = get_verdict (estimate);
}

/* Some engines spread a model only if no one GPU has room for it. */
static void
try_one_gpu (SpwFit *self, const GArray *seen)
{
  SpwFit alone;

  judge_on (&alone, &self->question, spw_fit_gpus_get_roomiest (seen), 1, seen);
  if (alone.verdict == SPW_FIT_FITS ||
      (alone.verdict == SPW_FIT_TIGHT && self->verdict != SPW_FIT_FITS) ||
      self->estimate.shape->kind != SPW_SHAPE_LANGUAGE)
    *self = alone;
}

static void
judge_on_seen (SpwFit *self,
               const SpwFitQuestion *question,
               const GArray *seen,
               gboolean is_ordered)
{
  static const SpwFitGpu unread = { .overhead = SPW_UNKNOWN, .learned_overhead = SPW_UNKNOWN };
  SpwFitQuestion whole = *question;

  if (seen->len == 0)
    {
      whole.keeps_context = TRUE;
      judge_on (self, &whole, &unread, 1, seen);
      self->verdict = SPW_FIT_UNKNOWN;
      self->doubts = SPW_DOUBT_FREE;
      return;
    }

  judge_on (self, question, &g_array_index (seen, SpwFitGpu, 0), seen->len, seen);
  if (self->estimate.prefers_one_gpu && seen->len > 1)
    try_one_gpu (self, seen);
  if (question->entry->unclear_mask != NULL && question->machine->len > 1)
    self->doubts |= SPW_DOUBT_MASK;
  if (!is_ordered && (self->estimate.names_gpus ||
                      (self->estimate.engine->reserves && self->estimate.taken.length < seen->len)))
    self->doubts |= SPW_DOUBT_ORDER;
}

static gboolean
is_loaded (const SpwFitQuestion *question)
{
  for (guint i = 0; question->snapshot != NULL && i < question->snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (question->snapshot->models, i);
      const SpwProcessSample *process = spw_snapshot_find_process (question->snapshot, model->pid);

      if (g_strcmp0 (model->state, "loaded") == 0 &&
          (g_str_equal (model->name, question->entry->name) ||
           (process != NULL && g_str_equal (process->label, question->entry->name))))
        return TRUE;
    }

  return FALSE;
}

void
spw_fit_judge (SpwFit *self, const SpwFitQuestion *question)
{
  const GArray *named = question->named;
  gboolean is_ordered = TRUE;
  g_autoptr (GArray) seen =
      question->machine != NULL
          ? spw_fit_gpus_choose (question->machine, question->entry, &is_ordered)
          : NULL;

  g_return_if_fail (named != NULL ? named->len > 0 : seen != NULL);

  if (named != NULL)
    judge_on (self, question, &g_array_index (named, SpwFitGpu, 0), named->len,
              seen != NULL ? seen : named);
  else
    judge_on_seen (self, question, seen, is_ordered);

  self->is_loaded = is_loaded (question);
  self->doubts |= find_model_doubts (&self->estimate);
  self->unload = spw_choose_unloading (&self->estimate, question->snapshot, TRUE);
  if (self->unload->len == 0 && self->verdict == SPW_FIT_NO)
    {
      g_ptr_array_unref (self->unload);
      self->unload = spw_choose_unloading (&self->estimate, question->snapshot, FALSE);
    }

  add_up (self);
  if (self->doubts != 0 && self->verdict != SPW_FIT_NO)
    self->verdict = SPW_FIT_UNKNOWN;
}

void
spw_fit_clear (SpwFit *self)
{
  g_clear_pointer (&self->unload, g_ptr_array_unref);
}

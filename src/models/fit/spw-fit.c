/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/fit/spw-fit.h"

#include "models/formats/spw-tensor-type.h"
#include "snapshot/spw-slots.h"

static gboolean
is_usable (const SpwDeviceSample *device)
{
  return !device->inaccessible && spw_device_sample_is (device, "gpu") &&
         spw_is_known (device->free);
}

/* Whether a model that is split can have a part on it. A process gets only one MIG instance. */
static gboolean
can_share (const SpwDeviceSample *slot)
{
  return !slot->integrated && slot->card == NULL;
}

/* Ollama goes by the memory of all GPUs, and by an integrated one's only where there is no other.
 */
static gint64
get_ollama_context (const SpwFitQuestion *question)
{
  gint64 vram = question->device != NULL ? question->device->capacity : question->free;

  for (guint i = 0; question->device != NULL && i < question->snapshot->slots->len; i++)
    {
      const SpwDeviceSample *other = g_ptr_array_index (question->snapshot->slots, i);

      if (other != question->device && is_usable (other) && can_share (other))
        vram = spw_size_add (vram, other->capacity);
    }

  if (vram >= 47 * SPW_GIB)
    return 262144;

  return vram >= 23 * SPW_GIB ? 32768 : SPW_SMALL_CONTEXT;
}

static SpwLoadOptions
complete_options (const SpwFitQuestion *question)
{
  const SpwShape *shape = question->entry->shape;
  SpwLoadOptions options = spw_estimate_complete (shape, question->options);
  gint64 slots = MIN (options.slots, G_MAXUINT16);

  if (!spw_catalog_entry_is_from (question->entry, SPW_ORIGIN_OLLAMA))
    return options;

  if (question->options->context <= 0)
    options.context = get_ollama_context (question) * slots;
  if (shape->context_length > 0)
    options.context = MIN (options.context, MIN (shape->context_length, G_MAXUINT32) * slots);

  return options;
}

/* Whether one goes to the GPU, from a file of its own or from the model's. */
gboolean
spw_fit_has_projector (const SpwFit *self)
{
  const SpwCatalogEntry *entry = self->question.entry;

  return entry->shape->has_projector || (entry->projector > 0 && self->options.offloads_projector);
}

static SpwEstimate
estimate_parts (const SpwFit *self, const SpwLoadOptions *options)
{
  SpwEstimate parts = spw_estimate (self->question.entry->shape, options);

  if (options->offloads_projector)
    parts.weights = spw_size_add (parts.weights, self->question.entry->projector);

  return parts;
}

static gint64
add_up (SpwEstimate parts)
{
  return parts.weights + parts.cache + parts.compute;
}

/* Two loads with the same key and file ask for the same. Ollama picks its batch as it loads. */
char *
spw_fit_get_options_key (const SpwFit *self)
{
  const SpwLoadOptions *options = &self->options;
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

  return g_string_free (
      g_string_append (key, options->uncovered_values != NULL ? options->uncovered_values : ""),
      FALSE);
}

static gint64
find_measurement (const SpwFit *self)
{
  const SpwFitQuestion *question = &self->question;
  g_autofree char *key = NULL;

  for (guint i = 0; question->device != NULL && i < question->loads->len; i++)
    {
      const SpwLoad *load = g_ptr_array_index (question->loads, i);

      if (g_strcmp0 (load->stamp, question->entry->stamp) != 0 ||
          g_strcmp0 (load->gpu, spw_slot_get_card (question->device)->id) != 0)
        continue;

      key = key != NULL ? key : spw_fit_get_options_key (self);
      if (g_strcmp0 (load->options, key) == 0)
        return MIN (load->asked, SPW_SIZE_MAX);
    }

  return SPW_UNKNOWN;
}

/* The parts that are known best keep their size, and the overhead is what is left. */
static void
take_measurement (SpwFit *self, gint64 asked)
{
  SpwEstimate *parts = &self->parts;

  self->is_measured = TRUE;
  self->need = asked;
  parts->weights = MIN (parts->weights, asked);
  parts->cache = MIN (parts->cache, asked - parts->weights);
  parts->compute = MIN (parts->compute, asked - parts->weights - parts->cache);
  self->overhead = asked - add_up (*parts);
}

static gint64
get_held (const SpwDeviceSample *device, const SpwModelSample *model)
{
  const SpwProcessSample *row = spw_model_sample_find_row (model, device);

  return row != NULL ? MAX (spw_device_sample_get_held (device, row), 0) : 0;
}

/* Of the models that are not chosen yet, the smallest that frees @lack, else the largest. Nullable.
 */
static const SpwModelSample *
choose_next (const SpwFit *self, gint64 lack)
{
  const SpwDeviceSample *device = self->question.device;
  const SpwModelSample *best = NULL;
  gint64 best_held = 0;

  for (guint i = 0; i < self->question.snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (self->question.snapshot->models, i);
      gint64 held = model->can_unload ? get_held (device, model) : 0;

      /* Models that share a process cannot be told apart, so its memory counts once. */
      for (guint j = 0; j < self->unload->len; j++)
        if (((const SpwModelSample *) self->unload->pdata[j])->pid == model->pid)
          held = 0;

      if (best_held >= lack ? held >= lack && held < best_held : held > best_held)
        {
          best = model;
          best_held = held;
        }
    }

  return best;
}

/* Chooses none if all of them would not free @lack. */
static void
choose_unloading (SpwFit *self, gint64 lack)
{
  const SpwModelSample *model;

  while (lack > 0 && (model = choose_next (self, lack)) != NULL)
    {
      g_ptr_array_add (self->unload, (gpointer) model);
      lack -= get_held (self->question.device, model);
    }

  if (lack > 0)
    g_ptr_array_set_size (self->unload, 0);
}

static gboolean
is_loaded (const SpwFitQuestion *question)
{
  for (guint i = 0; question->device != NULL && i < question->snapshot->models->len; i++)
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
  gint64 asked, lack;

  *self = (SpwFit){ *question, complete_options (question), .is_loaded = is_loaded (question),
                    .unload = g_ptr_array_new () };
  self->question.margin = MAX (question->margin, 0);
  self->parts = estimate_parts (self, &self->options);
  self->overhead = spw_is_known (question->overhead) ? question->overhead : SPW_DEFAULT_OVERHEAD;
  self->overhead *= spw_fit_has_projector (self) ? 2 : 1;
  self->need = self->estimate = add_up (self->parts) + self->overhead;

  asked = spw_is_known (question->overhead) ? SPW_UNKNOWN : find_measurement (self);
  if (asked > 0)
    take_measurement (self, asked);
  if (!spw_is_known (question->free))
    return;

  lack = self->need - question->free;
  self->verdict = lack > 0 ? SPW_FIT_NO : SPW_FIT_TIGHT;
  if (lack + self->question.margin <= 0)
    self->verdict = SPW_FIT_FITS;

  if (question->device != NULL)
    choose_unloading (self, lack + self->question.margin);
  if (question->device != NULL && self->unload->len == 0)
    choose_unloading (self, lack);
}

void
spw_fit_clear (SpwFit *self)
{
  g_clear_pointer (&self->unload, g_ptr_array_unref);
}

/* Whether its server would rather give it less than let it fail. */
gboolean
spw_fit_may_shrink (const SpwFit *self)
{
  const SpwLoadOptions *given = self->question.options;

  return self->options.fit && (given->context <= 0 || !spw_is_known (given->gpu_layers));
}

/* A measured load corrects the estimates of its neighbours by as much as it did its own. */
static gboolean
keeps_margin (const SpwFit *self, const SpwLoadOptions *options)
{
  gint64 change =
      add_up (estimate_parts (self, options)) - add_up (estimate_parts (self, &self->options));

  return self->need + change + self->question.margin <= self->question.free;
}

static gint64
find_max_context (const SpwFit *self)
{
  SpwLoadOptions options = self->options;
  gint64 limit = MIN (self->question.entry->shape->context_length, G_MAXUINT32) *
                 (options.is_unified ? 1 : CLAMP (options.slots, 1, G_MAXUINT16));
  gint64 low = 0, high = MAX ((limit > 0 ? limit : options.context) / SPW_CONTEXT_STEP, 1);

  while (low < high)
    {
      gint64 middle = (low + high + 1) / 2;

      options.context = middle * SPW_CONTEXT_STEP;
      if (keeps_margin (self, &options))
        low = middle;
      else
        high = middle - 1;
    }

  return low > 0 ? low * SPW_CONTEXT_STEP : SPW_UNKNOWN;
}

/* Tries the values from @first to @last for the option at the offset @member. */
static gint64
find_first (const SpwFit *self, gsize member, gint64 first, gint64 last)
{
  SpwLoadOptions options = self->options;
  gint64 *value = G_STRUCT_MEMBER_P (&options, member), step = first <= last ? 1 : -1;

  for (*value = first; *value != last + step; *value += step)
    if (keeps_margin (self, &options))
      return *value;

  return SPW_UNKNOWN;
}

static gint64
find_cache_type (const SpwFit *self)
{
  static const gint64 types[] = { SPW_TENSOR_Q8_0, SPW_TENSOR_Q4_0 };
  SpwLoadOptions options = self->options;

  for (guint i = 0; self->verdict != SPW_FIT_FITS && i < G_N_ELEMENTS (types); i++)
    {
      options.k_type = options.v_type = types[i];
      options.flash = TRUE;
      if (keeps_margin (self, &options))
        return types[i];
    }

  return SPW_UNKNOWN;
}

/* Each GPU that takes a share has its own overhead, compute buffer and margin. */
static void
look_at_other_gpus (const SpwFit *self, SpwFitAdvice *advice)
{
  const GPtrArray *devices = self->question.snapshot->slots;
  gint64 each = self->overhead + self->parts.compute + self->question.margin, sum = 0,
         n_sharing = 0;

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (devices, i);

      if (!is_usable (device))
        continue;

      if (device != self->question.device && device->free >= self->need + self->question.margin &&
          (advice->roomier == NULL || (advice->roomier->integrated && !device->integrated)))
        advice->roomier = device;
      if (can_share (device) && device->free > each)
        {
          sum += device->free - each;
          n_sharing++;
        }
    }

  advice->fits_in_sum = self->verdict == SPW_FIT_NO &&
                        (advice->roomier == NULL || advice->roomier->integrated) && n_sharing > 1 &&
                        sum >= self->parts.weights + self->parts.cache;
}

SpwFitAdvice
spw_fit_advise (const SpwFit *self)
{
  const SpwShape *shape = self->question.entry->shape;
  SpwFitAdvice advice = {
    find_max_context (self),
    find_cache_type (self),
    find_first (self, offsetof (SpwLoadOptions, gpu_layers), shape->n_layers + 1, 0),
    SPW_UNKNOWN,
  };

  if (spw_shape_has_experts (shape))
    advice.cpu_moe = find_first (self, offsetof (SpwLoadOptions, cpu_moe), 0, shape->n_layers);
  if (self->question.device != NULL && self->verdict != SPW_FIT_FITS)
    look_at_other_gpus (self, &advice);

  return advice;
}

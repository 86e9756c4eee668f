/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/engines/spw-load-options.h"

#include "probe/spw-masks.h"

const SpwField spw_load_options_fields[] = {
  SPW_FIELD (SpwLoadOptions, engine, TEXT),
  SPW_FIELD (SpwLoadOptions, model, TEXT),
  SPW_FIELD (SpwLoadOptions, context, COUNT),
  SPW_FIELD (SpwLoadOptions, batch, COUNT),
  SPW_FIELD (SpwLoadOptions, main_gpu, COUNT),
  SPW_FIELD (SpwLoadOptions, masks, WORDS),
  SPW_FIELD (SpwLoadOptions, uncovered, WORDS),
  SPW_FIELD (SpwLoadOptions, ignored, WORDS),
  SPW_FIELD (SpwLoadOptions, digest, TEXT),
  SPW_FIELD (SpwLoadOptions, slot_context, COUNT),
  SPW_FIELD (SpwLoadOptions, ubatch, COUNT),
  SPW_FIELD (SpwLoadOptions, slots, COUNT),
  SPW_FIELD (SpwLoadOptions, is_unified, COUNT),
  SPW_FIELD (SpwLoadOptions, k_type, COUNT),
  SPW_FIELD (SpwLoadOptions, v_type, COUNT),
  SPW_FIELD (SpwLoadOptions, flash, COUNT),
  SPW_FIELD (SpwLoadOptions, gpu_layers, COUNT),
  SPW_FIELD (SpwLoadOptions, cpu_moe, COUNT),
  SPW_FIELD (SpwLoadOptions, moe_cache_mib, COUNT),
  SPW_FIELD (SpwLoadOptions, swa_full, COUNT),
  SPW_FIELD (SpwLoadOptions, offloads_cache, COUNT),
  SPW_FIELD (SpwLoadOptions, offloads_projector, COUNT),
  SPW_FIELD (SpwLoadOptions, uses_projector, COUNT),
  SPW_FIELD (SpwLoadOptions, all_logits, COUNT),
  SPW_FIELD (SpwLoadOptions, embeds, COUNT),
  SPW_FIELD (SpwLoadOptions, pools, COUNT),
  SPW_FIELD (SpwLoadOptions, fit, COUNT),
  SPW_FIELD (SpwLoadOptions, fit_target_mib, COUNT),
  SPW_FIELD (SpwLoadOptions, fit_context, COUNT),
  SPW_FIELD (SpwLoadOptions, split_mode, COUNT),
  SPW_FIELD (SpwLoadOptions, spreads, COUNT),
  SPW_FIELD (SpwLoadOptions, gpu_ratio, NUMBER),
  SPW_FIELD (SpwLoadOptions, cpu_moe_ratio, NUMBER),
  SPW_FIELD (SpwLoadOptions, devices, TEXT),
  SPW_FIELD (SpwLoadOptions, tensor_split, TEXT),
  SPW_FIELD (SpwLoadOptions, overrides, TEXT),
  SPW_FIELD (SpwLoadOptions, projector, TEXT),
  SPW_FIELD (SpwLoadOptions, repository, TEXT),
  SPW_FIELD (SpwLoadOptions, repository_file, TEXT),
  SPW_FIELD (SpwLoadOptions, alias, TEXT),
  SPW_FIELD (SpwLoadOptions, models_dir, TEXT),
  SPW_FIELD (SpwLoadOptions, models_preset, TEXT),
  SPW_FIELD (SpwLoadOptions, adapters, WORDS),
  SPW_FIELD (SpwLoadOptions, drafts_itself, COUNT),
  SPW_FIELD (SpwLoadOptions, draft_tokens, COUNT),
  SPW_FIELD (SpwLoadOptions, draft_k_type, COUNT),
  SPW_FIELD (SpwLoadOptions, draft_v_type, COUNT),
  SPW_FIELD (SpwLoadOptions, draft_gpu_layers, COUNT),
  SPW_FIELD (SpwLoadOptions, draft_cpu_moe, COUNT),
  SPW_FIELD (SpwLoadOptions, draft, TEXT),
  SPW_FIELD (SpwLoadOptions, draft_repository, TEXT),
  SPW_FIELD (SpwLoadOptions, draft_devices, TEXT),
  SPW_FIELD (SpwLoadOptions, draft_overrides, TEXT),
  SPW_FIELD (SpwLoadOptions, fraction, NUMBER),
  SPW_FIELD (SpwLoadOptions, cpu_offload_gib, NUMBER),
  SPW_FIELD (SpwLoadOptions, shortens, COUNT),
  SPW_FIELD (SpwLoadOptions, allows_long, COUNT),
  SPW_FIELD (SpwLoadOptions, weight_bytes, COUNT),
  SPW_FIELD (SpwLoadOptions, cache_bytes, COUNT),
  SPW_FIELD (SpwLoadOptions, pool_bytes, COUNT),
  SPW_FIELD (SpwLoadOptions, pool_tokens, COUNT),
  SPW_FIELD (SpwLoadOptions, graph_batch, COUNT),
  SPW_FIELD (SpwLoadOptions, tensor_parallel, COUNT),
  SPW_FIELD (SpwLoadOptions, pipeline_parallel, COUNT),
  SPW_FIELD (SpwLoadOptions, data_parallel, COUNT),
  SPW_FIELD (SpwLoadOptions, quantization, TEXT),
  SPW_FIELD (SpwLoadOptions, config, TEXT),
  SPW_FIELD (SpwLoadOptions, revision, TEXT),
  SPW_FIELD (SpwLoadOptions, download_dir, TEXT),
  { NULL },
};

void
spw_load_options_init (SpwLoadOptions *self)
{
  *self = (SpwLoadOptions){ 0 };
  spw_fields_init (spw_load_options_fields, self);
}

/* @self holds nothing yet. */
void
spw_load_options_copy (SpwLoadOptions *self, const SpwLoadOptions *other)
{
  spw_load_options_init (self);
  spw_fields_merge (spw_load_options_fields, self, other);
}

void
spw_load_options_clear (SpwLoadOptions *self)
{
  spw_fields_clear (spw_load_options_fields, self);
}

/* Replaces the masks with those among @variables, which is nullable. */
void
spw_load_options_read_masks (SpwLoadOptions *self, const char *const *variables)
{
  g_clear_pointer (&self->masks, g_strfreev);
  for (guint i = 0; variables != NULL && variables[i] != NULL; i++)
    if (spw_is_mask (variables[i]) || g_str_equal (variables[i], "CUDA_DEVICE_ORDER=PCI_BUS_ID"))
      spw_words_add (&self->masks, variables[i]);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The options of an engine that bear on its memory. Each is unknown until it is set, and a later
 * setting replaces an earlier one. Flags are 0 or 1. */

#pragma once

#include "base/spw-fields.h"

/* For a number of layers. */
#define SPW_ALL_LAYERS 9999

typedef enum
{
  SPW_SPLIT_LAYER,
  SPW_SPLIT_NONE,
  SPW_SPLIT_ROW,
  SPW_SPLIT_TENSOR,
} SpwSplitMode;

typedef struct
{
  char *engine; /* its name; NULL for llama.cpp */
  char *model;
  gint64 context; /* of all slots together; 0 asks for all that the model has */
  gint64 batch;
  gint64 main_gpu;
  GStrv masks;     /* NAME=VALUE: the variables that hide GPUs from it, or order them */
  GStrv uncovered; /* the names of options that bear on memory in a way that is not estimated */
  GStrv ignored;   /* the names of all other options */
  char *digest;    /* of the rarer options that bear on memory, with their values */

  /* Of llama.cpp. */
  gint64 slot_context; /* of each slot, unless the context is set */
  gint64 ubatch;
  gint64 slots;
  gint64 is_unified;
  gint64 k_type; /* a tensor type's id */
  gint64 v_type;
  gint64 flash;
  gint64 gpu_layers;
  gint64 cpu_moe;
  gint64 moe_cache_mib;
  gint64 swa_full;
  gint64 offloads_cache;
  gint64 offloads_projector;
  gint64 uses_projector;
  gint64 all_logits;
  gint64 embeds;
  gint64 pools;
  gint64 fit;
  gint64 fit_target_mib;
  gint64 fit_context;
  gint64 split_mode; /* a SpwSplitMode */
  gint64 spreads;    /* Ollama takes all GPUs, even where one would do */
  double gpu_ratio;  /* this and the next are LM Studio's, as parts of all layers */
  double cpu_moe_ratio;
  char *devices;
  char *tensor_split;
  char *overrides;
  char *projector;
  char *repository;
  char *repository_file;
  char *alias;
  char *models_dir;
  char *models_preset;
  GStrv adapters;

  /* Of its drafting. */
  gint64 drafts_itself; /* with the model's own prediction layers */
  gint64 draft_tokens;
  gint64 draft_k_type;
  gint64 draft_v_type;
  gint64 draft_gpu_layers;
  gint64 draft_cpu_moe;
  char *draft;
  char *draft_repository;
  char *draft_devices;
  char *draft_overrides;

  /* Of transformers, vLLM and SGLang. */
  double fraction; /* of the memory, that it reserves */
  double cpu_offload_gib;
  gint64 shortens;     /* it takes the longest context that fits */
  gint64 allows_long;  /* a context may be longer than the model's */
  gint64 weight_bytes; /* of an element */
  gint64 cache_bytes;
  gint64 pool_bytes;
  gint64 pool_tokens;
  gint64 graph_batch;
  gint64 tensor_parallel;
  gint64 pipeline_parallel;
  gint64 data_parallel;
  char *quantization;
  char *config;
  char *revision;
  char *download_dir;
} SpwLoadOptions;

extern const SpwField spw_load_options_fields[];

void spw_load_options_init (SpwLoadOptions *self);
void spw_load_options_copy (SpwLoadOptions *self, const SpwLoadOptions *other);
void spw_load_options_clear (SpwLoadOptions *self);
void spw_load_options_read_masks (SpwLoadOptions *self, const char *const *variables);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwLoadOptions, spw_load_options_clear)

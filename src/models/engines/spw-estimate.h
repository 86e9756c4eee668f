/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What an engine takes on each GPU for a model, as docs/dev/estimates.md explains. Pure. An
 * estimate owns nothing, so it is copied by assignment to try other options. Sizes are bytes. */

#pragma once

#include "models/engines/spw-load-options.h"
#include "models/formats/spw-shape.h"
#include "snapshot/spw-snapshot.h"

/* Contexts come in multiples of this. */
#define SPW_CONTEXT_STEP 256

/* For a model that does not tell its own, and the least that one is shrunk to. */
#define SPW_SMALL_CONTEXT 4096

/* The driver's, its kernels' and their scratch memory. It is a guess. */
#define SPW_DEFAULT_OVERHEAD (500 * SPW_MIB)

typedef struct _SpwEngine SpwEngine;

/* A GPU that a model is judged on. */
typedef struct
{
  const SpwDeviceSample *slot; /* NULL for one that is only a size */
  gboolean is_integrated;
  gint64 capacity;
  gint64 free;
  gint64 margin;
  gint64 overhead;         /* as the user has given it, or unknown */
  gint64 learned_overhead; /* llama.cpp's, or unknown */
} SpwFitGpu;

/* A model's part of one GPU. */
typedef struct
{
  gint64 weights;
  gint64 cache;
  gint64 compute;
  gint64 overhead;
  gint64 need;     /* their sum */
  gint64 to_start; /* what must be free, which can be more */
  gint64 optional; /* what it takes besides, if that is free */
} SpwGpuShare;

/* Why an engine would not start, however much is free. */
typedef enum
{
  SPW_REFUSAL_NONE,
  SPW_REFUSAL_FEW_GPUS,
  SPW_REFUSAL_HEADS,      /* they cannot be divided among the GPUs */
  SPW_REFUSAL_CONTEXT,    /* it is longer than the model's */
  SPW_REFUSAL_NO_POOL,    /* the weights leave nothing of what it reserves */
  SPW_REFUSAL_SMALL_POOL, /* the cache of one request does not fit in what they leave */
  SPW_REFUSAL_IMBALANCE,  /* one GPU has much less free than another */
} SpwRefusal;

/* What its user can change. */
typedef enum
{
  SPW_CHANGE_CONTEXT = 1 << 0,
  SPW_CHANGE_CACHE = 1 << 1,
  SPW_CHANGE_EXPERTS = 1 << 2,
  SPW_CHANGE_LAYERS = 1 << 3,
  SPW_CHANGE_SPLIT = 1 << 4,
  SPW_CHANGE_FRACTION = 1 << 5,
  SPW_CHANGE_PARALLEL = 1 << 6,
  SPW_CHANGE_FLASH = 1 << 7, /* only for the sake of the cache */
} SpwChanges;

/* Some of an estimate's GPUs, by their indexes there. */
typedef struct
{
  guint length;
  guint8 indexes[SPW_MAX_MODEL_GPUS];
} SpwGpuList;

typedef struct
{
  /* The question. */
  const SpwEngine *engine;
  const SpwShape *shape;
  const SpwShape *draft;  /* nullable */
  gint64 projector;       /* the size of one in a file of its own; unknown for none */
  SpwLoadOptions options; /* its texts are borrowed */
  guint n_gpus;           /* that the engine sees, in its own order */
  SpwFitGpu gpus[SPW_MAX_MODEL_GPUS];
  gboolean is_named;  /* the user has named one GPU, which every device's name then means */
  gint64 ollama_vram; /* by which Ollama chooses a context; unknown for another server */
  gboolean is_measured;
  gint64 correction; /* what the measured load took beyond its estimate */
  gboolean balances; /* the layers are to be split in the best way, whatever the options say */

  /* Set by the engine's prepare(), which also gives the options their defaults. */
  SpwChanges changes;
  gint64 least_context; /* that the engine would shrink it to; 0 if it would not */
  gboolean prefers_one_gpu;
  gboolean names_gpus;   /* the options choose GPUs, or give them shares */
  gboolean may_offload;  /* it would move layers to the CPU rather than fail */
  gboolean may_balance;  /* it would move layers from a full GPU to another */
  const char *uncovered; /* an option that is not covered for this model; nullable */
  gint64 doubt;          /* how much more it may take on a GPU */
  SpwGpuList taken;      /* this and the next are llama.cpp's lists of devices */
  SpwGpuList draft_taken;
  gboolean lacks_gpu;

  /* Set by spw_estimate_run(). */
  SpwGpuShare shares[SPW_MAX_MODEL_GPUS];
  SpwRefusal refusal;
  gboolean is_balanced;
  float split[SPW_MAX_MODEL_GPUS]; /* the layers of each GPU that is taken, if it is balanced */
  gint64 pool_tokens; /* this and the next two are of engines that reserve memory; else unknown */
  gint64 longest_request;
  gint64 request_cache;
} SpwEstimate;

void spw_estimate_run (SpwEstimate *self);
gint64 spw_estimate_get_spare (const SpwEstimate *self, gboolean keeps_margin);
gboolean spw_estimate_keeps_margin (SpwEstimate *self);
gint64 spw_estimate_get_context_limit (const SpwEstimate *self);
gint64 spw_estimate_find_context (const SpwEstimate *self, gint64 limit);
gint64 spw_estimate_find_first (const SpwEstimate *self, gsize member, gint64 first, gint64 last);

/* For the engines. */
void spw_option_fill (gint64 *option, gint64 min, gint64 fallback);
void spw_estimate_fill_context (SpwEstimate *self);
void spw_estimate_take_all (const SpwEstimate *self, SpwGpuList *list);
gboolean spw_gpu_list_has (const SpwGpuList *self, guint index);
gint64 spw_fit_gpu_get_overhead (const SpwFitGpu *self, gint64 fallback);
void spw_add_bytes (gint64 *part, double bytes);
gint64 spw_gpu_share_add_up (const SpwGpuShare *self);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Whether a model fits beside what is on the GPUs now. Pure. */

#pragma once

#include "models/engines/spw-engine.h"
#include "models/fit/spw-fit-gpus.h"

typedef enum
{
  SPW_FIT_UNKNOWN, /* it seems to fit, but there is a doubt */
  SPW_FIT_FITS,
  SPW_FIT_TIGHT, /* it eats into the margin */
  SPW_FIT_NO,
} SpwFitVerdict;

/* What could change the answer. */
typedef enum
{
  SPW_DOUBT_OPTIONS = 1 << 0,
  SPW_DOUBT_CACHE = 1 << 1,     /* it is of the architecture's own kind */
  SPW_DOUBT_WORK = 1 << 2,      /* no more than the weights are known */
  SPW_DOUBT_EXPANSION = 1 << 3, /* the engine may take more than is left */
  SPW_DOUBT_MASK = 1 << 4,
  SPW_DOUBT_ORDER = 1 << 5,
  SPW_DOUBT_FREE = 1 << 6,
} SpwDoubts;

/* All of it is borrowed, for as long as the answer is used. */
typedef struct
{
  const SpwCatalogEntry *entry; /* with a shape */
  const SpwLoadOptions *options;
  const GPtrArray *loads;      /* of SpwLoad; nullable without a snapshot */
  const SpwSnapshot *snapshot; /* this and the next are both NULL without a GPU */
  const GArray *machine;       /* of SpwFitGpu */
  const GArray *named;         /* of SpwFitGpu; NULL leaves the choice to the engine */
  gboolean is_pinned;          /* the engine will see only the named GPUs, and count them from 0 */
  gboolean keeps_context;      /* it is not shrunk to fit */
  const char *host;            /* NULL for this machine */
} SpwFitQuestion;

typedef struct
{
  SpwFitQuestion question;
  SpwEstimate estimate; /* its options have every default */
  SpwGpuList gpus;      /* that the engine takes, in its order; at least one */
  guint tightest;       /* the index of the one with the least to spare */

  /* Sums over those. */
  SpwGpuShare total;
  gint64 free;
  gint64 margin;
  gint64 plain_need; /* by the arithmetic alone, with nothing that was measured */

  SpwFitVerdict verdict;
  SpwDoubts doubts;
  gboolean is_shortened; /* no context was given, and the whole does not fit */
  gboolean is_loaded;
  GPtrArray *unload; /* of SpwModelSample: the fewest that would make room; may be empty */
} SpwFit;

void spw_fit_judge (SpwFit *self, const SpwFitQuestion *question);
void spw_fit_clear (SpwFit *self);

/* Returns: (transfer full) */
char *spw_fit_get_options_key (const SpwFit *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwFit, spw_fit_clear)

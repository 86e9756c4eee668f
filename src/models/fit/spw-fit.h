/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Whether a model fits beside what is on a GPU now, and what would make it. Pure. */

#pragma once

#include "models/engines/spw-estimate.h"
#include "models/spw-catalog.h"
#include "snapshot/spw-snapshot.h"

/* The driver's, its kernels' and their scratch memory. It is a guess. */
#define SPW_DEFAULT_OVERHEAD (500 * SPW_MIB)

typedef enum
{
  SPW_FIT_UNKNOWN, /* as free memory is */
  SPW_FIT_FITS,
  SPW_FIT_TIGHT, /* it eats into the margin */
  SPW_FIT_NO,
} SpwFitVerdict;

/* All of it is borrowed, for as long as the answer is used. */
typedef struct
{
  const SpwCatalogEntry *entry; /* with a shape */
  const SpwLoadOptions *options;
  const GPtrArray *loads;      /* of SpwLoad */
  const SpwSnapshot *snapshot; /* this and the next are both NULL without a GPU */
  const SpwDeviceSample *device;
  gint64 free;
  gint64 margin;
  gint64 overhead;  /* unknown for the default, or for what was measured */
  const char *host; /* NULL for this machine */
} SpwFitQuestion;

typedef struct
{
  SpwFitQuestion question;
  SpwLoadOptions options; /* with every default; it borrows the question's texts */

  /* The need is the sum of the parts and the overhead. It is not the estimate if it was measured.
   */
  SpwEstimate parts;
  gint64 overhead;
  gint64 need;
  gint64 estimate;
  gboolean is_measured;

  SpwFitVerdict verdict;
  gboolean is_loaded;
  GPtrArray *unload; /* of SpwModelSample: the fewest that would make room; may be empty */
} SpwFit;

/* Each keeps the margin with the other options as they are, or is unknown. */
typedef struct
{
  gint64 max_context;
  gint64 cache_type; /* the finest quantized one, if the model does not fit as it is */
  gint64 gpu_layers;
  gint64 cpu_moe;
  const SpwDeviceSample *roomier; /* another GPU on which it fits; nullable */
  gboolean fits_in_sum;           /* of the GPUs, and on none alone */
} SpwFitAdvice;

void spw_fit_judge (SpwFit *self, const SpwFitQuestion *question);
void spw_fit_clear (SpwFit *self);
SpwFitAdvice spw_fit_advise (const SpwFit *self);
gboolean spw_fit_has_projector (const SpwFit *self);
gboolean spw_fit_may_shrink (const SpwFit *self);

/* Each returns: (transfer full) */
char *spw_fit_get_options_key (const SpwFit *self);

/* In spw-fit-json.c. */
char *spw_fit_to_json (const SpwFit *self);
char *spw_fit_problem_to_json (const SpwCatalogEntry *entry);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwFit, spw_fit_clear)

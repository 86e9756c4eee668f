/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A fit in words, for the terminal and the window. */

#pragma once

#include "models/fit/spw-fit.h"

/* A way to make a model fit. */
typedef struct
{
  char *what;
  char *how; /* to paste */
} SpwWay;

const char *spw_describe_origin (const SpwCatalogEntry *entry);

/* Each returns: (transfer full) */
char *spw_label_fit (const SpwFit *fit);
char *spw_describe_fit (const SpwFit *fit);
char *spw_describe_fit_parts (const SpwFit *fit);
char *spw_describe_headroom (const SpwFit *fit, const SpwFitAdvice *advice);
GArray *spw_fit_list_ways (const SpwFit *fit, const SpwFitAdvice *advice);

/* In spw-fit-notes.c. */
GStrv spw_fit_list_notes (const SpwFit *fit, const SpwFitAdvice *advice);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The few apps that hold most of a GPU, each with a colour. That follows from its name, so it is
 * the same at every start. Only where another has it already does a holder take the next free one.
 */

#pragma once

#include "snapshot/spw-snapshot.h"

#define SPW_N_HOLDERS 4
#define SPW_N_HOLDER_COLORS 6

typedef struct
{
  const SpwProcessSample *app; /* belongs to the sample */
  const char *label;
  gint64 size;
  guint color; /* 1 to SPW_N_HOLDER_COLORS */
} SpwHolder;

/* Starts zeroed. */
typedef struct
{
  guint n_top;
  SpwHolder top[SPW_N_HOLDERS]; /* largest first */
  gint64 others;                /* held by all the other processes */
} SpwHolders;

/* The colours of as many other holders, in their order. */
typedef struct
{
  guint colors[SPW_N_HOLDERS];
} SpwPalette;

SpwPalette spw_holders_match_colors (const SpwHolders *self,
                                     const char *const labels[SPW_N_HOLDERS]);
guint spw_holders_get_color (const SpwHolders *self, const SpwProcessSample *process);
void spw_holders_update (SpwHolders *self, const SpwDeviceSample *device);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The orders that a list of processes can be put in. */

#pragma once

#include "core/spw-snapshot.h"

typedef enum
{
  SPW_SORT_VRAM,
  SPW_SORT_CHANGE,
  SPW_SORT_GTT,
  SPW_SORT_SPILLED,
  SPW_SORT_BUSY,
  SPW_SORT_NAME,
  SPW_N_SORT_KEYS
} SpwSortKey;

/* Figures come largest first and names from A, unless reversed. Unknown is last either way. */
typedef struct
{
  SpwSortKey key;
  gboolean reversed;
} SpwOrder;

typedef struct
{
  const SpwDeviceSample *device;
  const SpwProcessSample *process;
  double change;
} SpwRow;

const char *spw_sort_key_to_string (SpwSortKey key);
SpwSortKey spw_sort_key_from_string (const char *name);
int spw_order_compare (const SpwOrder *self, const SpwRow *a, const SpwRow *b);

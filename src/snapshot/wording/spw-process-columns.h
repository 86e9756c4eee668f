/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The columns of a list of processes: what each shows, and how it sorts. */

#pragma once

#include "snapshot/spw-snapshot.h"

typedef enum
{
  SPW_SORT_VRAM,
  SPW_SORT_CHANGE,
  SPW_SORT_GTT,
  SPW_SORT_SPILLED,
  SPW_SORT_BUSY,
  SPW_SORT_ENGINES,
  SPW_SORT_CPU,
  SPW_SORT_RSS,
  SPW_SORT_TIME,
  /* These come smallest first. */
  SPW_SORT_PID,
  SPW_SORT_GPU,
  SPW_SORT_USER,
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
  guint gpu;          /* the device's index */
  gint64 idle_s;      /* unknown or 0 unless it has been idle for a while */
  gboolean is_member; /* of the sum above it, which has been opened */
} SpwRow;

const char *spw_sort_key_to_string (SpwSortKey key);
SpwSortKey spw_sort_key_from_string (const char *name);

int spw_order_compare (const SpwOrder *self, const SpwRow *a, const SpwRow *b);

char *spw_row_format (const SpwRow *self, SpwSortKey key);
gboolean spw_row_matches (const SpwRow *self, const char *search);
const char *spw_sort_key_get_title (SpwSortKey key);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The figures of one GPU over some time: a sample, a minute, or any number of those merged. Sizes
 * are bytes, times are Unix time, and any figure can be unknown. */

#pragma once

#include "snapshot/spw-verdict.h"

#define SPW_BUCKET_HOLDERS 5
#define SPW_MINUTE_MS G_GINT64_CONSTANT (60000)
#define SPW_HOUR_MS (60 * SPW_MINUTE_MS)
#define SPW_DAY_MS (24 * SPW_HOUR_MS)

typedef struct
{
  gint64 min;
  gint64 mean;
  gint64 max;
} SpwStats;

typedef struct
{
  const char *label; /* borrowed; NULL ends a list */
  gint64 size;
} SpwShare;

typedef struct
{
  gint64 time_ms;
  gint64 span_ms;
  gint64 samples;  /* 0 in an empty bucket */
  gint64 severity; /* a SpwSeverity; the worst */
  gint64 capacity;
  gint64 low;
  gint64 critical;
  gint64 free_min;
  gint64 spilled_max;
  SpwStats used;
  SpwStats gtt;
  SpwStats busy;                        /* in percent */
  SpwShare holders[SPW_BUCKET_HOLDERS]; /* each at its own peak, largest first */
} SpwBucket;

/* All but the holders, by the names that the store, the CSV and the JSON give them. */
extern const SpwField spw_bucket_fields[];

SpwBucket spw_bucket_empty (void);
void spw_bucket_merge (SpwBucket *self, const SpwBucket *later);
gboolean spw_bucket_is_followed_by (const SpwBucket *self, const SpwBucket *next);
const char *spw_severity_to_string (gint64 severity);
GDateTime *spw_time_from_ms (gint64 time_ms);
gint64 spw_snapshot_get_time_ms (const SpwSnapshot *snapshot);

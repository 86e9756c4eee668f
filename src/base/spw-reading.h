/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Any reading can be unknown, which is not zero. Sizes (bytes) and counts are gint64, unknown
 * as SPW_UNKNOWN. Measurements are double, unknown as NAN. Text is unknown as NULL. */

#pragma once

#include <glib.h>
#include <math.h>

#define SPW_UNKNOWN G_GINT64_CONSTANT (-1)

#define SPW_KIB G_GINT64_CONSTANT (1024)
#define SPW_MIB (1024 * SPW_KIB)
#define SPW_GIB (1024 * SPW_MIB)

/* Larger sizes are garbage. Up to here a double holds them exactly and sums cannot wrap. */
#define SPW_SIZE_MAX (G_GINT64_CONSTANT (1) << 52)

static inline gboolean
spw_is_known (gint64 value)
{
  return value >= 0;
}

/* @count times @unit bytes; unknown if that cannot be a real size. */
static inline gint64
spw_size_scale (guint64 count, gint64 unit)
{
  return count <= (guint64) (SPW_SIZE_MAX / unit) ? (gint64) count * unit : SPW_UNKNOWN;
}

/* Leaves an unknown term out, so the sum is unknown only if both are. */
static inline gint64
spw_size_add (gint64 a, gint64 b)
{
  if (!spw_is_known (a) || !spw_is_known (b))
    return MAX (a, b);

  return MIN (a + b, SPW_SIZE_MAX);
}

/* Never below 0; unknown if either term is. */
static inline gint64
spw_size_subtract (gint64 a, gint64 b)
{
  if (!spw_is_known (a) || !spw_is_known (b))
    return SPW_UNKNOWN;

  return MAX (a - b, 0);
}

static inline double
spw_size_to_double (gint64 size)
{
  return spw_is_known (size) ? (double) size : NAN;
}

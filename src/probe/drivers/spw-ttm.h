/* SPDX-License-Identifier: GPL-3.0-or-later */

/* How much RAM the kernel's memory manager for GPUs, TTM, may take. amdgpu, xe and others use it.
 */

#pragma once

#include "base/spw-reading.h"

typedef struct
{
  gint64 limit;          /* unknown if TTM is not loaded */
  const char *parameter; /* that sets it, in pages */
  const char *override;  /* a driver's own parameter that is set and goes first; nullable */
} SpwTtm;

SpwTtm spw_ttm_read (const char *sysroot);

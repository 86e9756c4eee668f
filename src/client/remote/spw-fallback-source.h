/* SPDX-License-Identifier: GPL-3.0-or-later */

/* This machine as a Flatpak sees it: from the host while that works, and otherwise from the
 * sandbox's own sysfs, which has the GPUs but not the processes. */

#pragma once

#include "client/spw-source.h"

#define SPW_TYPE_FALLBACK_SOURCE (spw_fallback_source_get_type ())
G_DECLARE_FINAL_TYPE (SpwFallbackSource, spw_fallback_source, SPW, FALLBACK_SOURCE, SpwSource)

SpwSource *spw_fallback_source_new (void);

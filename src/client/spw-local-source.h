/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Polls this machine, or a sysroot, on a timeout. */

#pragma once

#include "base/platform/spw-clock.h"
#include "client/spw-source.h"

#define SPW_TYPE_LOCAL_SOURCE (spw_local_source_get_type ())
G_DECLARE_FINAL_TYPE (SpwLocalSource, spw_local_source, SPW, LOCAL_SOURCE, SpwSource)

SpwSource *spw_local_source_new (const char *sysroot, const SpwClock *clock);
void spw_local_source_set_caveat (SpwLocalSource *self, const char *caveat);

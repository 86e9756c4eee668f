/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads snapshots from an agent, and starts it again with back-off when it is lost. Meanwhile
 * the snapshots have the GPUs as lost, and a problem that says why. */

#pragma once

#include "client/spw-source.h"

#define SPW_TYPE_STREAM_SOURCE (spw_stream_source_get_type ())
G_DECLARE_FINAL_TYPE (SpwStreamSource, spw_stream_source, SPW, STREAM_SOURCE, SpwSource)

SpwSource *spw_stream_source_new (const char *host, const char *command, gboolean insists);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Plays a recording: at the pace that it was made at, or a snapshot per interval if one is set. */

#pragma once

#include "sources/spw-source.h"

#define SPW_TYPE_REPLAY_SOURCE (spw_replay_source_get_type ())
G_DECLARE_FINAL_TYPE (SpwReplaySource, spw_replay_source, SPW, REPLAY_SOURCE, SpwSource)

SpwSource *spw_replay_source_new (const char *path);
SpwSource *spw_replay_source_new_demo (void);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Plays a recording: at the pace that it was made at, or a snapshot per interval if one is set.
 * ::moved is emitted when its position, its length or whether it plays has changed. */

#pragma once

#include "client/spw-source.h"

#define SPW_TYPE_REPLAY_SOURCE (spw_replay_source_get_type ())
G_DECLARE_FINAL_TYPE (SpwReplaySource, spw_replay_source, SPW, REPLAY_SOURCE, SpwSource)

SpwSource *spw_replay_source_new (const char *path);
SpwSource *spw_replay_source_new_demo (void);
void spw_replay_source_measure (SpwReplaySource *self);
gint64 spw_replay_source_get_length (SpwReplaySource *self);
gint64 spw_replay_source_get_position (SpwReplaySource *self);
void spw_replay_source_seek (SpwReplaySource *self, gint64 position);
gboolean spw_replay_source_is_playing (SpwReplaySource *self);
void spw_replay_source_set_playing (SpwReplaySource *self, gboolean is_playing);

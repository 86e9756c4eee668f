/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads the snapshots of a recording in order. It blocks, and is for one thread at a time. */

#pragma once

#include <gio/gio.h>

#include "snapshot/spw-snapshot.h"

typedef struct _SpwRecording SpwRecording;

SpwRecording *spw_recording_new (GFile *file, gint64 first);
SpwRecording *spw_recording_ref (SpwRecording *self);
void spw_recording_unref (SpwRecording *self);
gint64 spw_recording_count (GFile *file, GCancellable *cancellable);
SpwSnapshot *spw_recording_next (SpwRecording *self, GCancellable *cancellable, GError **error);
char *spw_recording_take_warning (SpwRecording *self);

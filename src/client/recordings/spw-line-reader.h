/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads the lines of a stream that may be gzipped, in bounded memory. It blocks. */

#pragma once

#include <gio/gio.h>

typedef struct _SpwLineReader SpwLineReader;

SpwLineReader *spw_line_reader_new (GInputStream *stream);
void spw_line_reader_free (SpwLineReader *self);
char *spw_line_reader_next (SpwLineReader *self, GCancellable *cancellable, GError **error);
guint spw_line_reader_get_number (const SpwLineReader *self);
gboolean spw_line_reader_take_damage (SpwLineReader *self);

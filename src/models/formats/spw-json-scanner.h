/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Walks the JSON in a stream without keeping it. The list of a large model's tensors has a million
 * values, for which JSON-GLib would take a hundred megabytes. Failures are the stream's. */

#pragma once

#include "models/formats/spw-stream.h"

typedef struct
{
  SpwStream *stream;
  gint64 end; /* of the JSON */
} SpwJsonScanner;

void spw_json_scanner_enter (SpwJsonScanner *self, char bracket);
gboolean spw_json_scanner_next_member (SpwJsonScanner *self, char *name, gsize size);
gboolean spw_json_scanner_next_element (SpwJsonScanner *self);
void spw_json_scanner_read_text (SpwJsonScanner *self, char *text, gsize size);
gint64 spw_json_scanner_read_count (SpwJsonScanner *self);
void spw_json_scanner_skip_value (SpwJsonScanner *self);

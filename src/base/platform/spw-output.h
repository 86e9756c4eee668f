/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Writes to a descriptor from a thread, so that a full pipe or a stopped terminal holds nobody up.
 * An output lasts as long as the program. Any thread may use it. */

#pragma once

#include <glib.h>

typedef struct _SpwOutput SpwOutput;

/* Each returns: (transfer none) */
SpwOutput *spw_output_open (int fd, gboolean may_drop);
SpwOutput *spw_output_get_stderr (void);

void spw_output_write (SpwOutput *self, const char *text);
void spw_output_flush (SpwOutput *self, gint64 patience_us);

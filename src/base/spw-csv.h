/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Appends a comma and a cell of CSV. What is unknown is empty. */

#pragma once

#include <glib.h>

void spw_csv_put_text (GString *out, const char *text);
void spw_csv_put_count (GString *out, gint64 value);

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/spw-csv.h"

#include "base/spw-reading.h"
#include "base/spw-text.h"

/* A spreadsheet runs a cell that begins like a formula, in quotes or not. */
void
spw_csv_put_text (GString *out, const char *text)
{
  g_autoptr (GString) quoted = g_string_new (text);
  char first = quoted->str[strspn (quoted->str, " ")];

  g_string_replace (quoted, "\"", "\"\"", 0);
  g_string_append_printf (out, ",\"%s%s\"",
                          first != '\0' && strchr ("=+-@", first) != NULL ? "'" : "", quoted->str);
}

void
spw_csv_put_count (GString *out, gint64 value)
{
  char digits[SPW_DIGITS_SIZE];

  g_string_append_c (out, ',');
  if (spw_is_known (value))
    g_string_append (out, spw_print_digits (digits, value));
}

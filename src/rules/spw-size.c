/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "rules/spw-size.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "base/spw-text.h"

#define LARGEST_GPU (300 * SPW_GIB)

static gboolean refuse (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

static gboolean
refuse (GError **error, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error,
                     g_error_new_valist (G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, format, args));
  va_end (args);

  return FALSE;
}

/* G, GB and GiB all mean 2^30, as GPU memory is sold. */
static double
get_unit_bytes (char letter)
{
  static const char letters[] = "BKMGT";

  return pow (1024, (double) (strchr (letters, g_ascii_toupper (letter)) - letters));
}

/* In "16.384 MB" the point may mark thousands. In "1.500G" it does not, since no GPU is that large.
 */
static gboolean
may_have_thousands_point (const char *number, char unit)
{
  return unit != '%' && g_regex_match_simple ("^[1-9][0-9]{0,2}\\.[0-9]{3}$", number, 0, 0) &&
         g_ascii_strtod (number, NULL) * 1000 * get_unit_bytes (unit) <= (double) LARGEST_GPU;
}

gboolean
spw_size_parse (const char *text, SpwSize *size, GError **error)
{
  g_autofree char *shown = spw_text_clean (text, 80);
  g_autoptr (GRegex) pattern =
      g_regex_new ("^\\s*([0-9]+(?:[.,][0-9]+)?|[.,][0-9]+)\\s*(%|b|[kmgt](?:i?b|i)?|)\\s*$",
                   G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *number = NULL;
  g_autofree char *unit = NULL;
  double value;

  if (!g_regex_match (pattern, shown, 0, &match))
    return refuse (error, _ ("“%s” is not a size; write it like 2.5G, 512M or 15%%"), shown);

  number = g_match_info_fetch (match, 1);
  unit = g_match_info_fetch (match, 2);
  if (*unit == '\0')
    return refuse (error, _ ("“%s” has no unit; add M for MiB, G for GiB or %% of the capacity"),
                   number);
  if (g_regex_match_simple ("^[1-9][0-9]{0,2},[0-9]{3}$", number, 0, 0))
    return refuse (
        error,
        _ ("The comma in “%s” could mark thousands or decimals; leave it out, or write a decimal point"),
        shown);
  if (may_have_thousands_point (number, *unit))
    return refuse (
        error,
        _ ("The point in “%s” could mark thousands or decimals; leave it out, or add a 0 at the end"),
        shown);

  value = g_ascii_strtod (g_strdelimit (number, ",", '.'), NULL);
  if (*unit == '%' && value > 100)
    return refuse (error, _ ("“%s” is more than 100%%"), shown);
  if (*unit != '%' && value * get_unit_bytes (*unit) > (double) SPW_SIZE_MAX)
    return refuse (error, _ ("“%s” is too large"), shown);

  size->kind = *unit == '%' ? SPW_SIZE_PERCENT : SPW_SIZE_BYTES;
  size->value = *unit == '%' ? value : round (value * get_unit_bytes (*unit));

  return TRUE;
}

/* In bytes; unknown if @size is unset, or a share of an unknown @capacity. */
gint64
spw_size_resolve (const SpwSize *size, gint64 capacity)
{
  if (size->kind == SPW_SIZE_BYTES)
    return (gint64) size->value;
  if (size->kind == SPW_SIZE_PERCENT && spw_is_known (capacity))
    return (gint64) ((double) capacity * size->value / 100);

  return SPW_UNKNOWN;
}

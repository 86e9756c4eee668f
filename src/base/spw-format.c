/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "base/spw-format.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"

typedef struct
{
  gint64 bytes;
  int decimals;
  const char *symbol;
} Unit;

/* Keeps to three digits, so that columns stay narrow. */
static Unit
choose_unit (gint64 bytes)
{
  if (bytes >= 999 * SPW_MIB + SPW_MIB / 2)
    return (Unit){ SPW_GIB, 1, _ ("GiB") };
  if (bytes >= 999 * SPW_KIB + SPW_KIB / 2 || bytes == 0)
    return (Unit){ SPW_MIB, 0, _ ("MiB") };

  return (Unit){ SPW_KIB, 0, _ ("KiB") };
}

static char *
format_quantity (double value, int decimals, const char *unit)
{
  if (isnan (value))
    return g_strdup (SPW_DASH);

  return g_strdup_printf ("%.*f" SPW_UNIT_SPACE "%s", decimals, value, unit);
}

char *
spw_format_size (gint64 bytes)
{
  Unit unit = choose_unit (bytes);

  return format_quantity (spw_size_to_double (bytes) / (double) unit.bytes, unit.decimals,
                          unit.symbol);
}

/* "+3.1 GiB"; NULL if there is none to speak of, or it is unknown. */
char *
spw_format_change (double bytes)
{
  g_autofree char *size = fabs (bytes) >= SPW_MIB ? spw_format_size ((gint64) fabs (bytes)) : NULL;

  if (size == NULL)
    return NULL;

  return g_strconcat (bytes > 0 ? "+" : "−", size, NULL);
}

/* "15.1 of 16.0 GiB". A part that would round to nothing keeps a unit of its own. */
char *
spw_format_size_of (gint64 part, gint64 whole)
{
  Unit unit = choose_unit (whole);
  g_autofree char *whole_text = spw_format_size (whole);
  g_autofree char *part_text = NULL;

  if (!spw_is_known (whole))
    return spw_format_size (part);

  if (part == 0 || part >= unit.bytes / 10)
    part_text = g_strdup_printf ("%.*f", unit.decimals, (double) part / (double) unit.bytes);
  else
    part_text = spw_format_size (part);

  /* Translators: a part of a whole, as in “15.1 of 16.0 GiB” */
  return g_strdup_printf (_ ("%s of %s"), part_text, whole_text);
}

char *
spw_format_percent (double percent)
{
  return format_quantity (percent, 0, "%");
}

char *
spw_format_celsius (double celsius)
{
  return format_quantity (celsius, 0, _ ("°C"));
}

char *
spw_format_watts (double watts)
{
  /* Translators: the symbol for watts */
  return format_quantity (watts, watts < 9.95 ? 1 : 0, _ ("W"));
}

char *
spw_format_mhz (gint64 mhz)
{
  return format_quantity (spw_size_to_double (mhz), 0, _ ("MHz"));
}

char *
spw_format_rpm (gint64 rpm)
{
  /* Translators: a fan's revolutions per minute */
  return format_quantity (spw_size_to_double (rpm), 0, _ ("rpm"));
}

/* "16 GT/s ×8"; NULL if the link is unknown. */
char *
spw_format_pcie (double gts, gint64 lanes)
{
  if (isnan (gts) || !spw_is_known (lanes))
    return NULL;

  return g_strdup_printf ("%g" SPW_UNIT_SPACE "GT/s ×%" G_GINT64_FORMAT, gts, lanes);
}

char *
spw_format_duration (gint64 seconds)
{
  int minutes = (int) MIN (seconds / 60, G_MAXINT);
  int hours = minutes / 60;

  if (!spw_is_known (seconds))
    return g_strdup (SPW_DASH);
  if (minutes == 0)
    /* Translators: a duration in seconds */
    return g_strdup_printf (_ ("%d s"), (int) seconds);
  if (hours == 0)
    /* Translators: a duration in minutes */
    return g_strdup_printf (_ ("%d min"), minutes);
  if (hours < 24)
    /* Translators: a duration in hours and minutes */
    return g_strdup_printf (_ ("%d h %d min"), hours, minutes % 60);

  /* Translators: a duration in days and hours */
  return g_strdup_printf (_ ("%d d %d h"), hours / 24, hours % 24);
}

/* Takes @figure and returns it, behind a "~" if it is a known estimate. */
char *
spw_format_estimate (char *figure, gboolean is_estimate)
{
  g_autofree char *owned = figure;

  if (!is_estimate || g_str_equal (owned, SPW_DASH))
    return g_steal_pointer (&owned);

  return g_strconcat ("~", owned, NULL);
}

/* The averages over 1, 5 and 15 minutes. */
char *
spw_format_load (const double load[3])
{
  if (isnan (load[0] + load[1] + load[2]))
    return g_strdup (SPW_DASH);

  return g_strdup_printf ("%.2f  %.2f  %.2f", load[0], load[1], load[2]);
}

char *
spw_format_age (double age_s)
{
  g_autofree char *duration = spw_format_duration (llround (age_s));

  if (age_s < 0.5)
    return g_strdup (_ ("Now"));

  /* Translators: %s is a duration, such as “12 s” */
  return g_strdup_printf (_ ("%s ago"), duration);
}

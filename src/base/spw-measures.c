/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/spw-measures.h"

#include <math.h>

#include "base/spw-text.h"

guint
spw_measures_count (const GArray *measures)
{
  return measures != NULL ? measures->len : 0;
}

const SpwMeasure *
spw_measures_at (const GArray *measures, guint index)
{
  return &g_array_index (measures, SpwMeasure, index);
}

static SpwMeasure *
find (const GArray *measures, const char *name)
{
  for (guint i = 0; i < spw_measures_count (measures); i++)
    if (g_str_equal (spw_measures_at (measures, i)->name, name))
      return &g_array_index (measures, SpwMeasure, i);

  return NULL;
}

double
spw_measures_get (const GArray *measures, const char *name)
{
  const SpwMeasure *measure = find (measures, name);

  return measure != NULL ? measure->value : NAN;
}

double
spw_measures_get_max (const GArray *measures)
{
  double max = NAN;

  for (guint i = 0; i < spw_measures_count (measures); i++)
    max = fmax (max, spw_measures_at (measures, i)->value);

  return max;
}

/* Creates the array if need be. @name may be untrusted. An unknown @value is left out. */
void
spw_measures_set (GArray **measures, const char *name, double value)
{
  SpwMeasure added = { .value = value };
  g_autofree char *clean = NULL;
  SpwMeasure *existing;

  if (!isfinite (value))
    return;

  clean = spw_text_clean (name, SPW_NAME_SIZE - 1);
  existing = find (*measures, clean);
  if (existing != NULL)
    {
      existing->value = value;
      return;
    }

  if (*measures == NULL)
    *measures = g_array_new (FALSE, FALSE, sizeof (SpwMeasure));
  g_strlcpy (added.name, clean, sizeof added.name);
  g_array_append_val (*measures, added);
}

/* Adds percentages name by name, up to 100 each. */
void
spw_measures_add_loads (GArray **total, const GArray *loads)
{
  for (guint i = 0; i < spw_measures_count (loads); i++)
    {
      const SpwMeasure *load = spw_measures_at (loads, i);
      double before = fmax (spw_measures_get (*total, load->name), 0);

      spw_measures_set (total, load->name, fmin (before + load->value, 100));
    }
}

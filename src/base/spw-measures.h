/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Named measurements in a GArray, in the order added: temperatures, engine loads. NULL is empty. */

#pragma once

#include <glib.h>

#define SPW_NAME_SIZE 32

typedef struct
{
  char name[SPW_NAME_SIZE];
  double value;
} SpwMeasure;

guint spw_measures_count (const GArray *measures);
const SpwMeasure *spw_measures_at (const GArray *measures, guint index);
double spw_measures_get (const GArray *measures, const char *name);
double spw_measures_get_max (const GArray *measures);
void spw_measures_set (GArray **measures, const char *name, double value);
void spw_measures_add_loads (GArray **total, const GArray *loads);

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "core/spw-order.h"

static const char *const key_names[SPW_N_SORT_KEYS] = { "vram",    "change", "gtt",
                                                        "spilled", "busy",   "name" };

const char *
spw_sort_key_to_string (SpwSortKey key)
{
  return key_names[key];
}

/* A name that is not known gives the default. */
SpwSortKey
spw_sort_key_from_string (const char *name)
{
  for (SpwSortKey key = 0; key < SPW_N_SORT_KEYS; key++)
    if (g_strcmp0 (name, key_names[key]) == 0)
      return key;

  return SPW_SORT_VRAM;
}

static double
get_figure (SpwSortKey key, const SpwRow *row)
{
  const SpwProcessSample *process = row->process;

  switch (key)
    {
    case SPW_SORT_CHANGE:
      return row->change;
    case SPW_SORT_GTT:
      return spw_size_to_double (process->gtt);
    case SPW_SORT_SPILLED:
      return spw_size_to_double (process->spilled);
    case SPW_SORT_BUSY:
      return process->busy_percent;
    default:
      return spw_size_to_double (spw_device_sample_get_held (row->device, process));
    }
}

static int
compare_figures (double a, double b, int direction)
{
  if (isnan (a) || isnan (b))
    return !!isnan (a) - !!isnan (b);

  return direction * ((a < b) - (a > b));
}

static int
compare_names (const char *a, const char *b)
{
  g_autofree char *a_folded = g_utf8_casefold (a, -1);
  g_autofree char *b_folded = g_utf8_casefold (b, -1);
  int order = g_utf8_collate (a_folded, b_folded);

  return (order > 0) - (order < 0);
}

/* Ties go by memory and then by PID, so that equal rows do not trade places. */
int
spw_order_compare (const SpwOrder *self, const SpwRow *a, const SpwRow *b)
{
  int direction = self->reversed ? -1 : 1;
  int order =
      self->key == SPW_SORT_NAME
          ? direction * compare_names (a->process->label, b->process->label)
          : compare_figures (get_figure (self->key, a), get_figure (self->key, b), direction);

  if (order == 0)
    order = compare_figures (get_figure (SPW_SORT_VRAM, a), get_figure (SPW_SORT_VRAM, b), 1);

  return order != 0 ? order
                    : (a->process->pid > b->process->pid) - (a->process->pid < b->process->pid);
}

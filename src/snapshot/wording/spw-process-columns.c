/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "snapshot/wording/spw-process-columns.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "snapshot/spw-apps.h"
#include "snapshot/wording/spw-phrases.h"

#define SIZE(member) offsetof (SpwProcessSample, member)

/* A column that shows a size needs only its row. Any other has a case in get_figure() and in
 * spw_row_format(). */
static const struct
{
  const char *name; /* in the settings */
  const char *title;
  gsize size_offset;
} columns[SPW_N_SORT_KEYS] = {
  [SPW_SORT_VRAM] = { "vram", N_ ("VRAM") },
  /* Translators: how much a process has grown in the last minute */
  [SPW_SORT_CHANGE] = { "change", N_ ("Change") },
  /* Translators: how much of a process's GPU memory lies in system RAM */
  [SPW_SORT_GTT] = { "gtt", N_ ("In RAM"), SIZE (gtt) },
  [SPW_SORT_SPILLED] = { "spilled", N_ ("Spilled"), SIZE (spilled) },
  [SPW_SORT_BUSY] = { "busy", N_ ("Busy") },
  /* Translators: the parts of a GPU that a process keeps busy */
  [SPW_SORT_ENGINES] = { "engines", N_ ("Engines") },
  [SPW_SORT_CPU] = { "cpu", N_ ("CPU") },
  [SPW_SORT_RSS] = { "rss", N_ ("RSS"), SIZE (rss) },
  /* Translators: how long a process has been running */
  [SPW_SORT_TIME] = { "time", N_ ("Time") },
  [SPW_SORT_PID] = { "pid", N_ ("PID") },
  [SPW_SORT_GPU] = { "gpu", N_ ("GPU") },
  [SPW_SORT_USER] = { "user", N_ ("User") },
  [SPW_SORT_NAME] = { "name", N_ ("Name") },
};

static gint64
get_size (const SpwProcessSample *process, SpwSortKey key)
{
  return G_STRUCT_MEMBER (gint64, process, columns[key].size_offset);
}

const char *
spw_sort_key_to_string (SpwSortKey key)
{
  return columns[key].name;
}

/* A name that is not known gives the default. */
SpwSortKey
spw_sort_key_from_string (const char *name)
{
  for (SpwSortKey key = 0; key < SPW_N_SORT_KEYS; key++)
    if (g_strcmp0 (name, columns[key].name) == 0)
      return key;

  return SPW_SORT_VRAM;
}

static double
sum_engines (const GArray *loads)
{
  double sum = 0;

  for (guint i = 0; i < spw_measures_count (loads); i++)
    sum += spw_measures_at (loads, i)->value;

  return loads != NULL ? sum : NAN;
}

static double
get_figure (SpwSortKey key, const SpwRow *row)
{
  const SpwProcessSample *process = row->process;

  switch (key)
    {
    case SPW_SORT_CHANGE:
      return row->change;
    case SPW_SORT_BUSY:
      return process->busy_percent;
    case SPW_SORT_ENGINES:
      return sum_engines (process->engines_percent);
    case SPW_SORT_CPU:
      return process->cpu_percent;
    case SPW_SORT_TIME:
      return spw_size_to_double (process->elapsed_s);
    case SPW_SORT_PID:
      return -(double) process->pid;
    case SPW_SORT_GPU:
      return -(double) row->gpu;
    case SPW_SORT_VRAM:
      return spw_size_to_double (spw_device_sample_get_held (row->device, process));
    default:
      return spw_size_to_double (get_size (process, key));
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
compare_names (const char *a, const char *b, int direction)
{
  g_autofree char *a_folded = NULL;
  g_autofree char *b_folded = NULL;
  int order;

  if (a == NULL || b == NULL || g_str_equal (a, b))
    return (a == NULL) - (b == NULL);

  a_folded = g_utf8_casefold (a, -1);
  b_folded = g_utf8_casefold (b, -1);
  order = g_utf8_collate (a_folded, b_folded);

  return direction * ((order > 0) - (order < 0));
}

static int
compare_by (SpwSortKey key, const SpwRow *a, const SpwRow *b, int direction)
{
  if (key == SPW_SORT_NAME)
    return compare_names (a->process->label, b->process->label, direction);
  if (key == SPW_SORT_USER)
    return compare_names (a->process->user, b->process->user, direction);

  return compare_figures (get_figure (key, a), get_figure (key, b), direction);
}

/* Ties go by memory and then by PID, so that equal rows do not trade places. */
int
spw_order_compare (const SpwOrder *self, const SpwRow *a, const SpwRow *b)
{
  static const SpwSortKey ties[] = { SPW_SORT_VRAM, SPW_SORT_PID, SPW_SORT_GPU };
  int order = compare_by (self->key, a, b, self->reversed ? -1 : 1);

  for (guint i = 0; order == 0 && i < G_N_ELEMENTS (ties); i++)
    order = compare_by (ties[i], a, b, 1);

  return order;
}

/* "gfx 31 % · dec 4 %", without the idle ones. */
static char *
format_engines (const GArray *loads)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < spw_measures_count (loads); i++)
    {
      const SpwMeasure *load = spw_measures_at (loads, i);
      g_autofree char *percent = spw_format_percent (load->value);

      if (load->value >= 0.5)
        g_string_append_printf (text, "%s%s %s", text->len > 0 ? " · " : "", load->name, percent);
    }

  return text->len > 0 ? g_strdup (text->str) : NULL;
}

static char *
format_name (const SpwProcessSample *process)
{
  g_autoptr (GString) text = g_string_new (process->label);

  if (process->workload != NULL)
    g_string_append_printf (text, " (%s)", process->workload);
  if (process->paused)
    /* Translators: a process has been stopped, and can be resumed */
    g_string_append_printf (text, " (%s)", _ ("paused"));

  return spw_mark_if_stale (text->str, process->stale);
}

/* "0-3" or "0,2". The members of a span are in the order of their GPUs. */
static char *
format_gpus (const SpwProcessSample *span)
{
  g_autoptr (GString) list = g_string_new (NULL);
  guint last = span->gpu, n_gpus = 1;

  g_string_append_printf (list, "%u", last);
  for (guint i = 0; i < span->members->len; i++)
    if (spw_app_get_member (span, i)->gpu != last)
      {
        last = spw_app_get_member (span, i)->gpu;
        n_gpus++;
        g_string_append_printf (list, ",%u", last);
      }

  if (n_gpus > 2 && last - span->gpu + 1 == n_gpus)
    return g_strdup_printf ("%u-%u", span->gpu, last);

  return g_strdup (list->str);
}

/* The text of a cell. Spill, change and engines are NULL where there is nothing to tell, so that
 * the rest catches the eye. */
char *
spw_row_format (const SpwRow *self, SpwSortKey key)
{
  const SpwProcessSample *process = self->process;

  switch (key)
    {
    case SPW_SORT_VRAM:
      return spw_format_estimate (spw_format_size (process->vram), process->vram_is_estimate);
    case SPW_SORT_CHANGE:
      return spw_format_change (self->change);
    case SPW_SORT_GTT:
      return spw_format_estimate (spw_format_size (process->gtt), process->gtt_is_estimate);
    case SPW_SORT_SPILLED:
      return process->spilled >= SPW_MIB ? spw_format_estimate (spw_format_size (process->spilled),
                                                                process->gtt_is_estimate)
                                         : NULL;
    case SPW_SORT_BUSY:
      return spw_format_estimate (spw_format_percent (process->busy_percent),
                                  process->busy_is_estimate);
    case SPW_SORT_ENGINES:
      return format_engines (process->engines_percent);
    case SPW_SORT_CPU:
      return spw_format_percent (process->cpu_percent);
    case SPW_SORT_TIME:
      return spw_format_duration (process->elapsed_s);
    case SPW_SORT_PID:
      return g_strdup_printf ("%" G_GINT64_FORMAT, process->pid);
    case SPW_SORT_GPU:
      return process->span == process ? format_gpus (process) : g_strdup_printf ("%u", self->gpu);
    case SPW_SORT_USER:
      return g_strdup (process->user != NULL ? process->user : SPW_DASH);
    case SPW_SORT_NAME:
      return format_name (process);
    default:
      return spw_format_size (get_size (process, key));
    }
}

/* Whether each word of @search is in the label, name, user, workload, PID or command line, in any
 * case. */
gboolean
spw_row_matches (const SpwRow *self, const char *search)
{
  g_autofree char *folded_search = g_utf8_casefold (search, -1);
  g_auto (GStrv) words = g_strsplit (folded_search, " ", -1);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *folded = NULL;

  for (guint i = 0; i < spw_app_count_members (self->process); i++)
    {
      const SpwProcessSample *process = spw_app_get_member (self->process, i);
      const char *const parts[] = { process->label, process->name, process->user, process->workload,
                                    process->command };

      g_string_append_printf (text, " %" G_GINT64_FORMAT, process->pid);
      for (guint j = 0; j < G_N_ELEMENTS (parts); j++)
        if (parts[j] != NULL)
          g_string_append_printf (text, " %s", parts[j]);
    }

  folded = g_utf8_casefold (text->str, -1);
  for (guint i = 0; words[i] != NULL; i++)
    if (strstr (folded, words[i]) == NULL)
      return FALSE;

  return TRUE;
}

/* A column's title. */
const char *
spw_sort_key_get_title (SpwSortKey key)
{
  return _ (columns[key].title);
}

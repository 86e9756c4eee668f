/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/processes/spw-row-facts.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "snapshot/spw-apps.h"
#include "snapshot/spw-verdict.h"

/* Whether only its PID tells a single process from another of its user's. */
static gboolean
has_namesake (const SpwRow *row)
{
  for (guint i = 0; i < row->device->processes->len; i++)
    {
      const SpwProcessSample *other = g_ptr_array_index (row->device->processes, i);

      if (other->pid != row->process->pid && other->uid == row->process->uid &&
          g_str_equal (other->label, row->process->label))
        return TRUE;
    }

  return FALSE;
}

static void
add_identity (GPtrArray *facts, const SpwRow *row, const SpwHostSample *host)
{
  const SpwProcessSample *process = row->process;
  guint count = spw_app_count_processes (process);

  if (process->user != NULL && !spw_app_is_own (process, host))
    /* Translators: %s is a user's name */
    g_ptr_array_add (facts, g_strdup_printf (_ ("User %s"), process->user));
  if (count > 1)
    g_ptr_array_add (facts,
                     g_strdup_printf (ngettext ("%u process", "%u processes", count), count));
  else if (has_namesake (row))
    g_ptr_array_add (facts, g_strdup_printf ("PID %" G_GINT64_FORMAT, process->pid));
}

/* Seconds that count up would catch the eye, and have the whole list laid out again each time. */
static char *
describe_activity (const SpwRow *row)
{
  g_autofree char *growth = NULL, *time = NULL;

  if (row->process->vram_from_server)
    return g_strdup (_ ("Reported by the server"));
  if (row->change >= SPW_NOTABLE_GROWTH)
    {
      growth = spw_format_size ((gint64) row->change);
      /* Translators: %s is a size */
      return g_strdup_printf (_ ("Grew by %s"), growth);
    }

  time = spw_format_duration (row->idle_s > 0 ? row->idle_s : row->process->elapsed_s);
  if (row->idle_s > 0)
    /* Translators: %s is a duration, such as “3 h” */
    return g_strdup_printf (_ ("Idle for %s"), time);
  if (row->process->elapsed_s >= 60)
    /* Translators: %s is a duration, such as “3 h” */
    return g_strdup_printf (_ ("Started %s ago"), time);

  /* Translators: a process has run for less than a minute */
  return spw_is_known (row->process->elapsed_s) ? g_strdup (_ ("Just started")) : NULL;
}

char *
spw_describe_row (const SpwRow *row, const SpwSnapshot *snapshot)
{
  g_autoptr (GPtrArray) facts = g_ptr_array_new_null_terminated (4, g_free, TRUE);
  g_autofree char *spilled = spw_row_format (row, SPW_SORT_SPILLED);
  char *activity = describe_activity (row);

  if (row->process->stale)
    /* Translators: the figures of a process could not be read again */
    g_ptr_array_add (facts, g_strdup (_ ("Out of date")));
  add_identity (facts, row, &snapshot->host);
  if (spilled != NULL)
    /* Translators: %s is a size */
    g_ptr_array_add (facts, g_strdup_printf (_ ("%s spilled"), spilled));
  if (activity != NULL)
    g_ptr_array_add (facts, activity);

  return g_strjoinv (" · ", (GStrv) facts->pdata);
}

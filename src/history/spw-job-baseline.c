/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Each size is under its job, and again under the negated PID of that job's largest process. A job
 * whose leader has ended can get another number, and is then known by that process. */

#include "history/spw-job-baseline.h"

#include "snapshot/spw-verdict.h"

static gint64
get_size (GHashTable *sizes, gint64 key)
{
  const gint64 *size = g_hash_table_lookup (sizes, GINT_TO_POINTER (key));

  return size != NULL ? *size : 0;
}

static gint64
add_size (GHashTable *sizes, gint64 key, gint64 size)
{
  gint64 sum = spw_size_add (get_size (sizes, key), size);

  g_hash_table_insert (sizes, GINT_TO_POINTER (key), g_memdup2 (&sum, sizeof sum));
  return sum;
}

/* @text is "KEY SIZE KEY SIZE …", or NULL for an empty one. */
SpwJobBaseline *
spw_job_baseline_parse (const char *text)
{
  GHashTable *self = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_auto (GStrv) words = g_strsplit (text != NULL ? text : "", " ", -1);

  for (guint i = 0; words[i] != NULL && words[i + 1] != NULL; i += 2)
    add_size (self, g_ascii_strtoll (words[i], NULL, 10),
              CLAMP (g_ascii_strtoll (words[i + 1], NULL, 10), 0, SPW_SIZE_MAX));

  return self;
}

static void
append_size (gpointer key, gpointer size, gpointer text)
{
  g_string_append_printf (text, "%d %" G_GINT64_FORMAT " ", GPOINTER_TO_INT (key),
                          *(gint64 *) size);
}

char *
spw_job_baseline_to_string (SpwJobBaseline *self)
{
  GString *text = g_string_new (NULL);

  g_hash_table_foreach (self, append_size, text);
  return g_string_free (text, FALSE);
}

void
spw_job_baseline_add (SpwJobBaseline *self, const SpwJobShare *share)
{
  add_size (self, share->job, share->held);
  add_size (self, -share->largest->pid, share->held);
}

/* The largest process of the job among @shares that has grown most, if that is notable. @grew is
 * set to that growth, or to unknown. Nullable. */
const SpwProcessSample *
spw_job_baseline_find_grower (SpwJobBaseline *self, const GPtrArray *shares, gint64 *grew)
{
  g_autoptr (GHashTable) held = spw_job_baseline_parse (NULL);
  g_autoptr (GHashTable) by_process = spw_job_baseline_parse (NULL);
  const SpwProcessSample *grower = NULL;

  for (guint i = 0; i < shares->len; i++)
    {
      const SpwJobShare *share = g_ptr_array_index (shares, i);

      add_size (held, share->job, share->held);
      if (add_size (held, -share->largest->pid, 1) == 1)
        add_size (by_process, share->job, get_size (self, -share->largest->pid));
    }

  *grew = SPW_UNKNOWN;
  for (guint i = 0; i < shares->len; i++)
    {
      const SpwJobShare *share = g_ptr_array_index (shares, i);
      gint64 growth = get_size (held, share->job) -
                      MAX (get_size (self, share->job), get_size (by_process, share->job));

      if (growth >= SPW_NOTABLE_GROWTH && growth > *grew)
        {
          *grew = growth;
          grower = share->largest;
        }
    }

  return grower;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-job-totals.h"

const SpwField spw_user_total_fields[] = {
  SPW_FIELD (SpwUserTotal, user, TEXT),          SPW_SUMMED_FIELD (SpwUserTotal, jobs, COUNT),
  SPW_SUMMED_FIELD (SpwUserTotal, gpu_s, COUNT), SPW_SUMMED_FIELD (SpwUserTotal, busy_s, COUNT),
  SPW_FIELD (SpwUserTotal, peak, COUNT),         { NULL },
};

static void
user_total_free (gpointer total)
{
  spw_fields_clear (spw_user_total_fields, total);
  g_free (total);
}

/* The part of @time_ms, which is of the job's whole life, that falls into the query's span. */
static gint64
prorate (gint64 time_ms, const SpwJobRecord *record, const SpwJobQuery *query)
{
  gint64 life_ms = record->end_ms - record->begin_ms;
  gint64 inside_ms = MIN (record->end_ms, query->to_ms) - MAX (record->begin_ms, query->from_ms);

  if (!spw_is_known (time_ms) || inside_ms >= life_ms)
    return time_ms;

  return (gint64) ((double) time_ms * (double) MAX (inside_ms, 0) / (double) life_ms);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  const SpwUserTotal *first = *(SpwUserTotal *const *) a, *second = *(SpwUserTotal *const *) b;

  return (first->gpu_s < second->gpu_s) - (first->gpu_s > second->gpu_s);
}

/* Jobs that wait do not count. The times are summed in milliseconds, so that short jobs add up. */
GPtrArray *
spw_job_totals_by_user (const GPtrArray *records, const SpwJobQuery *query)
{
  GPtrArray *totals = spw_user_totals_new ();
  g_autoptr (GHashTable) by_user = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < records->len; i++)
    {
      const SpwJobRecord *record = g_ptr_array_index (records, i);
      const char *user = record->user != NULL ? record->user : "";
      SpwUserTotal *total = g_hash_table_lookup (by_user, user);

      if (spw_job_record_is (record, SPW_JOB_WAITING))
        continue;
      if (total == NULL)
        {
          total = g_memdup2 (&(SpwUserTotal){ g_strdup (record->user), .busy_s = SPW_UNKNOWN },
                             sizeof *total);
          g_hash_table_insert (by_user, (gpointer) user, total);
          g_ptr_array_add (totals, total);
        }

      total->jobs++;
      total->gpu_s = spw_size_add (total->gpu_s, prorate (record->gpu_ms, record, query));
      total->busy_s = spw_size_add (total->busy_s, prorate (record->busy_ms, record, query));
      total->peak = MAX (total->peak, record->peak);
    }

  for (guint i = 0; i < totals->len; i++)
    {
      SpwUserTotal *total = g_ptr_array_index (totals, i);

      total->gpu_s = spw_ms_to_s (total->gpu_s);
      total->busy_s = spw_ms_to_s (total->busy_s);
    }

  g_ptr_array_sort (totals, compare_times);
  return totals;
}

GPtrArray *
spw_user_totals_new (void)
{
  return g_ptr_array_new_with_free_func (user_total_free);
}

static gboolean
have_same_user (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 (((const SpwUserTotal *) a)->user, ((const SpwUserTotal *) b)->user) == 0;
}

/* Adds another machine's @list, as `jobs --by user --json` prints it. Users go by their names. */
void
spw_user_totals_add_json (GPtrArray *totals, JsonNode *list)
{
  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      SpwUserTotal *part = g_new (SpwUserTotal, 1), *sum;
      guint index;

      spw_fields_init (spw_user_total_fields, part);
      spw_json_read_fields (spw_json_get_element (list, i), spw_user_total_fields, part);
      if (!g_ptr_array_find_with_equal_func (totals, part, have_same_user, &index))
        {
          g_ptr_array_add (totals, part);
          continue;
        }

      sum = g_ptr_array_index (totals, index);
      spw_fields_add (spw_user_total_fields, sum, part);
      sum->peak = MAX (sum->peak, part->peak);
      user_total_free (part);
    }

  g_ptr_array_sort (totals, compare_times);
}

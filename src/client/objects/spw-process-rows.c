/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/objects/spw-process-rows.h"

#include "client/objects/spw-device.h"
#include "client/objects/spw-process.h"
#include "snapshot/spw-apps.h"

static int
compare_rows (gconstpointer a, gconstpointer b, gpointer order)
{
  return spw_order_compare (order, a, b);
}

/* The SpwDevice among @devices that @process is on. */
static SpwDevice *
find_device (const GPtrArray *devices, const SpwProcessSample *process)
{
  for (guint i = 0; i < devices->len; i++)
    if (spw_device_get_index (devices->pdata[i]) == process->gpu)
      return devices->pdata[i];

  g_return_val_if_reached (devices->pdata[0]);
}

/* @process can be a sum, whose members may be on any of @devices. */
SpwRow
spw_process_rows_create (const GPtrArray *devices, const SpwProcessSample *process)
{
  SpwRow row = { .device = spw_device_get_sample (find_device (devices, process)),
                 .process = process,
                 .gpu = process->gpu,
                 .idle_s = G_MAXINT64 };

  for (guint i = 0; i < spw_app_count_members (process); i++)
    {
      const SpwProcessSample *member = spw_app_get_member (process, i);
      const SpwDeviceVerdict *verdict = spw_device_get_verdict (find_device (devices, member));

      row.change += spw_device_verdict_get_change (verdict, member);
      row.idle_s = MIN (row.idle_s, spw_device_verdict_get_idle_s (verdict, member));
    }

  return row;
}

static gboolean
is_wanted (const SpwRow *row, const SpwRowQuery *query, const SpwSnapshot *snapshot)
{
  return (!query->only_mine || row->process->uid == snapshot->host.uid) &&
         (query->search == NULL || *query->search == '\0' || spw_row_matches (row, query->search));
}

/* Puts the members of the sum that is open below it. */
static void
open_sum (GArray *rows, const GPtrArray *devices, gint64 job)
{
  for (guint i = rows->len; i > 0; i--)
    {
      const SpwProcessSample *sum = g_array_index (rows, SpwRow, i - 1).process;

      for (guint j = 0; sum->job == job && sum->members != NULL && j < sum->members->len; j++)
        {
          SpwRow row = spw_process_rows_create (devices, spw_app_get_member (sum, j));

          row.is_member = TRUE;
          g_array_insert_val (rows, i + j, row);
        }
    }
}

/* Returns the SpwRow of @devices, a list of SpwDevice, in order. They are valid until the next
 * sample. */
GArray *
spw_process_rows_list (const GPtrArray *devices, const SpwRowQuery *query)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (SpwRow));

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwSnapshot *snapshot = spw_device_get_snapshot (devices->pdata[i]);
      const SpwDeviceSample *device = spw_device_get_sample (devices->pdata[i]);
      const GPtrArray *processes = query->groups_apps ? device->apps : device->processes;
      gboolean spans = query->groups_apps && devices->len == snapshot->devices->len;

      for (guint j = 0; j < processes->len; j++)
        {
          const SpwProcessSample *process = g_ptr_array_index (processes, j);
          SpwRow row = spw_process_rows_create (
              devices, spans && process->span != NULL ? process->span : process);

          /* A span is listed with its first GPU. */
          if (row.gpu == process->gpu && is_wanted (&row, query, snapshot))
            g_array_append_val (rows, row);
        }
    }

  g_array_sort_with_data (rows, compare_rows, (gpointer) &query->order);
  open_sum (rows, devices, query->open_job);
  return rows;
}

/* A row of @device that stands for the same as @row, which may be of an older sample; nullable. */
const SpwProcessSample *
spw_process_rows_follow (const SpwRow *row, const SpwDeviceSample *device)
{
  const SpwProcessSample *process = spw_device_sample_find_process (device, row->process->pid);

  for (guint i = 0; row->process->members != NULL && i < device->apps->len; i++)
    {
      const SpwProcessSample *app = g_ptr_array_index (device->apps, i);

      if (spw_app_equal (app, row->process))
        return row->process->span == row->process && app->span != NULL ? app->span : app;
    }

  return process != NULL && spw_process_sample_has_start (process, row->process->start_ticks)
             ? process
             : NULL;
}

static guint
hash_process_row (gconstpointer row)
{
  return (guint) ((const SpwRow *) row)->process->pid * 8 + ((const SpwRow *) row)->gpu;
}

static gboolean
equal_process_rows (gconstpointer a, gconstpointer b)
{
  const SpwRow *first = a, *second = b;

  return first->gpu == second->gpu && first->process->pid == second->process->pid &&
         spw_process_sample_has_start (first->process, second->process->start_ticks);
}

static guint
hash_app_row (gconstpointer row)
{
  return spw_app_hash (((const SpwRow *) row)->process) * 8 + ((const SpwRow *) row)->gpu;
}

static gboolean
equal_app_rows (gconstpointer a, gconstpointer b)
{
  const SpwRow *first = a, *second = b;

  return first->gpu == second->gpu && spw_app_equal (first->process, second->process);
}

/* Returns the listed SpwProcess for each of @rows, or NULL for a new one, and removes the others.
 */
static SpwProcess **
match_listed (GListStore *store, const GArray *rows, gboolean groups_apps)
{
  g_autoptr (GHashTable) unlisted = groups_apps
                                        ? g_hash_table_new (hash_app_row, equal_app_rows)
                                        : g_hash_table_new (hash_process_row, equal_process_rows);
  SpwProcess **listed = g_new0 (SpwProcess *, rows->len + 1);
  guint n_stale = 0;

  for (guint i = 0; i < rows->len; i++)
    g_hash_table_add (unlisted, &g_array_index (rows, SpwRow, i));

  for (guint i = g_list_model_get_n_items (G_LIST_MODEL (store)); i > 0; i--)
    {
      g_autoptr (SpwProcess) process = g_list_model_get_item (G_LIST_MODEL (store), i - 1);
      gpointer row;

      if (!g_hash_table_steal_extended (unlisted, spw_process_get_row (process), &row, NULL))
        {
          n_stale++;
          continue;
        }

      listed[(SpwRow *) row - (SpwRow *) rows->data] = process;
      if (n_stale > 0)
        g_list_store_splice (store, i, n_stale, NULL, 0);
      n_stale = 0;
    }

  if (n_stale > 0)
    g_list_store_splice (store, 0, n_stale, NULL, 0);

  return listed;
}

/* Lets @process stand for one of the first @n_rows that is new, since a new object costs a row of
 * widgets. Returns FALSE if there is none. */
static gboolean
reuse (SpwProcess *process, SpwProcess **listed, guint n_rows)
{
  for (guint i = 0; i < n_rows; i++)
    if (listed[i] == NULL)
      {
        listed[i] = process;
        return TRUE;
      }

  return FALSE;
}

/* Leaves the rows beyond the limit out of @rows, of @listed and of the store. */
static void
cut_off (GListStore *store,
         GArray *rows,
         SpwProcess **listed,
         const SpwRowQuery *query,
         gboolean holds_order)
{
  guint n_kept = query->max_rows, position;

  if (query->max_rows == 0 || rows->len <= query->max_rows)
    return;

  for (guint i = query->max_rows; i < rows->len; i++)
    if (listed[i] != NULL && (holds_order || listed[i] == query->selected))
      {
        g_array_index (rows, SpwRow, n_kept) = g_array_index (rows, SpwRow, i);
        listed[n_kept++] = listed[i];
      }
    else if (listed[i] != NULL && !reuse (listed[i], listed, query->max_rows) &&
             g_list_store_find (store, listed[i], &position))
      g_list_store_remove (store, position);

  g_array_set_size (rows, n_kept);
}

static void
show_row (SpwProcess *process, const SpwRow *row, const GPtrArray *devices)
{
  for (guint i = 0; i < devices->len; i++)
    if (spw_device_get_index (devices->pdata[i]) == row->gpu)
      spw_process_update (
          process, spw_device_get_snapshot (devices->pdata[i]), row,
          spw_holders_get_color (spw_device_get_holders (devices->pdata[i]), row->process));
}

/* The store itself is in no order: sort it by spw_process_get_rank(). If rows that were there have
 * changed places, @sort_again is called before any are added, since GTK merges new rows into what
 * it takes to be sorted. With @holds_order none changes its place, and new ones come last. */
void
spw_process_rows_update (GListStore *store,
                         const GPtrArray *devices,
                         const SpwRowQuery *query,
                         gboolean holds_order,
                         GHookFunc sort_again,
                         gpointer user_data)
{
  g_autoptr (GArray) rows = spw_process_rows_list (devices, query);
  g_autofree SpwProcess **listed = match_listed (store, rows, query->groups_apps);
  g_autoptr (GPtrArray) added = g_ptr_array_new_with_free_func (g_object_unref);
  gboolean has_moved = FALSE;
  guint last_rank = 0;

  cut_off (store, rows, listed, query, holds_order);

  for (guint i = 0; i < rows->len; i++)
    if (listed[i] != NULL)
      {
        has_moved |= spw_process_get_rank (listed[i]) < last_rank;
        last_rank = MAX (last_rank, spw_process_get_rank (listed[i]));
      }

  for (guint i = 0; i < rows->len; i++)
    {
      SpwProcess *process = listed[i] != NULL ? listed[i] : spw_process_new ();

      if (listed[i] == NULL)
        g_ptr_array_add (added, process);
      if (listed[i] == NULL || !holds_order)
        spw_process_set_rank (process, holds_order ? ++last_rank : i);
      show_row (process, &g_array_index (rows, SpwRow, i), devices);
    }

  if (has_moved && !holds_order)
    sort_again (user_data);
  if (added->len > 0)
    g_list_store_splice (store, g_list_model_get_n_items (G_LIST_MODEL (store)), 0, added->pdata,
                         added->len);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The history's database, which docs/dev/store.md describes. Every function blocks, and a
 * connection is for one thread at a time. A file that is damaged or foreign is
 * G_IO_ERROR_INVALID_DATA, and one of a newer version G_IO_ERROR_NOT_SUPPORTED. */

#pragma once

#include <sqlite3.h>

#include "history/spw-history-range.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3, sqlite3_close_v2)

/* Each returns: (transfer full), and NULL with an error. */
sqlite3 *spw_store_open (const char *path, GError **error);
sqlite3 *spw_store_open_to_read (const char *path, GError **error);
gboolean spw_store_replace_with_copy (const char *path);
char *spw_store_set_aside (const char *path, GError **error);

gboolean spw_store_inspect (const char *path, GError **error); /* in spw-store-inspect.c */

gboolean spw_store_has_gone (sqlite3 *db);
gboolean spw_store_delete_asides (const char *path, GError **error);

/* In spw-store-read.c. */
gboolean spw_store_begin_reading (sqlite3 *db, GError **error);
GStrv spw_store_list_gpus (sqlite3 *db, GError **error);
gboolean spw_store_read (sqlite3 *db, SpwHistoryRange *range, GError **error);

/* In spw-store-faults.c. */
gboolean
spw_store_write_fault (sqlite3 *db, const char *gpu_id, const SpwFault *fault, GError **error);
void spw_store_read_faults (sqlite3 *db, gint64 gpu, SpwHistoryRange *range, GError **error);

/* In spw-store-jobs.c. */
gboolean spw_store_write_job (sqlite3 *db, const SpwJobRecord *record, GError **error);
gboolean spw_store_bound_jobs (sqlite3 *db, GError **error);
gboolean
spw_store_read_jobs (sqlite3 *db, const SpwJobQuery *query, GPtrArray *records, GError **error);
gboolean spw_store_read_running_jobs (sqlite3 *db, GPtrArray *records, GError **error);
SpwDroppedJobs spw_store_read_dropped_jobs (sqlite3 *db, const SpwJobQuery *query);

/* In spw-store-remedies.c. */
gboolean spw_store_write_remedy (sqlite3 *db, const SpwRemedy *remedy, GError **error);
void spw_store_read_remedies (sqlite3 *db, gint64 gpu, SpwHistoryRange *range, GError **error);

/* In spw-store-loads.c. */
gboolean spw_store_write_load (sqlite3 *db, const SpwLoad *load, GError **error);
void spw_store_read_loads (sqlite3 *db, GPtrArray *loads);

/* In spw-store-prune.c. */
gboolean spw_store_prune (sqlite3 *db, gint64 now_ms, GError **error);

/* In spw-store-write.c. */
gboolean
spw_store_write (sqlite3 *db, const GPtrArray *entries, const char *gpu_at_risk, GError **error);
gboolean spw_store_write_late (sqlite3 *db, const GPtrArray *entries, GError **error);
gboolean spw_store_close_episodes (sqlite3 *db,
                                   gboolean has_left_cleanly,
                                   SpwFreeze *freeze,
                                   GError **error);
gboolean spw_store_end_episode (sqlite3 *db, const char *gpu_id, GError **error);
gboolean spw_store_clear (sqlite3 *db, GError **error);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A reader that arrives while the writer is making the store. */

#include "history/store/spw-sql.h"
#include "history/store/spw-store.h"
#include "support/spw-test.h"

/* SQLite passes no data to an extension. */
static struct
{
  const char *path;
  int n_statements_left;
} writer;

static int
on_statement_done (guint event, void *data, void *statement, void *duration)
{
  g_autoptr (GError) error = NULL;

  if (--writer.n_statements_left == 0)
    sqlite3_close (spw_store_open (writer.path, &error));

  g_assert_no_error (error);
  return 0;
}

static int
follow_reader (sqlite3 *db)
{
  if (sqlite3_db_readonly (db, "main") == 1)
    sqlite3_trace_v2 (db, SQLITE_TRACE_PROFILE, on_statement_done, NULL);

  return SQLITE_OK;
}

/* Returns whether the reader ran that many statements, and so met the writer. */
static gboolean
read_while_made_after (int n_statements)
{
  g_autoptr (ScratchFolder) folder = scratch_folder_new ();
  g_autofree char *path = g_build_filename (folder, "history.db", NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (sqlite3) blank = NULL;
  g_autoptr (sqlite3) reader = NULL;

  g_assert_cmpint (sqlite3_open (path, &blank), ==, SQLITE_OK);
  g_assert_true (spw_sql_exec (blank, "PRAGMA journal_mode = WAL", NULL));

  writer.path = path;
  writer.n_statements_left = n_statements;
  reader = spw_store_open_to_read (path, &error);
  g_assert_no_error (error);

  sqlite3_trace_v2 (reader, 0, NULL, NULL);
  g_assert_true (spw_sql_exec (reader, "SELECT * FROM episodes", NULL));
  return writer.n_statements_left <= 0;
}

static void
test_made_between_any_two_statements (void)
{
  int n_statements = 1;

  sqlite3_auto_extension (G_CALLBACK (follow_reader));
  while (read_while_made_after (n_statements))
    n_statements++;

  sqlite3_reset_auto_extension ();
  g_assert_cmpint (n_statements, >, 1);
}

static gpointer
make_and_close (gpointer path)
{
  g_autoptr (GError) error = NULL;

  sqlite3_close (spw_store_open (path, &error));
  g_assert_no_error (error);
  g_atomic_int_set (&writer.n_statements_left, 0);
  return NULL;
}

static void
test_read_all_through_the_making (void)
{
  for (int round = 0; round < (g_test_thorough () ? 3000 : 20); round++)
    {
      g_autoptr (ScratchFolder) folder = scratch_folder_new ();
      g_autofree char *path = g_build_filename (folder, "history.db", NULL);
      GThread *thread;

      writer.n_statements_left = 1;
      thread = g_thread_new ("writer", make_and_close, path);
      while (g_atomic_int_get (&writer.n_statements_left) > 0)
        {
          g_autoptr (GError) error = NULL;
          g_autoptr (sqlite3) reader = spw_store_open_to_read (path, &error);

          g_assert_no_error (error);
          spw_sql_exec (reader, "SELECT * FROM episodes", &error);
          g_assert_no_error (error);
        }
      g_thread_join (thread);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/store/made-between-any-two-statements", test_made_between_any_two_statements);
  g_test_add_func ("/store/read-all-through-the-making", test_read_all_through_the_making);

  return g_test_run ();
}

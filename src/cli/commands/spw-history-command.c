/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl history */

#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "base/spw-format.h"
#include "base/spw-since.h"
#include "base/spw-text.h"
#include "cli/spw-remote-command.h"
#include "cli/terminal/spw-print.h"
#include "cli/terminal/spw-table.h"
#include "history/spw-history-export.h"
#include "history/spw-history-phrases.h"
#include "history/store/spw-store-lock.h"
#include "history/store/spw-store-path.h"
#include "history/store/spw-store.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-remedy-phrases.h"

#define N_ROWS 12
#define MAX_LISTED 10
#define INDENT 2
#define CHUNK_BYTES 65536

static gboolean csv;
static gint64 since_ms = SPW_UNKNOWN, until_ms = SPW_UNKNOWN;
static char *until;

static gboolean
parse_since (const char *option, const char *value, gpointer data, GError **error)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();

  if (spw_parse_since (value, now, &since_ms, error))
    return TRUE;

  g_prefix_error (error, "%s: ", option);
  return FALSE;
}

/* Only now, since a time of day goes by the beginning. */
static gboolean
parse_until (GError **error)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();

  if (until == NULL)
    return TRUE;
  if (!spw_parse_until (until, now, since_ms, &until_ms, error))
    return FALSE;

  since_ms = spw_is_known (since_ms) ? since_ms : MAX (until_ms - SPW_HOUR_MS, 0);
  return TRUE;
}

static void
draw_buckets (const SpwHistoryRange *range, SpwScreen *screen)
{
  static const SpwColumn columns[] = {
    /* Translators: this and the next three are titles over a time, and the least, mean and most
       memory in use */
    { N_ ("FROM"), SPW_COLUMN_TEXT, 0 },       { N_ ("MIN"), SPW_COLUMN_NUMBER, 4 },
    { N_ ("MEAN"), SPW_COLUMN_NUMBER, 3 },     { N_ ("PEAK"), SPW_COLUMN_NUMBER, 0 },
    { N_ ("IN RAM"), SPW_COLUMN_NUMBER, 1 },   { N_ ("BUSY"), SPW_COLUMN_NUMBER, 2 },
    { N_ ("TOP HOLDER"), SPW_COLUMN_NAME, 0 },
  };
  g_autoptr (SpwTable) table = spw_table_new (screen, columns, G_N_ELEMENTS (columns));

  for (guint i = 0; i < range->buckets->len; i++)
    {
      const SpwBucket *bucket = &g_array_index (range->buckets, SpwBucket, i);

      spw_table_take_cell (table, SPW_STYLE_PLAIN,
                           spw_format_moment (bucket->time_ms, range->step_ms * 60 + 1));
      spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_size (bucket->used.min));
      spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_size (bucket->used.mean));
      spw_table_take_cell (
          table, bucket->severity != SPW_SEVERITY_NONE ? SPW_STYLE_WARNING : SPW_STYLE_STRONG,
          spw_format_size (bucket->used.max));
      spw_table_take_cell (table, SPW_STYLE_PLAIN,
                           spw_is_known (bucket->gtt.max) ? spw_format_size (bucket->gtt.max)
                                                          : NULL);
      spw_table_take_cell (table, SPW_STYLE_PLAIN,
                           spw_format_percent (spw_size_to_double (bucket->busy.mean)));
      spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup (bucket->holders[0].label));
    }

  spw_table_print (table);
}

static void
draw_item (SpwScreen *screen,
           const char *heading,
           guint index,
           const char *title,
           const char *facts)
{
  /* Translators: a name, and what there is to say of it */
  g_autofree char *text = g_strdup_printf (_ ("%s: %s"), title, facts);

  if (index == 0)
    {
      spw_screen_begin_line (screen);
      spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0, heading);
    }

  spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, INDENT, text);
}

static void
draw_range (const SpwHistoryRange *range, SpwScreen *screen)
{
  g_autofree char *other_peaks = spw_describe_cut (range->peaks->len, MAX_LISTED);

  if (screen->lines->len > 0)
    spw_screen_begin_line (screen);

  spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0, range->gpu_name);
  spw_screen_move_to (screen, screen->column + INDENT);
  spw_screen_add (screen, SPW_STYLE_DIM, range->gpu_id);
  draw_buckets (range, screen);

  for (guint i = 0; i < range->episodes->len; i++)
    {
      g_autofree char *title =
          spw_describe_episode (&g_array_index (range->episodes, SpwEpisode, i));
      g_autofree char *course =
          spw_describe_episode_course (&g_array_index (range->episodes, SpwEpisode, i));

      draw_item (screen, _ ("Episodes"), i, title, course);
    }

  for (guint i = 0; i < range->remedies->len; i++)
    {
      const SpwRemedy *remedy = g_ptr_array_index (range->remedies, i);
      g_autofree char *moment = spw_format_moment (remedy->time_ms, 0);
      g_autofree char *deed = spw_describe_remedy (remedy);
      g_autofree char *text = g_strdup_printf (_ ("%s. %s"), deed, remedy->reason);

      draw_item (screen, _ ("Remedies"), i, moment, text);
    }

  for (guint i = 0; i < range->faults->len; i++)
    {
      const SpwFault *fault = g_ptr_array_index (range->faults, i);
      g_autofree char *moment = spw_format_moment (fault->time_ms, 0);

      draw_item (screen, _ ("Faults"), i, moment, fault->message);
    }

  for (guint i = 0; i < MIN (range->peaks->len, MAX_LISTED); i++)
    {
      g_autofree char *size = spw_format_size (g_array_index (range->peaks, SpwShare, i).size);

      draw_item (screen, _ ("Peaks"), i, g_array_index (range->peaks, SpwShare, i).label, size);
    }
  if (other_peaks != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_DIM, INDENT, other_peaks);
}

/* Is handed one GPU's range after the other, so that only one is in memory. */
typedef void (*RangeFunc) (SpwCli *cli, const SpwHistoryRange *range, gpointer data);

static void
drain_cb (GString *out, gpointer cli)
{
  g_autofree char *chunk = NULL;

  if (out->len < CHUNK_BYTES)
    return;

  chunk = g_strndup (out->str, out->len - 1);
  g_string_erase (out, 0, (gssize) out->len - 1);
  spw_cli_write (cli, chunk);
}

static void
export_range_cb (SpwCli *cli, const SpwHistoryRange *range, gpointer out)
{
  if (csv)
    spw_history_range_write_csv (range, out, drain_cb, cli);
  else
    spw_history_range_write_json (range, out, drain_cb, cli);
}

static void
draw_range_cb (SpwCli *cli, const SpwHistoryRange *range, gpointer screen)
{
  draw_range (range, screen);
}

static void
explain_emptiness (SpwCli *cli)
{
  spw_cli_print (
      cli, "%s",
      _ ("There is no history for that time. One is kept while the app runs, or “spillwayctl serve”, which needs no display."));
  if (geteuid () != 0 && g_file_test (SPW_SYSTEM_STATE_DIR, G_FILE_TEST_IS_DIR))
    spw_cli_print (cli, "%s", _ ("The system’s service keeps its own, which only root can read."));
}

/* The GPUs are numbered as the history has them, since one may have been taken out since. */
static char *
find_gpu (SpwCli *cli, GStrv ids, GError **error)
{
  g_autoptr (SpwSnapshot) known = spw_snapshot_new ();

  for (guint i = 0; ids[i] != NULL; i++)
    {
      SpwDeviceSample *device = spw_device_sample_new ();

      device->id = spw_text_clean (ids[i], SPW_TEXT_MAX);
      g_ptr_array_add (known->devices, device);
    }

  return spw_find_gpu (known, cli->options.gpu, error);
}

/* A round one, that gives about a screen of rows. */
static gint64
choose_step (gint64 span_ms)
{
  static const int minutes[] = { 1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720 };

  for (guint i = 0; i < G_N_ELEMENTS (minutes) && span_ms > 2 * SPW_MINUTE_MS + 2000; i++)
    if (span_ms / (minutes[i] * SPW_MINUTE_MS) <= N_ROWS)
      return minutes[i] * SPW_MINUTE_MS;

  return span_ms > SPW_HOUR_MS ? SPW_DAY_MS : 10000;
}

static gint64
get_from_ms (gint64 to_ms)
{
  return spw_is_known (since_ms) ? since_ms : to_ms - SPW_HOUR_MS;
}

static gboolean
read_ranges (SpwCli *cli, const char *path, RangeFunc use_range, gpointer data, GError **error)
{
  g_autoptr (sqlite3) db = spw_store_open_to_read (path, error);
  g_auto (GStrv) ids = db != NULL ? spw_store_list_gpus (db, error) : NULL;
  gint64 to_ms = spw_is_known (until_ms) ? until_ms : g_get_real_time () / 1000,
         from_ms = get_from_ms (to_ms);
  gboolean is_kept = spw_store_is_kept (path);

  if (ids == NULL ||
      (cli->options.gpu != NULL && (cli->gpu_id = find_gpu (cli, ids, error)) == NULL))
    return FALSE;

  for (guint i = 0; ids[i] != NULL && !cli->finished; i++)
    {
      g_autoptr (SpwHistoryRange) range = spw_history_range_new (
          ids[i], from_ms, to_ms, cli->json || csv ? 0 : choose_step (to_ms - from_ms));

      if ((cli->gpu_id == NULL || g_str_equal (cli->gpu_id, ids[i])) &&
          !spw_store_read (db, range, error))
        return FALSE;

      if (!is_kept)
        spw_history_range_close_episodes (range, spw_store_was_left_cleanly (path));
      spw_history_range_finish (range);
      if (range->buckets->len > 0)
        use_range (cli, range, data);
    }

  return TRUE;
}

static gboolean
print_for_programs (SpwCli *cli, const char *path, GError **error)
{
  g_autoptr (GString) out = g_string_new (csv ? "" : "{\"format\":1,\"devices\":[");

  if (csv)
    spw_history_range_write_csv_titles (out);
  if (!read_ranges (cli, path, export_range_cb, out, error))
    return FALSE;

  spw_cli_write (cli, g_string_append (out, csv ? "" : "]}\n")->str);
  return TRUE;
}

static gboolean
print_ranges (SpwCli *cli, const char *path, GError **error)
{
  g_autoptr (SpwScreen) screen = spw_screen_new (spw_cli_get_width (cli), cli->ascii, NULL);

  if (cli->json || csv)
    return print_for_programs (cli, path, error);
  if (!read_ranges (cli, path, draw_range_cb, screen, error))
    return FALSE;

  if (screen->lines->len > 0)
    spw_print_screen (cli, screen);
  else
    explain_emptiness (cli);

  return TRUE;
}

static void
ask_host (SpwCli *cli)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_auto (GStrv) arguments = NULL;

  g_strv_builder_add (words, "history");
  arguments = spw_remote_command_complete (cli, words, since_ms, until_ms, csv);
  spw_remote_command_run (cli, arguments);
}

static void
run_history (SpwCli *cli)
{
  gboolean is_here = spw_options_count_sources (&cli->options) == 0;
  g_autofree char *path = is_here ? spw_store_path_adopt () : NULL;
  g_autoptr (GError) error = NULL;

  signal (SIGPIPE, SIG_IGN);
  if (cli->json && csv)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("Give only one of --json and --csv"));
  else if (!parse_until (&error))
    spw_cli_fail (cli, SPW_EXIT_USAGE, "--until: %s", error->message);
  else if (cli->options.connect != NULL)
    ask_host (cli);
  else if (!is_here)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("Only a real machine has a stored history"));
  else if (print_ranges (cli, path, &error))
    spw_cli_finish (cli, SPW_EXIT_DONE);
  else if (error->domain == G_OPTION_ERROR)
    spw_cli_fail (cli, SPW_EXIT_USAGE, "%s", error->message);
  else
    /* Translators: the path of a file, and a reason */
    spw_cli_fail (cli, SPW_EXIT_FAILED, _ ("Cannot read the history in %s: %s"), path,
                  error->message);
}

static const GOptionEntry entries[] = {
  { "since", 0, 0, G_OPTION_ARG_CALLBACK, parse_since,
    N_ ("Begin at 90m, 22:00, yesterday or a date, in place of an hour ago"), N_ ("WHEN") },
  { "until", 0, 0, G_OPTION_ARG_STRING, &until, N_ ("End at such a time, in place of now"),
    N_ ("WHEN") },
  { "csv", 0, 0, G_OPTION_ARG_NONE, &csv, N_ ("Print CSV"), NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_history_command = {
  .name = "history",
  .summary = N_ ("Print the samples and episodes that have been stored"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_CONNECT,
  .has_json = TRUE,
  .run = run_history,
};

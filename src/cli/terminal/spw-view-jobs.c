/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-view-jobs.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "cli/terminal/spw-table.h"
#include "history/spw-history-phrases.h"
#include "history/spw-job-phrases.h"
#include "snapshot/wording/spw-phrases.h"

#define MAX_ENDED 100

/* Those in @state, under a heading if there are any. */
static GPtrArray *
begin_section (const GPtrArray *records, const char *state, const char *heading, SpwScreen *screen)
{
  GPtrArray *chosen = g_ptr_array_new ();

  for (guint i = 0; i < records->len; i++)
    if (spw_job_record_is (records->pdata[i], state))
      g_ptr_array_add (chosen, records->pdata[i]);

  if (chosen->len > 0 && screen->lines->len > 0)
    spw_screen_begin_line (screen);
  if (chosen->len > 0)
    spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0, heading);

  return chosen;
}

static char *
format_count (gint64 count)
{
  return g_strdup_printf ("%" G_GINT64_FORMAT, count);
}

static void
add_names (SpwTable *table, const SpwJobRecord *record)
{
  spw_table_take_cell (table, SPW_STYLE_PLAIN, format_count (record->pid));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_name_job (record));
  spw_table_take_cell (table, SPW_STYLE_PLAIN,
                       g_strdup (record->user != NULL ? record->user : SPW_DASH));
}

static void
draw_waiting (const GPtrArray *all, SpwScreen *screen)
{
  static const SpwColumn columns[] = {
    /* Translators: the title over a job's place in the queue */
    { N_ ("PLACE"), SPW_COLUMN_NUMBER, 0 }, { N_ ("PID"), SPW_COLUMN_NUMBER, 0 },
    { N_ ("NAME"), SPW_COLUMN_NAME, 0 },    { N_ ("USER"), SPW_COLUMN_NAME, 1 },
    { N_ ("NEED"), SPW_COLUMN_NUMBER, 0 },  { N_ ("WAITED"), SPW_COLUMN_NUMBER, 0 },
  };
  g_autoptr (GPtrArray) records = begin_section (all, SPW_JOB_WAITING, _ ("Waiting"), screen);
  g_autoptr (SpwTable) table = spw_table_new (screen, columns, G_N_ELEMENTS (columns));

  for (guint i = 0; i < records->len; i++)
    {
      const SpwJobRecord *record = g_ptr_array_index (records, i);

      spw_table_take_cell (table, SPW_STYLE_PLAIN, format_count (record->place));
      add_names (table, record);
      spw_table_take_cell (table, SPW_STYLE_STRONG, spw_format_size (record->held));
      spw_table_take_cell (table, SPW_STYLE_PLAIN,
                           spw_format_duration (spw_ms_to_s (record->end_ms - record->begin_ms)));
    }

  if (records->len > 0)
    spw_table_print (table);
}

static void
draw_running (const GPtrArray *all, SpwScreen *screen)
{
  static const SpwColumn columns[] = {
    { N_ ("PID"), SPW_COLUMN_NUMBER, 0 },  { N_ ("NAME"), SPW_COLUMN_NAME, 0 },
    { N_ ("USER"), SPW_COLUMN_NAME, 1 },   { N_ ("FROM"), SPW_COLUMN_TEXT, 2 },
    { N_ ("VRAM"), SPW_COLUMN_NUMBER, 0 }, { N_ ("PEAK"), SPW_COLUMN_NUMBER, 3 },
    { N_ ("IDLE"), SPW_COLUMN_NUMBER, 0 },
  };
  g_autoptr (GPtrArray) records = begin_section (all, SPW_JOB_RUNNING, _ ("Running"), screen);
  g_autoptr (SpwTable) table = spw_table_new (screen, columns, G_N_ELEMENTS (columns));

  for (guint i = 0; i < records->len; i++)
    {
      const SpwJobRecord *record = g_ptr_array_index (records, i);

      add_names (table, record);
      spw_table_take_cell (table, SPW_STYLE_PLAIN,
                           spw_format_moment (record->begin_ms, SPW_DAY_MS));
      spw_table_take_cell (table, SPW_STYLE_STRONG, spw_format_size (record->held));
      spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_size (record->peak));
      spw_table_take_cell (
          table, SPW_STYLE_WARNING,
          record->idle_ms >= SPW_MINUTE_MS ? spw_format_duration (record->idle_ms / 1000) : NULL);
    }

  if (records->len > 0)
    spw_table_print (table);
}

static void
draw_ended (const GPtrArray *all, SpwScreen *screen)
{
  /* Translators: a heading over jobs */
  g_autoptr (GPtrArray) records = begin_section (all, SPW_JOB_ENDED, _ ("Ended"), screen);
  g_autofree char *cut = spw_describe_cut (records->len, MAX_ENDED);

  for (guint i = 0; i < MIN (records->len, MAX_ENDED); i++)
    {
      g_autofree char *story = spw_describe_job (records->pdata[i]);
      g_autofree char *origin = spw_describe_job_origin (records->pdata[i]);
      g_autofree char *sentence = g_strjoin (" ", story, origin, NULL);

      spw_screen_begin_line (screen);
      spw_screen_add_words (screen, SPW_STYLE_PLAIN, 2, sentence);
    }

  if (cut != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_DIM, 0, cut);
}

void
spw_view_draw_jobs (const GPtrArray *records, SpwScreen *screen)
{
  draw_waiting (records, screen);
  draw_running (records, screen);
  draw_ended (records, screen);
}

/* GPU-hours are the unit that labs account in. */
static char *
format_hours (gint64 seconds)
{
  return spw_is_known (seconds) ? g_strdup_printf ("%.1f", (double) seconds / 3600)
                                : g_strdup (SPW_DASH);
}

void
spw_view_draw_user_totals (const GPtrArray *totals, SpwScreen *screen)
{
  static const SpwColumn columns[] = {
    { N_ ("USER"), SPW_COLUMN_NAME, 0 },        { N_ ("JOBS"), SPW_COLUMN_NUMBER, 0 },
    { N_ ("GPU-HOURS"), SPW_COLUMN_NUMBER, 0 }, { N_ ("BUSY HOURS"), SPW_COLUMN_NUMBER, 0 },
    { N_ ("PEAK"), SPW_COLUMN_NUMBER, 1 },
  };
  g_autoptr (SpwTable) table = spw_table_new (screen, columns, G_N_ELEMENTS (columns));

  for (guint i = 0; i < totals->len; i++)
    {
      const SpwUserTotal *total = g_ptr_array_index (totals, i);

      spw_table_take_cell (table, SPW_STYLE_PLAIN,
                           g_strdup (total->user != NULL ? total->user : SPW_DASH));
      spw_table_take_cell (table, SPW_STYLE_PLAIN, format_count (total->jobs));
      spw_table_take_cell (table, SPW_STYLE_STRONG, format_hours (total->gpu_s));
      spw_table_take_cell (table, SPW_STYLE_PLAIN, format_hours (total->busy_s));
      spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_size (total->peak));
    }

  if (totals->len > 0)
    spw_table_print (table);
}

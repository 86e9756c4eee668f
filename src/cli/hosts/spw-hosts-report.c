/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/hosts/spw-hosts-report.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-put.h"
#include "base/spw-format.h"
#include "cli/terminal/spw-print.h"
#include "cli/terminal/spw-view.h"
#include "snapshot/spw-json.h"

static const SpwColumn columns[] = {
  { N_ ("HOST"), SPW_COLUMN_TEXT, 0 },
  { N_ ("GPU"), SPW_COLUMN_NUMBER, 0 },
  { N_ ("NAME"), SPW_COLUMN_NAME, 4 },
  { N_ ("FREE"), SPW_COLUMN_FIGURE, 0 },
  { N_ ("LEVEL"), SPW_COLUMN_TEXT, 0 },
  { N_ ("USED"), SPW_COLUMN_FIGURE, 3 },
  { N_ ("BUSY"), SPW_COLUMN_FIGURE, 2 },
  /* Translators: the program that holds most of a GPU's memory */
  { N_ ("HOLDER"), SPW_COLUMN_NAME, 0 },
  { N_ ("USER"), SPW_COLUMN_NAME, 1 },
};

static void
add_row (SpwTable *table, const SpwHost *host, guint index)
{
  const SpwDeviceSample *gpu = spw_monitor_get_snapshot (host->monitor)->devices->pdata[index];
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (gpu);
  g_autofree char *key = g_strconcat (host->name, "/", gpu->id, NULL);

  spw_table_begin_row (table, key);
  spw_table_take_cell (table, SPW_STYLE_ACCENT, g_strdup (host->name));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup_printf ("%u", index));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup (gpu->name));
  spw_view_add_free_and_level (table, gpu,
                               &spw_monitor_get_verdict (host->monitor)->devices[index]);
  spw_table_take_cell (table, SPW_STYLE_PLAIN,
                       spw_format_size_of (spw_device_sample_get_used (gpu), gpu->capacity));
  spw_table_take_cell (
      table, SPW_STYLE_PLAIN,
      spw_format_estimate (spw_format_percent (gpu->busy_percent), gpu->busy_is_estimate));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, holder != NULL ? g_strdup (holder->label) : NULL);
  spw_table_take_cell (table, SPW_STYLE_PLAIN, holder != NULL ? g_strdup (holder->user) : NULL);
}

static guint
count_rows (const SpwHost *host)
{
  if (spw_host_get_trouble (host) != NULL)
    return 0;

  return spw_monitor_get_snapshot (host->monitor)->devices->len;
}

/* Draws nothing if no host has a GPU to show. */
void
spw_hosts_draw_table (const SpwHosts *self, SpwScreen *screen)
{
  g_autoptr (SpwTable) table = spw_table_new (screen, columns, G_N_ELEMENTS (columns));
  gboolean has_rows = FALSE;

  for (guint i = 0; i < self->n_hosts; i++)
    for (guint gpu = 0, n_rows = count_rows (&self->all[i]); gpu < n_rows; gpu++)
      {
        add_row (table, &self->all[i], gpu);
        has_rows = TRUE;
      }

  if (has_rows)
    spw_table_print (table);
}

/* The line that says why the host is not in the table; NULL if it is. */
char *
spw_host_describe_absence (const SpwHost *self)
{
  const char *trouble = spw_host_get_trouble (self);

  if (count_rows (self) > 0)
    return NULL;

  return g_strdup_printf (_ ("%s: %s"), self->name,
                          trouble != NULL ? trouble : _ ("No GPU found."));
}

static void
print_json (const SpwHost *host, gpointer user_data)
{
  SpwCli *cli = user_data;
  const char *trouble = spw_host_get_trouble (host);
  g_autoptr (GString) line = NULL;

  if (trouble != NULL)
    {
      spw_host_write_trouble (cli, host->name, trouble);
      return;
    }

  line = spw_snapshot_begin_json (
      spw_monitor_get_snapshot (host->monitor), spw_monitor_get_verdict (host->monitor), NULL,
      cli->full_commands ? SPW_JSON_FULL_COMMANDS : SPW_JSON_BRIEF_COMMANDS);
  spw_json_put_text (line, "connect", host->name);
  spw_json_put_text (line, "error", NULL);
  spw_cli_write (cli, g_string_append (line, "}\n")->str);
}

static void
print_table (const SpwHosts *self)
{
  g_autoptr (SpwScreen) screen =
      spw_screen_new (spw_cli_get_width (self->cli), self->cli->ascii, NULL);

  spw_hosts_draw_table (self, screen);
  spw_print_screen (self->cli, screen);
  for (guint i = 0; i < self->n_hosts; i++)
    {
      g_autofree char *absence = spw_host_describe_absence (&self->all[i]);

      if (absence != NULL)
        spw_cli_print (self->cli, "%s", absence);
    }
}

/* Prints what is known of each host now. */
void
spw_hosts_print (const SpwHosts *self)
{
  if (!self->cli->json)
    print_table (self);
  else
    for (guint i = 0; i < self->n_hosts; i++)
      print_json (&self->all[i], self->cli);
}

/* Waits for the first answers, and prints them. JSON has no columns to align, so each of its lines
 * is printed as it comes. */
void
spw_hosts_print_first (SpwHosts *self)
{
  spw_hosts_wait (self, self->cli->json ? print_json : NULL, self->cli);
  if (!self->cli->json && !self->cli->finished)
    print_table (self);
}

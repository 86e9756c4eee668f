/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* The processes of all shown GPUs in one table. */

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "cli/terminal/spw-selection.h"
#include "cli/terminal/spw-table.h"
#include "snapshot/spw-apps.h"

static const SpwColumn columns[] = {
  { N_ ("GPU"), SPW_COLUMN_NUMBER, 0 },
  { N_ ("PID"), SPW_COLUMN_NUMBER, 0 },
  { N_ ("NAME"), SPW_COLUMN_NAME, 0 },
  { N_ ("USER"), SPW_COLUMN_NAME, 7 },
  { N_ ("VRAM"), SPW_COLUMN_FIGURE, 0 },
  { N_ ("CHANGE"), SPW_COLUMN_NUMBER, 8 },
  { N_ ("IN RAM"), SPW_COLUMN_FIGURE, 2 },
  { N_ ("SPILLED"), SPW_COLUMN_FIGURE, 1 },
  { N_ ("BUSY"), SPW_COLUMN_FIGURE, 5 },
  { N_ ("CPU"), SPW_COLUMN_FIGURE, 6 },
  { N_ ("RSS"), SPW_COLUMN_FIGURE, 3 },
  { N_ ("TIME"), SPW_COLUMN_NUMBER, 4 },
  /* Translators: the title over how long a process has held memory without working */
  { N_ ("IDLE"), SPW_COLUMN_NUMBER, 1 },
};

/* The last column does not sort. */
static const SpwSortKey keys[G_N_ELEMENTS (columns) - 1] = {
  SPW_SORT_GPU, SPW_SORT_PID,     SPW_SORT_NAME, SPW_SORT_USER, SPW_SORT_VRAM, SPW_SORT_CHANGE,
  SPW_SORT_GTT, SPW_SORT_SPILLED, SPW_SORT_BUSY, SPW_SORT_CPU,  SPW_SORT_RSS,  SPW_SORT_TIME,
};

/* The key of the column after that of @key. */
SpwSortKey
spw_view_get_next_key (SpwSortKey key)
{
  for (guint i = 0; i + 1 < G_N_ELEMENTS (keys); i++)
    if (keys[i] == key)
      return keys[i + 1];

  return keys[0];
}

/* A sum tells how many processes it has, and they are listed below it while it is open. */
static char *
format_cell (const SpwRow *row, SpwSortKey key)
{
  g_autofree char *text = spw_row_format (row, key);
  guint count = spw_app_count_processes (row->process);

  if ((key == SPW_SORT_GTT || key == SPW_SORT_SPILLED) && !spw_device_sample_has_gtt (row->device))
    return NULL;
  if (key == SPW_SORT_NAME && row->is_member)
    return g_strconcat ("· ", text, NULL);
  if (key == SPW_SORT_NAME && count > 1)
    return g_strdup_printf ("%s ×%u", text, count);

  return g_steal_pointer (&text);
}

static void
add_row (SpwTable *table, const SpwRow *row, gboolean names_gpu)
{
  static const SpwStyle styles[SPW_N_SORT_KEYS] = { [SPW_SORT_VRAM] = SPW_STYLE_STRONG,
                                                    [SPW_SORT_CHANGE] = SPW_STYLE_DIM,
                                                    [SPW_SORT_SPILLED] = SPW_STYLE_BAD };
  g_autofree char *key =
      g_strdup_printf ("%s/%" G_GINT64_FORMAT, row->device->id, row->process->pid);

  spw_table_begin_row (table, key);
  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    spw_table_take_cell (table, styles[keys[i]],
                         keys[i] != SPW_SORT_GPU || names_gpu ? format_cell (row, keys[i]) : NULL);
  spw_table_take_cell (table, SPW_STYLE_DIM,
                       row->idle_s > 0 ? spw_format_duration (row->idle_s) : NULL);
}

static void
take_sentence (GString *text, char *sentence)
{
  if (sentence != NULL)
    g_string_append_printf (text, "%s%s", text->len > 0 ? " " : "", sentence);
  g_free (sentence);
}

typedef struct
{
  const char *user;
  gint64 held;
} UserShare;

static void
add_to_user (GArray *shares, const char *user, gint64 held)
{
  guint i = 0;

  while (i < shares->len && !g_str_equal (g_array_index (shares, UserShare, i).user, user))
    i++;
  if (i == shares->len)
    g_array_append_vals (shares, &(UserShare){ user }, 1);

  g_array_index (shares, UserShare, i).held =
      spw_size_add (g_array_index (shares, UserShare, i).held, held);
}

static int
compare_shares (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const UserShare *) a)->held, second = ((const UserShare *) b)->held;

  return (first < second) - (first > second);
}

/* "By user: alice 40.0 GiB, bob 30.0 GiB." NULL unless several hold a GiB. */
static char *
describe_users (const GPtrArray *devices)
{
  g_autoptr (GArray) shares = g_array_new (FALSE, FALSE, sizeof (UserShare));
  g_autoptr (GString) list = g_string_new (NULL);
  guint count = 0;

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwDeviceSample *device = spw_device_get_sample (devices->pdata[i]);

      for (guint j = 0; j < device->processes->len; j++)
        {
          const SpwProcessSample *process = g_ptr_array_index (device->processes, j);

          if (process->user != NULL)
            add_to_user (shares, process->user, spw_device_sample_get_held (device, process));
        }
    }

  g_array_sort (shares, compare_shares);
  for (; count < shares->len && g_array_index (shares, UserShare, count).held >= SPW_GIB; count++)
    {
      g_autofree char *size = spw_format_size (g_array_index (shares, UserShare, count).held);

      g_string_append_printf (list, "%s%s %s", count > 0 ? ", " : "",
                              g_array_index (shares, UserShare, count).user, size);
    }

  /* Translators: %s is a list of users, each with a size */
  return count > 1 ? g_strdup_printf (_ ("By user: %s."), list->str) : NULL;
}

/* What the table leaves out; NULL if nothing. */
static char *
describe_rest (const GPtrArray *devices, const GArray *rows, guint n_hidden)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *size = NULL;
  gint64 unattributed = 0;

  for (guint i = 0; i < devices->len; i++)
    unattributed =
        spw_size_add (unattributed, spw_device_get_sample (devices->pdata[i])->unattributed);

  size = spw_format_size (unattributed);
  if (n_hidden > 0)
    take_sentence (
        text,
        g_strdup_printf (ngettext ("%u more process.", "%u more processes.", n_hidden), n_hidden));
  if (unattributed >= SPW_MIB)
    /* Translators: %s is a size that no visible process explains */
    take_sentence (text, g_strdup_printf (_ ("%s unattributed."), size));
  take_sentence (text, describe_users (devices));

  for (guint i = 0; i < rows->len; i++)
    if (g_array_index (rows, SpwRow, i).process->vram_from_server)
      /* Translators: %s is a model's name */
      take_sentence (text, g_strdup_printf (_ ("The size of %s is as its server reports it."),
                                            g_array_index (rows, SpwRow, i).process->label));

  return text->len > 0 ? g_strdup (text->str) : NULL;
}

void
spw_view_draw_processes (SpwView *self, SpwMonitor *monitor, SpwScreen *screen)
{
  g_autoptr (GPtrArray) devices = spw_view_list_devices (self, monitor);
  g_autoptr (GArray) rows = spw_process_rows_list (devices, &self->query);
  g_autoptr (SpwTable) table = spw_table_new (screen, columns, G_N_ELEMENTS (columns));
  guint n_shown = MIN (rows->len, self->max_processes);
  const SpwProcessSample *selected = spw_selection_get_process (self, monitor);
  g_autofree char *rest = NULL;

  if (screen->column > 0)
    spw_screen_begin_line (screen);

  /* The titles take one line, and so does the closing one or the selected command line. */
  if (self->max_lines > 0)
    n_shown = MIN (n_shown, self->max_lines - MIN (screen->lines->len + 2, self->max_lines));

  self->n_processes = rows->len;
  self->n_processes_shown = n_shown;
  self->first_row_line = screen->lines->len + 1;
  self->first_process = MIN (self->first_process, rows->len - n_shown);
  for (guint i = 0; i < n_shown; i++)
    {
      const SpwRow *row = &g_array_index (rows, SpwRow, self->first_process + i);

      add_row (table, row, devices->len > 1);
      if (spw_selection_is_row (self, row))
        screen->selected_line = self->first_row_line + i + 1;
    }
  if (n_shown > 0)
    spw_table_print (table);

  if (rows->len == 0 && self->query.search != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_DIM, 0, _ ("No process matches the search."));
  else if (rows->len == 0)
    spw_screen_add_paragraph (screen, SPW_STYLE_DIM, 0,
                              self->query.only_mine
                                  ? _ ("No process of yours is using GPU memory.")
                                  : _ ("No visible process is using GPU memory."));

  rest = describe_rest (devices, rows, rows->len - n_shown);
  if (selected != NULL && selected->command != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, 0, selected->command);
  else if (rest != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_DIM, 0, rest);
}

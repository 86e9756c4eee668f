/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The links between GPUs as a matrix, and each GPU's place in the machine. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "cli/terminal/spw-table.h"
#include "cli/terminal/spw-view.h"
#include "snapshot/wording/spw-phrases.h"

static void
add_row (SpwTable *table, SpwDevice *device, const GPtrArray *all)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);

  spw_table_begin_row (table, sample->id);
  spw_table_take_cell (table, SPW_STYLE_PLAIN,
                       g_strdup_printf ("%u", spw_device_get_index (device)));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup (sample->id));
  for (guint i = 0; i < all->len; i++)
    spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_describe_link (sample, all->pdata[i]));
  spw_table_take_cell (table, SPW_STYLE_PLAIN,
                       spw_format_pcie (sample->pcie_gts, sample->pcie_lanes));
  spw_table_take_cell (table, SPW_STYLE_PLAIN,
                       spw_is_known (sample->numa_node)
                           ? g_strdup_printf ("%" G_GINT64_FORMAT, sample->numa_node)
                           : NULL);
  spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup (sample->cpu_affinity));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup (sample->name));
}

void
spw_view_draw_topology (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen)
{
  static const SpwColumn before[] = { { N_ ("GPU"), SPW_COLUMN_NUMBER },
                                      { N_ ("ID"), SPW_COLUMN_TEXT, 4 } };
  static const SpwColumn after[] = {
    { N_ ("PCIE"), SPW_COLUMN_TEXT, 3 },
    { N_ ("NUMA"), SPW_COLUMN_NUMBER, 1 },
    { N_ ("CPUS"), SPW_COLUMN_TEXT, 2 },
    { N_ ("NAME"), SPW_COLUMN_NAME, 5 },
  };
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);
  g_autoptr (GPtrArray) devices = spw_view_list_devices (self, monitor);
  g_autoptr (GPtrArray) numbers = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) columns = g_array_new (FALSE, FALSE, sizeof (SpwColumn));
  g_autoptr (SpwTable) table = NULL;

  if (devices->len == 0)
    {
      spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0, _ ("No GPU found."));
      return;
    }

  g_array_append_vals (columns, before, G_N_ELEMENTS (before));
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      SpwColumn column = { g_strdup_printf ("%u", i), SPW_COLUMN_TEXT };

      g_ptr_array_add (numbers, (char *) column.title);
      g_array_append_val (columns, column);
    }
  g_array_append_vals (columns, after, G_N_ELEMENTS (after));

  table = spw_table_new (screen, (const SpwColumn *) columns->data, columns->len);
  for (guint i = 0; i < devices->len; i++)
    add_row (table, devices->pdata[i], snapshot->devices);
  spw_table_print (table);

  spw_screen_begin_line (screen);
  spw_screen_add_paragraph (screen, SPW_STYLE_DIM, 0, spw_describe_link_legend ());
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The GPUs: a block each, or a row each if blocks would not fit one screen. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "cli/terminal/spw-table.h"
#include "cli/terminal/spw-view.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"

#define MAX_BLOCKS 2
#define INDENT 2
#define MIN_BAR_COLUMN 9
#define BAR_WIDTH 20
#define FIGURE_WIDTH 24
#define MAX_SPARKLINE_WIDTH 60
#define MIN_SPARKLINE_WIDTH 10
#define ROW_SPARKLINE_WIDTH 15

static const SpwColumn columns[] = {
  { N_ ("GPU"), SPW_COLUMN_NUMBER, 0 },
  { N_ ("NAME"), SPW_COLUMN_NAME, 0 },
  { N_ ("FREE"), SPW_COLUMN_FIGURE, 0 },
  { N_ ("LEVEL"), SPW_COLUMN_TEXT, 0 },
  { N_ ("VRAM"), SPW_COLUMN_FIGURE, 1 },
  { N_ ("IN RAM"), SPW_COLUMN_FIGURE, 2 },
  { N_ ("BUSY"), SPW_COLUMN_FIGURE, 3 },
  /* Translators: how busy a GPU's memory is */
  { N_ ("MEM"), SPW_COLUMN_FIGURE, 6 },
  { N_ ("POWER"), SPW_COLUMN_FIGURE, 5 },
  { N_ ("TEMP"), SPW_COLUMN_FIGURE, 4 },
  { N_ ("COOLING"), SPW_COLUMN_TEXT, 8 },
  { N_ ("LAST 2 MIN"), SPW_COLUMN_TEXT, 7 },
};

/* After the longest title of a gauge, in this language. */
static guint
get_bar_column (SpwScreen *screen)
{
  const char *titles[] = { _ ("VRAM"), _ ("In RAM"), _ ("Busy"), _ ("Power") };
  guint column = MIN_BAR_COLUMN;

  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    column = MAX (column, INDENT + spw_screen_measure (screen, titles[i]) + 2);

  return column;
}

static SpwStyle
get_severity_style (const SpwDeviceVerdict *verdict, SpwStyle calm)
{
  if (!spw_device_verdict_is_troubled (verdict))
    return calm;

  return spw_device_verdict_is_grave (verdict) ? SPW_STYLE_BAD : SPW_STYLE_WARNING;
}

static SpwStyle
get_condition_style (const SpwDeviceVerdict *verdict)
{
  return get_severity_style (verdict,
                             verdict->level == SPW_LEVEL_OK ? SPW_STYLE_GOOD : SPW_STYLE_DIM);
}

/* Each column shows the peak of its stretch of time; one without a reading is blank. */
static char *
create_sparkline (SpwSeries *series, guint width, gboolean ascii)
{
  static const char *const blocks[2][8] = { { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
                                            { "_", ".", ",", "-", "=", "+", "*", "#" } };
  double step_s = (double) SPW_SERIES_SPAN_S / width;
  double ceiling = spw_series_get_ceiling (series);
  GString *line = g_string_new (NULL);

  for (guint column = width; column > 0; column--)
    {
      double peak = spw_series_get_peak (series, column - 1, step_s);

      g_string_append (line, isnan (peak)
                                 ? " "
                                 : blocks[ascii != FALSE][(int) CLAMP (peak / ceiling * 8, 0, 7)]);
    }

  return g_string_free (line, FALSE);
}

static void
draw_bar (SpwScreen *screen, double share, SpwStyle style)
{
  long filled = isfinite (share) ? lround (CLAMP (share, 0, 1) * BAR_WIDTH) : 0;
  g_autoptr (GString) full = g_string_new (NULL);
  g_autoptr (GString) empty = g_string_new (NULL);

  for (long i = 0; i < BAR_WIDTH; i++)
    if (i < filled)
      g_string_append (full, screen->ascii ? "#" : "█");
    else
      g_string_append (empty, screen->ascii ? "." : "░");

  spw_screen_add (screen, style, full->str);
  spw_screen_add (screen, SPW_STYLE_DIM, empty->str);
}

static void
draw_gauge (const SpwView *view,
            SpwDevice *device,
            SpwScreen *screen,
            SpwGraph graph,
            const char *title,
            double share,
            const char *text)
{
  SpwGraph main_graph = spw_device_sample_works_from_gtt (spw_device_get_sample (device))
                            ? SPW_GRAPH_GTT
                            : SPW_GRAPH_VRAM;
  guint sparkline_column = get_bar_column (screen) + BAR_WIDTH + 2 + FIGURE_WIDTH;

  spw_screen_begin_line (screen);
  spw_screen_move_to (screen, INDENT);
  spw_screen_add (screen, SPW_STYLE_DIM, title);
  spw_screen_move_to (screen, get_bar_column (screen));

  /* The figure matters more than the bar. */
  if (screen->width >= sparkline_column)
    {
      draw_bar (screen, share,
                graph == main_graph
                    ? get_severity_style (spw_device_get_verdict (device), SPW_STYLE_ACCENT)
                    : SPW_STYLE_ACCENT);
      spw_screen_add (screen, SPW_STYLE_PLAIN, "  ");
    }
  spw_screen_add (
      screen, spw_screen_track (screen, spw_device_get_id (device), title, text, SPW_STYLE_PLAIN),
      text);

  if (view->sparklines && screen->width >= sparkline_column + MIN_SPARKLINE_WIDTH &&
      screen->column < sparkline_column)
    {
      g_autofree char *line = create_sparkline (
          spw_device_get_series (device, graph),
          MIN (screen->width - sparkline_column, MAX_SPARKLINE_WIDTH), screen->ascii);

      spw_screen_move_to (screen, sparkline_column);
      spw_screen_add (screen, SPW_STYLE_ACCENT, line);
    }
}

static char *
format_busy (const SpwDeviceSample *sample)
{
  return spw_format_estimate (spw_format_percent (sample->busy_percent), sample->busy_is_estimate);
}

/* NULL where the driver tells none. */
static char *
format_gtt (const SpwDeviceSample *sample)
{
  if (!spw_device_sample_has_gtt (sample))
    return NULL;

  return spw_format_estimate (spw_format_size (sample->gtt_used), sample->spill_is_estimate);
}

/* On an integrated or a sleeping GPU it is only what is free that is estimated. */
static gboolean
is_vram_estimated (const SpwDeviceSample *sample)
{
  return sample->free_is_estimate && !sample->integrated && sample->state != SPW_STATE_ASLEEP;
}

static void
draw_gauges (const SpwView *view, SpwDevice *device, SpwScreen *screen)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  g_autofree char *vram = spw_format_estimate (
      spw_format_size_of (sample->vram_used, sample->vram_total), is_vram_estimated (sample));
  g_autofree char *gtt = sample->spill_is_estimate
                             ? format_gtt (sample)
                             : spw_format_size_of (sample->gtt_used, sample->gtt_total);
  gint64 gtt_limit = sample->spill_is_estimate ? spw_device_get_snapshot (device)->host.memory_total
                                               : sample->gtt_total;
  g_autofree char *core_busy = format_busy (sample);
  g_autofree char *memory_busy = spw_format_percent (sample->mem_busy_percent);
  /* Translators: how busy a GPU is, and how busy its memory is */
  g_autofree char *busy = g_strdup_printf (_ ("%s, memory %s"), core_busy, memory_busy);
  g_autofree char *drawn = spw_format_watts (sample->power_w);
  g_autofree char *cap = spw_format_watts (sample->power_cap_w);
  g_autofree char *power =
      isnan (sample->power_cap_w) ? g_strdup (drawn) : g_strdup_printf (_ ("%s of %s"), drawn, cap);

  draw_gauge (view, device, screen, SPW_GRAPH_VRAM, _ ("VRAM"),
              spw_size_to_double (sample->vram_used) / spw_size_to_double (sample->vram_total),
              vram);
  if (spw_device_sample_tells_gtt (sample))
    draw_gauge (view, device, screen, SPW_GRAPH_GTT, _ ("In RAM"),
                spw_size_to_double (sample->gtt_used) / spw_size_to_double (gtt_limit), gtt);
  draw_gauge (view, device, screen, SPW_GRAPH_BUSY, _ ("Busy"), sample->busy_percent / 100, busy);
  draw_gauge (view, device, screen, SPW_GRAPH_POWER, _ ("Power"),
              sample->power_w / sample->power_cap_w, power);
}

/* The fan, or for a card without one its memory's temperature; NULL if there is neither. */
static char *
format_cooling (const SpwDeviceSample *sample)
{
  double memory_c = fmax (spw_measures_get (sample->temperatures_c, "mem"),
                          spw_measures_get (sample->temperatures_c, "vram"));
  g_autofree char *figure = NULL;

  if (spw_is_known (sample->fan_rpm) || spw_is_known (sample->fan_percent))
    {
      figure = spw_is_known (sample->fan_rpm) ? spw_format_rpm (sample->fan_rpm)
                                              : spw_format_percent ((double) sample->fan_percent);
      /* Translators: %s is a fan's speed */
      return g_strdup_printf (_ ("fan %s"), figure);
    }

  figure = spw_format_celsius (memory_c);

  /* Translators: %s is the temperature of a GPU's memory */
  return isnan (memory_c) ? NULL : g_strdup_printf (_ ("memory %s"), figure);
}

static void
draw_fact (SpwScreen *screen,
           const char *id,
           const char *title,
           const char *first,
           const char *second)
{
  g_autofree char *text = g_strjoin (", ", first, second, NULL);

  spw_screen_move_to (screen, screen->column + (screen->column > 0 ? 3 : INDENT));
  spw_screen_add (screen, SPW_STYLE_DIM, title);
  spw_screen_move_to (screen, MAX (screen->column + 1, get_bar_column (screen)));
  spw_screen_add (screen, spw_screen_track (screen, id, title, text, SPW_STYLE_PLAIN), text);
}

static void
draw_sensors (const SpwDeviceSample *sample, SpwScreen *screen)
{
  g_autofree char *temperature = spw_format_celsius (spw_device_sample_get_temperature (sample));
  g_autofree char *cooling = format_cooling (sample);
  g_autofree char *core = spw_format_mhz (sample->core_mhz);
  g_autofree char *memory_mhz = spw_format_mhz (sample->memory_mhz);
  g_autofree char *memory = g_strdup_printf (_ ("memory %s"), memory_mhz);

  spw_screen_begin_line (screen);
  /* Translators: short for temperature */
  draw_fact (screen, sample->id, _ ("Temp"), temperature, cooling);
  if (spw_is_known (sample->core_mhz))
    draw_fact (screen, sample->id, _ ("Clock"), core,
               spw_is_known (sample->memory_mhz) ? memory : NULL);
}

static void
draw_basis (const SpwDeviceSample *sample, SpwScreen *screen)
{
  /* Translators: %s is a sentence on how free memory was estimated */
  g_autofree char *text = g_strdup_printf (_ ("Estimate: %s"), sample->free_basis);

  spw_screen_add_paragraph (screen, SPW_STYLE_DIM, INDENT, text);
}

/* The trouble and the remedy, or while all is well who is growing. Nullable. */
static char *
describe_trouble (SpwDevice *device)
{
  const SpwSnapshot *snapshot = spw_device_get_snapshot (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  g_autofree char *trouble =
      spw_describe_trouble (snapshot, spw_device_get_sample (device), verdict);
  g_autofree char *offer = spw_describe_offer (snapshot, &verdict->offer);

  return trouble != NULL ? g_strjoin (" ", trouble, offer, NULL)
                         : spw_describe_culprit (snapshot, spw_device_get_sample (device), verdict);
}

static void
draw_instances (const SpwDeviceSample *sample, SpwScreen *screen)
{
  g_autofree char *text = spw_describe_instances (sample);
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);

  for (guint i = 0; lines[i] != NULL; i++)
    spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, INDENT, lines[i]);
}

static void
draw_block (const SpwView *view, SpwDevice *device, guint index, SpwScreen *screen)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  /* Translators: a GPU's number, and its name or a sentence about it */
  g_autofree char *title = g_strdup_printf (_ ("GPU %u: %s"), index, sample->name);
  g_autofree char *place = g_strdup_printf ("  %s%s%s", sample->id, sample->integrated ? ", " : "",
                                            sample->integrated ? _ ("shares RAM") : "");
  g_autofree char *free_text = spw_describe_free (sample);
  g_autofree char *condition =
      spw_mark_if_stale (spw_describe_condition (sample, verdict), sample->stale);
  g_autofree char *trouble = describe_trouble (device);
  g_autofree char *ram = spw_describe_ram (spw_device_get_snapshot (device), sample, verdict);

  spw_screen_begin_line (screen);
  spw_screen_add (screen, SPW_STYLE_STRONG, title);
  spw_screen_add (screen, SPW_STYLE_DIM, place);

  spw_screen_begin_line (screen);
  spw_screen_move_to (screen, INDENT);
  spw_screen_add (screen,
                  spw_screen_track (screen, sample->id, "free", free_text, SPW_STYLE_STRONG),
                  free_text);
  spw_screen_add (screen, SPW_STYLE_PLAIN, "   ");
  spw_screen_add (screen, get_condition_style (verdict), condition);

  draw_gauges (view, device, screen);
  draw_sensors (sample, screen);
  draw_instances (sample, screen);
  if (ram != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, INDENT, ram);
  if (sample->free_basis != NULL)
    draw_basis (sample, screen);
  if (trouble != NULL)
    spw_screen_add_paragraph (screen, get_severity_style (verdict, SPW_STYLE_STRONG), INDENT,
                              trouble);
  spw_screen_begin_line (screen);
}

static void
add_instance_row (SpwTable *table, const SpwDeviceSample *instance)
{
  spw_table_begin_row (table, instance->id);
  spw_table_take_cell (table, SPW_STYLE_PLAIN, NULL);
  spw_table_take_cell (table, SPW_STYLE_DIM,
                       g_strconcat ("· ", spw_name_instance (instance), NULL));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_size (instance->free));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, NULL);
  spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_size (instance->vram_used));
  for (guint column = 5; column < G_N_ELEMENTS (columns); column++)
    spw_table_take_cell (table, SPW_STYLE_PLAIN, NULL);
}

/* Adds the two cells that every table of GPUs has. */
void
spw_view_add_free_and_level (SpwTable *table,
                             const SpwDeviceSample *sample,
                             const SpwDeviceVerdict *verdict)
{
  gboolean is_calm = verdict->level == SPW_LEVEL_OK && !spw_device_verdict_is_troubled (verdict) &&
                     sample->state == SPW_STATE_ACTIVE;

  spw_table_take_cell (
      table, SPW_STYLE_STRONG,
      spw_format_estimate (spw_format_size (sample->free), sample->free_is_estimate));
  spw_table_take_cell (
      table, get_condition_style (verdict),
      spw_mark_if_stale (is_calm ? _ ("OK") : spw_describe_condition (sample, verdict),
                         sample->stale));
}

static void
add_row (const SpwView *view, SpwTable *table, SpwDevice *device, guint index, gboolean ascii)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  SpwSeries *series = spw_device_get_series (
      device, spw_device_sample_works_from_gtt (sample) ? SPW_GRAPH_GTT : SPW_GRAPH_VRAM);

  spw_table_begin_row (table, sample->id);
  spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup_printf ("%u", index));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, g_strdup (sample->name));
  spw_view_add_free_and_level (table, sample, verdict);
  spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_size (sample->vram_used));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, format_gtt (sample));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, format_busy (sample));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_percent (sample->mem_busy_percent));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, spw_format_watts (sample->power_w));
  spw_table_take_cell (table, SPW_STYLE_PLAIN,
                       spw_format_celsius (spw_device_sample_get_temperature (sample)));
  spw_table_take_cell (table, SPW_STYLE_PLAIN, format_cooling (sample));
  spw_table_take_cell (table, SPW_STYLE_ACCENT,
                       view->sparklines ? create_sparkline (series, ROW_SPARKLINE_WIDTH, ascii)
                                        : NULL);

  for (guint i = 0; sample->instances != NULL && i < sample->instances->len; i++)
    add_instance_row (table, sample->instances->pdata[i]);
}

static void
draw_rows (const SpwView *view, const GPtrArray *devices, SpwScreen *screen)
{
  g_autoptr (SpwTable) table = spw_table_new (screen, columns, G_N_ELEMENTS (columns));

  for (guint i = 0; i < devices->len; i++)
    add_row (view, table, devices->pdata[i], spw_device_get_index (devices->pdata[i]),
             screen->ascii);
  spw_table_print (table);

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwDeviceVerdict *verdict = spw_device_get_verdict (devices->pdata[i]);
      g_autofree char *trouble = describe_trouble (devices->pdata[i]);
      g_autofree char *text = NULL;

      if (trouble == NULL)
        continue;

      text = g_strdup_printf (_ ("GPU %u: %s"), spw_device_get_index (devices->pdata[i]), trouble);
      spw_screen_add_paragraph (screen, get_severity_style (verdict, SPW_STYLE_STRONG), 0, text);
    }
  spw_screen_begin_line (screen);
}

void
spw_view_draw_devices (const SpwView *self, SpwMonitor *monitor, SpwScreen *screen)
{
  g_autoptr (GPtrArray) devices = spw_view_list_devices (self, monitor);

  if (devices->len > MAX_BLOCKS || self->compact)
    draw_rows (self, devices, screen);
  else
    for (guint i = 0; i < devices->len; i++)
      draw_block (self, devices->pdata[i], spw_device_get_index (devices->pdata[i]), screen);
}

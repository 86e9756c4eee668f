/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/history/spw-chart-legend.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "history/spw-history-phrases.h"
#include "snapshot/wording/spw-phrases.h"

#define MAX_PEAKS 8

struct _SpwChartLegend
{
  AdwBin parent_instance;

  GtkLabel *heading;
  GtkLabel *summary;
  GtkBox *holders;
  GtkLabel *cut;
  GtkBox *figures;

  GString *text; /* all that it shows, for a screen reader */
};

/* Fills a box from the top, and reuses the rows that are there. */
typedef struct
{
  SpwChartLegend *legend;
  GtkBox *box;
  GtkWidget *next; /* nullable */
} Rows;

G_DEFINE_FINAL_TYPE (SpwChartLegend, spw_chart_legend, ADW_TYPE_BIN)

static Rows
begin_rows (SpwChartLegend *self, GtkBox *box)
{
  return (
      Rows){ .legend = self, .box = box, .next = gtk_widget_get_first_child (GTK_WIDGET (box)) };
}

static GtkWidget *
append_row (GtkBox *box)
{
  GtkBox *row = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 8));

  gtk_box_append (
      row, g_object_new (ADW_TYPE_BIN, "css-name", "swatch", "valign", GTK_ALIGN_CENTER, NULL));
  gtk_box_append (row, g_object_new (GTK_TYPE_LABEL, "hexpand", TRUE, "xalign", 0.0, "ellipsize",
                                     PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 1, NULL));
  gtk_box_append (row, gtk_label_new (NULL));
  gtk_box_append (box, GTK_WIDGET (row));
  return GTK_WIDGET (row);
}

/* Takes @value. @css_class is static. */
static void
add_row (Rows *rows, const char *css_class, const char *name, char *value)
{
  g_autofree char *owned = value;
  GtkWidget *row = rows->next != NULL ? rows->next : append_row (rows->box);
  GtkWidget *swatch = gtk_widget_get_first_child (row);

  spw_widget_set_variant (swatch, css_class);
  gtk_label_set_label (GTK_LABEL (gtk_widget_get_next_sibling (swatch)), name);
  gtk_label_set_label (GTK_LABEL (gtk_widget_get_last_child (row)), owned);
  spw_widget_set_tooltip (row, name);
  if (!g_str_equal (owned, SPW_DASH))
    g_string_append_printf (rows->legend->text, " · %s %s", name, owned);
  rows->next = gtk_widget_get_next_sibling (row);
}

static void
finish_rows (Rows *rows)
{
  while (rows->next != NULL)
    {
      GtkWidget *row = rows->next;

      rows->next = gtk_widget_get_next_sibling (row);
      gtk_box_remove (rows->box, row);
    }

  gtk_widget_set_visible (GTK_WIDGET (rows->box),
                          gtk_widget_get_first_child (GTK_WIDGET (rows->box)) != NULL);
}

/* A range keeps one copy of each label. Returns @n_shares if none has it. */
static guint
find_share (const SpwShare *shares, guint n_shares, const char *label)
{
  guint i = 0;

  while (i < n_shares && shares[i].label != label)
    i++;

  return i;
}

/* Gives the peaks' rows their sizes in @bucket. The rows keep their order, so that they stand still
 * under the cursor. A holder that has none borrows the last row that has no size. */
static void
read_sizes (SpwShare *shares, guint n_shares, const SpwBucket *bucket)
{
  guint spare = n_shares;

  for (guint i = 0; i < n_shares; i++)
    {
      guint place = find_share (bucket->holders, SPW_BUCKET_HOLDERS, shares[i].label);

      shares[i].size = place < SPW_BUCKET_HOLDERS ? bucket->holders[place].size : SPW_UNKNOWN;
    }

  for (guint i = 0; i < SPW_BUCKET_HOLDERS && bucket->holders[i].label != NULL; i++)
    {
      if (find_share (shares, n_shares, bucket->holders[i].label) < n_shares)
        continue;

      while (spare > 0 && spw_is_known (shares[spare - 1].size))
        spare--;
      if (spare > 0)
        shares[spare - 1] = bucket->holders[i];
    }
}

/* What is in use beyond the holders that were recorded. */
static gint64
get_rest (const SpwBucket *bucket)
{
  gint64 rest = bucket->used.max;

  for (guint i = 0; i < SPW_BUCKET_HOLDERS && bucket->holders[i].label != NULL; i++)
    rest = spw_size_subtract (rest, bucket->holders[i].size);

  return rest;
}

static gint64
find_peak_of_rest (const SpwHistoryRange *range)
{
  gint64 peak = SPW_UNKNOWN;

  for (guint i = 0; i < range->buckets->len; i++)
    peak = MAX (peak, get_rest (&g_array_index (range->buckets, SpwBucket, i)));

  return peak;
}

/* With NULL for @bucket, each is at its peak. */
static void
show_holders (SpwChartLegend *self,
              const SpwHistoryRange *range,
              const SpwPalette *palette,
              const SpwBucket *bucket)
{
  const SpwShare *peaks = (const SpwShare *) range->peaks->data;
  guint n_shares = MIN (range->peaks->len, MAX_PEAKS);
  g_autofree char *cut = spw_describe_cut (range->peaks->len, MAX_PEAKS);
  Rows rows = begin_rows (self, self->holders);
  SpwShare shares[MAX_PEAKS];

  for (guint i = 0; i < n_shares; i++)
    shares[i] = peaks[i];
  if (bucket != NULL)
    read_sizes (shares, n_shares, bucket);

  for (guint i = 0; i < n_shares; i++)
    {
      gboolean has_color = i < SPW_N_HOLDERS && shares[i].label == peaks[i].label;

      add_row (&rows, spw_get_holder_class (has_color ? palette->colors[i] : 0), shares[i].label,
               spw_format_size (shares[i].size));
    }

  if (range->buckets->len > 0)
    add_row (&rows, "others", _ ("Other"),
             spw_format_size (bucket != NULL ? get_rest (bucket) : find_peak_of_rest (range)));

  finish_rows (&rows);
  gtk_label_set_label (self->cut, cut);
  gtk_widget_set_visible (GTK_WIDGET (self->cut), cut != NULL);
}

static char *
format_threshold (gint64 threshold)
{
  g_autofree char *size = spw_format_size (threshold);

  return g_strdup_printf (_ ("%s free"), size);
}

/* Which rows there are depends on the @whole view alone. @bucket gives their figures. */
static void
show_figures (SpwChartLegend *self, const SpwBucket *whole, const SpwBucket *bucket)
{
  Rows rows = begin_rows (self, self->figures);

  if (spw_is_known (whole->gtt.max))
    add_row (&rows, "lane", _ ("System RAM"), spw_format_size (bucket->gtt.max));
  if (whole->spilled_max >= SPW_MIB)
    add_row (&rows, "lane-spilled", _ ("Spilled"), spw_format_size (bucket->spilled_max));
  if (spw_is_known (whole->busy.mean))
    add_row (&rows, "lane", bucket == whole ? _ ("Busy on average") : _ ("Busy"),
             spw_format_percent (spw_size_to_double (bucket->busy.mean)));
  if (whole->low > 0)
    add_row (&rows, "line-low", _ ("Low"), format_threshold (whole->low));
  if (whole->critical > 0)
    add_row (&rows, "line-critical", _ ("Critical"), format_threshold (whole->critical));
  finish_rows (&rows);
}

static void
show_heading (SpwChartLegend *self, const char *heading, const SpwBucket *bucket)
{
  g_autofree char *used = spw_format_size_of (bucket->used.max, bucket->capacity);
  g_autofree char *summary = bucket->samples > 0 ? g_strdup_printf (_ ("%s used"), used)
                                                 : g_strdup (_ ("Nothing was recorded"));

  gtk_label_set_label (self->heading, heading);
  gtk_label_set_label (self->summary, summary);
  g_string_printf (self->text, "%s. %s", heading, summary);
}

/* Shows the moment at @cursor_ms or, while that is unknown, the peaks of the whole range. */
void
spw_chart_legend_show (SpwChartLegend *self,
                       const SpwHistoryRange *range,
                       const SpwPalette *palette,
                       gint64 cursor_ms)
{
  SpwBucket whole = spw_history_range_sum_up (range), gap = spw_bucket_empty ();
  const SpwBucket *bucket;
  g_autofree char *moment = NULL;

  g_return_if_fail (SPW_IS_CHART_LEGEND (self));

  if (!spw_is_known (cursor_ms))
    {
      show_heading (self, _ ("Peaks"), &whole);
      show_holders (self, range, palette, NULL);
      show_figures (self, &whole, &whole);
      return;
    }

  gap.time_ms = cursor_ms;
  bucket = spw_history_range_find (range, cursor_ms, MAX (range->step_ms, 1000));
  if (bucket == NULL)
    bucket = &gap;

  moment = spw_format_moment (bucket->time_ms, range->to_ms - range->from_ms);
  show_heading (self, moment, bucket);
  show_holders (self, range, palette, bucket);
  show_figures (self, &whole, bucket);
}

void
spw_chart_legend_show_error (SpwChartLegend *self, const GError *error)
{
  g_return_if_fail (SPW_IS_CHART_LEGEND (self));

  gtk_label_set_label (self->summary, error->message);
}

const char *
spw_chart_legend_get_text (SpwChartLegend *self)
{
  g_return_val_if_fail (SPW_IS_CHART_LEGEND (self), NULL);

  return self->text->str;
}

static void
spw_chart_legend_finalize (GObject *object)
{
  g_string_free (SPW_CHART_LEGEND (object)->text, TRUE);

  G_OBJECT_CLASS (spw_chart_legend_parent_class)->finalize (object);
}

static void
spw_chart_legend_class_init (SpwChartLegendClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_chart_legend_finalize;

  spw_widget_class_set_template (widget_class, "spw-chart-legend");
  gtk_widget_class_bind_template_child (widget_class, SpwChartLegend, heading);
  gtk_widget_class_bind_template_child (widget_class, SpwChartLegend, summary);
  gtk_widget_class_bind_template_child (widget_class, SpwChartLegend, holders);
  gtk_widget_class_bind_template_child (widget_class, SpwChartLegend, cut);
  gtk_widget_class_bind_template_child (widget_class, SpwChartLegend, figures);
}

static void
spw_chart_legend_init (SpwChartLegend *self)
{
  self->text = g_string_new (NULL);
  gtk_widget_init_template (GTK_WIDGET (self));
}

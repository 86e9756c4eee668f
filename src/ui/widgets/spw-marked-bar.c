/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "ui/widgets/spw-marked-bar.h"

#include <glib/gi18n.h>

#include "util/spw-format.h"

#define OVERHANG_PX 4 /* of a mark, above and below the bar */
#define SPACING_PX 4
#define CAPTION_GAP_PX 8
#define LEGEND_MAX_CHARS 18

enum
{
  LOW,
  CRITICAL,
  N_MARKS
};

struct _SpwMarkedBar
{
  GtkWidget parent_instance;

  GtkWidget *bar;
  GtkWidget *legend;
  GtkWidget *low_mark;
  GtkWidget *critical_mark;
  GtkWidget *low_caption;
  GtkWidget *critical_caption;

  double shares[N_MARKS]; /* of the width; NAN for no mark */
};

G_DEFINE_FINAL_TYPE (SpwMarkedBar, spw_marked_bar, GTK_TYPE_WIDGET)

static int
get_natural (GtkWidget *widget, GtkOrientation orientation)
{
  int size;

  gtk_widget_measure (widget, orientation, -1, NULL, &size, NULL, NULL);

  return size;
}

static int
get_row_height (SpwMarkedBar *self)
{
  return MAX (get_natural (self->legend, GTK_ORIENTATION_VERTICAL),
              get_natural (self->low_caption, GTK_ORIENTATION_VERTICAL));
}

static void
spw_marked_bar_measure (GtkWidget *widget,
                        GtkOrientation orientation,
                        int for_size,
                        int *minimum,
                        int *natural,
                        int *minimum_baseline,
                        int *natural_baseline)
{
  SpwMarkedBar *self = SPW_MARKED_BAR (widget);

  if (orientation == GTK_ORIENTATION_HORIZONTAL)
    gtk_widget_measure (self->legend, orientation, -1, minimum, natural, NULL, NULL);
  else
    *minimum = *natural =
        get_natural (self->bar, orientation) + 2 * OVERHANG_PX + SPACING_PX + get_row_height (self);
}

/* Places a mark, and its caption as near below it as @left and @right allow. Returns where the
 * room for the next caption ends. */
static int
place_mark (SpwMarkedBar *self, guint which, int left, int right, int row_y)
{
  GtkWidget *mark = which == LOW ? self->low_mark : self->critical_mark;
  GtkWidget *caption = which == LOW ? self->low_caption : self->critical_caption;
  gboolean is_set = !isnan (self->shares[which]);
  int x =
      is_set ? (int) lround (self->shares[which] * gtk_widget_get_width (GTK_WIDGET (self))) : 0;
  int mark_width = get_natural (mark, GTK_ORIENTATION_HORIZONTAL);
  int width = get_natural (caption, GTK_ORIENTATION_HORIZONTAL);
  int start = MIN (MAX (x - width / 2, 0), right - width);

  gtk_widget_set_child_visible (mark, is_set);
  if (is_set)
    spw_widget_place (mark, x - mark_width / 2, 0, mark_width, row_y - SPACING_PX);

  gtk_widget_set_child_visible (caption, is_set && start >= left);
  if (!gtk_widget_get_child_visible (caption))
    return right;

  spw_widget_place (caption, start, row_y, width, get_row_height (self));

  return start - CAPTION_GAP_PX;
}

static void
spw_marked_bar_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpwMarkedBar *self = SPW_MARKED_BAR (widget);
  int bar_height = get_natural (self->bar, GTK_ORIENTATION_VERTICAL);
  int row_y = bar_height + 2 * OVERHANG_PX + SPACING_PX;
  int legend_width = MIN (get_natural (self->legend, GTK_ORIENTATION_HORIZONTAL), width);
  int left = legend_width > 0 ? legend_width + CAPTION_GAP_PX : 0;

  spw_widget_place (self->bar, 0, OVERHANG_PX, width, bar_height);
  spw_widget_place (self->legend, 0, row_y, legend_width, get_row_height (self));
  place_mark (self, LOW, left, place_mark (self, CRITICAL, left, width, row_y), row_y);
}

static void
spw_marked_bar_dispose (GObject *object)
{
  gtk_widget_dispose_template (GTK_WIDGET (object), SPW_TYPE_MARKED_BAR);

  G_OBJECT_CLASS (spw_marked_bar_parent_class)->dispose (object);
}

static void
spw_marked_bar_class_init (SpwMarkedBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_marked_bar_dispose;
  widget_class->measure = spw_marked_bar_measure;
  widget_class->size_allocate = spw_marked_bar_size_allocate;

  g_type_ensure (SPW_TYPE_BAR);
  spw_widget_class_set_template (widget_class, "spw-marked-bar");
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, bar);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, legend);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, low_mark);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, critical_mark);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, low_caption);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, critical_caption);
}

static void
spw_marked_bar_init (SpwMarkedBar *self)
{
  self->shares[LOW] = self->shares[CRITICAL] = NAN;
  gtk_widget_init_template (GTK_WIDGET (self));
}

SpwBar *
spw_marked_bar_get_bar (SpwMarkedBar *self)
{
  return SPW_BAR (self->bar);
}

static GtkWidget *
append_legend_item (SpwMarkedBar *self)
{
  GtkWidget *item = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);

  gtk_box_append (GTK_BOX (item), g_object_new (ADW_TYPE_BIN, "css-name", "swatch", "valign",
                                                GTK_ALIGN_CENTER, NULL));
  gtk_box_append (GTK_BOX (item), g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END,
                                                "max-width-chars", LEGEND_MAX_CHARS, NULL));
  gtk_box_append (GTK_BOX (self->legend), item);

  return item;
}

/* Names the segments that have a label and a size. */
void
spw_marked_bar_set_legend (SpwMarkedBar *self, const SpwSegment *segments, guint n_segments)
{
  GtkWidget *item = gtk_widget_get_first_child (self->legend);

  for (guint i = 0; i < n_segments; i++)
    {
      if (segments[i].label == NULL || segments[i].size < SPW_MIB)
        continue;

      if (item == NULL)
        item = append_legend_item (self);
      gtk_widget_set_visible (item, TRUE);
      spw_widget_set_variant (gtk_widget_get_first_child (item), segments[i].css_class);
      gtk_label_set_label (GTK_LABEL (gtk_widget_get_last_child (item)), segments[i].label);
      item = gtk_widget_get_next_sibling (item);
    }

  for (; item != NULL; item = gtk_widget_get_next_sibling (item))
    gtk_widget_set_visible (item, FALSE);
}

static void
set_mark (SpwMarkedBar *self, guint which, gint64 threshold, gint64 capacity)
{
  double share =
      threshold > 0 && threshold <= capacity ? 1 - (double) threshold / (double) capacity : NAN;
  g_autofree char *size = spw_format_size (threshold);
  g_autofree char *tooltip = g_strdup_printf (
      /* Translators: %s is a size */
      which == LOW ? _ ("Low under %s free") : _ ("Critical under %s free"), size);

  if (share != self->shares[which] && !(isnan (share) && isnan (self->shares[which])))
    gtk_widget_queue_allocate (GTK_WIDGET (self));
  self->shares[which] = share;

  spw_widget_set_tooltip (which == LOW ? self->low_mark : self->critical_mark, tooltip);
  spw_widget_set_tooltip (which == LOW ? self->low_caption : self->critical_caption, tooltip);
}

/* The thresholds are in free bytes, so they count from the bar's end. */
void
spw_marked_bar_set_marks (SpwMarkedBar *self, gint64 low, gint64 critical, gint64 capacity)
{
  g_return_if_fail (SPW_IS_MARKED_BAR (self));

  set_mark (self, LOW, low, capacity);
  set_mark (self, CRITICAL, critical, capacity);
}

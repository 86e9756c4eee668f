/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/widgets/spw-marked-bar.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"

#define OVERHANG_PX 4 /* of a mark, above and below the bar */
#define SPACING_PX 4
#define LEGEND_GAP_PX 14
#define MIN_WIDTH_PX 200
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
  GtkWidget *low_mark;
  GtkWidget *critical_mark;
  GtkWidget *low_caption;
  GtkWidget *critical_caption;

  GPtrArray *legend;      /* of its items, which are children; the hidden ones come last */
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
  return get_natural (self->low_caption, GTK_ORIENTATION_VERTICAL);
}

static int
get_row_y (SpwMarkedBar *self)
{
  return get_natural (self->bar, GTK_ORIENTATION_VERTICAL) + 2 * OVERHANG_PX + SPACING_PX;
}

/* Puts a caption as near below its mark as @right allows. Returns where the room beside it ends. */
static int
lay_out_mark (SpwMarkedBar *self, guint which, int width, int right, gboolean places)
{
  GtkWidget *mark = which == LOW ? self->low_mark : self->critical_mark;
  GtkWidget *caption = which == LOW ? self->low_caption : self->critical_caption;
  gboolean is_set = !isnan (self->shares[which]);
  int x = is_set ? (int) lround (self->shares[which] * width) : 0;
  int mark_width = get_natural (mark, GTK_ORIENTATION_HORIZONTAL);
  int caption_width = get_natural (caption, GTK_ORIENTATION_HORIZONTAL);
  int start = MIN (MAX (x - caption_width / 2, 0), right - caption_width);

  if (places)
    {
      gtk_widget_set_child_visible (mark, is_set);
      gtk_widget_set_child_visible (caption, is_set && start >= 0);
    }
  if (places && is_set)
    {
      spw_widget_place (mark, x - mark_width / 2, 0, mark_width, get_row_y (self) - SPACING_PX);
      spw_widget_place (caption, start, get_row_y (self), caption_width, get_row_height (self));
    }

  return is_set ? start : right;
}

/* The legend begins beside the captions, and goes on in rows below them. Returns the height. */
static int
lay_out (SpwMarkedBar *self, int width, gboolean places)
{
  int right = lay_out_mark (self, CRITICAL, width, width, places);
  int x = 0, y = get_row_y (self), row_height = get_row_height (self);

  right = lay_out_mark (self, LOW, width, right, places);
  for (guint i = 0; i < self->legend->len && gtk_widget_get_visible (self->legend->pdata[i]); i++)
    {
      int item_width = get_natural (self->legend->pdata[i], GTK_ORIENTATION_HORIZONTAL);

      if (x + item_width + LEGEND_GAP_PX > right && (x > 0 || right < width))
        {
          x = 0;
          y += row_height;
          right = width;
        }
      if (places)
        spw_widget_place (self->legend->pdata[i], x, y, item_width, row_height);
      x += item_width + LEGEND_GAP_PX;
    }

  return y + row_height;
}

/* The least at which the legend fits into @height. A row shares out its width by this. */
static int
find_width (SpwMarkedBar *self, int height)
{
  int low = MIN_WIDTH_PX, high = height < 0 ? MIN_WIDTH_PX : G_MAXINT16;

  while (low < high)
    {
      int middle = (low + high) / 2;

      if (lay_out (self, middle, FALSE) <= height)
        high = middle;
      else
        low = middle + 1;
    }

  return low;
}

static GtkSizeRequestMode
spw_marked_bar_get_request_mode (GtkWidget *widget)
{
  return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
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
  if (orientation == GTK_ORIENTATION_HORIZONTAL)
    *minimum = *natural = find_width (SPW_MARKED_BAR (widget), for_size);
  else
    *minimum = *natural =
        lay_out (SPW_MARKED_BAR (widget), for_size < 0 ? G_MAXINT16 : for_size, FALSE);
}

static void
spw_marked_bar_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpwMarkedBar *self = SPW_MARKED_BAR (widget);

  spw_widget_place (self->bar, 0, OVERHANG_PX, width,
                    get_natural (self->bar, GTK_ORIENTATION_VERTICAL));
  lay_out (self, width, TRUE);
}

static void
mark_clicked_cb (SpwMarkedBar *self)
{
  gtk_widget_activate (self->low_caption);
}

static void
spw_marked_bar_dispose (GObject *object)
{
  g_clear_pointer (&SPW_MARKED_BAR (object)->legend, g_ptr_array_unref);
  gtk_widget_dispose_template (GTK_WIDGET (object), SPW_TYPE_MARKED_BAR);

  G_OBJECT_CLASS (spw_marked_bar_parent_class)->dispose (object);
}

static void
spw_marked_bar_class_init (SpwMarkedBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_marked_bar_dispose;
  widget_class->get_request_mode = spw_marked_bar_get_request_mode;
  widget_class->measure = spw_marked_bar_measure;
  widget_class->size_allocate = spw_marked_bar_size_allocate;

  g_type_ensure (SPW_TYPE_BAR);
  spw_widget_class_set_template (widget_class, "spw-marked-bar");
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, bar);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, low_mark);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, critical_mark);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, low_caption);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, critical_caption);
  gtk_widget_class_bind_template_callback (widget_class, mark_clicked_cb);
}

static void
spw_marked_bar_init (SpwMarkedBar *self)
{
  self->shares[LOW] = self->shares[CRITICAL] = NAN;
  self->legend = g_ptr_array_new_with_free_func ((GDestroyNotify) gtk_widget_unparent);
  gtk_widget_init_template (GTK_WIDGET (self));
}

SpwBar *
spw_marked_bar_get_bar (SpwMarkedBar *self)
{
  return SPW_BAR (self->bar);
}

static void
append_legend_item (SpwMarkedBar *self)
{
  GtkWidget *item = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);

  gtk_box_append (GTK_BOX (item), g_object_new (ADW_TYPE_BIN, "css-name", "swatch", "valign",
                                                GTK_ALIGN_CENTER, NULL));
  gtk_box_append (GTK_BOX (item), g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END,
                                                "max-width-chars", LEGEND_MAX_CHARS, NULL));
  gtk_widget_set_css_classes (item, (const char *[]){ "legend", "caption", NULL });
  gtk_widget_set_parent (item, GTK_WIDGET (self));
  g_ptr_array_add (self->legend, item);
}

/* Names the segments that have a label and a size. */
void
spw_marked_bar_set_legend (SpwMarkedBar *self, const SpwSegment *segments, guint n_segments)
{
  guint n_items = 0;

  for (guint i = 0; i < n_segments; i++)
    {
      GtkWidget *item;

      if (segments[i].label == NULL || segments[i].size < SPW_MIB)
        continue;

      if (n_items == self->legend->len)
        append_legend_item (self);
      item = g_ptr_array_index (self->legend, n_items++);
      gtk_widget_set_visible (item, TRUE);
      spw_widget_set_variant (gtk_widget_get_first_child (item), segments[i].css_class);
      gtk_label_set_label (GTK_LABEL (gtk_widget_get_last_child (item)), segments[i].label);
    }

  for (; n_items < self->legend->len; n_items++)
    gtk_widget_set_visible (self->legend->pdata[n_items], FALSE);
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
    gtk_widget_queue_resize (GTK_WIDGET (self));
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

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/widgets/spw-bar.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"

#define MAX_SEGMENTS 8
#define GAP_PX 1

/* Less would be little more than an ellipsis. */
#define MIN_NAME_PX 56

struct _SpwBar
{
  GtkWidget parent_instance;

  GtkWidget *segments[MAX_SEGMENTS]; /* made as they are needed */
  GtkWidget *names[MAX_SEGMENTS];    /* likewise; each is a label over its segment */
  double ends[MAX_SEGMENTS];         /* as shares of the width */
  gint64 filled;
  gint64 total;
};

G_DEFINE_FINAL_TYPE (SpwBar, spw_bar, GTK_TYPE_WIDGET)

static void
place_name (GtkWidget *name, int start, int width, int height)
{
  int least_width, least_height;

  gtk_widget_measure (name, GTK_ORIENTATION_HORIZONTAL, -1, &least_width, NULL, NULL, NULL);
  gtk_widget_measure (name, GTK_ORIENTATION_VERTICAL, -1, &least_height, NULL, NULL, NULL);
  gtk_widget_set_child_visible (name,
                                width >= MAX (least_width, MIN_NAME_PX) && height >= least_height);
  if (gtk_widget_get_child_visible (name))
    spw_widget_place (name, start, 0, width, height);
}

static void
spw_bar_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpwBar *self = SPW_BAR (widget);
  int start = 0;

  for (guint i = 0; i < MAX_SEGMENTS && self->segments[i] != NULL; i++)
    {
      int end = (int) lround (self->ends[i] * width);

      gtk_widget_set_child_visible (self->segments[i], end > start);
      if (self->names[i] != NULL)
        place_name (self->names[i], start, end - start, height);
      if (end <= start)
        continue;

      spw_widget_place (self->segments[i], start, 0, end - start, height);
      start = end + GAP_PX;
    }
}

static void
spw_bar_dispose (GObject *object)
{
  spw_widget_unparent_children (object);

  G_OBJECT_CLASS (spw_bar_parent_class)->dispose (object);
}

static void
spw_bar_class_init (SpwBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_bar_dispose;
  widget_class->size_allocate = spw_bar_size_allocate;

  gtk_widget_class_set_css_name (widget_class, "memorybar");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_METER);
}

static void
spw_bar_init (SpwBar *self)
{
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
}

static void
name_segment (SpwBar *self, guint index, const char *name)
{
  if (self->names[index] == NULL && name != NULL)
    {
      self->names[index] = g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, "xalign",
                                         0.0, "can-target", FALSE, NULL);
      gtk_widget_set_parent (self->names[index], GTK_WIDGET (self));
    }

  if (self->names[index] != NULL)
    gtk_label_set_label (GTK_LABEL (self->names[index]), name != NULL ? name : "");
}

static void
style_segment (SpwBar *self, guint index, const SpwSegment *segment)
{
  g_autofree char *size = spw_format_size (segment->size);

  g_autofree char *tooltip =
      segment->label != NULL ? g_strdup_printf (_ ("%s: %s"), segment->label, size) : NULL;

  if (self->segments[index] == NULL)
    {
      self->segments[index] = g_object_new (ADW_TYPE_BIN, "css-name", "segment", "accessible-role",
                                            GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
      gtk_widget_set_parent (self->segments[index], GTK_WIDGET (self));
    }

  spw_widget_set_variant (self->segments[index], segment->css_class);
  spw_widget_set_tooltip (self->segments[index], tooltip);
  name_segment (self, index, segment->shows_label ? segment->label : NULL);
}

static void
announce (SpwBar *self, gint64 filled, gint64 total)
{
  g_autofree char *text = NULL;

  if (self->filled == filled && self->total == total)
    return;

  self->filled = filled;
  self->total = total;
  text = spw_format_size_of (filled, total);
  gtk_accessible_update_property (
      GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_VALUE_MIN, 0.0,
      GTK_ACCESSIBLE_PROPERTY_VALUE_MAX, (double) MAX (total, 0), GTK_ACCESSIBLE_PROPERTY_VALUE_NOW,
      (double) CLAMP (filled, 0, MAX (total, 0)), GTK_ACCESSIBLE_PROPERTY_VALUE_TEXT, text,
      GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
}

/* The segments together take the room of @filled, whatever their sizes add up to: processes that
 * share a buffer each count it, and the empty part must still be what is free. */
void
spw_bar_set_segments (SpwBar *self,
                      const SpwSegment *segments,
                      guint n_segments,
                      gint64 filled,
                      gint64 total)
{
  double share = total > 0 ? (double) CLAMP (filled, 0, total) / (double) total : 0;
  gint64 sum = 0, so_far = 0;

  g_return_if_fail (SPW_IS_BAR (self));
  g_return_if_fail (n_segments <= MAX_SEGMENTS);

  for (guint i = 0; i < n_segments; i++)
    sum = spw_size_add (sum, segments[i].size);

  for (guint i = 0; i < MAX_SEGMENTS; i++)
    {
      double end;

      if (i < n_segments)
        {
          style_segment (self, i, &segments[i]);
          so_far = spw_size_add (so_far, segments[i].size);
        }

      end = share * (double) so_far / (double) MAX (sum, 1);
      if (self->ends[i] != end)
        gtk_widget_queue_allocate (GTK_WIDGET (self));
      self->ends[i] = end;
    }

  announce (self, filled, total);
}

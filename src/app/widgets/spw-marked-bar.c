/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/widgets/spw-marked-bar.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"

struct _SpwMarkedBar
{
  AdwBin parent_instance;

  SpwBar *bar;
  GtkWidget *thresholds;
  SpwBar *zones;
  GtkWidget *legend;
};

G_DEFINE_FINAL_TYPE (SpwMarkedBar, spw_marked_bar, ADW_TYPE_BIN)

static void
spw_marked_bar_class_init (SpwMarkedBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (SPW_TYPE_BAR);
  spw_widget_class_set_template (widget_class, "spw-marked-bar");
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, bar);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, thresholds);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, zones);
  gtk_widget_class_bind_template_child (widget_class, SpwMarkedBar, legend);
}

static void
spw_marked_bar_init (SpwMarkedBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

SpwBar *
spw_marked_bar_get_bar (SpwMarkedBar *self)
{
  return self->bar;
}

static GtkWidget *
append_legend_item (SpwMarkedBar *self)
{
  GtkWidget *item = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);

  gtk_box_append (GTK_BOX (item), g_object_new (ADW_TYPE_BIN, "css-name", "swatch", "valign",
                                                GTK_ALIGN_CENTER, NULL));
  gtk_box_append (GTK_BOX (item),
                  g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, NULL));
  gtk_widget_add_css_class (gtk_widget_get_last_child (item), "secondary");
  gtk_box_append (GTK_BOX (self->legend), item);

  return item;
}

/* Names the segments that have a label and a size, and do not bear their names themselves. */
void
spw_marked_bar_set_legend (SpwMarkedBar *self, const SpwSegment *segments, guint n_segments)
{
  GtkWidget *item = gtk_widget_get_first_child (self->legend);

  for (guint i = 0; i < n_segments; i++)
    {
      if (segments[i].label == NULL || segments[i].size < SPW_MIB ||
          spw_segment_is_holder (&segments[i]))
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

/* The thresholds are in free bytes, so they count from the bar's end. */
void
spw_marked_bar_set_marks (SpwMarkedBar *self, gint64 low, gint64 critical, gint64 capacity)
{
  gint64 low_width = CLAMP (low, 0, MAX (capacity, 0)),
         critical_width = CLAMP (critical, 0, low_width);
  const SpwSegment zones[] = {
    { NULL, NULL, spw_size_subtract (capacity, low_width) },
    { "warning", NULL, low_width - critical_width },
    { "error", NULL, critical_width },
  };
  g_autofree char *low_text = spw_format_size (low), *critical_text = spw_format_size (critical);
  /* Translators: two sizes */
  g_autofree char *text =
      g_strdup_printf (_ ("Low under %s free, critical under %s"), low_text, critical_text);

  g_return_if_fail (SPW_IS_MARKED_BAR (self));

  spw_bar_set_segments (self->zones, zones, G_N_ELEMENTS (zones), capacity, capacity);
  if (g_strcmp0 (text, gtk_widget_get_tooltip_text (self->thresholds)) == 0)
    return;

  gtk_widget_set_tooltip_text (self->thresholds, text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->thresholds), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  text, -1);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/now/spw-holder-bar.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-bar.h"
#include "base/spw-format.h"
#include "snapshot/wording/spw-trouble-phrases.h"

struct _SpwHolderBar
{
  SpwDeviceBin parent_instance;

  SpwBar *bar;
  GtkWidget *thresholds;
  SpwBar *zones;
  GtkWidget *legend;
};

G_DEFINE_FINAL_TYPE (SpwHolderBar, spw_holder_bar, SPW_TYPE_DEVICE_BIN)

static GtkWidget *
append_legend_item (SpwHolderBar *self)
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

/* For what no one program holds. The programs bear their names in the bar, and are in the list. */
static void
show_legend (SpwHolderBar *self, const SpwSegment *segments, guint n_segments)
{
  GtkWidget *item = gtk_widget_get_first_child (self->legend);

  for (guint i = 0; i < n_segments; i++)
    {
      if (segments[i].size < SPW_MIB)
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
static void
show_thresholds (SpwHolderBar *self, gint64 low, gint64 critical, gint64 capacity)
{
  gint64 low_width = CLAMP (low, 0, MAX (capacity, 0)),
         critical_width = CLAMP (critical, 0, low_width);
  const SpwSegment zones[] = {
    { NULL, NULL, spw_size_subtract (capacity, low_width) },
    { "warning", NULL, low_width - critical_width },
    { "error", NULL, critical_width },
  };
  g_autofree char *low_text = spw_format_size (low), *critical_text = spw_format_size (critical);
  g_autofree char *text =
      /* Translators: two sizes */
      g_strdup_printf (_ ("Low under %s free, critical under %s"), low_text, critical_text);

  spw_bar_set_segments (self->zones, zones, G_N_ELEMENTS (zones), capacity, capacity);
  if (g_strcmp0 (text, gtk_widget_get_tooltip_text (self->thresholds)) == 0)
    return;

  gtk_widget_set_tooltip_text (self->thresholds, text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->thresholds), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  text, -1);
}

static void
spw_holder_bar_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwHolderBar *self = SPW_HOLDER_BAR (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwDeviceVerdict *verdict = spw_device_get_verdict (device);
  const SpwHolders *holders = spw_device_get_holders (device);
  gint64 filled = spw_size_subtract (sample->capacity, sample->free);
  gint64 held = spw_size_add (holders->others, sample->unattributed);
  SpwSegment segments[SPW_N_HOLDERS + 3];
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  guint n = 0;

  for (; n < holders->n_top; n++)
    {
      g_ptr_array_add (
          names, spw_describe_process (spw_device_get_snapshot (device), holders->top[n].app));
      segments[n] = (SpwSegment){ spw_get_holder_class (holders->top[n].color), names->pdata[n],
                                  holders->top[n].size, .shows_label = TRUE };
      held = spw_size_add (held, holders->top[n].size);
    }

  /* Translators: the processes that hold little memory, together */
  segments[n++] = (SpwSegment){ "others", _ ("Other"), holders->others };
  segments[n++] = (SpwSegment){ "unattributed", _ ("Unattributed"), sample->unattributed };
  segments[n++] =
      (SpwSegment){ "unavailable", sample->integrated ? _ ("Rest of system") : _ ("Reserved"),
                    spw_size_subtract (filled, held) };

  spw_bar_set_segments (self->bar, segments, n, filled, sample->capacity);
  show_thresholds (self, verdict->low, verdict->critical, sample->capacity);
  show_legend (self, segments + holders->n_top, n - holders->n_top);
}

static void
spw_holder_bar_class_init (SpwHolderBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_holder_bar_refresh;

  g_type_ensure (SPW_TYPE_BAR);
  spw_widget_class_set_template (widget_class, "spw-holder-bar");
  gtk_widget_class_bind_template_child (widget_class, SpwHolderBar, bar);
  gtk_widget_class_bind_template_child (widget_class, SpwHolderBar, thresholds);
  gtk_widget_class_bind_template_child (widget_class, SpwHolderBar, zones);
  gtk_widget_class_bind_template_child (widget_class, SpwHolderBar, legend);
}

static void
spw_holder_bar_init (SpwHolderBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

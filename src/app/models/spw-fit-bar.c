/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-fit-bar.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-bar.h"
#include "base/spw-format.h"
#include "models/fit/spw-fit-phrases.h"

struct _SpwFitBar
{
  AdwBin parent_instance;

  GtkLabel *gpu;
  GtkLabel *rest;
  SpwBar *bar;
  GtkLabel *used;
  GtkLabel *need;
};

G_DEFINE_FINAL_TYPE (SpwFitBar, spw_fit_bar, ADW_TYPE_BIN)

static void
spw_fit_bar_class_init (SpwFitBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (SPW_TYPE_BAR);
  spw_widget_class_set_template (widget_class, "spw-fit-bar");
  gtk_widget_class_bind_template_child (widget_class, SpwFitBar, gpu);
  gtk_widget_class_bind_template_child (widget_class, SpwFitBar, rest);
  gtk_widget_class_bind_template_child (widget_class, SpwFitBar, bar);
  gtk_widget_class_bind_template_child (widget_class, SpwFitBar, used);
  gtk_widget_class_bind_template_child (widget_class, SpwFitBar, need);
}

static void
spw_fit_bar_init (SpwFitBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
show_figures (SpwFitBar *self, gint64 used, gint64 need, gint64 left)
{
  g_autofree char *used_size = spw_format_size (used), *need_size = spw_format_size (need);
  g_autofree char *left_size = spw_format_size (ABS (left));
  /* Translators: %s is a size */
  g_autofree char *used_text = g_strdup_printf (_ ("In use %s"), used_size);
  /* Translators: %s is a size */
  g_autofree char *need_text = g_strdup_printf (_ ("Model %s"), need_size);
  /* Translators: %s is a size */
  g_autofree char *left_text =
      g_strdup_printf (left < 0 ? _ ("%s too much") : _ ("%s to spare"), left_size);

  gtk_label_set_label (self->used, used_text);
  gtk_label_set_label (self->need, need_text);
  gtk_label_set_label (self->rest, left_text);
  spw_widget_set_variant (self->rest, left < 0 ? "error" : NULL);
}

/* @index is that of the GPU in the estimate. */
void
spw_fit_bar_show (SpwFitBar *self, const SpwFit *fit, guint index)
{
  const SpwFitGpu *gpu = &fit->estimate.gpus[index];
  g_autofree char *name = spw_describe_fit_gpu (fit, index);
  gint64 need = fit->estimate.shares[index].need, used = MAX (gpu->capacity - gpu->free, 0);
  const SpwSegment segments[] = {
    { "others", _ ("In use"), used },
    { "model-share", _ ("Model"), MIN (need, gpu->free) },
    { "spilled", _ ("Too much"), MAX (need - gpu->free, 0) },
  };

  if (!g_str_equal (gtk_label_get_label (self->gpu), name))
    gtk_accessible_update_property (GTK_ACCESSIBLE (self->bar), GTK_ACCESSIBLE_PROPERTY_LABEL, name,
                                    -1);

  gtk_label_set_label (self->gpu, name);
  spw_bar_set_segments (self->bar, segments, G_N_ELEMENTS (segments), used + need,
                        MAX (gpu->capacity, used + need));
  show_figures (self, used, need, gpu->free - need);
}

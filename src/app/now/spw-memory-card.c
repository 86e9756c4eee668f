/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/now/spw-memory-card.h"

#include <glib/gi18n.h>

#include "app/spw-action-dialogs.h"
#include "app/widgets/spw-holder-bar.h"
#include "snapshot/wording/spw-trouble-phrases.h"

struct _SpwMemoryCard
{
  SpwDeviceBin parent_instance;

  GtkWidget *badge;
  GtkImage *badge_icon;
  GtkWidget *trouble_icon;
  GtkWidget *offer_button;
  GtkLabel *offer_label;
  GtkWidget *name;
  GtkWidget *headline;
  GtkWidget *used;
  SpwMarkedBar *main_bar;
  GtkWidget *carve_out;
  SpwBar *carve_out_bar;
  SpwBar *gtt_bar;
};

G_DEFINE_FINAL_TYPE (SpwMemoryCard, spw_memory_card, SPW_TYPE_DEVICE_BIN)

static char *
format_gtt_title (SpwMemoryCard *self, gboolean narrow)
{
  return g_strdup (narrow ? _ ("System RAM (GTT)") : _ ("System RAM used by the GPU (GTT)"));
}

static void
place_in_grid (GtkWidget *child, int column, int row, int column_span)
{
  GtkLayoutManager *layout = gtk_widget_get_layout_manager (gtk_widget_get_parent (child));
  GtkGridLayoutChild *place =
      GTK_GRID_LAYOUT_CHILD (gtk_layout_manager_get_layout_child (layout, child));

  gtk_grid_layout_child_set_column (place, column);
  gtk_grid_layout_child_set_row (place, row);
  gtk_grid_layout_child_set_column_span (place, column_span);
}

/* Narrow, the name and the headline get whole rows, and what was beside them goes below. */
static void
refresh_layout (SpwMemoryCard *self, gboolean narrow)
{
  place_in_grid (self->name, 0, 0, narrow ? 2 : 1);
  place_in_grid (self->headline, 0, 1, narrow ? 2 : 1);
  place_in_grid (self->used, narrow ? 0 : 1, narrow ? 2 : 1, 1);
  place_in_grid (self->badge, 1, narrow ? 2 : 0, 1);

  /* A grid with a label that wraps overstates its least height, which a row around it then cannot
   * keep to. */
  gtk_label_set_wrap (GTK_LABEL (self->headline), narrow);
  gtk_label_set_ellipsize (GTK_LABEL (self->headline),
                           narrow ? PANGO_ELLIPSIZE_NONE : PANGO_ELLIPSIZE_END);
  gtk_label_set_wrap (GTK_LABEL (self->used), narrow);
  gtk_widget_set_halign (self->used, narrow ? GTK_ALIGN_START : GTK_ALIGN_END);
  gtk_widget_set_valign (self->used, narrow ? GTK_ALIGN_CENTER : GTK_ALIGN_BASELINE);
}

static void
refresh_badge (SpwMemoryCard *self, const SpwDeviceSample *sample, const SpwDeviceVerdict *verdict)
{
  const char *trouble_class = spw_get_severity_class (verdict);
  gboolean is_fine =
      trouble_class == NULL && verdict->level == SPW_LEVEL_OK && sample->state == SPW_STATE_ACTIVE;
  const char *icon = is_fine ? "object-select-symbolic" : "dialog-warning-symbolic";

  spw_widget_set_variant (self->badge, is_fine ? "success" : trouble_class);
  spw_widget_set_variant (self->trouble_icon, trouble_class != NULL ? trouble_class : "dim-label");
  gtk_widget_set_visible (GTK_WIDGET (self->badge_icon), is_fine || trouble_class != NULL);
  if (g_strcmp0 (gtk_image_get_icon_name (self->badge_icon), icon) != 0)
    gtk_image_set_from_icon_name (self->badge_icon, icon);
}

static void
refresh_pool_bars (SpwMemoryCard *self, const SpwDeviceSample *sample)
{
  gint64 spilled = CLAMP (sample->spilled, 0, MAX (sample->gtt_used, 0));
  const SpwSegment carve_out = { "others", NULL, sample->vram_used };
  const SpwSegment gtt[] = {
    { "others", NULL, spw_size_subtract (sample->gtt_used, spilled) },
    { "spilled", _ ("Spilled"), spilled },
  };

  spw_bar_set_segments (self->gtt_bar, gtt, G_N_ELEMENTS (gtt), sample->gtt_used,
                        sample->gtt_total);
  spw_bar_set_segments (self->carve_out_bar, &carve_out, 1, sample->vram_used, sample->vram_total);
  gtk_widget_set_visible (self->carve_out, sample->integrated && sample->vram_total > 0);
}

static void
refresh_way_out (SpwMemoryCard *self, SpwDevice *device)
{
  const SpwOffer *offer = &spw_device_get_verdict (device)->offer;
  g_autofree char *label = spw_label_offer (spw_device_get_snapshot (device), offer);

  spw_offer_way_out (self->offer_button, offer);
  spw_box_set_horizontal (gtk_widget_get_parent (self->offer_button),
                          label == NULL || !spw_device_bin_is_narrow (self));
  gtk_widget_set_visible (self->trouble_icon, label == NULL || !spw_device_bin_is_narrow (self));

  /* The sentence wraps before the button's words do. */
  if (label != NULL && !spw_device_bin_is_narrow (self))
    gtk_label_set_width_chars (self->offer_label, (int) MIN (g_utf8_strlen (label, -1), 20));
  else
    gtk_label_set_width_chars (self->offer_label, -1);

  if (label == NULL || g_str_equal (label, gtk_label_get_label (self->offer_label)))
    return;

  gtk_label_set_label (self->offer_label, label);
  spw_widget_set_tooltip (self->offer_button, label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->offer_button),
                                  GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

static void
spw_memory_card_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwMemoryCard *self = SPW_MEMORY_CARD (bin);

  refresh_layout (self, spw_device_bin_is_narrow (self));
  refresh_badge (self, spw_device_get_sample (device), spw_device_get_verdict (device));
  spw_marked_bar_show_holders (self->main_bar, device, NULL);
  refresh_way_out (self, device);
  refresh_pool_bars (self, spw_device_get_sample (device));
}

static void
spw_memory_card_class_init (SpwMemoryCardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_memory_card_refresh;

  g_type_ensure (SPW_TYPE_BAR);
  g_type_ensure (SPW_TYPE_MARKED_BAR);
  spw_widget_class_set_template (widget_class, "spw-memory-card");
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, badge);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, badge_icon);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, trouble_icon);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, offer_button);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, offer_label);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, name);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, headline);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, used);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, main_bar);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, carve_out);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, carve_out_bar);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, gtt_bar);
  gtk_widget_class_bind_template_callback (widget_class, format_gtt_title);
}

static void
spw_memory_card_init (SpwMemoryCard *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

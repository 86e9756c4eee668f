/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/now/spw-memory-card.h"

#include <glib/gi18n.h>

#include "app/now/spw-holder-bar.h"
#include "app/widgets/spw-bar.h"
#include "base/spw-format.h"

struct _SpwMemoryCard
{
  SpwDeviceBin parent_instance;

  GtkWidget *badge;
  GtkImage *badge_icon;
  GtkWidget *figures;
  GtkWidget *carve_out;
  SpwBar *carve_out_bar;
  GtkWidget *ram;
  GtkLabel *ram_label;
  SpwBar *ram_bar;
};

G_DEFINE_FINAL_TYPE (SpwMemoryCard, spw_memory_card, SPW_TYPE_DEVICE_BIN)

static void
refresh_badge (SpwMemoryCard *self, const SpwDeviceSample *sample, const SpwDeviceVerdict *verdict)
{
  const char *trouble_class = spw_get_severity_class (verdict);
  gboolean is_fine =
      trouble_class == NULL && verdict->level == SPW_LEVEL_OK && sample->state == SPW_STATE_ACTIVE;

  spw_widget_set_variant (self->badge, is_fine ? "success" : trouble_class);
  gtk_widget_set_visible (GTK_WIDGET (self->badge_icon), is_fine || trouble_class != NULL);
  spw_image_set_icon (self->badge_icon,
                      is_fine ? "object-select-symbolic" : "dialog-warning-symbolic");
}

static void
refresh_carve_out (SpwMemoryCard *self, const SpwDeviceSample *sample)
{
  const SpwSegment used = { "others", NULL, sample->vram_used };

  spw_bar_set_segments (self->carve_out_bar, &used, 1, sample->vram_used, sample->vram_total);
  gtk_widget_set_visible (self->carve_out, sample->integrated && sample->vram_total > 0);
}

static char *
describe_ram (const SpwDeviceSample *sample, gint64 room)
{
  g_autofree char *available = spw_format_size (room);
  g_autofree char *spilled =
      spw_format_estimate (spw_format_size (sample->spilled), sample->spill_is_estimate);

  if (sample->spilled < SPW_MIB)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("%s available"), available);

  /* Translators: two sizes */
  return g_strdup_printf (_ ("%s spilled · %s available"), spilled, available);
}

/* All of the computer's RAM, since a spill freezes it when that runs out. */
static void
refresh_ram (SpwMemoryCard *self, const SpwHostSample *host, const SpwDeviceSample *sample)
{
  gint64 room = spw_host_sample_get_room (host);
  gint64 used = spw_size_subtract (host->memory_total, room);
  gint64 by_gpu = CLAMP (sample->gtt_used, 0, MAX (used, 0));
  gint64 spilled = CLAMP (sample->spilled, 0, by_gpu);
  const SpwSegment segments[] = {
    { "unavailable", _ ("Rest of system"), spw_size_subtract (used, by_gpu) },
    { "others", _ ("Used by the GPU"), by_gpu - spilled },
    { "spilled", _ ("Spilled"), spilled },
  };
  g_autofree char *text = describe_ram (sample, room);

  gtk_widget_set_visible (self->ram, spw_is_known (host->memory_total));
  gtk_label_set_label (self->ram_label, text);
  spw_bar_set_segments (self->ram_bar, segments, G_N_ELEMENTS (segments), used, host->memory_total);
}

static void
spw_memory_card_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwMemoryCard *self = SPW_MEMORY_CARD (bin);
  const SpwDeviceSample *sample = spw_device_get_sample (device);

  spw_box_set_horizontal (self->figures, !spw_device_bin_is_narrow (self));
  refresh_badge (self, sample, spw_device_get_verdict (device));
  refresh_carve_out (self, sample);
  refresh_ram (self, &spw_device_get_snapshot (device)->host, sample);
}

static void
spw_memory_card_class_init (SpwMemoryCardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_memory_card_refresh;

  g_type_ensure (SPW_TYPE_BAR);
  g_type_ensure (SPW_TYPE_HOLDER_BAR);
  spw_widget_class_set_template (widget_class, "spw-memory-card");
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, badge);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, badge_icon);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, figures);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, carve_out);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, carve_out_bar);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, ram);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, ram_label);
  gtk_widget_class_bind_template_child (widget_class, SpwMemoryCard, ram_bar);
}

static void
spw_memory_card_init (SpwMemoryCard *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

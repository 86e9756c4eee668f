/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-fit-card.h"

#include <glib/gi18n.h>

#include "app/models/spw-fit-row.h"
#include "app/widgets/spw-holder-bar.h"
#include "base/spw-text.h"
#include "models/fit/spw-fit-phrases.h"
#include "models/formats/spw-tensor-type.h"

static const char *const cache_types[] = { "f32",  "f16",  "bf16", "q8_0",   "q5_1",
                                           "q5_0", "q4_1", "q4_0", "iq4_nl", NULL };

struct _SpwFitCard
{
  SpwDeviceBin parent_instance;

  GtkLabel *verdict;
  GtkLabel *sentence;
  SpwMarkedBar *bar;
  GtkLabel *parts;
  GtkWidget *slider;
  GtkAdjustment *context; /* its logarithm to base 2 */
  GtkDropDown *cache_type;
  GtkLabel *ways;
  GtkLabel *notes;

  SpwCatalog *catalog; /* NULL while no model is chosen, and while the controls are being set */
  guint index;
  char *host;             /* NULL for this machine */
  SpwLoadOptions options; /* borrows the entry's texts */
};

G_DEFINE_FINAL_TYPE (SpwFitCard, spw_fit_card, SPW_TYPE_DEVICE_BIN)

/* About the entry @index with its own options. */
SpwFitQuestion
spw_create_fit_question (const SpwCatalog *catalog, guint index, SpwDevice *device)
{
  const SpwCatalogEntry *entry = g_ptr_array_index (catalog->entries, index);
  const SpwDeviceSample *sample = spw_device_get_sample (device);

  return (SpwFitQuestion){ entry,
                           &entry->options,
                           catalog->loads,
                           spw_device_get_snapshot (device),
                           sample,
                           sample->free,
                           spw_device_get_verdict (device)->critical,
                           SPW_UNKNOWN };
}

/* Takes @text, and hides @label if that is NULL or empty. */
static void
take_text (GtkLabel *label, char *text)
{
  gtk_label_set_label (label, text != NULL ? text : "");
  gtk_widget_set_visible (GTK_WIDGET (label), text != NULL && *text != '\0');
  g_free (text);
}

static char *
describe_ways (const SpwFit *fit, const SpwFitAdvice *advice)
{
  g_autoptr (GArray) ways = spw_fit_list_ways (fit, advice);
  GString *text;

  if (ways->len == 0)
    return spw_describe_headroom (fit, advice);

  text = g_string_new (_ ("Any one of these makes room:"));
  for (guint i = 0; i < ways->len; i++)
    {
      g_string_append (text, "\n• ");
      g_string_append_printf (text, _ ("%s: %s"), g_array_index (ways, SpwWay, i).what,
                              g_array_index (ways, SpwWay, i).how);
    }

  return g_string_free (text, FALSE);
}

static void
show_fit (SpwFitCard *self, const SpwFit *fit, SpwDevice *device)
{
  SpwFitAdvice advice = spw_fit_advise (fit);
  g_auto (GStrv) notes = spw_fit_list_notes (fit, &advice);
  SpwSegment ghost = { fit->verdict == SPW_FIT_NO ? "ghost-over" : "ghost",
                       fit->question.entry->name, fit->need };
  char digits[SPW_DIGITS_SIZE];

  take_text (self->verdict, spw_label_fit (fit));
  take_text (self->sentence, spw_describe_fit (fit));
  take_text (self->parts, spw_describe_fit_parts (fit));
  take_text (self->ways, describe_ways (fit, &advice));
  take_text (self->notes, g_strjoinv ("\n", notes));
  spw_widget_set_variant (self->verdict, spw_get_fit_class (fit));
  spw_marked_bar_show_holders (self->bar, device, &ghost);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->slider), GTK_ACCESSIBLE_PROPERTY_VALUE_TEXT,
                                  spw_print_digits (digits, fit->options.context), -1);
}

static void
spw_fit_card_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwFitCard *self = SPW_FIT_CARD (bin);
  SpwFitQuestion question;
  g_auto (SpwFit) fit = { 0 };

  if (self->catalog == NULL)
    return;

  question = spw_create_fit_question (self->catalog, self->index, device);
  question.options = &self->options;
  question.host = self->host;
  spw_fit_judge (&fit, &question);
  show_fit (self, &fit, device);
}

/* It snaps to the slider's steps, so that the powers of two are easy to hit. */
static void
context_cb (SpwFitCard *self)
{
  double step = gtk_adjustment_get_step_increment (self->context),
         value = gtk_adjustment_get_value (self->context);
  double tokens =
      exp2 (value < gtk_adjustment_get_upper (self->context) ? floor (value / step) * step : value);

  self->options.context = llround (tokens / SPW_CONTEXT_STEP) * SPW_CONTEXT_STEP;
  spw_device_bin_refresh (self);
}

static void
cache_type_cb (SpwFitCard *self)
{
  guint selected = gtk_drop_down_get_selected (self->cache_type);

  if (selected == GTK_INVALID_LIST_POSITION)
    return;

  self->options.k_type = self->options.v_type =
      spw_tensor_type_find_for_cache (cache_types[selected]);
  if (spw_estimate_is_quantized (self->options.v_type))
    self->options.flash = TRUE;
  spw_device_bin_refresh (self);
}

static void
close_cb (SpwFitCard *self)
{
  g_clear_pointer (&self->catalog, spw_catalog_unref);
  gtk_widget_hide (GTK_WIDGET (self));
}

static void
set_controls (SpwFitCard *self, const SpwFit *fit)
{
  double context = (double) MAX (fit->options.context, SPW_CONTEXT_STEP);

  gtk_adjustment_set_lower (self->context, log2 (SPW_CONTEXT_STEP));
  gtk_adjustment_set_upper (
      self->context, log2 (fmax ((double) fit->question.entry->shape->context_length, context)));
  gtk_adjustment_set_value (self->context, log2 (context));
  for (guint i = 0; cache_types[i] != NULL; i++)
    if (spw_tensor_type_find_for_cache (cache_types[i]) == fit->options.k_type)
      gtk_drop_down_set_selected (self->cache_type, i);
}

/* Shows the entry @index, which has a shape, with the options that its server would use. */
void
spw_fit_card_choose (SpwFitCard *self, SpwCatalog *catalog, guint index, const char *host)
{
  SpwFitQuestion question;
  g_auto (SpwFit) fit = { 0 };

  g_clear_pointer (&self->catalog, spw_catalog_unref);
  if (spw_device_bin_get_device (self) == NULL)
    return;

  question = spw_create_fit_question (catalog, index, spw_device_bin_get_device (self));
  spw_fit_judge (&fit, &question);
  set_controls (self, &fit);

  self->catalog = spw_catalog_ref (catalog);
  self->index = index;
  g_free (self->host);
  self->host = g_strdup (host);
  self->options = *question.options;
  gtk_widget_show (GTK_WIDGET (self));
  spw_device_bin_refresh (self);
  gtk_widget_grab_focus (self->slider);
}

static void
spw_fit_card_dispose (GObject *object)
{
  g_clear_pointer (&SPW_FIT_CARD (object)->catalog, spw_catalog_unref);
  g_clear_pointer (&SPW_FIT_CARD (object)->host, g_free);

  G_OBJECT_CLASS (spw_fit_card_parent_class)->dispose (object);
}

static void
spw_fit_card_class_init (SpwFitCardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_fit_card_dispose;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_fit_card_refresh;

  g_type_ensure (SPW_TYPE_MARKED_BAR);
  spw_widget_class_set_template (widget_class, "spw-fit-card");
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, verdict);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, sentence);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, bar);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, parts);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, slider);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, context);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, cache_type);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, ways);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, notes);
  gtk_widget_class_bind_template_callback (widget_class, cache_type_cb);
  gtk_widget_class_bind_template_callback (widget_class, close_cb);
  gtk_widget_class_bind_template_callback (widget_class, context_cb);
}

static void
spw_fit_card_init (SpwFitCard *self)
{
  g_autoptr (GtkStringList) types = gtk_string_list_new (cache_types);

  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_drop_down_set_model (self->cache_type, G_LIST_MODEL (types));
}

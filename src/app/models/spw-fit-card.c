/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-fit-card.h"

#include <glib/gi18n.h>

#include "app/models/spw-fit-row.h"
#include "app/widgets/spw-holder-bar.h"
#include "models/fit/spw-fit-phrases.h"
#include "models/formats/spw-tensor-type.h"
#include "snapshot/spw-slots.h"

static const char *const cache_types[] = { "f32",  "f16",  "bf16", "q8_0",   "q5_1",
                                           "q5_0", "q4_1", "q4_0", "iq4_nl", NULL };

struct _SpwFitCard
{
  SpwDeviceBin parent_instance;

  GtkLabel *verdict;
  GtkLabel *sentence;
  SpwMarkedBar *bar;
  GtkLabel *parts;
  GtkWidget *controls;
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

/* All the GPUs of the machine that has @device, as a question needs them. */
GArray *
spw_list_fit_gpus (SpwDevice *device, const SpwCatalog *catalog)
{
  return spw_fit_gpus_list (spw_device_get_snapshot (device), spw_device_get_whole_verdict (device),
                            catalog->loads);
}

/* About the entry @index with its own options, on those of the @gpus that its engine would take. */
SpwFitQuestion
spw_create_fit_question (SpwDevice *device,
                         const SpwCatalog *catalog,
                         guint index,
                         const GArray *gpus)
{
  const SpwCatalogEntry *entry = g_ptr_array_index (catalog->entries, index);

  return (SpwFitQuestion){
    .entry = entry,
    .options = &entry->options,
    .loads = catalog->loads,
    .snapshot = spw_device_get_snapshot (device),
    .machine = gpus,
  };
}

/* Takes @text, and hides @label if that is NULL or empty. */
static void
take_text (GtkLabel *label, char *text)
{
  gtk_label_set_label (label, text != NULL ? text : "");
  gtk_widget_set_visible (GTK_WIDGET (label), text != NULL && *text != '\0');
  g_free (text);
}

/* What is to be pasted of a plan stands on lines of its own. */
static char *
describe_way (const SpwWay *way, gboolean is_plan, const char *host)
{
  g_auto (GStrv) lines = spw_way_spell (way, host);
  g_autofree char *what = spw_describe_way (way),
                  *how = g_strjoinv (is_plan ? "\n\t" : "; ", lines);
  g_autofree char *item =
      is_plan ? g_strconcat (what, "\n\t", how, NULL) : g_strdup_printf (_ ("%s: %s"), what, how);

  return g_strconcat ("• ", item, NULL);
}

static char *
describe_ways (const SpwFit *fit, const SpwFitAdvice *advice)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) lines = NULL;

  if (advice->ways->len == 0)
    return spw_describe_headroom (fit, advice);

  for (guint i = 0; i < advice->ways->len; i++)
    {
      g_autofree char *line = describe_way (&g_array_index (advice->ways, SpwWay, i),
                                            i == 0 && advice->has_plan, fit->question.host);

      if (spw_introduce_way (advice, i) != NULL)
        g_strv_builder_add (builder, spw_introduce_way (advice, i));
      g_strv_builder_add (builder, line);
    }

  lines = g_strv_builder_end (builder);
  return g_strjoinv ("\n", lines);
}

/* The bar is of one GPU, so on a machine with several the words tell what each gets. */
static char *
describe_need (const SpwFit *fit)
{
  g_autofree char *sentence = spw_describe_fit (fit);
  GString *text = g_string_new (sentence);

  for (guint i = 0; fit->question.machine->len > 1 && i < fit->gpus.length; i++)
    {
      g_autofree char *share = spw_describe_share (fit, fit->gpus.indexes[i]);

      g_string_append_printf (text, "\n%s", share);
    }

  return g_string_free (text, FALSE);
}

static gint64
get_share_of (const SpwFit *fit, SpwDevice *device)
{
  for (guint i = 0; i < fit->estimate.n_gpus; i++)
    if (fit->estimate.gpus[i].slot != NULL &&
        spw_slot_is_on (fit->estimate.gpus[i].slot, spw_device_get_id (device)))
      return fit->estimate.shares[i].need;

  return 0;
}

static void
show_fit (SpwFitCard *self, const SpwFit *fit, SpwDevice *device)
{
  SpwSegment ghost = { fit->verdict == SPW_FIT_NO ? "ghost-over" : "ghost",
                       fit->question.entry->name, get_share_of (fit, device) };
  g_autofree char *context = spw_format_fit_context (fit);
  g_auto (SpwFitAdvice) advice = { 0 };
  g_auto (GStrv) notes = NULL;

  spw_fit_advise (&advice, fit);
  notes = spw_fit_list_notes (fit, &advice);
  take_text (self->verdict, spw_label_fit (fit));
  take_text (self->sentence, describe_need (fit));
  take_text (self->parts, spw_describe_fit_parts (fit));
  take_text (self->ways, describe_ways (fit, &advice));
  take_text (self->notes, g_strjoinv ("\n", notes));
  spw_widget_set_variant (self->verdict, spw_get_fit_class (fit));
  spw_marked_bar_show_holders (self->bar, device, ghost.size > 0 ? &ghost : NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->slider), GTK_ACCESSIBLE_PROPERTY_VALUE_TEXT,
                                  context, -1);
}

static void
spw_fit_card_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwFitCard *self = SPW_FIT_CARD (bin);
  g_autoptr (GArray) gpus = NULL;
  SpwFitQuestion question;
  g_auto (SpwFit) fit = { 0 };

  if (self->catalog == NULL)
    return;

  gpus = spw_list_fit_gpus (device, self->catalog);
  question = spw_create_fit_question (device, self->catalog, self->index, gpus);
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
  if (spw_tensor_type_is_quantized (self->options.v_type))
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
  double context = (double) MAX (fit->estimate.options.context, SPW_CONTEXT_STEP);

  gtk_widget_set_visible (self->controls, (fit->estimate.changes & SPW_CHANGE_CONTEXT) != 0);
  gtk_widget_set_visible (GTK_WIDGET (self->cache_type),
                          (fit->estimate.changes & SPW_CHANGE_CACHE) != 0);
  gtk_adjustment_set_lower (self->context, log2 (SPW_CONTEXT_STEP));
  gtk_adjustment_set_upper (
      self->context, log2 (fmax ((double) fit->question.entry->shape->context_length, context)));
  gtk_adjustment_set_value (self->context, log2 (context));
  for (guint i = 0; cache_types[i] != NULL; i++)
    if (spw_tensor_type_find_for_cache (cache_types[i]) == fit->estimate.options.k_type)
      gtk_drop_down_set_selected (self->cache_type, i);
}

/* Shows the entry @index, which has a shape, with the options that its server would use. */
void
spw_fit_card_choose (SpwFitCard *self, SpwCatalog *catalog, guint index, const char *host)
{
  SpwDevice *device = spw_device_bin_get_device (self);
  g_autoptr (GArray) gpus = NULL;
  SpwFitQuestion question;
  g_auto (SpwFit) fit = { 0 };

  g_clear_pointer (&self->catalog, spw_catalog_unref);
  if (device == NULL)
    return;

  gpus = spw_list_fit_gpus (device, catalog);
  question = spw_create_fit_question (device, catalog, index, gpus);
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
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, controls);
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

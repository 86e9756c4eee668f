/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-fit-card.h"

#include <glib/gi18n.h>

#include "app/models/spw-context-control.h"
#include "app/models/spw-fit-bar.h"
#include "app/models/spw-fit-list.h"
#include "app/models/spw-fit-plan-view.h"
#include "app/models/spw-fit-row.h"
#include "base/spw-format.h"
#include "models/fit/spw-fit-phrases.h"
#include "models/formats/spw-tensor-type.h"

static const char *const cache_types[] = { "f16", "q8_0", "q4_0", NULL };

/* The options that the user tries. Each is unknown while it is as the model's server has it. */
typedef struct
{
  gint64 context;
  gint64 cache_type;
  gint64 cpu_moe;
  gint64 gpu_layers;
} Trial;

static const Trial no_trial = { SPW_UNKNOWN, SPW_UNKNOWN, SPW_UNKNOWN, SPW_UNKNOWN };

struct _SpwFitCard
{
  SpwDeviceBin parent_instance;

  GtkLabel *title;
  GtkLabel *facts;
  GtkLabel *verdict;
  GtkLabel *sentence;
  GtkBox *bars;
  GtkLabel *parts;
  GtkWidget *controls;
  SpwContextControl *context;
  GtkDropDown *cache_type;
  GtkWidget *reset;
  SpwFitPlanView *plan;
  GtkLabel *notes;

  SpwCatalog *catalog; /* this and the next are NULL while no model is chosen */
  const SpwCatalogEntry *entry;
  char *host; /* NULL for this machine */
  Trial trial;
  gboolean is_showing; /* the controls are being set, and not by the user */
};

static guint back_signal;

G_DEFINE_FINAL_TYPE (SpwFitCard, spw_fit_card, SPW_TYPE_DEVICE_BIN)

/* Returns @change if there is a @value to put into @option. */
static SpwChanges
try_option (gint64 *option, gint64 value, SpwChanges change)
{
  if (!spw_is_known (value))
    return 0;

  *option = value;
  return change;
}

/* Returns what @trial has changed in @options. */
static SpwChanges
apply_trial (const Trial *trial, SpwLoadOptions *options)
{
  SpwChanges changes = try_option (&options->context, trial->context, SPW_CHANGE_CONTEXT) |
                       try_option (&options->k_type, trial->cache_type, SPW_CHANGE_CACHE) |
                       try_option (&options->v_type, trial->cache_type, SPW_CHANGE_CACHE) |
                       try_option (&options->cpu_moe, trial->cpu_moe, SPW_CHANGE_EXPERTS) |
                       try_option (&options->gpu_layers, trial->gpu_layers, SPW_CHANGE_LAYERS);

  if (options->flash == FALSE && spw_tensor_type_is_quantized (options->v_type))
    changes |= try_option (&options->flash, TRUE, SPW_CHANGE_FLASH);

  return changes;
}

/* Takes @text, and hides @label if that is empty. */
static void
take_text (GtkLabel *label, char *text)
{
  gtk_label_set_label (label, text);
  gtk_widget_set_visible (GTK_WIDGET (label), *text != '\0');
  g_free (text);
}

static char *
describe_need (const SpwFit *fit)
{
  g_autofree char *need = spw_format_size (fit->total.need);
  g_autofree char *free = spw_format_size (fit->doubts & SPW_DOUBT_FREE ? SPW_UNKNOWN : fit->free);

  if (fit->estimate.shape->kind != SPW_SHAPE_LANGUAGE)
    /* Translators: two sizes */
    return g_strdup_printf (_ ("It needs at least %s, and %s is free."), need, free);

  /* Translators: two sizes */
  return g_strdup_printf (_ ("It needs about %s, and %s is free."), need, free);
}

static void
show_bars (SpwFitCard *self, const SpwFit *fit)
{
  guint n_bars = fit->doubts & SPW_DOUBT_FREE ? 0 : fit->gpus.length;
  GtkWidget *bar = gtk_widget_get_first_child (GTK_WIDGET (self->bars));

  for (guint i = 0; i < n_bars || bar != NULL; i++)
    {
      if (bar == NULL)
        {
          bar = g_object_new (SPW_TYPE_FIT_BAR, NULL);
          gtk_box_append (self->bars, bar);
        }

      gtk_widget_set_visible (bar, i < n_bars);
      if (i < n_bars)
        spw_fit_bar_show (SPW_FIT_BAR (bar), fit, fit->gpus.indexes[i]);
      bar = gtk_widget_get_next_sibling (bar);
    }
}

/* A rarer type is listed only while a server's options have it. */
static void
show_cache_type (SpwFitCard *self, const char *name)
{
  GtkStringList *names = GTK_STRING_LIST (gtk_drop_down_get_model (self->cache_type));
  guint n_usual = G_N_ELEMENTS (cache_types) - 1, index = 0;
  const char *rare;

  while (index < n_usual && !g_str_equal (cache_types[index], name))
    index++;

  rare = index == n_usual ? name : NULL;
  if (g_strcmp0 (gtk_string_list_get_string (names, n_usual), rare) != 0)
    gtk_string_list_splice (names, n_usual,
                            g_list_model_get_n_items (G_LIST_MODEL (names)) - n_usual,
                            (const char *[]){ rare, NULL });
  gtk_drop_down_set_selected (self->cache_type, index);
}

/* A context that the engine has shrunk is shown as the verdict has it, in whole k. */
static void
show_controls (SpwFitCard *self, const SpwFit *fit, const SpwFitAdvice *advice)
{
  const SpwEstimate *estimate = &fit->estimate;
  gboolean has_cache_type = (estimate->changes & SPW_CHANGE_CACHE) != 0;
  gint64 context = estimate->options.context;

  if (fit->is_shortened && context > 1024)
    context -= context % 1024;

  self->is_showing = TRUE;
  gtk_widget_set_visible (self->controls, (estimate->changes & SPW_CHANGE_CONTEXT) != 0);
  spw_context_control_set_range (self->context, spw_estimate_get_context_limit (estimate),
                                 advice->max_context);
  spw_context_control_set_value (self->context, context);
  gtk_widget_set_visible (GTK_WIDGET (self->cache_type), has_cache_type);
  if (has_cache_type && spw_tensor_type_get (estimate->options.k_type) != NULL)
    show_cache_type (self, spw_tensor_type_get (estimate->options.k_type)->name);
  self->is_showing = FALSE;
}

static char *
label_verdict (const SpwFit *fit)
{
  g_autofree char *label = spw_label_fit (fit);

  if (!fit->is_loaded)
    return g_steal_pointer (&label);

  /* Translators: of a model that is loaded already; %s is a verdict such as “Too large” */
  return g_strdup_printf (_ ("A second copy: %s"), label);
}

static void
show_fit (SpwFitCard *self, const SpwFit *fit, SpwChanges tried)
{
  g_auto (SpwFitAdvice) advice = { 0 };
  g_auto (GStrv) notes = NULL;

  spw_fit_advise (&advice, fit);
  notes = spw_fit_list_notes (fit, &advice);
  take_text (self->verdict, label_verdict (fit));
  take_text (self->sentence, describe_need (fit));
  take_text (self->parts, spw_describe_fit_parts (fit));
  take_text (self->notes, g_strjoinv ("\n", notes));
  spw_widget_set_variant (self->verdict, spw_get_fit_class (fit));
  show_bars (self, fit);
  show_controls (self, fit, &advice);
  gtk_widget_set_sensitive (self->reset, tried != 0);
  spw_fit_plan_view_show (self->plan, fit, &advice, tried);
}

static void
spw_fit_card_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwFitCard *self = SPW_FIT_CARD (bin);
  g_autoptr (GArray) gpus = NULL;
  g_auto (SpwFit) fit = { 0 };
  SpwFitQuestion question;
  SpwLoadOptions options;
  SpwChanges tried;

  if (self->entry == NULL)
    return;

  options = self->entry->options;
  tried = apply_trial (&self->trial, &options);
  gpus = spw_list_fit_gpus (device, self->catalog);
  question = spw_create_fit_question (device, self->catalog, self->entry, gpus);
  question.options = &options;
  question.host = self->host;
  spw_fit_judge (&fit, &question);
  show_fit (self, &fit, tried);
}

static void
context_cb (SpwFitCard *self, gint64 tokens)
{
  self->trial.context = tokens;
  spw_device_bin_refresh (self);
}

static void
cache_type_cb (SpwFitCard *self)
{
  GtkStringObject *name = gtk_drop_down_get_selected_item (self->cache_type);

  if (self->is_showing || self->entry == NULL || name == NULL)
    return;

  self->trial.cache_type = spw_tensor_type_find_for_cache (gtk_string_object_get_string (name));
  spw_device_bin_refresh (self);
}

/* The button that leads here goes away, so the focus moves on to the one that undoes it. */
static void
apply_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  SpwFitCard *self = SPW_FIT_CARD (widget);
  Trial way;

  g_variant_get (parameter, "(xxxx)", &way.context, &way.cache_type, &way.cpu_moe, &way.gpu_layers);
  self->trial.context = way.context;
  try_option (&self->trial.cache_type, way.cache_type, SPW_CHANGE_CACHE);
  try_option (&self->trial.cpu_moe, way.cpu_moe, SPW_CHANGE_EXPERTS);
  try_option (&self->trial.gpu_layers, way.gpu_layers, SPW_CHANGE_LAYERS);
  gtk_widget_set_sensitive (self->reset, TRUE);
  gtk_widget_grab_focus (self->reset);
  spw_context_control_discard_text (self->context);
  spw_device_bin_refresh (self);
}

static void
forget_trial (SpwFitCard *self)
{
  self->trial = no_trial;
  spw_context_control_discard_text (self->context);
}

static void
reset_cb (SpwFitCard *self)
{
  gtk_widget_child_focus (GTK_WIDGET (self->context), GTK_DIR_TAB_BACKWARD);
  forget_trial (self);
  spw_device_bin_refresh (self);
}

static void
back_cb (SpwFitCard *self)
{
  g_signal_emit (self, back_signal, 0);
}

/* @host is NULL for this machine. */
void
spw_fit_card_set_host (SpwFitCard *self, const char *host)
{
  g_free (self->host);
  self->host = g_strdup (host);
}

const SpwCatalogEntry *
spw_fit_card_get_entry (SpwFitCard *self)
{
  return self->entry;
}

/* Shows @entry of @catalog, which has a shape; or with two NULLs nothing. What the user has tried
 * stays while it is the same model. */
void
spw_fit_card_choose (SpwFitCard *self, SpwCatalog *catalog, const SpwCatalogEntry *entry)
{
  g_autoptr (SpwCatalog) before = self->catalog;

  if (!spw_catalog_entry_is_same (self->entry, entry))
    forget_trial (self);

  self->catalog = entry != NULL ? spw_catalog_ref (catalog) : NULL;
  self->entry = entry;
  if (entry == NULL)
    return;

  gtk_label_set_label (self->title, entry->name);
  spw_widget_set_tooltip (self->title, entry->path);
  take_text (self->facts, spw_describe_entry (entry));
  spw_device_bin_refresh (self);
}

static void
spw_fit_card_dispose (GObject *object)
{
  SpwFitCard *self = SPW_FIT_CARD (object);

  self->entry = NULL;
  g_clear_pointer (&self->catalog, spw_catalog_unref);
  g_clear_pointer (&self->host, g_free);

  G_OBJECT_CLASS (spw_fit_card_parent_class)->dispose (object);
}

static void
spw_fit_card_class_init (SpwFitCardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_fit_card_dispose;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_fit_card_refresh;

  back_signal =
      g_signal_new ("back", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, 0, NULL,
                    NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_add_binding_signal (widget_class, GDK_KEY_Escape, 0, "back", NULL);
  gtk_widget_class_add_binding_signal (widget_class, GDK_KEY_Left, GDK_ALT_MASK, "back", NULL);
  gtk_widget_class_install_action (widget_class, "fit.apply", "(xxxx)", apply_cb);

  g_type_ensure (SPW_TYPE_CONTEXT_CONTROL);
  g_type_ensure (SPW_TYPE_FIT_PLAN_VIEW);
  spw_widget_class_set_template (widget_class, "spw-fit-card");
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, title);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, facts);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, verdict);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, sentence);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, bars);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, parts);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, controls);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, context);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, cache_type);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, reset);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, plan);
  gtk_widget_class_bind_template_child (widget_class, SpwFitCard, notes);
  gtk_widget_class_bind_template_callback (widget_class, back_cb);
  gtk_widget_class_bind_template_callback (widget_class, cache_type_cb);
  gtk_widget_class_bind_template_callback (widget_class, context_cb);
  gtk_widget_class_bind_template_callback (widget_class, reset_cb);
}

static void
spw_fit_card_init (SpwFitCard *self)
{
  g_autoptr (GtkStringList) types = gtk_string_list_new (cache_types);

  self->trial = no_trial;
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_drop_down_set_model (self->cache_type, G_LIST_MODEL (types));
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-fit-row.h"

#include <glib/gi18n.h>

#include "models/fit/spw-fit-phrases.h"

struct _SpwFitRow
{
  GtkListBoxRow parent_instance;

  GtkLabel *title;
  GtkLabel *facts;
  GtkLabel *verdict;
};

G_DEFINE_FINAL_TYPE (SpwFitRow, spw_fit_row, GTK_TYPE_LIST_BOX_ROW)

static void
spw_fit_row_class_init (SpwFitRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  spw_widget_class_set_template (widget_class, "spw-fit-row");
  gtk_widget_class_bind_template_child (widget_class, SpwFitRow, title);
  gtk_widget_class_bind_template_child (widget_class, SpwFitRow, facts);
  gtk_widget_class_bind_template_child (widget_class, SpwFitRow, verdict);
}

static void
spw_fit_row_init (SpwFitRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* A style class, or NULL. */
const char *
spw_get_fit_class (const SpwFit *fit)
{
  static const char *const classes[] = { NULL, "success", "warning", "error" };

  return classes[fit->verdict == SPW_FIT_NO && fit->unload->len > 0 ? SPW_FIT_TIGHT : fit->verdict];
}

static void
show_fit (SpwFitRow *self, const SpwFit *fit)
{
  g_autofree char *need = spw_format_fit_need (fit), *context = spw_format_fit_context (fit);
  g_autofree char *verdict = fit->is_loaded ? g_strdup (_ ("Loaded")) : spw_label_fit (fit);
  /* Translators: a size, a number of tokens, and where a model is kept */
  g_autofree char *facts = g_strdup_printf (_ ("Needs %s · Context %s · %s"), need, context,
                                            spw_describe_origin (fit->question.entry));

  gtk_label_set_label (self->facts, facts);
  gtk_label_set_label (self->verdict, verdict);
  gtk_label_set_wrap (self->verdict, fit->unload->len > 0);
  spw_widget_set_variant (self->verdict, fit->is_loaded ? "accent" : spw_get_fit_class (fit));
}

/* The entry of @question may lack a shape. */
void
spw_fit_row_show (SpwFitRow *self, const SpwFitQuestion *question)
{
  const SpwCatalogEntry *entry = question->entry;
  g_auto (SpwFit) fit = { 0 };

  if (!g_str_equal (gtk_label_get_label (self->title), entry->name))
    gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                    entry->name, -1);

  gtk_label_set_label (self->title, entry->name);
  spw_widget_set_tooltip (self->title, entry->path);
  gtk_list_box_row_set_activatable (GTK_LIST_BOX_ROW (self), entry->shape != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->verdict), entry->shape != NULL);
  if (entry->shape == NULL)
    {
      gtk_label_set_label (self->facts, entry->problem);
      return;
    }

  spw_fit_judge (&fit, question);
  show_fit (self, &fit);
}

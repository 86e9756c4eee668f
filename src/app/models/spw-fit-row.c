/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-fit-row.h"

#include "models/fit/spw-fit-phrases.h"

struct _SpwFitRow
{
  GtkListBoxRow parent_instance;

  GtkWidget *box;
  GtkLabel *title;
  GtkLabel *facts;
  GtkLabel *verdict;
  GtkWidget *arrow;
};

G_DEFINE_FINAL_TYPE (SpwFitRow, spw_fit_row, GTK_TYPE_LIST_BOX_ROW)

static void
spw_fit_row_class_init (SpwFitRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  spw_widget_class_set_template (widget_class, "spw-fit-row");
  gtk_widget_class_bind_template_child (widget_class, SpwFitRow, box);
  gtk_widget_class_bind_template_child (widget_class, SpwFitRow, title);
  gtk_widget_class_bind_template_child (widget_class, SpwFitRow, facts);
  gtk_widget_class_bind_template_child (widget_class, SpwFitRow, verdict);
  gtk_widget_class_bind_template_child (widget_class, SpwFitRow, arrow);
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

/* @entry may lack a shape. */
void
spw_fit_row_set_entry (SpwFitRow *self, const SpwCatalogEntry *entry)
{
  gboolean has_shape = entry->shape != NULL;
  g_autofree char *facts = has_shape ? spw_describe_entry (entry) : g_strdup (entry->problem);

  gtk_label_set_label (self->title, entry->name);
  gtk_label_set_label (self->facts, facts);
  spw_widget_set_tooltip (self->title, entry->path);
  gtk_list_box_row_set_activatable (GTK_LIST_BOX_ROW (self), has_shape);
  gtk_widget_set_visible (GTK_WIDGET (self->verdict), has_shape);
  gtk_widget_set_visible (self->arrow, has_shape);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, entry->name,
                                  -1);
}

/* The list's own selection would follow the focus. */
void
spw_fit_row_set_chosen (SpwFitRow *self, gboolean is_chosen)
{
  spw_widget_set_variant (self, is_chosen ? "chosen" : NULL);
  gtk_accessible_update_state (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_STATE_SELECTED, is_chosen, -1);
}

void
spw_fit_row_judge (SpwFitRow *self, const SpwFitQuestion *question, gboolean is_narrow)
{
  g_auto (SpwFit) fit = { 0 };
  g_autofree char *verdict = NULL;

  spw_fit_judge (&fit, question);
  verdict = spw_label_listed_fit (&fit);
  gtk_label_set_label (self->verdict, verdict);
  gtk_label_set_wrap (self->verdict, fit.unload->len > 0);
  spw_widget_set_variant (self->verdict, fit.is_loaded ? "accent" : spw_get_fit_class (&fit));
  spw_box_set_horizontal (self->box, !is_narrow);
}

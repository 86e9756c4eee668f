/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-fit-plan-view.h"

#include <glib/gi18n.h>

#include "app/models/spw-way-row.h"

struct _SpwFitPlanView
{
  AdwBin parent_instance;

  GtkLabel *heading;
  SpwWayRow *plan;
  GtkListBox *others;
};

G_DEFINE_FINAL_TYPE (SpwFitPlanView, spw_fit_plan_view, ADW_TYPE_BIN)

static void
spw_fit_plan_view_class_init (SpwFitPlanViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (SPW_TYPE_WAY_ROW);
  spw_widget_class_set_template (widget_class, "spw-fit-plan-view");
  gtk_widget_class_bind_template_child (widget_class, SpwFitPlanView, heading);
  gtk_widget_class_bind_template_child (widget_class, SpwFitPlanView, plan);
  gtk_widget_class_bind_template_child (widget_class, SpwFitPlanView, others);
  gtk_widget_class_bind_template_callback (widget_class, spw_way_row_copy);
}

static void
spw_fit_plan_view_init (SpwFitPlanView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  spw_way_row_hide_copy_button (self->plan);
}

/* Rows are reused, so that the focus survives a sample. */
static void
show_others (SpwFitPlanView *self, const GArray *ways, SpwChanges tried, const char *host)
{
  int n_rows = MAX ((int) ways->len - 1, 0);
  GtkListBoxRow *spare;

  for (int i = 0; i < n_rows; i++)
    {
      if (gtk_list_box_get_row_at_index (self->others, i) == NULL)
        gtk_list_box_append (self->others, g_object_new (SPW_TYPE_WAY_ROW, NULL));
      spw_way_row_show (SPW_WAY_ROW (gtk_list_box_get_row_at_index (self->others, i)),
                        &g_array_index (ways, SpwWay, i + 1), tried, host);
    }

  while ((spare = gtk_list_box_get_row_at_index (self->others, n_rows)) != NULL)
    gtk_list_box_remove (self->others, GTK_WIDGET (spare));
  gtk_widget_set_visible (GTK_WIDGET (self->others), n_rows > 0);
}

/* Where nothing has to change, the plan is the options that are @tried, with the context. */
void
spw_fit_plan_view_show (SpwFitPlanView *self,
                        const SpwFit *fit,
                        const SpwFitAdvice *advice,
                        SpwChanges tried)
{
  g_autoptr (GPtrArray) no_models = g_ptr_array_new ();
  SpwWay as_it_is = { .estimate = fit->estimate, .unload = no_models };
  gboolean has_ways = advice->ways->len > 0;
  gboolean has_options = (fit->estimate.changes & SPW_CHANGE_CONTEXT) != 0;

  gtk_widget_set_visible (GTK_WIDGET (self),
                          has_ways || (fit->verdict != SPW_FIT_NO && has_options));
  gtk_label_set_label (self->heading, has_ways ? _ ("To Make Room") : _ ("Plan"));
  spw_way_row_show (self->plan, has_ways ? &g_array_index (advice->ways, SpwWay, 0) : &as_it_is,
                    tried, fit->question.host);
  show_others (self, advice->ways, tried, fit->question.host);
}

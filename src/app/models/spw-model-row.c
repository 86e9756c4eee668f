/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/models/spw-model-row.h"

#include "app/spw-action-dialogs.h"
#include "app/widgets/spw-widgets.h"
#include "snapshot/wording/spw-model-phrases.h"

struct _SpwModelRow
{
  GtkListBoxRow parent_instance;

  GtkWidget *warning;
  GtkLabel *title;
  GtkLabel *place;
  GtkLabel *facts;
  GtkWidget *button;
};

G_DEFINE_FINAL_TYPE (SpwModelRow, spw_model_row, GTK_TYPE_LIST_BOX_ROW)

/* The facts under the title. @model is nullable. */
static char *
describe (const SpwSnapshot *snapshot, const SpwServerSample *server, const SpwModelSample *model)
{
  if (model != NULL)
    return spw_describe_model (snapshot, model);

  return g_strdup (server->problem != NULL ? server->problem : spw_describe_server_state (server));
}

static gboolean
is_in_trouble (const SpwModelSample *model)
{
  return g_strcmp0 (model->state, "failed") == 0 || spw_model_sample_has_overflowed (model);
}

static void
spw_model_row_class_init (SpwModelRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  spw_widget_class_set_template (widget_class, "spw-model-row");
  gtk_widget_class_bind_template_child (widget_class, SpwModelRow, warning);
  gtk_widget_class_bind_template_child (widget_class, SpwModelRow, title);
  gtk_widget_class_bind_template_child (widget_class, SpwModelRow, place);
  gtk_widget_class_bind_template_child (widget_class, SpwModelRow, facts);
  gtk_widget_class_bind_template_child (widget_class, SpwModelRow, button);
}

static void
spw_model_row_init (SpwModelRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* @model is NULL for a server without one. */
void
spw_model_row_set (SpwModelRow *self,
                   const SpwSnapshot *snapshot,
                   const SpwServerSample *server,
                   const SpwModelSample *model)
{
  g_autofree char *place = spw_describe_server (server);
  g_autofree char *facts = describe (snapshot, server, model);

  gtk_label_set_label (self->title, model != NULL ? model->name : place);
  gtk_label_set_label (self->place, model != NULL ? place : spw_describe_server_state (server));
  gtk_label_set_label (self->facts, facts);
  gtk_widget_set_visible (GTK_WIDGET (self->facts), model != NULL || server->problem != NULL);
  gtk_widget_set_visible (self->warning,
                          model != NULL ? is_in_trouble (model) : !server->answering);
  spw_offer_unload (self->button, model);
}

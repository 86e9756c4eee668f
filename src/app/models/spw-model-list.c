/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/models/spw-model-list.h"

#include "app/models/spw-model-row.h"
#include "app/widgets/spw-widgets.h"
#include "snapshot/wording/spw-model-phrases.h"

struct _SpwModelList
{
  AdwBin parent_instance;

  GtkListBox *rows;
};

G_DEFINE_FINAL_TYPE (SpwModelList, spw_model_list, ADW_TYPE_BIN)

static void
spw_model_list_class_init (SpwModelListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  spw_widget_class_set_template (widget_class, "spw-model-list");
  gtk_widget_class_bind_template_child (widget_class, SpwModelList, rows);
}

static void
spw_model_list_init (SpwModelList *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* Rows are reused, so that the focus survives a sample. */
static SpwModelRow *
ensure_row (SpwModelList *self, int index)
{
  if (gtk_list_box_get_row_at_index (self->rows, index) == NULL)
    gtk_list_box_append (self->rows, g_object_new (SPW_TYPE_MODEL_ROW, NULL));

  return SPW_MODEL_ROW (gtk_list_box_get_row_at_index (self->rows, index));
}

void
spw_model_list_show (SpwModelList *self, const SpwSnapshot *snapshot)
{
  GtkListBoxRow *spare;
  int n_rows = 0;

  for (guint i = 0; i < snapshot->servers->len; i++)
    {
      const SpwServerSample *server = g_ptr_array_index (snapshot->servers, i);
      int first = n_rows;

      for (guint j = 0; j < snapshot->models->len; j++)
        if (spw_model_is_on (snapshot->models->pdata[j], server))
          spw_model_row_set (ensure_row (self, n_rows++), snapshot, server,
                             snapshot->models->pdata[j]);

      if (n_rows == first)
        spw_model_row_set (ensure_row (self, n_rows++), snapshot, server, NULL);
    }

  while ((spare = gtk_list_box_get_row_at_index (self->rows, n_rows)) != NULL)
    gtk_list_box_remove (self->rows, GTK_WIDGET (spare));

  gtk_widget_set_visible (GTK_WIDGET (self), n_rows > 0);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/widgets/spw-fact-row.h"

struct _SpwFactRow
{
  AdwPreferencesRow parent_instance;

  GtkLabel *title;
  GtkLabel *value;
  GtkLabel *note;
  GtkWidget *copy_button;
};

G_DEFINE_FINAL_TYPE (SpwFactRow, spw_fact_row, ADW_TYPE_PREFERENCES_ROW)

static void
copy_clicked_cb (SpwFactRow *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "win.copy", "s", gtk_label_get_label (self->note));
}

static void
spw_fact_row_class_init (SpwFactRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  spw_widget_class_set_template (widget_class, "spw-fact-row");
  gtk_widget_class_bind_template_child (widget_class, SpwFactRow, title);
  gtk_widget_class_bind_template_child (widget_class, SpwFactRow, value);
  gtk_widget_class_bind_template_child (widget_class, SpwFactRow, note);
  gtk_widget_class_bind_template_child (widget_class, SpwFactRow, copy_button);
  gtk_widget_class_bind_template_callback (widget_class, copy_clicked_cb);
}

static void
spw_fact_row_init (SpwFactRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
show_text (GtkLabel *label, const char *text)
{
  gtk_widget_set_visible (GTK_WIDGET (label), text != NULL);
  gtk_label_set_label (label, text != NULL ? text : "");
}

/* @value and @note may be NULL. */
void
spw_fact_row_set (SpwFactRow *self,
                  const char *title,
                  const char *value,
                  const char *note,
                  gboolean is_command)
{
  g_return_if_fail (SPW_IS_FACT_ROW (self));

  show_text (self->title, title);
  show_text (self->value, value);
  show_text (self->note, note);
  spw_widget_set_variant (self->note, is_command ? "monospace" : NULL);
  gtk_widget_set_visible (self->copy_button, is_command);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/doctor/spw-check-row.h"

#include "app/widgets/spw-widgets.h"

struct _SpwCheckRow
{
  GtkListBoxRow parent_instance;

  GtkImage *icon;
  GtkLabel *device;
  GtkLabel *message;
  GtkLabel *remedy;
};

G_DEFINE_FINAL_TYPE (SpwCheckRow, spw_check_row, GTK_TYPE_LIST_BOX_ROW)

static void
spw_check_row_class_init (SpwCheckRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  spw_widget_class_set_template (widget_class, "spw-check-row");
  gtk_widget_class_bind_template_child (widget_class, SpwCheckRow, icon);
  gtk_widget_class_bind_template_child (widget_class, SpwCheckRow, device);
  gtk_widget_class_bind_template_child (widget_class, SpwCheckRow, message);
  gtk_widget_class_bind_template_child (widget_class, SpwCheckRow, remedy);
}

static void
spw_check_row_init (SpwCheckRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* @text is nullable. */
static void
show_text (GtkLabel *label, const char *text)
{
  gtk_label_set_label (label, text);
  gtk_widget_set_visible (GTK_WIDGET (label), text != NULL);
}

GtkWidget *
spw_check_row_new (const SpwCheck *check)
{
  static const struct
  {
    const char *icon;
    const char *css_class;
  } looks[] = {
    [SPW_CHECK_OK] = { "object-select-symbolic", "success" },
    [SPW_CHECK_NOTE] = { "dialog-information-symbolic", "accent" },
    [SPW_CHECK_WARNING] = { "dialog-warning-symbolic", "warning" },
    [SPW_CHECK_ERROR] = { "dialog-error-symbolic", "error" },
  };
  SpwCheckRow *self = g_object_new (SPW_TYPE_CHECK_ROW, NULL);
  const char *severity = spw_check_get_severity_title (check);
  g_autofree char *spoken = g_strjoin (" ", severity, check->message, check->remedy, NULL);

  gtk_image_set_from_icon_name (self->icon, looks[check->severity].icon);
  gtk_widget_add_css_class (GTK_WIDGET (self->icon), looks[check->severity].css_class);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->icon), severity);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, spoken, -1);
  show_text (self->device, check->device);
  show_text (self->message, check->message);
  show_text (self->remedy, check->remedy);

  return GTK_WIDGET (self);
}

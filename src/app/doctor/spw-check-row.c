/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/doctor/spw-check-row.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-widgets.h"

struct _SpwCheckRow
{
  GtkListBoxRow parent_instance;

  GtkImage *icon;
  GtkLabel *device;
  GtkLabel *message;
  GtkLabel *remedy;
  GtkWidget *button;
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
  gtk_widget_class_bind_template_child (widget_class, SpwCheckRow, button);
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

static void
offer_fix (SpwCheckRow *self, const SpwCheck *check)
{
  static const char *const labels[] = {
    [SPW_FIX_UNMUTE] = N_ ("Unmute"),          [SPW_FIX_INDICATOR] = N_ ("Set Up…"),
    [SPW_FIX_START_AT_LOGIN] = N_ ("Turn On"), [SPW_FIX_GUARD] = N_ ("Set Up…"),
    [SPW_FIX_KEEP_HISTORY] = N_ ("Turn On"),
  };

  gtk_button_set_label (GTK_BUTTON (self->button), _ (labels[check->fix]));
  gtk_actionable_set_action_target (GTK_ACTIONABLE (self->button), "u", check->fix);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (self->button), "doctor.fix");
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->button),
                                  GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, check->message, -1);
  gtk_widget_set_visible (self->button, TRUE);
}

/* @can_fix says whether the check is of the machine that the app's settings are about. */
GtkWidget *
spw_check_row_new (const SpwCheck *check, gboolean can_fix)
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
  const char *subject = spw_check_get_subject (check);
  gboolean has_button = can_fix && check->fix != SPW_FIX_NONE;
  const char *remedy = has_button ? NULL : check->remedy;
  g_autofree char *heading = g_strjoin (", ", severity, subject, NULL);
  g_autofree char *spoken = g_strjoin (" ", heading, check->message, remedy, NULL);

  gtk_image_set_from_icon_name (self->icon, looks[check->severity].icon);
  gtk_widget_add_css_class (GTK_WIDGET (self->icon), looks[check->severity].css_class);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->icon), severity);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, spoken, -1);
  show_text (self->device, subject);
  show_text (self->message, check->message);
  show_text (self->remedy, remedy);
  if (has_button)
    offer_fix (self, check);

  return GTK_WIDGET (self);
}

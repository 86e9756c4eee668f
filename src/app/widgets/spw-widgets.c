/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/widgets/spw-widgets.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "client/objects/spw-holders.h"

#define VARIANT_KEY "spw-variant"

/* Closures for templates. The first argument is the template's instance. */

static gboolean
has_text (gpointer self, const char *text)
{
  return text != NULL && *text != '\0';
}

static gboolean
is_known (gpointer self, gint64 value)
{
  return spw_is_known (value);
}

static char *
format_share (gpointer self, gint64 part, gint64 whole)
{
  return spw_format_size_of (part, whole);
}

/* Loads ui/@name.ui, and gives it the closures above. */
void
spw_widget_class_set_template (GtkWidgetClass *klass, const char *name)
{
  g_autofree char *path = g_strdup_printf (APP_PATH "/ui/%s.ui", name);

  gtk_widget_class_set_template_from_resource (klass, path);
  gtk_widget_class_bind_template_callback (klass, has_text);

  gtk_widget_class_bind_template_callback (klass, is_known);
  gtk_widget_class_bind_template_callback (klass, format_share);
}

/* Swaps the CSS class that the last call set for @css_class, a static string or NULL. */
void
spw_widget_set_variant (gpointer widget, const char *css_class)
{
  const char *before = g_object_get_data (widget, VARIANT_KEY);

  if (g_strcmp0 (before, css_class) == 0)
    return;

  if (before != NULL)
    gtk_widget_remove_css_class (widget, before);
  if (css_class != NULL)
    gtk_widget_add_css_class (widget, css_class);
  g_object_set_data (widget, VARIANT_KEY, (gpointer) css_class);
}

/* GTK queries the pointer and tells screen readers even if the text is the same. */
void
spw_widget_set_tooltip (gpointer widget, const char *text)
{
  if (g_strcmp0 (gtk_widget_get_tooltip_text (widget), text) != 0)
    gtk_widget_set_tooltip_text (widget, text);
}

/* GTK would look the icon up and lay the window out again even if it is the same. */
void
spw_image_set_icon (GtkImage *image, const char *name)
{
  if (g_strcmp0 (gtk_image_get_icon_name (image), name) != 0)
    gtk_image_set_from_icon_name (image, name);
}

/* Allocates @child, with @x counted from the side that its parent's text starts at. */
void
spw_widget_place (GtkWidget *child, int x, int y, int width, int height)
{
  GtkWidget *parent = gtk_widget_get_parent (child);

  if (gtk_widget_get_direction (parent) == GTK_TEXT_DIR_RTL)
    x = gtk_widget_get_width (parent) - x - width;

  /* GTK insists that a widget is measured before it is placed. */
  gtk_widget_measure (child, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
  gtk_widget_size_allocate (child, &(GtkAllocation){ x, y, width, height }, -1);
}

void
spw_box_set_horizontal (gpointer box, gboolean is_horizontal)
{
  gtk_orientable_set_orientation (box, is_horizontal ? GTK_ORIENTATION_HORIZONTAL
                                                     : GTK_ORIENTATION_VERTICAL);
}

void
spw_widget_unparent_children (gpointer widget)
{
  GtkWidget *child;

  while ((child = gtk_widget_get_first_child (widget)) != NULL)
    gtk_widget_unparent (child);
}

const char *
spw_get_holder_class (guint color)
{
  static const char *const classes[SPW_N_HOLDER_COLORS + 1] = { "others",   "holder-1", "holder-2",
                                                                "holder-3", "holder-4", "holder-5",
                                                                "holder-6" };

  return classes[color];
}

/* The same colour's name in the style sheet, for what is drawn. */
const char *
spw_get_holder_color_name (guint color)
{
  static const char *const names[SPW_N_HOLDER_COLORS + 1] = { "others_color",   "holder_1_color",
                                                              "holder_2_color", "holder_3_color",
                                                              "holder_4_color", "holder_5_color",
                                                              "holder_6_color" };

  return names[color];
}

/* One of libadwaita's colour classes; NULL while all is well. */
const char *
spw_get_severity_class (const SpwDeviceVerdict *verdict)
{
  if (!spw_device_verdict_is_troubled (verdict))
    return NULL;

  return spw_device_verdict_is_grave (verdict) ? "error" : "warning";
}

static void
mark_dismissed_cb (GObject *toast)
{
  g_object_set_data (toast, "spw-dismissed", toast);
}

/* @text is plain. It takes the place of the toast before, which would otherwise make it wait. */
void
spw_show_toast (AdwToastOverlay *overlay, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);
  AdwToast *before = g_object_get_data (G_OBJECT (overlay), "spw-toast");
  AdwToast *toast = adw_toast_new (markup);

  if (before != NULL && g_object_get_data (G_OBJECT (before), "spw-dismissed") == NULL)
    adw_toast_dismiss (before);

  g_signal_connect (toast, "dismissed", G_CALLBACK (mark_dismissed_cb), NULL);
  g_object_set_data_full (G_OBJECT (overlay), "spw-toast", g_object_ref (toast), g_object_unref);
  adw_toast_overlay_add_toast (overlay, toast);
}

/* For what is too long, or too important, for a toast. Both texts are plain. */
void
spw_show_message (GtkWindow *parent, const char *heading, const char *body)
{
  GtkWidget *dialog = adw_message_dialog_new (parent, heading, body);

  adw_message_dialog_add_response (ADW_MESSAGE_DIALOG (dialog), "close", _ ("_Close"));
  gtk_window_present (GTK_WINDOW (dialog));
}

void
spw_copy_text (AdwToastOverlay *overlay, const char *text)
{
  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (overlay)), text);
  spw_show_toast (overlay, _ ("Copied"));
}

/* Fit for an idle or a signal. */
gboolean
spw_widget_unparent_once (GtkWidget *widget)
{
  if (gtk_widget_get_parent (widget) != NULL)
    gtk_widget_unparent (widget);

  return G_SOURCE_REMOVE;
}

/* For a graph that has a cursor. Both callbacks take @widget first, and @motion then takes an x. */
void
spw_widget_add_cursor (GtkWidget *widget, GCallback motion, GCallback leave)
{
  GtkEventController *pointer = gtk_event_controller_motion_new ();
  GtkEventController *focus = gtk_event_controller_focus_new ();

  gtk_widget_set_focusable (widget, TRUE);
  g_signal_connect_swapped (pointer, "motion", motion, widget);
  g_signal_connect_swapped (pointer, "leave", leave, widget);
  g_signal_connect_swapped (focus, "leave", leave, widget);
  gtk_widget_add_controller (widget, pointer);
  gtk_widget_add_controller (widget, focus);
}

/* Asks before something that cannot be taken back. The response to go ahead is "yes". */
AdwMessageDialog *
spw_create_question (GtkWindow *parent,
                     const char *heading,
                     const char *body,
                     const char *no,
                     const char *yes)
{
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (parent, heading, body));

  adw_message_dialog_add_responses (dialog, "no", no, "yes", yes, NULL);
  adw_message_dialog_set_response_appearance (dialog, "yes", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_default_response (dialog, "no");
  adw_message_dialog_set_close_response (dialog, "no");
  return dialog;
}

static void
update_contrast (GtkWindow *window)
{
  spw_widget_set_variant (window,
                          adw_style_manager_get_high_contrast (adw_style_manager_get_default ())
                              ? "high-contrast"
                              : NULL);
}

/* Keeps the class "high-contrast" on @window while that style is on. */
void
spw_window_follow_contrast (GtkWindow *window)
{
  g_signal_connect_object (adw_style_manager_get_default (), "notify::high-contrast",
                           G_CALLBACK (update_contrast), window, G_CONNECT_SWAPPED);
  update_contrast (window);
}

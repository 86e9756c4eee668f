/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Small helpers that the widgets share. */

#pragma once

#include <adwaita.h>

#include "snapshot/spw-verdict.h"

#define SPW_READWRITE (G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS)
#define SPW_READABLE (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)

void spw_widget_class_set_template (GtkWidgetClass *klass, const char *name);
void spw_widget_set_variant (gpointer widget, const char *css_class);
void spw_widget_set_tooltip (gpointer widget, const char *text);
void spw_image_set_icon (GtkImage *image, const char *name);
void spw_widget_place (GtkWidget *child, int x, int y, int width, int height);
void spw_window_follow_contrast (GtkWindow *window);
void spw_box_set_horizontal (gpointer box, gboolean is_horizontal);
void spw_widget_unparent_children (gpointer widget);

const char *spw_get_holder_class (guint color);
const char *spw_get_holder_color_name (guint color);
const char *spw_get_severity_class (const SpwDeviceVerdict *verdict);
void spw_show_toast (AdwToastOverlay *overlay, const char *text);
void spw_show_message (GtkWindow *parent, const char *heading, const char *body);
void spw_copy_text (AdwToastOverlay *overlay, const char *text);
gboolean spw_widget_unparent_once (GtkWidget *widget);
void spw_widget_add_cursor (GtkWidget *widget, GCallback motion, GCallback leave);
AdwMessageDialog *spw_create_question (GtkWindow *parent,
                                       const char *heading,
                                       const char *body,
                                       const char *no,
                                       const char *yes);

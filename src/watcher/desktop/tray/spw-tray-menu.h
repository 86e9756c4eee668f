/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A flat menu of actions, exported as com.canonical.dbusmenu. */

#pragma once

#include <gio/gio.h>

#define SPW_TRAY_MENU_PATH "/MenuBar"

typedef struct _SpwTrayMenu SpwTrayMenu;

SpwTrayMenu *spw_tray_menu_new (GDBusConnection *connection, GActionGroup *actions);
void spw_tray_menu_free (SpwTrayMenu *self);

void spw_tray_menu_add (SpwTrayMenu *self, const char *label, const char *action, GVariant *target);
void spw_tray_menu_add_separator (SpwTrayMenu *self);
void spw_tray_menu_publish (SpwTrayMenu *self);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Evens out the differences between the services that GNotification can end up at. */

#pragma once

#include <gio/gio.h>

void spw_notifications_choose_backend (void);
void spw_notifications_start (GApplication *application);
GNotification *spw_notification_new (const char *title, const char *body);

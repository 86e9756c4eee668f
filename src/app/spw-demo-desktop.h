/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The demo's notifications and tray icon. The watcher shows those of live machines, but the demo
 * plays in the app. */

#pragma once

#include "watcher/spw-session.h"

typedef struct _SpwDemoDesktop SpwDemoDesktop;

/* Returns: (transfer full) */
SpwDemoDesktop *spw_demo_desktop_new (GApplication *application);
void spw_demo_desktop_free (SpwDemoDesktop *self);
void spw_demo_desktop_show (SpwDemoDesktop *self, SpwSession *demo, gboolean is_alone);

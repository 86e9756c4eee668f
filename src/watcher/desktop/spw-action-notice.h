/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Acts for a notification or the tray, and tells how it came out in a notification, since there may
 * be no window. */

#pragma once

#include "client/spw-monitor.h"

void spw_act_and_notify (SpwMonitor *monitor, const char *name, GVariant *target);

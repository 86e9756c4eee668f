/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Acts for a notification or the tray, and tells how it came out in a notification, since there may
 * be no window. */

#pragma once

#include "watcher/spw-session-proxy.h"

void spw_act_and_notify (SpwSessionProxy *session, const SpwAction *action, const char *label);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Unloading from a notification or the tray, where there may be no window to tell the outcome in.
 */

#pragma once

#include "service/spw-session-proxy.h"

void spw_unload_and_notify (SpwSessionProxy *session, const char *server, const char *model);

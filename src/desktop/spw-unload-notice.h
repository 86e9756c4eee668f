/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Unloading from a notification or the tray, where there may be no window to tell the outcome in.
 */

#pragma once

#include "sources/spw-source.h"

void spw_unload_and_notify (SpwSource *source, const char *server, const char *model);

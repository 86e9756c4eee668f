/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the programs say when the session bus cannot be reached. */

#pragma once

#include <gio/gio.h>

char *spw_session_bus_describe_failure (const GError *error);
GDBusConnection *spw_session_bus_connect_or_tell (void);

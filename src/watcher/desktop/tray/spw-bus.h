/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Exports an object with one of the interfaces that lie beside this file as XML. */

#pragma once

#include <gio/gio.h>

guint spw_bus_export (GDBusConnection *connection,
                      const char *path,
                      const char *interface,
                      const GDBusInterfaceVTable *vtable,
                      gpointer user_data);

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "base/platform/spw-session-bus.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"

#define CLOSING_PATIENCE_MS 500

static guint n_closing;

static void
tell_failure (const GError *error)
{
  g_autofree char *reason = spw_text_clean (error->message, SPW_TEXT_MAX);
  /* Translators: %s is the reason */
  g_autofree char *sentence = g_strdup_printf (
      _ ("Going on without the session bus, which cannot be reached (%s)."), reason);

  g_printerr ("%s: %s\n", g_get_prgname (), sentence);
}

/* Without either sign of a bus, GIO would try to start one. */
gboolean
spw_session_bus_is_there (void)
{
  g_autofree char *socket = g_build_filename (g_get_user_runtime_dir (), "bus", NULL);

  return g_getenv ("DBUS_SESSION_BUS_ADDRESS") != NULL || g_file_test (socket, G_FILE_TEST_EXISTS);
}

/* The connection is the caller's own, so closing it gives up its names, and the end of the bus does
 * not end the process. */
void
spw_session_bus_connect_async (const char *address,
                               GCancellable *cancellable,
                               GAsyncReadyCallback callback,
                               gpointer user_data)
{
  g_dbus_connection_new_for_address (address,
                                     G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                         G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                     NULL, cancellable, callback, user_data);
}

GDBusConnection *
spw_session_bus_connect_finish (GAsyncResult *result)
{
  g_autoptr (GError) error = NULL;
  GDBusConnection *connection = g_dbus_connection_new_for_address_finish (result, &error);

  if (connection == NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    tell_failure (error);

  return connection;
}

/* Joins the queue for @name, which goes with the connection. GIO's own way to give a name up would
 * wait for a bus that may hang. */
void
spw_session_bus_request_name (GDBusConnection *connection,
                              const char *name,
                              GBusNameOwnerFlags flags)
{
  g_dbus_connection_call (connection, "org.freedesktop.DBus", "/org/freedesktop/DBus",
                          "org.freedesktop.DBus", "RequestName",
                          g_variant_new ("(su)", name, flags), NULL, G_DBUS_CALL_FLAGS_NONE, -1,
                          NULL, NULL, NULL);
}

static void
flushed_cb (GObject *connection, GAsyncResult *result, gpointer user_data)
{
  g_dbus_connection_close (G_DBUS_CONNECTION (connection), NULL, NULL, NULL);
  n_closing--;
}

/* Closes @connection once its last messages are sent. It does not wait. */
void
spw_session_bus_close (GDBusConnection *connection)
{
  n_closing++;
  g_dbus_connection_flush (connection, NULL, flushed_cb, NULL);
}

static void
give_up_cb (gpointer timer_id)
{
  *(guint *) timer_id = 0;
}

/* Gives those last messages a moment, before the process exits. */
void
spw_session_bus_wait_for_closing (void)
{
  guint timer_id = g_timeout_add_once (CLOSING_PATIENCE_MS, give_up_cb, &timer_id);

  while (n_closing > 0 && timer_id != 0)
    g_main_context_iteration (NULL, TRUE);
  g_clear_handle_id (&timer_id, g_source_remove);
}

/* GTK and dconf each give the same reason again, dconf for every setting that changes. */
static GLogWriterOutput
drop_echoes (GLogLevelFlags level, const GLogField *fields, gsize n_fields, gpointer reason)
{
  for (gsize i = 0; i < n_fields; i++)
    if (g_str_equal (fields[i].key, "MESSAGE") && fields[i].length < 0 &&
        g_str_has_suffix (fields[i].value, reason))
      return G_LOG_WRITER_HANDLED;

  return g_log_writer_default (level, fields, n_fields, NULL);
}

/* Returns NULL after one sentence on standard error. Call it once, before the libraries try. */
GDBusConnection *
spw_session_bus_connect_or_tell (void)
{
  g_autoptr (GError) error = NULL;
  GDBusConnection *connection = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, &error);

  if (connection != NULL)
    return connection;

  tell_failure (error);
  g_log_set_writer_func (drop_echoes, g_strdup (error->message), g_free);
  return NULL;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "base/platform/spw-session-bus.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"

char *
spw_session_bus_describe_failure (const GError *error)
{
  g_autofree char *reason = spw_text_clean (error->message, SPW_TEXT_MAX);

  /* Translators: %s is the reason */
  return g_strdup_printf (_ ("Going on without the session bus, which cannot be reached (%s)."),
                          reason);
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
  g_autofree char *sentence = NULL;

  if (connection != NULL)
    return connection;

  sentence = spw_session_bus_describe_failure (error);
  g_printerr ("%s: %s\n", g_get_prgname (), sentence);
  g_log_set_writer_func (drop_echoes, g_strdup (error->message), g_free);
  return NULL;
}

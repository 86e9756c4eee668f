/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/metrics/spw-listen-address.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"

/* Takes PORT, or ADDRESS:PORT with an address in figures or "localhost". Any other name is refused,
 * and so is an empty address, which to many programs means every interface. */
gboolean
spw_listen_address_parse (SpwListenAddress *self, const char *text, GError **error)
{
  g_autofree char *shown = g_strstrip (spw_text_clean (text, 80));
  g_autoptr (GRegex) pattern = g_regex_new ("^(?:(?|([^:]+)|\\[(.+)\\]):)?([0-9]+)$", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *host = NULL, *digits = NULL;
  guint64 port;

  g_clear_object (&self->address);
  if (g_regex_match (pattern, shown, 0, &match))
    {
      host = g_match_info_fetch (match, 1);
      digits = g_match_info_fetch (match, 2);
      self->address = g_inet_address_new_from_string (host);
    }

  if (host == NULL || !g_ascii_string_to_unsigned (digits, 10, 1, G_MAXUINT16, &port, NULL) ||
      (self->address == NULL && *host != '\0' && g_ascii_strcasecmp (host, "localhost") != 0))
    {
      g_set_error (
          error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
          _ ("--listen: “%s” is neither a port from 1 to 65535 nor an address with one; write it like 9835, 192.168.1.5:9835, 0.0.0.0:9835 or [::1]:9835"),
          shown);
      return FALSE;
    }

  self->port = (guint16) port;
  return TRUE;
}

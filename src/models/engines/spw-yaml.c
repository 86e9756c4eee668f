/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/engines/spw-yaml.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#define FLAGS (G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF)

/* The quotes and the comma let it be JSON, which is YAML too. */
#define OPTION                                                                                     \
  "^(?:\xef\xbb\xbf)?(?<indent>[ \t]*)([\"']?)(?<key>[\\w-]+)\\2 *: *"                             \
  "([\"']?)(?<value>.*?)\\4,?[ \t]*(?: #.*)?$"

/* What is indented further than the first option belongs to the value above it. */
gboolean
spw_syntax_read_yaml (const SpwSyntax *self,
                      SpwLoadOptions *options,
                      const char *text,
                      GError **error)
{
  g_autoptr (GRegex) pattern = g_regex_new (OPTION, FLAGS, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *top = NULL;

  if (g_regex_match (pattern, text, 0, &match))
    top = g_match_info_fetch_named (match, "indent");
  if (g_regex_match_simple ("\\A\\s*\\{.*:", text, FLAGS, 0))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("Each option must have a line of its own."));
      return FALSE;
    }

  for (; g_match_info_matches (match); g_match_info_next (match, NULL))
    {
      g_autofree char *indent = g_match_info_fetch_named (match, "indent");
      g_autofree char *key = g_match_info_fetch_named (match, "key");
      g_autofree char *value = g_match_info_fetch_named (match, "value");

      if (g_strcmp0 (indent, top) == 0 &&
          !spw_option_is_any (value, (const char *[]){ "false", "null", NULL }) &&
          !spw_syntax_set (self, options, key, value, error))
        return FALSE;
    }

  return TRUE;
}

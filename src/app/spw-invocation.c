/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-invocation.h"

#include <glib/gi18n.h>

/* With NULL for @cwd the command line is this process's own, and --help prints and exits. */
gboolean
spw_invocation_parse (SpwInvocation *self,
                      char **arguments,
                      const char *cwd,
                      const char *const *environment,
                      GError **error)
{
  const GOptionEntry entries[] = {
    { "background", 0, 0, G_OPTION_ARG_NONE, &self->background,
      N_ ("Watch without opening a window"), NULL },
    { "gapplication-service", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &self->is_service },
    { "action", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &self->action },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new (_ ("[RECORDING]"));
  g_auto (GStrv) rest = g_strdupv (arguments);

  g_option_context_set_summary (
      context, _ ("Shows how much GPU memory is free, who holds the rest, and whether it spills."));
  g_option_context_set_help_enabled (context, cwd == NULL);
  g_option_context_set_main_group (context, spw_options_create_group (&self->options));
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  if (!g_option_context_parse_strv (context, &rest, error) ||
      !spw_options_read_environment (&self->options, environment, error))
    return FALSE;

  /* The desktop file hands a recording over like this. */
  if (g_strv_length (rest) == 2 && spw_options_count_sources (&self->options) == 0)
    self->options.replay = g_steal_pointer (&rest[1]);

  if (g_strv_length (rest) > 1)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, _ ("Unexpected argument “%s”"),
                   rest[1]);
      return FALSE;
    }

  if (self->background && self->options.replay != NULL)
    {
      g_set_error_literal (
          error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
          _ ("A recording shows only in the window, so --background would do nothing with it"));
      return FALSE;
    }

  self->source = spw_options_create_source (&self->options, cwd, error);

  return self->source != NULL;
}

void
spw_invocation_clear (SpwInvocation *self)
{
  spw_options_clear (&self->options);
  g_clear_object (&self->source);
  g_clear_pointer (&self->action, g_free);
}

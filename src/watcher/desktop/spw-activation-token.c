/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/desktop/spw-activation-token.h"

static char *newest;

void
spw_activation_token_set (const char *token)
{
  g_free (newest);
  newest = g_strdup (token);
}

/* Returns the newest token, or NULL, and forgets it, since it is good for one use. */
char *
spw_activation_token_take (void)
{
  return g_steal_pointer (&newest);
}

/* Gives @token to the children of @launcher, or with NULL takes a used one away. GTK reads the
 * second variable on X11, and before 4.10 on Wayland too. */
void
spw_activation_token_put (GSubprocessLauncher *launcher, const char *token)
{
  static const char *const names[] = { "XDG_ACTIVATION_TOKEN", "DESKTOP_STARTUP_ID" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (token != NULL)
      g_subprocess_launcher_setenv (launcher, names[i], token, TRUE);
    else
      g_subprocess_launcher_unsetenv (launcher, names[i]);
}

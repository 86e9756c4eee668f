/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/spw-shortcuts.h"

void
spw_shortcuts_install (GtkApplication *application)
{
  static const char *const accels[][4] = {
    { "app.preferences", "<Control>comma" },
    { "app.quit", "<Control>q" },
    { "window.close", "<Control>w" },
    { "win.shortcuts", "<Control>question" },
    { "win.help", "F1" },
    { "win.open", "<Control>o" },
    { "win.search", "<Control>f" },
    { "win.compact", "<Control>m" },
    { "win.pause", "<Control>p" },
    { "win.faster", "<Control>plus", "<Control>equal" },
    { "win.slower", "<Control>minus" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (accels); i++)
    gtk_application_set_accels_for_action (application, accels[i][0], &accels[i][1]);

  for (int number = 1; number <= 9; number++)
    {
      g_autofree char *action = g_strdup_printf ("win.select-gpu(%d)", number - 1);
      g_autofree char *accel = g_strdup_printf ("<Alt>%d", number);

      gtk_application_set_accels_for_action (application, action, (const char *[]){ accel, NULL });
    }
}

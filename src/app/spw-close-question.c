/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-close-question.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#include "settings/spw-settings.h"

static gboolean
close_cb (gpointer window)
{
  gtk_window_close (window);
  return G_SOURCE_REMOVE;
}

/* The dialog would go with the window, so that closes only once this has returned. */
static void
response_cb (GtkWindow *dialog, const char *response, GSettings *settings)
{
  if (g_str_equal (response, "cancel"))
    return;

  g_settings_set_boolean (settings, "close-answered", TRUE);
  if (!g_str_equal (response, "stay"))
    {
      g_settings_set_boolean (settings, "run-in-background", FALSE);
      g_application_quit (g_application_get_default ());
      return;
    }

  spw_settings_keep_watching (settings, TRUE);
  g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, close_cb,
                   g_object_ref (gtk_window_get_transient_for (dialog)), g_object_unref);
}

/* Stores the answer and acts on it. Without one, the window stays. */
void
spw_ask_before_closing (GtkWindow *window, GSettings *settings)
{
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      window, _ ("Keep Watching?"),
      _ ("Spillway can go on without its window, and start at login, to warn you before GPU memory runs out. You can change this in Preferences.")));

  adw_message_dialog_add_responses (dialog, "quit", _ ("_Quit"), "stay", _ ("_Keep Watching"),
                                    NULL);
  adw_message_dialog_set_response_appearance (dialog, "stay", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, "stay");
  adw_message_dialog_set_close_response (dialog, "cancel");
  g_signal_connect_object (dialog, "response", G_CALLBACK (response_cb), settings,
                           G_CONNECT_DEFAULT);
  gtk_window_present (GTK_WINDOW (dialog));
}

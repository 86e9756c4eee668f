/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/preferences/spw-preferences.h"

#include "app/preferences/spw-alert-preferences.h"
#include "app/preferences/spw-general-preferences.h"
#include "app/preferences/spw-guard-preferences.h"
#include "app/preferences/spw-server-preferences.h"

struct _SpwPreferences
{
  AdwPreferencesWindow parent_instance;

  AdwPreferencesPage *alerts;
};

G_DEFINE_FINAL_TYPE (SpwPreferences, spw_preferences, ADW_TYPE_PREFERENCES_WINDOW)

static void
spw_preferences_class_init (SpwPreferencesClass *klass)
{
  spw_widget_class_set_template (GTK_WIDGET_CLASS (klass), "spw-preferences");
}

static void
spw_preferences_init (SpwPreferences *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static GtkWindow *
create (GtkApplication *application, GSettings *settings, SpwWatchlist *watchlist)
{
  SpwPreferences *self = g_object_new (SPW_TYPE_PREFERENCES, "application", application, NULL);
  AdwPreferencesWindow *window = ADW_PREFERENCES_WINDOW (self);

  self->alerts = spw_alert_preferences_new (settings, watchlist);
  adw_preferences_window_add (window, spw_general_preferences_new (settings));
  adw_preferences_window_add (window, self->alerts);
  adw_preferences_window_add (window, spw_guard_preferences_new (settings));
  adw_preferences_window_add (window, spw_server_preferences_new (settings));

  return GTK_WINDOW (self);
}

static void
show_topic (SpwPreferences *self, const char *topic)
{
  AdwPreferencesWindow *window = ADW_PREFERENCES_WINDOW (self);

  if (g_str_equal (topic, "gpu"))
    {
      adw_preferences_window_set_visible_page (window, self->alerts);
      spw_alert_preferences_show_thresholds (SPW_ALERT_PREFERENCES (self->alerts));
    }
  else
    adw_preferences_window_set_visible_page_name (window, g_str_equal (topic, "guard") ? "guard"
                                                                                       : "general");
}

/* Nullable. */
static GtkWindow *
find (GtkApplication *application)
{
  for (GList *item = gtk_application_get_windows (application); item != NULL; item = item->next)
    if (SPW_IS_PREFERENCES (item->data))
      return item->data;

  return NULL;
}

/* @topic is "gpu", "guard" or "indicator", or NULL to leave the page as it is. */
void
spw_preferences_show (GtkApplication *application,
                      GSettings *settings,
                      SpwWatchlist *watchlist,
                      const char *topic)
{
  GtkWindow *parent = gtk_application_get_active_window (application);
  GtkWindow *window = find (application);

  if (window == NULL)
    {
      window = create (application, settings, watchlist);
      gtk_window_set_transient_for (window, parent);
    }

  if (topic != NULL)
    show_topic (SPW_PREFERENCES (window), topic);
  gtk_window_present (window);
}

void
spw_preferences_close (GtkApplication *application)
{
  if (find (application) != NULL)
    gtk_window_destroy (find (application));
}

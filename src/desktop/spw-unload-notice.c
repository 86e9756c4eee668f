/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "desktop/spw-unload-notice.h"

#include <glib/gi18n.h>

#include "desktop/spw-notifications.h"
#include "util/spw-text.h"

static void
unloaded_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autofree char *model = user_data;
  g_autoptr (GError) error = NULL;
  SpwOutcome outcome = spw_source_act_finish (SPW_SOURCE (source), result, &error);
  g_autofree char *body =
      error != NULL ? g_strdup (error->message)
                    : spw_describe_outcome (&(SpwAction){ SPW_ACTION_UNLOAD }, model, outcome);
  g_autoptr (GNotification) notification = spw_notification_new (
      outcome == SPW_OUTCOME_DONE ? _ ("Model unloaded") : _ ("The model is still loaded"), body);

  g_notification_set_default_action (notification, "app.show");
  g_application_send_notification (g_application_get_default (), "unload", notification);
}

void
spw_unload_and_notify (SpwSource *source, const char *server, const char *model)
{
  spw_source_act_async (source, &(SpwAction){ SPW_ACTION_UNLOAD, .server = server, .model = model },
                        unloaded_cb, spw_text_clean (model, SPW_LABEL_MAX));
}

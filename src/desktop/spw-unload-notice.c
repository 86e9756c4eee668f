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
  SpwOutcome outcome = spw_session_proxy_act_finish (result, &error);
  g_autofree char *body =
      error != NULL ? g_strdup (error->message)
                    : spw_describe_outcome (&(SpwAction){ SPW_ACTION_UNLOAD }, model, outcome);

  spw_notifications_send_text ("unload",
                               outcome == SPW_OUTCOME_DONE ? _ ("Model unloaded")
                                                           : _ ("The model is still loaded"),
                               body, "show");
}

void
spw_unload_and_notify (SpwSessionProxy *session, const char *server, const char *model)
{
  spw_session_proxy_act_async (session,
                               &(SpwAction){ SPW_ACTION_UNLOAD, .server = server, .model = model },
                               unloaded_cb, spw_text_clean (model, SPW_LABEL_MAX));
}

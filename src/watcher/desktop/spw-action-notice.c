/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-action-notice.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"
#include "watcher/desktop/spw-notifications.h"

typedef struct
{
  SpwAction action; /* without its texts */
  char *label;
} Request;

static const char *
get_title (SpwActionKind kind, gboolean is_done)
{
  if (kind == SPW_ACTION_UNLOAD)
    return is_done ? _ ("Model unloaded") : _ ("The model is still loaded");
  if (kind == SPW_ACTION_PAUSE)
    return is_done ? _ ("Process paused") : _ ("The process is not paused");

  return is_done ? _ ("Process resumed") : _ ("The process is not resumed");
}

static void
acted_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autofree Request *request = user_data;
  g_autofree char *label = request->label;
  g_autoptr (GError) error = NULL;
  SpwOutcome outcome = spw_session_proxy_act_finish (result, &error);
  g_autofree char *body = error != NULL ? g_strdup (error->message)
                                        : spw_describe_outcome (&request->action, label, outcome);

  spw_notifications_send_text (
      "action", get_title (request->action.kind, outcome == SPW_OUTCOME_DONE), body, "show");
}

/* @action unloads, pauses or resumes. @label names its model or its process. */
void
spw_act_and_notify (SpwSessionProxy *session, const SpwAction *action, const char *label)
{
  Request request = {
    { .kind = action->kind, .stays_unloaded = action->stays_unloaded, .held = action->held },
    spw_text_clean (label, SPW_LABEL_MAX)
  };

  spw_session_proxy_act_async (session, action, acted_cb, g_memdup2 (&request, sizeof request));
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/desktop/spw-action-notice.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "base/spw-text.h"
#include "snapshot/spw-jobs.h"
#include "watcher/desktop/spw-notifications.h"

typedef struct
{
  SpwAction action; /* without what it borrows */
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
  SpwOutcome outcome = spw_source_act_finish (SPW_SOURCE (source), result, &error);
  g_autofree char *body = error != NULL ? g_strdup (error->message)
                                        : spw_describe_outcome (&request->action, label, outcome);

  spw_notifications_send_text (
      "action", get_title (request->action.kind, outcome == SPW_OUTCOME_DONE), body, "show");
}

/* Carries out the app's action @name, which is "unload", "pause" or "resume". */
void
spw_act_and_notify (SpwMonitor *monitor, const char *name, GVariant *target)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);
  Request *request = g_new0 (Request, 1);
  SpwAction *action = &request->action;
  const SpwProcessSample *process = NULL;
  g_autoptr (GArray) jobs = NULL;
  const char *server, *label = SPW_DASH;

  spw_action_kind_parse (name, &action->kind);
  if (action->kind == SPW_ACTION_UNLOAD)
    {
      g_variant_get (target, "(&s&s&s)", NULL, &server, &label);
      *action = spw_action_for_unloading (snapshot, server, label);
    }
  else
    g_variant_get (target, "(&sxx)", NULL, &action->pid, &action->start_ticks);

  if (action->kind != SPW_ACTION_UNLOAD && snapshot != NULL)
    process = spw_snapshot_find_process (snapshot, action->pid);

  if (process != NULL)
    jobs = spw_app_list_jobs (process);
  action->jobs = jobs;

  request->label = spw_text_clean (process != NULL ? process->label : label, SPW_LABEL_MAX);
  spw_source_act_async (spw_monitor_get_source (monitor), action, acted_cb, request);
  action->server = action->model = NULL;
  action->jobs = NULL;
}

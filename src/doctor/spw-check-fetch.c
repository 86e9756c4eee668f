/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "doctor/spw-check-fetch.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "base/spw-text.h"
#include "client/remote/spw-agent-launcher.h"

#define OWN_PREFIX "spillwayctl: "

static char *
explain (const char *host, int status, const char *complaint)
{
  const char *own = strstr (complaint, OWN_PREFIX);

  if (host != NULL && status == SPW_EXIT_USAGE && strstr (complaint, "--help") != NULL)
    /* Translators: %s is a host's name */
    return g_strdup_printf (_ ("Spillway on %s is too old for this. Update it there."), host);
  if (own != NULL && (status == SPW_EXIT_USAGE || status == SPW_EXIT_FAILED))
    return g_strchomp (spw_text_clean (own + strlen (OWN_PREFIX), SPW_TEXT_MAX));

  return spw_agent_launcher_explain (&(SpwAgentLauncher){ (char *) host }, status, complaint);
}

static void
answered_cb (GObject *process, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  g_auto (SpwAgentOutput) output = { 0 };
  g_autofree char *reason = NULL;
  GError *error = NULL;
  GPtrArray *checks;

  if (!spw_agent_output_finish (&output, G_SUBPROCESS (process), result, &error))
    g_task_return_error (task, error);
  else if ((checks = spw_checks_from_json (output.answer)) != NULL)
    g_task_return_pointer (task, checks, (GDestroyNotify) g_ptr_array_unref);
  else
    {
      reason = explain (g_task_get_task_data (task), output.status, output.complaint);
      g_task_return_new_error (task, G_IO_ERROR,
                               output.status == SPW_EXIT_USAGE ? G_IO_ERROR_INVALID_ARGUMENT
                                                               : G_IO_ERROR_FAILED,
                               "%s", reason);
    }
}

void
spw_checks_fetch_async (GSubprocess *process,
                        const char *host,
                        GCancellable *cancellable,
                        GAsyncReadyCallback callback,
                        gpointer user_data)
{
  GTask *task = g_task_new (NULL, cancellable, callback, user_data);
  g_autoptr (GBytes) nothing = g_bytes_new_static ("", 0);

  g_task_set_source_tag (task, spw_checks_fetch_async);
  g_task_set_task_data (task, g_strdup (host), g_free);
  g_subprocess_communicate_async (process, nothing, cancellable, answered_cb, task);
}

GPtrArray *
spw_checks_fetch_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

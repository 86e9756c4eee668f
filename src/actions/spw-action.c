/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "actions/spw-action.h"

#include <glib/gi18n.h>

#include "snapshot/spw-apps.h"
#include "util/spw-format.h"

/* For a GTask that returns its outcome as an int. */
SpwOutcome
spw_outcome_propagate (GAsyncResult *result, GError **error)
{
  gssize outcome = g_task_propagate_int (G_TASK (result), error);

  return outcome > 0 ? (SpwOutcome) outcome : SPW_OUTCOME_FAILED;
}

/* A sentence, for any outcome but failure. @label names the process or the model. */
char *
spw_describe_outcome (const SpwAction *action, const char *label, SpwOutcome outcome)
{
  if (outcome == SPW_OUTCOME_STILL_RUNNING && action->force)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("%s was killed, but is stuck in the kernel. The GPU may have hung."),
                            label);
  if (outcome == SPW_OUTCOME_STILL_RUNNING)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("%s was asked to end, but is still running."), label);
  if (outcome == SPW_OUTCOME_RELOADED)
    /* Translators: %s is a model's name */
    return g_strdup_printf (_ ("A client loaded %s again straight away. Stop that client first."),
                            label);
  if (action->kind == SPW_ACTION_END)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("%s has ended."), label);

  /* Translators: %s is a model's name */
  return g_strdup_printf (_ ("%s is unloaded."), label);
}

/* What the user should know before ending a process, or all those of an app. */
char *
spw_describe_ending (const SpwSnapshot *snapshot, const SpwProcessSample *app)
{
  guint n_members = spw_app_count_members (app);
  GString *text = g_string_new (NULL);
  g_autofree char *size = NULL;
  gint64 held = SPW_UNKNOWN;

  for (guint i = 0; i < n_members; i++)
    held = spw_size_add (held, spw_snapshot_get_held (snapshot, spw_app_get_member (app, i)->pid));
  size = spw_format_size (held);

  if (spw_app_is_compositor (app))
    g_string_append_printf (
        text, "%s ", _ ("It draws the desktop: ending it can close every window and log you out."));
  if (n_members > 1)
    {
      g_string_append_printf (text,
                              ngettext ("It has %u process on this GPU.",
                                        "It has %u processes on this GPU.", n_members),
                              n_members);
      g_string_append_c (text, ' ');
    }

  if (spw_is_known (held))
    /* Translators: %s is a size */
    g_string_append_printf (text, _ ("This frees %s of GPU memory. Unsaved work will be lost."),
                            size);
  else
    g_string_append (text,
                     _ ("How much GPU memory this frees is unknown. Unsaved work will be lost."));

  return g_string_free (text, FALSE);
}

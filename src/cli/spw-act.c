/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-act.h"

#include <glib/gi18n.h>

#include "actions/spw-pause-record.h"
#include "base/platform/spw-loop.h"
#include "base/spw-text.h"
#include "snapshot/spw-jobs.h"

SpwOutcome
spw_act_and_wait (SpwMonitor *monitor, const SpwAction *action, GError **error)
{
  SpwSource *source = spw_monitor_get_source (monitor);
  g_autoptr (GAsyncResult) result = NULL;

  spw_source_act_async (source, action, spw_loop_keep_result, &result);
  return spw_source_act_finish (source, spw_loop_wait_for_result (&result), error);
}

/* Returns how it came out, as a sentence. A failure does not finish the command. @outcome is
 * nullable. */
char *
spw_act_unload (SpwCli *cli, const SpwModelSample *model, SpwOutcome *outcome)
{
  SpwAction action = { .kind = SPW_ACTION_UNLOAD,
                       .server = model->server,
                       .model = model->name,
                       .stays_unloaded = model->stays_unloaded };
  g_autoptr (GError) error = NULL;
  SpwOutcome result = spw_act_and_wait (cli->monitor, &action, &error);

  if (outcome != NULL)
    *outcome = result;

  return error != NULL ? g_strdup (error->message)
                       : spw_describe_outcome (&action, model->name, result);
}

/* Acts, and says how it came out. Only a failure finishes the command. */
SpwOutcome
spw_act_and_tell (SpwCli *cli, const SpwAction *action, const char *label)
{
  g_autoptr (GError) error = NULL;
  SpwOutcome outcome = spw_act_and_wait (cli->monitor, action, &error);
  g_autofree char *sentence =
      outcome != SPW_OUTCOME_FAILED ? spw_describe_outcome (action, label, outcome) : NULL;

  if (outcome == SPW_OUTCOME_FAILED)
    spw_cli_fail (cli, SPW_EXIT_FAILED, "%s", error->message);
  else if (outcome == SPW_OUTCOME_DONE)
    spw_cli_print (cli, "%s", sentence);
  else
    spw_cli_warn (cli, "%s", sentence);

  return outcome;
}

/* The row to act on. With @is_job, @pid can be any of a job's, or the one that stands for it. */
const SpwProcessSample *
spw_act_find_process (const SpwSnapshot *snapshot, gint64 pid, gboolean is_job)
{
  return is_job ? spw_job_find (snapshot, pid) : spw_snapshot_find_process (snapshot, pid);
}

static gboolean
is_left (const SpwProcessSample *process, SpwActionKind kind)
{
  SpwPauseRecord record;

  if (kind == SPW_ACTION_RESUME)
    return process->paused && !spw_pause_record_read (&record, process->pid, process->start_ticks);

  return kind == SPW_ACTION_END || !process->paused;
}

/* A sentence on the rest of the job, if an action on @process alone leaves any; else NULL. */
char *
spw_act_describe_rest (const SpwSnapshot *snapshot,
                       const SpwProcessSample *process,
                       SpwActionKind kind)
{
  g_autoptr (GPtrArray) processes = spw_job_list_processes (snapshot, process->job);
  guint count = 0;

  for (guint i = 0; i < processes->len; i++)
    count += ((SpwProcessSample *) processes->pdata[i])->pid != process->pid &&
             is_left (processes->pdata[i], kind);
  if (count == 0)
    return NULL;

  return g_strdup_printf (
      /* Translators: a number, a command such as “pause”, and a PID */
      ngettext ("%u other process of its job is left. To include it, use “%s --job %d”.",
                "%u other processes of its job are left. To include them, use “%s --job %d”.",
                count),
      count, spw_action_kind_get_type (kind)->name, (int) process->job);
}

/* Waits for the first sample, and returns it. NULL if the command has finished, as it has where the
 * source can do no such thing. */
SpwSnapshot *
spw_act_prepare (SpwCli *cli, SpwActionKind kind)
{
  if (!spw_cli_wait_for_sample (cli))
    return NULL;

  if (spw_source_can_act (spw_monitor_get_source (cli->monitor), kind))
    return spw_snapshot_ref (spw_monitor_get_snapshot (cli->monitor));

  spw_cli_fail (
      cli, SPW_EXIT_USAGE,
      _ ("Nothing can be ended, paused or unloaded in a recording or on a made-up machine."));
  return NULL;
}

/* Ollama's users leave ":latest" out. */
static gboolean
is_called (const SpwModelSample *model, const char *name)
{
  return g_str_has_prefix (model->name, name) &&
         (model->name[strlen (name)] == '\0' ||
          g_str_equal (model->name + strlen (name), ":latest"));
}

static gboolean
is_on_named_server (const SpwModelSample *model, const SpwOptions *options)
{
  g_autofree char *named =
      options->servers != NULL ? spw_server_url_mask (options->servers[0]) : NULL;

  return g_strcmp0 (named, model->server) == 0;
}

/* The one model that @name means. Among several of that name, the first server named decides. */
const SpwModelSample *
spw_act_find_model (SpwCli *cli, const char *name, GError **error)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (cli->monitor);
  g_autofree char *shown = spw_text_clean (name, SPW_LABEL_MAX);
  g_autoptr (GString) hints = g_string_new (NULL);
  const SpwModelSample *found = NULL;
  guint n_found = 0;

  for (guint i = 0; i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);

      if (is_called (model, name) && is_on_named_server (model, &cli->options))
        return model;
      if (is_called (model, name) && n_found++ == 0)
        found = model;
      g_string_append_printf (hints, "\n  %s  %s", model->name, model->server);
    }

  for (guint i = 0; i < snapshot->servers->len; i++)
    if (((SpwServerSample *) snapshot->servers->pdata[i])->problem != NULL)
      g_string_append_printf (hints, "\n  %s",
                              ((SpwServerSample *) snapshot->servers->pdata[i])->problem);

  if (n_found == 1)
    return found;

  if (n_found > 1)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                 /* Translators: a model's name, and a list on the following lines */
                 _ ("Several servers have “%s”; choose one with --server:%s"), shown, hints->str);
  else if (snapshot->servers->len == 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 _ ("No model server was found; name one with --server"));
  else
    /* Translators: a model's name, and a list of the others on the following lines */
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("No server has “%s” loaded.%s"), shown,
                 hints->str);

  return NULL;
}

static gboolean
has_part (const char *name, const char *part, gboolean is_whole)
{
  g_autofree char *folded_name = g_utf8_casefold (name, -1),
                  *folded_part = g_utf8_casefold (part, -1);

  return is_whole ? g_str_equal (folded_name, folded_part)
                  : strstr (folded_name, folded_part) != NULL;
}

/* The different names of the models that have @part in theirs. Nullable. */
static GStrv
list_names (const SpwSnapshot *snapshot, const char *part, gboolean is_whole)
{
  GStrv names = NULL;

  for (guint i = 0; *part != '\0' && i < snapshot->models->len; i++)
    if (has_part (((SpwModelSample *) snapshot->models->pdata[i])->name, part, is_whole))
      spw_words_add (&names, ((SpwModelSample *) snapshot->models->pdata[i])->name);

  return names;
}

/* The same, where @name can also be any part of one model's name, in any case. */
const SpwModelSample *
spw_act_guess_model (SpwCli *cli, const char *name, GError **error)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (cli->monitor);
  g_autofree char *part = g_strstrip (spw_text_clean (name, SPW_TEXT_MAX)), *list = NULL;
  g_auto (GStrv) names = list_names (snapshot, part, TRUE);

  for (guint i = 0; i < snapshot->models->len; i++)
    if (is_called (snapshot->models->pdata[i], name))
      return spw_act_find_model (cli, name, error);

  names = names != NULL ? names : list_names (snapshot, part, FALSE);
  if (names == NULL || names[1] == NULL)
    return spw_act_find_model (cli, names != NULL ? names[0] : name, error);

  list = g_strjoinv ("\n  ", names);
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               /* Translators: a part of a name, and a list of models */
               _ ("“%s” could mean several models, so none was unloaded:\n  %s"), part, list);
  return NULL;
}

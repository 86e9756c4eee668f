/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-prompt.h"

#include <glib/gi18n.h>

#include "snapshot/spw-jobs.h"

typedef struct
{
  SpwAction action; /* owns its texts and its jobs */
  char *label;
  SpwPrompt *prompt; /* once it is under way; NULL again if that goes first */
} Deed;

struct _SpwPrompt
{
  SpwMonitor *monitor;
  GHookFunc changed_cb;
  gpointer user_data;

  char *text;       /* nullable */
  Deed *asked;      /* nullable */
  GPtrArray *begun; /* of Deed, which their callbacks own */
};

static void
deed_free (Deed *self)
{
  g_free ((char *) self->action.server);
  g_free ((char *) self->action.model);
  g_clear_pointer (&self->action.jobs, g_array_unref);
  g_free (self->label);
  g_free (self);
}

SpwPrompt *
spw_prompt_new (SpwMonitor *monitor, GHookFunc changed_cb, gpointer user_data)
{
  SpwPrompt *self = g_new (SpwPrompt, 1);

  *self = (SpwPrompt){ monitor, changed_cb, user_data, .begun = g_ptr_array_new () };
  return self;
}

/* Takes @text and @asked, which are nullable. */
static void
show (SpwPrompt *self, char *text, Deed *asked)
{
  g_free (self->text);
  g_clear_pointer (&self->asked, deed_free);
  self->text = text;
  self->asked = asked;
}

void
spw_prompt_free (SpwPrompt *self)
{
  for (guint i = 0; i < self->begun->len; i++)
    ((Deed *) self->begun->pdata[i])->prompt = NULL;
  g_ptr_array_unref (self->begun);
  show (self, NULL, NULL);
  g_free (self);
}

/* @warning is nullable. */
static void
ask (SpwPrompt *self,
     const SpwAction *action,
     const char *label,
     const char *warning,
     const char *question)
{
  Deed *deed;

  if (!spw_source_can_act (spw_monitor_get_source (self->monitor), action->kind))
    {
      show (
          self,
          g_strdup (_ (
              "Nothing can be ended, paused or unloaded in a recording or on a made-up machine.")),
          NULL);
      return;
    }

  deed = g_new (Deed, 1);
  *deed = (Deed){ *action, g_strdup (label) };
  deed->action.server = g_strdup (action->server);
  deed->action.model = g_strdup (action->model);
  deed->action.jobs = action->jobs != NULL ? g_array_ref (action->jobs) : NULL;
  deed->action.is_confirmed = TRUE;
  show (self, g_strjoin (" ", question, warning, NULL), deed);
}

/* @process is nullable. */
void
spw_prompt_ask_about_process (SpwPrompt *self, SpwActionKind kind, const SpwProcessSample *process)
{
  g_autofree char *warning = NULL, *question = NULL;
  g_autoptr (GArray) jobs = NULL;
  SpwAction action;

  if (process == NULL)
    {
      show (self, g_strdup (_ ("Select a process first, with Tab, the arrow keys or the mouse.")),
            NULL);
      return;
    }

  if (kind == SPW_ACTION_END)
    /* Translators: a program's name and its PID */
    question = g_strdup_printf (_ ("End %s (PID %d)?"), process->label, (int) process->pid);
  else if (kind == SPW_ACTION_PAUSE)
    /* Translators: a program's name and its PID */
    question = g_strdup_printf (_ ("Pause %s (PID %d)?"), process->label, (int) process->pid);
  else
    /* Translators: a program's name and its PID */
    question = g_strdup_printf (_ ("Resume %s (PID %d)?"), process->label, (int) process->pid);

  jobs = spw_app_list_jobs (process);
  action = (SpwAction){ kind, process->pid, process->start_ticks, .jobs = jobs };
  if (kind != SPW_ACTION_RESUME)
    warning = spw_describe_consequences (&action, spw_monitor_get_snapshot (self->monitor));
  ask (self, &action, process->label, warning, question);
}

/* @model is nullable. */
void
spw_prompt_ask_about_model (SpwPrompt *self, const SpwModelSample *model)
{
  g_autofree char *question = NULL;

  if (model == NULL)
    {
      show (self, g_strdup (_ ("No model is selected.")), NULL);
      return;
    }

  /* Translators: a model's name and its server's address */
  question = g_strdup_printf (_ ("Unload %s from %s?"), model->name, model->server);
  ask (self,
       &(SpwAction){ .kind = SPW_ACTION_UNLOAD,
                     .server = model->server,
                     .model = model->name,
                     .stays_unloaded = model->stays_unloaded },
       model->name, NULL, question);
}

/* A question that is open is never replaced, or its answer would go to another. */
static void
tell_outcome (SpwPrompt *self, const Deed *deed, SpwOutcome outcome, const GError *error)
{
  g_autofree char *sentence = NULL;

  if (self->asked != NULL)
    return;

  sentence = error != NULL ? g_strdup (error->message)
                           : spw_describe_outcome (&deed->action, deed->label, outcome);
  show (self, g_strdup (sentence), NULL);
  if (outcome == SPW_OUTCOME_STILL_RUNNING && !deed->action.force)
    ask (self,
         &(SpwAction){ SPW_ACTION_END, deed->action.pid, deed->action.start_ticks, TRUE,
                       deed->action.jobs },
         deed->label, _ ("Force it to end?"), sentence);
  self->changed_cb (self->user_data);
}

static void
acted_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Deed *deed = user_data;
  g_autoptr (GError) error = NULL;
  SpwOutcome outcome = spw_source_act_finish (SPW_SOURCE (source), result, &error);

  if (deed->prompt != NULL)
    {
      g_ptr_array_remove (deed->prompt->begun, deed);
      tell_outcome (deed->prompt, deed, outcome, error);
    }

  deed_free (deed);
}

/* Any key takes a message away, and any but “y” is a no. Returns whether the key was an answer. */
gboolean
spw_prompt_take_key (SpwPrompt *self, int key)
{
  gboolean was_asking = self->asked != NULL;
  Deed *deed = key == 'y' || key == 'Y' ? g_steal_pointer (&self->asked) : NULL;

  show (self, deed != NULL ? g_strdup (_ ("Working on it…")) : NULL, NULL);
  if (deed != NULL)
    {
      deed->prompt = self;
      g_ptr_array_add (self->begun, deed);
      spw_source_act_async (spw_monitor_get_source (self->monitor), &deed->action, acted_cb, deed);
    }

  return was_asking;
}

gboolean
spw_prompt_is_asking (const SpwPrompt *self)
{
  return self->asked != NULL;
}

/* Nullable. */
const char *
spw_prompt_get_text (const SpwPrompt *self)
{
  return self->text;
}

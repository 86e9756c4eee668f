/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-action-dialogs.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-widgets.h"
#include "base/spw-text.h"
#include "snapshot/spw-jobs.h"
#include "snapshot/wording/spw-model-phrases.h"

/* One request of the user's. Each dialog and each action in flight holds a reference. */
typedef struct
{
  GWeakRef window;
  SpwMachine *machine;
  char *label;
  SpwAction action; /* owns its jobs */
} Request;

static void act (Request *self);

static Request *
request_new (GtkWindow *window, SpwMachine *machine, const char *label)
{
  Request *self = g_rc_box_new0 (Request);

  g_weak_ref_init (&self->window, window);
  self->machine = g_object_ref (machine);
  self->label = spw_text_clean (label, SPW_LABEL_MAX);
  return self;
}

static void
request_clear (gpointer data)
{
  Request *self = data;

  g_weak_ref_clear (&self->window);
  g_object_unref (self->machine);
  g_free (self->label);
  g_clear_pointer (&self->action.jobs, g_array_unref);
}

static void
request_unref (gpointer self)
{
  g_rc_box_release_full (self, request_clear);
}

static void
force_cb (Request *self)
{
  self->action.force = TRUE;
  act (self);
}

static void
ask (Request *self, GtkWindow *window, const char *heading, const char *body, gboolean force)
{
  AdwMessageDialog *dialog =
      spw_create_question (window, heading, body, force ? _ ("_Leave Running") : _ ("_Cancel"),
                           force ? _ ("_Force Quit") : _ ("_End"));

  g_object_set_data_full (G_OBJECT (dialog), "spw-request", g_rc_box_acquire (self), request_unref);
  g_signal_connect_swapped (dialog, "response::yes",
                            force ? G_CALLBACK (force_cb) : G_CALLBACK (act), self);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
tell_outcome (Request *self, GtkWindow *window, SpwOutcome outcome, const GError *error)
{
  g_autofree char *sentence = error != NULL
                                  ? g_strdup (error->message)
                                  : spw_describe_outcome (&self->action, self->label, outcome);
  static const char *const failures[SPW_N_ACTIONS] = {
    [SPW_ACTION_END] = N_ ("Could Not End the Process"),
    [SPW_ACTION_UNLOAD] = N_ ("The Model Is Still Loaded"),
    [SPW_ACTION_PAUSE] = N_ ("Could Not Pause the Process"),
    [SPW_ACTION_RESUME] = N_ ("Could Not Resume the Process"),
  };

  if (error == NULL && outcome == SPW_OUTCOME_DONE)
    gtk_widget_activate_action (GTK_WIDGET (window), "win.tell", "s", sentence);
  else if (error == NULL && self->action.kind == SPW_ACTION_END && !self->action.force)
    ask (self, window, _ ("Force It to Quit?"), sentence, TRUE);
  else
    spw_show_message (window, _ (failures[self->action.kind]), sentence);
}

static void
acted_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Request *self = user_data;
  g_autoptr (GtkWindow) window = g_weak_ref_get (&self->window);
  g_autoptr (GError) error = NULL;
  SpwOutcome outcome = spw_source_act_finish (SPW_SOURCE (source), result, &error);

  if (window != NULL && gtk_widget_get_mapped (GTK_WIDGET (window)))
    tell_outcome (self, window, outcome, error);

  request_unref (self);
}

static void
act (Request *self)
{
  spw_source_act_async (spw_machine_get_source (self->machine), &self->action, acted_cb,
                        g_rc_box_acquire (self));
}

/* What tells it from its namesakes, and then what ending it does. */
static char *
describe_ending (const SpwAction *action, const SpwSnapshot *snapshot, const SpwProcessSample *app)
{
  g_autofree char *consequences = spw_describe_consequences (action, snapshot);
  g_autofree char *pid = g_strdup_printf ("PID %" G_GINT64_FORMAT, app->pid);
  g_autofree char *identity = g_strjoin (" · ", pid, app->folder, NULL);

  return g_strjoin ("\n\n", identity, consequences, NULL);
}

/* @app is a process of @snapshot, or the sum of several. All of its jobs are ended. */
void
spw_ask_to_end (GtkWindow *window,
                SpwMachine *machine,
                SpwSnapshot *snapshot,
                const SpwProcessSample *app)
{
  Request *self = request_new (window, machine, app->label);
  /* Translators: %s is a program's name */
  g_autofree char *heading = g_strdup_printf (_ ("End %s?"), app->label);
  g_autofree char *body = NULL;

  self->action = (SpwAction){ SPW_ACTION_END, app->pid, app->start_ticks,
                              .jobs = spw_app_list_jobs (app), .is_confirmed = TRUE };
  body = describe_ending (&self->action, snapshot, app);
  ask (self, window, heading, body, FALSE);
  request_unref (self);
}

/* Pauses or resumes the jobs of @app, as @kind says. It asks nothing, and the watcher refuses
 * to pause a compositor. */
void
spw_signal_for_window (GtkWindow *window,
                       SpwMachine *machine,
                       SpwActionKind kind,
                       const SpwProcessSample *app)
{
  Request *self = request_new (window, machine, app->label);

  self->action = (SpwAction){ kind, app->pid, app->start_ticks, .jobs = spw_app_list_jobs (app) };
  act (self);
  request_unref (self);
}

/* It asks nothing, since no work is lost. */
void
spw_unload_for_window (GtkWindow *window,
                       SpwMachine *machine,
                       const char *server,
                       const char *model)
{
  Request *self = request_new (window, machine, model);
  /* Translators: %s is a model's name */
  g_autofree char *text = g_strdup_printf (_ ("Unloading %s…"), self->label);

  gtk_widget_activate_action (GTK_WIDGET (window), "win.tell", "s", text);
  self->action = spw_action_for_unloading (spw_machine_get_snapshot (machine), server, model);
  act (self);
  request_unref (self);
}

/* Points @button at @action with the floating @target. Returns whether that is a change. */
static gboolean
aim (GtkWidget *button, const char *action, GVariant *target)
{
  GVariant *before = gtk_actionable_get_action_target_value (GTK_ACTIONABLE (button));
  g_autoptr (GVariant) owned = g_variant_ref_sink (target);

  if (before != NULL && g_variant_equal (before, owned) &&
      g_strcmp0 (action, gtk_actionable_get_action_name (GTK_ACTIONABLE (button))) == 0)
    return FALSE;

  /* GTK warns of a target that does not suit the action of the moment. */
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), NULL);
  gtk_actionable_set_action_target_value (GTK_ACTIONABLE (button), owned);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), action);
  return TRUE;
}

/* Points @button at "win.unload" for @model, or hides it if that is NULL or cannot be unloaded. */
void
spw_offer_unload (GtkWidget *button, const SpwModelSample *model)
{
  g_autofree char *label = NULL;

  gtk_widget_set_visible (button, model != NULL && model->can_unload);
  if (model == NULL ||
      !aim (button, "win.unload", g_variant_new ("(ss)", model->server, model->name)))
    return;

  label = spw_describe_unloading (model);
  spw_widget_set_tooltip (button, label);
}

/* Points @button at the action that takes @offer up, or hides it if there is none. */
void
spw_offer_remedy (GtkWidget *button, const SpwOffer *offer)
{
  gtk_widget_set_visible (button, offer->kind != SPW_REMEDY_NONE);
  if (offer->kind == SPW_REMEDY_UNLOAD)
    aim (button, "win.unload", g_variant_new ("(ss)", offer->model->server, offer->model->name));
  else if (offer->kind != SPW_REMEDY_NONE)
    aim (button, offer->kind == SPW_REMEDY_END ? "win.end-process" : "win.pause-process",
         g_variant_new ("(xx)", offer->process->pid, offer->process->start_ticks));
}

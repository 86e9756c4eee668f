/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-machine-view.h"

#include <glib/gi18n.h>
#include <malloc.h>

#include "app/compact/spw-compact-window.h"
#include "app/spw-close-question.h"
#include "app/spw-window.h"
#include "base/spw-format.h"
#include "settings/spw-settings.h"
#include "watcher/desktop/spw-action-notice.h"
#include "watcher/desktop/spw-activation-token.h"

#define TRIM_AFTER_MS 3000

struct _SpwMachineView
{
  GObject parent_instance;

  GtkApplication *application; /* outlives the view */
  GSettings *settings;
  SpwMachine *machine;
  GtkWindow *window; /* the full one or the compact one; NULL while there is none. GTK owns it */

  gboolean stays;      /* after its window, whatever the settings say */
  gboolean is_listed;  /* among the watched hosts */
  gboolean is_hidden;  /* by the tray, so it is watched until it is shown again */
  gboolean is_in_list; /* of machines, whose window keeps it watched as its own would */
  gboolean holds_application;

  /* An action of the app's that waits for the first sample; both are nullable. */
  char *pending_name;
  GVariant *pending_target;
};

static guint closed_signal;
static guint compacting_signal;

G_DEFINE_FINAL_TYPE (SpwMachineView, spw_machine_view, G_TYPE_OBJECT)

static void show_window (SpwMachineView *self, gboolean is_compact);

static void
trim_cb (gpointer user_data)
{
#ifdef __GLIBC__
  malloc_trim (0);
#endif
}

/* Gives freed memory back soon. Building a window and closing one each free megabytes, which glibc
 * would keep. */
static void
trim_soon (void)
{
  g_timeout_add_once (TRIM_AFTER_MS, trim_cb, NULL);
}

/* Whether the machine stays watched when its window closes, or the app exits. */
gboolean
spw_machine_view_outlives_window (SpwMachineView *self)
{
  SpwSource *source = spw_machine_get_source (self->machine);

  if (self->stays || self->is_hidden || self->is_listed ||
      spw_machine_get_state (self->machine)->stays)
    return TRUE;

  return spw_source_is_live (source) &&
         g_settings_get_boolean (self->settings, "run-in-background");
}

/* The app runs while it has a window. Without one it runs only until the watcher has heard of a
 * machine that is to stay, or while the demo plays, which nobody else does. */
static void
update_hold (SpwMachineView *self)
{
  gboolean is_live = spw_source_is_live (spw_machine_get_source (self->machine));
  gboolean holds = (self->stays || self->is_hidden) &&
                   (!is_live || spw_machine_get_snapshot (self->machine) == NULL);

  if (holds && !self->holds_application)
    g_application_hold (G_APPLICATION (self->application));
  else if (!holds && self->holds_application)
    g_application_release (G_APPLICATION (self->application));

  self->holds_application = holds;
}

/* Ends the watching, unless the list of machines or the user's choice keeps it. */
static void
go_on_without_window (SpwMachineView *self)
{
  spw_machine_set_window (self->machine, self->is_in_list, FALSE);
  if (!self->is_in_list && !spw_machine_view_outlives_window (self))
    g_signal_emit (self, closed_signal, 0);
}

static void
window_removed_cb (SpwMachineView *self, GtkWindow *window)
{
  if (window != self->window)
    return;

  self->window = NULL;
  trim_soon ();
  go_on_without_window (self);
}

/* A machine that is taken off the list, and has no window, is no longer watched. */
static void
hosts_changed_cb (SpwMachineView *self)
{
  const char *host = spw_source_get_host (spw_machine_get_source (self->machine));
  gboolean was_listed = self->is_listed;

  self->is_listed = host != NULL && spw_settings_is_listed (self->settings, "watched-hosts", host);
  if (was_listed && !self->is_listed && self->window == NULL)
    g_signal_emit (self, closed_signal, 0);
}

/* Asks, and returns TRUE, if @window is the last to show this machine. Closing it must not end the
 * machine's protection unless the user has chosen that. */
gboolean
spw_machine_view_ask_before_closing (SpwMachineView *self, GtkWindow *window)
{
  gboolean is_shown_elsewhere = window == self->window ? self->is_in_list : self->window != NULL;

  if (is_shown_elsewhere || !spw_source_is_live (spw_machine_get_source (self->machine)) ||
      spw_source_get_host (spw_machine_get_source (self->machine)) != NULL ||
      spw_machine_view_outlives_window (self) ||
      g_settings_get_boolean (self->settings, "close-answered"))
    return FALSE;

  spw_ask_before_closing (window, self->settings);
  return TRUE;
}

/* Only this machine's window is remembered as compact. */
static gboolean
is_this_machine (SpwMachineView *self)
{
  return spw_source_is_live (spw_machine_get_source (self->machine)) &&
         spw_source_get_host (spw_machine_get_source (self->machine)) == NULL;
}

static void
compact_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwMachineView *self = user_data;

  if (is_this_machine (self))
    g_settings_set_boolean (self->settings, "compact", SPW_IS_WINDOW (self->window));
  show_window (self, SPW_IS_WINDOW (self->window));
}

static GtkWindow *
create_window (SpwMachineView *self, gboolean is_compact)
{
  static const GActionEntry entry = { "compact", compact_cb };
  GtkWindow *window =
      is_compact ? spw_compact_window_new (self->application, self->machine)
                 : GTK_WINDOW (spw_window_new (self->application, self->machine, self->settings));

  if (spw_source_get_kind (spw_machine_get_source (self->machine)) != SPW_SOURCE_RECORDING)
    g_action_map_add_action_entries (G_ACTION_MAP (window), &entry, 1, self);
  g_signal_connect_object (window, "close-request",
                           G_CALLBACK (spw_machine_view_ask_before_closing), self,
                           G_CONNECT_SWAPPED);
  return window;
}

/* Returns TRUE if the list of machines has taken the place of its window. */
static gboolean
give_way_to_list (SpwMachineView *self)
{
  gboolean is_list_shown = FALSE;

  g_signal_emit (self, compacting_signal, 0, &is_list_shown);
  if (is_list_shown && self->window != NULL)
    gtk_window_destroy (self->window);

  return is_list_shown;
}

/* It takes the place of a window of the other kind. */
static void
show_window (SpwMachineView *self, gboolean is_compact)
{
  GtkWindow *before = self->window;
  g_autofree char *token = NULL;

  if (is_compact && give_way_to_list (self))
    return;

  token = spw_activation_token_take ();
  spw_machine_set_window (self->machine, TRUE, !is_compact);
  if (before == NULL || SPW_IS_WINDOW (before) == is_compact)
    self->window = create_window (self, is_compact);

  if (token != NULL)
    gtk_window_set_startup_id (self->window, token);
  gtk_window_present (self->window);
  self->is_hidden = FALSE;
  update_hold (self);
  if (before != NULL && before != self->window)
    gtk_window_destroy (before);
  trim_soon ();
}

static void
updated_cb (SpwMachineView *self)
{
  g_autofree char *name = g_steal_pointer (&self->pending_name);
  g_autoptr (GVariant) target = g_steal_pointer (&self->pending_target);

  if (name != NULL)
    spw_machine_view_act (self, name, target);
  update_hold (self);
}

/* Only the full window can show a freeze. */
static void
frozen_cb (SpwMachineView *self)
{
  gboolean is_compact =
      spw_machine_view_is_compact (self) || (self->window == NULL && self->is_in_list);

  if (is_compact && spw_machine_get_snapshot (self->machine) == NULL)
    show_window (self, FALSE);
}

static void
spw_machine_view_dispose (GObject *object)
{
  SpwMachineView *self = SPW_MACHINE_VIEW (object);

  if (self->window != NULL)
    gtk_window_destroy (g_steal_pointer (&self->window));
  if (self->holds_application)
    g_application_release (G_APPLICATION (self->application));
  self->holds_application = FALSE;
  g_clear_pointer (&self->pending_name, g_free);
  g_clear_pointer (&self->pending_target, g_variant_unref);
  g_clear_object (&self->machine);
  g_clear_object (&self->settings);

  G_OBJECT_CLASS (spw_machine_view_parent_class)->dispose (object);
}

static void
spw_machine_view_class_init (SpwMachineViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = spw_machine_view_dispose;

  closed_signal = g_signal_new ("closed", SPW_TYPE_MACHINE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 0);
  compacting_signal = g_signal_new ("compacting", SPW_TYPE_MACHINE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL,
                                    NULL, NULL, G_TYPE_BOOLEAN, 0);
}

static void
spw_machine_view_init (SpwMachineView *self)
{
}

/* There is no window until one is presented. */
SpwMachineView *
spw_machine_view_new (GtkApplication *application, SpwMachine *machine, GSettings *settings)
{
  SpwMachineView *self = g_object_new (SPW_TYPE_MACHINE_VIEW, NULL);

  self->application = application;
  self->machine = g_object_ref (machine);
  self->settings = g_object_ref (settings);

  g_signal_connect_object (machine, "updated", G_CALLBACK (updated_cb), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (machine, "frozen", G_CALLBACK (frozen_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (application, "window-removed", G_CALLBACK (window_removed_cb), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (settings, "changed::watched-hosts", G_CALLBACK (hosts_changed_cb), self,
                           G_CONNECT_SWAPPED);
  hosts_changed_cb (self);

  return self;
}

SpwMachine *
spw_machine_view_get_machine (SpwMachineView *self)
{
  return self->machine;
}

static gboolean
prefers_compact (SpwMachineView *self)
{
  if (self->window != NULL)
    return !SPW_IS_WINDOW (self->window);

  return is_this_machine (self) && g_settings_get_boolean (self->settings, "compact");
}

/* @gpu is an id or an index, or NULL to leave the choice as it is. Only the full window can show
 * one, or a freeze. */
void
spw_machine_view_present (SpwMachineView *self, const char *gpu)
{
  g_return_if_fail (SPW_IS_MACHINE_VIEW (self));

  show_window (self,
               gpu == NULL && !spw_machine_has_freeze (self->machine) && prefers_compact (self));
  if (gpu != NULL)
    spw_window_select_gpu (SPW_WINDOW (self->window), gpu);
}

void
spw_machine_view_present_history (SpwMachineView *self, const char *gpu)
{
  g_return_if_fail (SPW_IS_MACHINE_VIEW (self));

  show_window (self, FALSE);
  spw_window_show_history (SPW_WINDOW (self->window), gpu);
}

/* Shows the full window, whichever kind the user had last. */
void
spw_machine_view_expand (SpwMachineView *self)
{
  g_return_if_fail (SPW_IS_MACHINE_VIEW (self));

  if (is_this_machine (self))
    g_settings_set_boolean (self->settings, "compact", FALSE);
  show_window (self, FALSE);
}

gboolean
spw_machine_view_has_window (SpwMachineView *self)
{
  return self->window != NULL;
}

/* Whether it has a compact window of its own. */
gboolean
spw_machine_view_is_compact (SpwMachineView *self)
{
  return self->window != NULL && !SPW_IS_WINDOW (self->window);
}

/* Tells it whether the list of machines is open. It may emit ::closed. */
void
spw_machine_view_set_in_list (SpwMachineView *self, gboolean is_in_list)
{
  g_return_if_fail (SPW_IS_MACHINE_VIEW (self));

  /* The list has no recordings. */
  if (self->is_in_list == is_in_list ||
      spw_source_get_kind (spw_machine_get_source (self->machine)) == SPW_SOURCE_RECORDING)
    return;

  self->is_in_list = is_in_list;
  if (is_in_list)
    self->is_hidden = FALSE;
  update_hold (self);
  if (self->window == NULL)
    go_on_without_window (self);
}

/* Carries out the app's action "unload", "pause", "resume" or "end". Ending asks first, in the
 * window. */
void
spw_machine_view_act (SpwMachineView *self, const char *name, GVariant *target)
{
  gint64 pid, start_ticks;

  if (spw_machine_get_snapshot (self->machine) == NULL)
    {
      g_free (self->pending_name);
      g_clear_pointer (&self->pending_target, g_variant_unref);
      self->pending_name = g_strdup (name);
      self->pending_target = g_variant_ref (target);
      spw_machine_view_present (self, NULL);
    }
  else if (g_str_equal (name, "end"))
    {
      g_variant_get (target, "(&sxx)", NULL, &pid, &start_ticks);
      show_window (self, FALSE);
      gtk_widget_activate_action (GTK_WIDGET (self->window), "win.end-process", "(xx)", pid,
                                  start_ticks);
    }
  else
    spw_act_and_notify (spw_machine_get_monitor (self->machine), name, target);
}

gboolean
spw_machine_view_is_watched_host (SpwMachineView *self)
{
  return self->is_listed;
}

/* Closes its window, if it has one, and leaves the machine watched. */
void
spw_machine_view_hide (SpwMachineView *self)
{
  g_return_if_fail (SPW_IS_MACHINE_VIEW (self));

  self->is_hidden = TRUE;
  update_hold (self);
  if (self->window != NULL)
    gtk_window_destroy (self->window);
}

/* Shows the window, or closes it and leaves the machine watched. */
void
spw_machine_view_toggle_window (SpwMachineView *self)
{
  g_return_if_fail (SPW_IS_MACHINE_VIEW (self));

  if (self->window == NULL)
    spw_machine_view_present (self, NULL);
  else
    spw_machine_view_hide (self);
}

/* Keeps the machine watched from now on, until the user quits. */
void
spw_machine_view_stay_in_background (SpwMachineView *self)
{
  g_return_if_fail (SPW_IS_MACHINE_VIEW (self));

  self->stays = TRUE;
  spw_machine_stay_in_background (self->machine);
  update_hold (self);
}

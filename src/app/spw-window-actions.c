/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "app/doctor/spw-doctor-window.h"
#include "app/spw-action-dialogs.h"
#include "app/spw-connect-window.h"
#include "app/spw-window-private.h"
#include "app/widgets/spw-compat.h"
#include "settings/spw-settings.h"
#include "snapshot/spw-model-name.h"

static void
copy_cb (GSimpleAction *action, GVariant *text, gpointer self)
{
  spw_copy_text (SPW_WINDOW (self)->toasts, g_variant_get_string (text, NULL));
}

static void
tell_cb (GSimpleAction *action, GVariant *text, gpointer self)
{
  spw_show_toast (SPW_WINDOW (self)->toasts, g_variant_get_string (text, NULL));
}

static void
replay_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  SpwSource *source = spw_machine_get_source (SPW_WINDOW (self)->machine);

  if (!spw_source_is_live (source))
    spw_source_start (source, SPW_PACE_STEADY);
}

static void
unload_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  const char *server, *model;

  g_variant_get (parameter, "(&s&s)", &server, &model);
  spw_unload_for_window (self, SPW_WINDOW (self)->machine, server, model);
}

/* The process that the "(xx)" @target names. If it has gone, says so and returns NULL. */
static const SpwProcessSample *
find_process (SpwWindow *self, GVariant *target)
{
  const SpwSnapshot *snapshot = spw_machine_get_snapshot (self->machine);
  const SpwProcessSample *process;
  gint64 pid, start_ticks;

  g_variant_get (target, "(xx)", &pid, &start_ticks);
  process = snapshot != NULL ? spw_snapshot_find_process (snapshot, pid) : NULL;
  if (process != NULL && spw_process_sample_has_start (process, start_ticks))
    return process;

  spw_show_toast (self->toasts, _ ("That process no longer uses a GPU"));
  return NULL;
}

static void
end_process_cb (GSimpleAction *action, GVariant *target, gpointer self)
{
  SpwMachine *machine = SPW_WINDOW (self)->machine;
  const SpwProcessSample *process = find_process (self, target);

  if (process != NULL)
    spw_ask_to_end (self, machine, spw_machine_get_snapshot (machine), process->app);
}

static void
pause_process_cb (GSimpleAction *action, GVariant *target, gpointer self)
{
  const SpwProcessSample *process = find_process (self, target);

  if (process != NULL)
    spw_signal_for_window (self, SPW_WINDOW (self)->machine, SPW_ACTION_PAUSE, process);
}

static void
resume_paused_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  SpwMachine *machine = SPW_WINDOW (self)->machine;
  const SpwProcessSample *process = spw_machine_find_paused_by_guard (machine);

  if (process != NULL)
    spw_signal_for_window (self, machine, SPW_ACTION_RESUME, process);
}

static void
select_gpu_cb (GSimpleAction *action, GVariant *index, gpointer self)
{
  GtkSingleSelection *selection = SPW_WINDOW (self)->selection;

  if ((guint) g_variant_get_int32 (index) < g_list_model_get_n_items (G_LIST_MODEL (selection)))
    gtk_single_selection_set_selected (selection, g_variant_get_int32 (index));
}

static void
search_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  adw_view_stack_set_visible_child_name (SPW_WINDOW (self)->pages, "now");
  spw_process_list_start_search (spw_now_page_get_processes (SPW_WINDOW (self)->now_page));
}

static void
change_pace_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  double interval_s = spw_monitor_scale_interval (
      spw_machine_get_monitor (SPW_WINDOW (self)->machine),
      g_str_equal (g_action_get_name (G_ACTION (action)), "faster") ? 0.5 : 2);
  /* Translators: %g is a number of seconds */
  g_autofree char *text = g_strdup_printf (_ ("Refreshing every %g s"), interval_s);

  spw_show_toast (SPW_WINDOW (self)->toasts, text);
}

static void
pause_cb (GSimpleAction *action, GVariant *state, gpointer self)
{
  if (SPW_WINDOW (self)->player != NULL)
    {
      spw_player_toggle (SPW_WINDOW (self)->player);
      return;
    }

  g_simple_action_set_state (action, state);
  spw_window_set_paused (self, g_variant_get_boolean (state));
}

static void
open_file (GFile *file, gpointer user_data)
{
  if (file != NULL && g_file_peek_path (file) != NULL)
    g_application_open (g_application_get_default (), &file, 1, "");
}

static void
open_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  spw_compat_choose_file (self, GTK_FILE_CHOOSER_ACTION_OPEN, _ ("Open Recording"), NULL, open_file,
                          NULL);
}

static gboolean
drop_cb (SpwWindow *self, const GValue *value)
{
  const char *path = g_file_peek_path (g_value_get_object (value));

  if (path == NULL || !(spw_is_model_file (path) || g_file_test (path, G_FILE_TEST_IS_DIR)))
    open_file (g_value_get_object (value), NULL);
  else if (gtk_single_selection_get_selected_item (self->selection) == NULL)
    spw_show_toast (self->toasts, _ ("There is no GPU to judge the model against"));
  else
    {
      adw_view_stack_set_visible_child_name (self->pages, "models");
      spw_models_page_show_file (self->models_page, path);
    }

  return TRUE;
}

static void
connect_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  spw_connect_window_show (self, SPW_WINDOW (self)->settings, NULL);
}

static void
edit_connection_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwWindow *self = user_data;

  spw_connect_window_show (GTK_WINDOW (self), self->settings,
                           spw_machine_get_launcher (self->machine));
}

static void
reconnect_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  SpwWindow *self = user_data;

  adw_status_page_set_description (self->lost_page, _ ("Connecting…"));
  spw_machine_request (self->machine, "reconnect");
}

static void
doctor_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  spw_doctor_window_show (self, SPW_WINDOW (self)->machine);
}

/* For "shortcuts" and "help", each a window that needs no code. */
static void
show_reference_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  g_autofree char *path =
      g_strdup_printf (APP_PATH "/ui/spw-%s.ui", g_action_get_name (G_ACTION (action)));
  g_autoptr (GtkBuilder) builder = gtk_builder_new_from_resource (path);
  GtkWindow *window = GTK_WINDOW (gtk_builder_get_object (builder, "window"));

  gtk_widget_insert_action_group (GTK_WIDGET (window), "app",
                                  G_ACTION_GROUP (gtk_window_get_application (self)));
  gtk_window_set_transient_for (window, self);
  gtk_window_present (window);
}

static void
keep_watching_cb (GSimpleAction *action, GVariant *state, gpointer self)
{
  const SpwAgentLauncher *launcher = spw_machine_get_launcher (SPW_WINDOW (self)->machine);

  spw_settings_watch_host (SPW_WINDOW (self)->settings, launcher->host,
                           g_variant_get_boolean (state) ? launcher->command : NULL);
}

static void
hosts_changed_cb (SpwWindow *self)
{
  if (self->machine != NULL)
    g_simple_action_set_state (
        G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), "keep-watching")),
        g_variant_new_boolean (
            spw_settings_is_listed (self->settings, "watched-hosts",
                                    spw_source_get_host (spw_machine_get_source (self->machine)))));
}

static void
add_host_actions (SpwWindow *self)
{
  static const GActionEntry entries[] = {
    { "keep-watching", NULL, NULL, "false", keep_watching_cb },
    { "edit-connection", edit_connection_cb },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  g_signal_connect_object (self->settings, "changed::watched-hosts", G_CALLBACK (hosts_changed_cb),
                           self, G_CONNECT_SWAPPED);
  hosts_changed_cb (self);
}

static void
enable_if_possible (SpwWindow *self, const char *name, SpwActionKind kind)
{
  g_simple_action_set_enabled (
      G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), name)),
      spw_source_can_act (spw_machine_get_source (self->machine), kind) ||
          spw_monitor_is_demo (spw_machine_get_monitor (self->machine)));
}

/* What can be done is known only once the watcher has answered. The demo shows its buttons as they
 * would be, and a press says that nothing there is real. */
static void
enable_remedies (SpwWindow *self)
{
  enable_if_possible (self, "unload", SPW_ACTION_UNLOAD);
  enable_if_possible (self, "end-process", SPW_ACTION_END);
  enable_if_possible (self, "pause-process", SPW_ACTION_PAUSE);
}

void
spw_window_add_actions (SpwWindow *self)
{
  static const GActionEntry entries[] = {
    { "copy", copy_cb, "s" },
    { "tell", tell_cb, "s" },
    { "replay", replay_cb },
    { "unload", unload_cb, "(ss)" },
    { "end-process", end_process_cb, "(xx)" },
    { "pause-process", pause_process_cb, "(xx)" },
    { "resume-paused", resume_paused_cb },
    { "select-gpu", select_gpu_cb, "i" },
    { "search", search_cb },
    { "faster", change_pace_cb },
    { "slower", change_pace_cb },
    { "pause", NULL, NULL, "false", pause_cb },
    { "open", open_cb },
    { "connect", connect_cb },
    { "reconnect", reconnect_cb },
    { "doctor", doctor_cb },
    { "shortcuts", show_reference_cb },
    { "help", show_reference_cb },
  };
  GtkDropTarget *drop = gtk_drop_target_new (G_TYPE_FILE, GDK_ACTION_COPY);

  g_signal_connect_swapped (drop, "drop", G_CALLBACK (drop_cb), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drop));

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  g_simple_action_set_enabled (
      G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), "doctor")),
      spw_source_is_live (spw_machine_get_source (self->machine)));
  enable_remedies (self);
  g_signal_connect_swapped (self->machine, "updated", G_CALLBACK (enable_remedies), self);
  if (spw_source_get_host (spw_machine_get_source (self->machine)) != NULL)
    add_host_actions (self);
}

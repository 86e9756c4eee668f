/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/processes/spw-process-actions.h"

#include <glib/gi18n.h>

#include "app/processes/spw-list-columns.h"
#include "app/processes/spw-process-details.h"
#include "app/spw-action-dialogs.h"
#include "app/widgets/spw-widgets.h"
#include "snapshot/spw-apps.h"

typedef struct
{
  GtkWidget *owner; /* owns this and the view */
  GtkColumnView *view;
  SpwMachine *machine;
  GSimpleActionGroup *group;
} Actions;

static SpwProcess *
get_selected (Actions *self)
{
  return gtk_single_selection_get_selected_item (
      GTK_SINGLE_SELECTION (gtk_column_view_get_model (self->view)));
}

static GtkWindow *
get_window (Actions *self)
{
  return GTK_WINDOW (gtk_widget_get_root (self->owner));
}

static const SpwModelSample *
find_model (SpwProcess *process)
{
  return spw_app_find_model (spw_process_get_row (process)->process,
                             spw_process_get_snapshot (process));
}

static void
details_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  spw_process_details_show (get_window (self), ((Actions *) self)->machine, get_selected (self));
}

static void
end_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  spw_ask_to_end (get_window (self), ((Actions *) self)->machine,
                  spw_process_get_snapshot (get_selected (self)),
                  spw_process_get_row (get_selected (self))->process);
}

/* For "pause" and "resume". */
static void
signal_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  SpwActionKind kind;

  if (spw_action_kind_parse (g_action_get_name (G_ACTION (action)), &kind))
    spw_signal_for_window (get_window (self), ((Actions *) self)->machine, kind,
                           spw_process_get_row (get_selected (self))->process);
}

static void
unload_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  const SpwModelSample *model = find_model (get_selected (self));

  if (model != NULL)
    gtk_widget_activate_action (((Actions *) self)->owner, "win.unload", "(ss)", model->server,
                                model->name);
}

/* Cells with tabs between them, for a bug report or a spreadsheet. */
static void
copy_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  static const SpwSortKey keys[] = { SPW_SORT_NAME, SPW_SORT_PID, SPW_SORT_USER, SPW_SORT_VRAM,
                                     SPW_SORT_GTT };
  const SpwRow *row = spw_process_get_row (get_selected (self));
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      g_autofree char *cell = spw_row_format (row, keys[i]);

      g_string_append_printf (text, "%s\t", cell);
    }

  g_string_append (text, row->process->command != NULL ? row->process->command : "");
  gtk_widget_activate_action (((Actions *) self)->owner, "win.copy", "s", text->str);
}

static void
enable (Actions *self, const char *name, gboolean enabled)
{
  g_simple_action_set_enabled (
      G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self->group), name)), enabled);
}

static void
update_actions (Actions *self)
{
  SpwProcess *process = get_selected (self);

  enable (self, "details", process != NULL);
  enable (self, "copy", process != NULL);
  enable (self, "menu", process != NULL);
  enable (self, "end",
          process != NULL &&
              spw_source_can_act (spw_machine_get_source (self->machine), SPW_ACTION_END));
  enable (self, "pause",
          process != NULL &&
              spw_source_can_act (spw_machine_get_source (self->machine), SPW_ACTION_PAUSE));
  enable (self, "resume",
          process != NULL &&
              spw_source_can_act (spw_machine_get_source (self->machine), SPW_ACTION_RESUME));
  enable (self, "unload",
          process != NULL &&
              spw_source_can_act (spw_machine_get_source (self->machine), SPW_ACTION_UNLOAD) &&
              find_model (process) != NULL);
}

/* Not at once: the chosen item's action is still to be looked up through the menu's parent. */
static void
menu_closed_cb (GtkWidget *popover)
{
  g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, G_SOURCE_FUNC (spw_widget_unparent_once),
                   g_object_ref (popover), g_object_unref);
}

static void
show_menu (Actions *self, const graphene_point_t *place)
{
  g_autoptr (GMenu) menu = g_menu_new ();
  GtkWidget *popover;

  update_actions (self);
  g_menu_append (menu, _ ("_Details"), "process.details");
  g_menu_append (menu, _ ("_Copy"), "process.copy");
  if (find_model (get_selected (self)) != NULL)
    g_menu_append (menu, _ ("_Unload Model"), "process.unload");
  if (spw_process_get_row (get_selected (self))->process->paused)
    g_menu_append (menu, _ ("_Resume"), "process.resume");
  else
    g_menu_append (menu, _ ("_Pause"), "process.pause");
  g_menu_append (menu, _ ("_End…"), "process.end");

  popover = gtk_popover_menu_new_from_model (G_MENU_MODEL (menu));
  gtk_widget_set_parent (popover, self->owner);
  gtk_widget_set_halign (popover, GTK_ALIGN_START);
  gtk_popover_set_has_arrow (GTK_POPOVER (popover), FALSE);
  gtk_popover_set_pointing_to (GTK_POPOVER (popover),
                               &(GdkRectangle){ (int) place->x, (int) place->y, 1, 1 });
  g_signal_connect (popover, "closed", G_CALLBACK (menu_closed_cb), NULL);
  g_signal_connect_object (self->owner, "unmap", G_CALLBACK (spw_widget_unparent_once), popover,
                           G_CONNECT_SWAPPED);
  gtk_popover_popup (GTK_POPOVER (popover));
}

static void
menu_cb (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  GtkWidget *focus = gtk_window_get_focus (get_window (self));
  graphene_point_t place;

  if (focus != NULL && gtk_widget_compute_point (focus, ((Actions *) self)->owner,
                                                 &GRAPHENE_POINT_INIT (48, 24), &place))
    show_menu (self, &place);
}

static void
pressed_cb (Actions *self, int n_presses, double x, double y, GtkGesture *gesture)
{
  guint position = spw_list_columns_pick (self->view, x, y);
  graphene_point_t place;

  if (position == GTK_INVALID_LIST_POSITION ||
      !gtk_widget_compute_point (GTK_WIDGET (self->view), self->owner, &GRAPHENE_POINT_INIT (x, y),
                                 &place))
    return;

  gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_CLAIMED);
  gtk_selection_model_select_item (gtk_column_view_get_model (self->view), position, TRUE);
  show_menu (self, &place);
}

static void
activate_cb (Actions *self, guint position)
{
  gtk_selection_model_select_item (gtk_column_view_get_model (self->view), position, TRUE);
  details_cb (NULL, NULL, self);
}

static void
add_controllers (Actions *self)
{
  static const char *const keys[][2] = {
    { "Delete", "process.end" },
    { "<Control>c", "process.copy" },
    { "<Control>u", "process.unload" },
    { "<Shift>F10|Menu", "process.menu" },
  };
  GtkEventController *shortcuts = gtk_shortcut_controller_new ();
  GtkGesture *click = gtk_gesture_click_new ();

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    gtk_shortcut_controller_add_shortcut (
        GTK_SHORTCUT_CONTROLLER (shortcuts),
        gtk_shortcut_new (gtk_shortcut_trigger_parse_string (keys[i][0]),
                          gtk_named_action_new (keys[i][1])));

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), GDK_BUTTON_SECONDARY);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (pressed_cb), self);
  gtk_widget_add_controller (GTK_WIDGET (self->view), shortcuts);
  gtk_widget_add_controller (GTK_WIDGET (self->view), GTK_EVENT_CONTROLLER (click));
}

static void
actions_free (gpointer data)
{
  Actions *self = data;

  g_object_unref (self->machine);
  g_object_unref (self->group);
  g_free (self);
}

/* @owner is an ancestor of @view, whose model is a GtkSingleSelection. */
void
spw_process_actions_install (GtkWidget *owner, GtkColumnView *view, SpwMachine *machine)
{
  static const GActionEntry entries[] = {
    { "details", details_cb }, { "copy", copy_cb },    { "unload", unload_cb }, { "end", end_cb },
    { "menu", menu_cb },       { "pause", signal_cb }, { "resume", signal_cb },
  };
  Actions *self = g_new (Actions, 1);

  *self = (Actions){ owner, view, g_object_ref (machine), g_simple_action_group_new () };
  g_object_set_data_full (G_OBJECT (owner), "spw-process-actions", self, actions_free);
  g_action_map_add_action_entries (G_ACTION_MAP (self->group), entries, G_N_ELEMENTS (entries),
                                   self);
  gtk_widget_insert_action_group (owner, "process", G_ACTION_GROUP (self->group));
  g_signal_connect_swapped (gtk_column_view_get_model (view), "notify::selected-item",
                            G_CALLBACK (update_actions), self);
  g_signal_connect_swapped (view, "activate", G_CALLBACK (activate_cb), self);
  add_controllers (self);
  update_actions (self);
}

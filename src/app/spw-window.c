/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-window.h"

#include <glib/gi18n.h>

#include "app/details/spw-details-page.h"
#include "app/now/spw-gpu-picker.h"
#include "app/now/spw-graph-history.h"
#include "app/now/spw-now-page.h"
#include "app/spw-window-private.h"
#include "snapshot/wording/spw-phrases.h"

/* At the usual size of text. */
#define NARROW_UNDER_PX 680
#define WIDE_FROM_PX 860

#define OFFSET_KEY "spw-scroll-offset"

enum
{
  PROP_NARROW = 1,
  PROP_WIDE,
  N_PROPS
};

static GParamSpec *props[N_PROPS];

G_DEFINE_FINAL_TYPE (SpwWindow, spw_window, ADW_TYPE_APPLICATION_WINDOW)

static void
set_flag (SpwWindow *self, guint id, gboolean *flag, gboolean value)
{
  if (*flag == value)
    return;

  *flag = value;
  g_object_notify_by_pspec (G_OBJECT (self), props[id]);
}

static void
adapt_to_width (SpwWindow *self, double width)
{
  int dpi_1024;
  double scale;

  g_object_get (gtk_widget_get_settings (GTK_WIDGET (self)), "gtk-xft-dpi", &dpi_1024, NULL);
  scale = MAX (dpi_1024 / (96.0 * 1024), 1);
  set_flag (self, PROP_NARROW, &self->narrow, width < NARROW_UNDER_PX * scale);
  set_flag (self, PROP_WIDE, &self->wide, width >= WIDE_FROM_PX * scale);
}

/* The pages share one scrolled window, and each keeps its own place in it. The new page has yet to
 * be measured, so the range is stretched until it is. */
static void
page_changed_cb (SpwWindow *self)
{
  GtkWidget *page = adw_view_stack_get_visible_child (self->pages);
  int offset;

  if (self->machine == NULL || page == NULL)
    return;

  g_object_set_data (G_OBJECT (self->page), OFFSET_KEY,
                     GINT_TO_POINTER ((int) gtk_adjustment_get_value (self->scrolling)));
  self->page = page;
  offset = GPOINTER_TO_INT (g_object_get_data (G_OBJECT (page), OFFSET_KEY));
  gtk_adjustment_set_upper (self->scrolling,
                            offset + gtk_adjustment_get_page_size (self->scrolling));
  gtk_adjustment_set_value (self->scrolling, offset);
}

static gboolean
shows_monitor (SpwWindow *self, const char *page)
{
  return g_strcmp0 (page, "monitor") == 0;
}

static void
adapt_cb (gpointer user_data)
{
  SpwWindow *self = user_data;

  self->adapt_id = 0;
  if (gtk_adjustment_get_page_size (self->width) > 0)
    adapt_to_width (self, gtk_adjustment_get_page_size (self->width));

  gtk_widget_set_visible (self->bottom_switcher,
                          shows_monitor (self, gtk_stack_get_visible_child_name (self->stack)) &&
                              adw_view_switcher_title_get_title_visible (self->switcher_title));
}

/* Stands in for AdwBreakpoint, which is new in 1.4. The layout cannot change while it is being
 * allocated, which is when this is called. */
static void
adapt_soon (SpwWindow *self)
{
  if (self->adapt_id == 0 && self->machine != NULL)
    self->adapt_id = g_idle_add_once (adapt_cb, self);
}

/* @text is NULL to hide it. @button and @action are NULL for no button. */
static void
show_banner (SpwWindow *self, const char *text, const char *button, const char *action)
{
  if (text != NULL)
    gtk_label_set_label (self->banner_label, text);
  if (button != NULL)
    {
      gtk_button_set_label (self->banner_button, button);
      gtk_actionable_set_action_name (GTK_ACTIONABLE (self->banner_button), action);
    }

  gtk_widget_set_visible (GTK_WIDGET (self->banner_button), button != NULL);
  gtk_revealer_set_reveal_child (self->banner, text != NULL);
}

static void
show_status (SpwWindow *self, AdwStatusPage *page, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text != NULL ? text : "", -1);

  adw_status_page_set_description (page, markup);
  gtk_widget_set_visible (GTK_WIDGET (page), TRUE);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (page));
}

/* The one that was last looked at, else the discrete one with the most memory. */
static guint
choose_first_gpu (SpwWindow *self, const SpwSnapshot *snapshot)
{
  g_autofree char *last = g_settings_get_string (self->settings, "selected-gpu");
  guint best = 0;

  if (spw_snapshot_find_device (snapshot, last, &best))
    return best;

  for (guint i = 1; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = snapshot->devices->pdata[i],
                            *other = snapshot->devices->pdata[best];

      if (device->integrated != other->integrated ? other->integrated
                                                  : device->capacity > other->capacity)
        best = i;
    }

  return best;
}

/* The banner says whose figures these are, unless they are this computer's. */
static void
show_origin (SpwWindow *self)
{
  if (spw_monitor_is_demo (spw_machine_get_monitor (self->machine)))
    show_banner (self, _ ("This is a demo: the figures are made up"), NULL, NULL);
  else
    show_banner (self, spw_source_get_title (spw_machine_get_source (self->machine)), NULL, NULL);
}

/* For the first sample that has a GPU. */
static void
begin (SpwWindow *self, const SpwSnapshot *snapshot)
{
  g_autoptr (GPtrArray) devices =
      spw_monitor_list_devices (spw_machine_get_monitor (self->machine), NULL);

  gtk_single_selection_set_selected (self->selection, choose_first_gpu (self, snapshot));
  for (guint i = 0; i < devices->len; i++)
    spw_fill_graphs_from_history (self->machine, devices->pdata[i]);
}

static void
restarted_cb (SpwWindow *self)
{
  spw_show_toast (self->toasts, _ ("Watching had stopped, and was started again"));
}

static void
updated_cb (SpwWindow *self)
{
  const SpwSnapshot *snapshot = spw_machine_get_snapshot (self->machine);
  g_autofree char *wanted = g_steal_pointer (&self->wanted_gpu);

  if (self->is_paused)
    return;

  show_origin (self);

  if (snapshot->devices->len == 0)
    {
      g_autofree char *why = spw_describe_problems (snapshot, NULL);

      show_status (
          self, spw_snapshot_get_loss (snapshot) != NULL ? self->lost_page : self->empty_page, why);
      spw_model_list_show (self->lone_models, snapshot);
    }
  else
    {
      if (!self->has_chosen_gpu)
        begin (self, snapshot);
      self->has_chosen_gpu = TRUE;
      gtk_stack_set_visible_child_name (self->stack, "monitor");
      gtk_widget_set_visible (GTK_WIDGET (self->lost_page), FALSE);
    }

  if (wanted != NULL)
    spw_window_select_gpu (self, wanted);
}

static void
ended_cb (SpwWindow *self, const GError *error)
{
  if (error != NULL && spw_source_is_live (spw_machine_get_source (self->machine)))
    show_status (self, self->lost_page, error->message);
  else if (error != NULL && spw_machine_get_snapshot (self->machine) == NULL)
    show_status (self, self->error_page, error->message);
  else if (error != NULL)
    show_banner (self, error->message, _ ("_Play Again"), "win.replay");
  else
    show_banner (self,
                 spw_monitor_is_demo (spw_machine_get_monitor (self->machine))
                     ? _ ("The demo has ended")
                     : _ ("The recording has ended"),
                 _ ("_Play Again"), "win.replay");
}

/* Only the picture stands still, on copies of the devices: the watching and its alerts go on. */
void
spw_window_set_paused (SpwWindow *self, gboolean is_paused)
{
  GListModel *devices = spw_machine_get_devices (self->machine);
  g_autoptr (GListStore) frozen = g_list_store_new (SPW_TYPE_DEVICE);
  guint selected = gtk_single_selection_get_selected (self->selection);

  for (guint i = 0; is_paused && i < g_list_model_get_n_items (devices); i++)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (devices, i);
      g_autoptr (SpwDevice) copy = spw_device_freeze (device);

      g_list_store_append (frozen, copy);
    }

  self->is_paused = is_paused;
  gtk_single_selection_set_model (self->selection, is_paused ? G_LIST_MODEL (frozen) : devices);
  gtk_single_selection_set_selected (self->selection, selected);
  if (is_paused)
    show_banner (self, _ ("The picture is held still. Alerts go on."), _ ("_Continue"),
                 "win.pause");
  else if (spw_machine_get_snapshot (self->machine) != NULL)
    updated_cb (self);
}

static void
save_state (SpwWindow *self)
{
  SpwDevice *device = gtk_single_selection_get_selected_item (self->selection);
  int width, height;

  gtk_window_get_default_size (GTK_WINDOW (self), &width, &height);
  g_settings_set (self->settings, "window-size", "(ii)", width, height);
  g_settings_set_boolean (self->settings, "window-maximized",
                          gtk_window_is_maximized (GTK_WINDOW (self)));
  if (device != NULL && spw_source_is_live (spw_machine_get_source (self->machine)) &&
      spw_source_get_kind (spw_machine_get_source (self->machine)) != SPW_SOURCE_REMOTE)
    g_settings_set_string (self->settings, "selected-gpu", spw_device_get_id (device));
}

static void
restore_state (SpwWindow *self)
{
  int width, height;

  g_settings_get (self->settings, "window-size", "(ii)", &width, &height);
  gtk_window_set_default_size (GTK_WINDOW (self), MAX (width, 1), MAX (height, 1));
  if (g_settings_get_boolean (self->settings, "window-maximized"))
    gtk_window_maximize (GTK_WINDOW (self));
  adapt_to_width (self, width);
}

/* Unlike ::close-request, this also comes when the application quits. */
static void
spw_window_unmap (GtkWidget *widget)
{
  if (SPW_WINDOW (widget)->machine != NULL)
    save_state (SPW_WINDOW (widget));

  GTK_WIDGET_CLASS (spw_window_parent_class)->unmap (widget);
}

static void
spw_window_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_boolean (value,
                       id == PROP_NARROW ? SPW_WINDOW (object)->narrow : SPW_WINDOW (object)->wide);
}

static void
spw_window_dispose (GObject *object)
{
  SpwWindow *self = SPW_WINDOW (object);

  if (self->machine != NULL)
    {
      /* A slower pace would go on delaying alerts, with nothing to show it. */
      spw_monitor_reset_interval (spw_machine_get_monitor (self->machine));
      g_signal_handlers_disconnect_by_data (self->machine, self);
    }
  g_clear_object (&self->machine);
  g_clear_object (&self->settings);
  g_clear_pointer (&self->wanted_gpu, g_free);
  g_clear_handle_id (&self->adapt_id, g_source_remove);

  G_OBJECT_CLASS (spw_window_parent_class)->dispose (object);
}

static void
spw_window_class_init (SpwWindowClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->get_property = spw_window_get_property;
  object_class->dispose = spw_window_dispose;
  widget_class->unmap = spw_window_unmap;

  props[PROP_NARROW] = g_param_spec_boolean ("narrow", NULL, NULL, FALSE, SPW_READABLE);
  props[PROP_WIDE] = g_param_spec_boolean ("wide", NULL, NULL, FALSE, SPW_READABLE);
  g_object_class_install_properties (object_class, N_PROPS, props);

  g_type_ensure (SPW_TYPE_DETAILS_PAGE);
  g_type_ensure (SPW_TYPE_GPU_PICKER);
  g_type_ensure (SPW_TYPE_HISTORY_PAGE);
  g_type_ensure (SPW_TYPE_MODEL_LIST);
  g_type_ensure (SPW_TYPE_MODELS_PAGE);
  g_type_ensure (SPW_TYPE_NOW_PAGE);
  g_type_ensure (SPW_TYPE_START_OFFER);
  spw_widget_class_set_template (widget_class, "spw-window");

  gtk_widget_class_bind_template_child (widget_class, SpwWindow, toasts);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, banner);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, banner_label);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, banner_button);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, pages);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, lone_models);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, stack);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, lost_page);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, empty_page);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, error_page);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, width);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, scrolling);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, selection);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, now_page);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, models_page);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, history_page);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, history_problem);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, start_offer);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, switcher_title);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, bottom_switcher);
  gtk_widget_class_bind_template_child (widget_class, SpwWindow, player_bin);
  gtk_widget_class_bind_template_callback (widget_class, adapt_soon);
  gtk_widget_class_bind_template_callback (widget_class, page_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, shows_monitor);
}

static void
spw_window_init (SpwWindow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  adw_status_page_set_icon_name (self->empty_page, APP_ID "-symbolic");
  self->page = GTK_WIDGET (self->now_page);
  spw_window_follow_contrast (GTK_WINDOW (self));
}

static void
frozen_cb (SpwWindow *self)
{
  gint64 time_ms;
  g_autofree char *gpu_id = spw_machine_take_freeze (self->machine, &time_ms);

  if (gpu_id == NULL)
    return;

  spw_window_show_history (self, gpu_id);
  spw_history_page_show_freeze (self->history_page, time_ms);
}

static void
set_up_history (SpwWindow *self)
{
  spw_history_page_set_session (self->history_page, self->machine);
  g_object_bind_property (self->machine, "history-problem", self->history_problem, "label",
                          G_BINDING_SYNC_CREATE);
  g_signal_connect_swapped (self->machine, "frozen", G_CALLBACK (frozen_cb), self);
  frozen_cb (self);
}

SpwWindow *
spw_window_new (GtkApplication *application, SpwMachine *machine, GSettings *settings)
{
  SpwWindow *self = g_object_new (SPW_TYPE_WINDOW, "application", application, NULL);
  const char *origin = spw_source_get_title (spw_machine_get_source (machine));
  g_autofree char *title = g_strjoin (" – ", _ ("Spillway"), origin, NULL);

  self->machine = g_object_ref (machine);
  self->settings = g_object_ref (settings);
  restore_state (self);
  spw_window_add_actions (self);
  spw_start_offer_set_up (self->start_offer, machine, settings);
  spw_models_page_set_up (self->models_page, machine, settings);
  spw_now_page_set_up (self->now_page, machine, G_LIST_MODEL (self->selection), settings);

  gtk_window_set_title (GTK_WINDOW (self), title);

  gtk_single_selection_set_model (self->selection, spw_machine_get_devices (machine));

  g_signal_connect_swapped (machine, "updated", G_CALLBACK (updated_cb), self);
  g_signal_connect_swapped (machine, "restarted", G_CALLBACK (restarted_cb), self);
  g_signal_connect_swapped (machine, "ended", G_CALLBACK (ended_cb), self);
  if (spw_machine_get_snapshot (machine) != NULL)
    updated_cb (self);

  set_up_history (self);
  if (!spw_source_is_live (spw_machine_get_source (machine)))
    {
      self->player = spw_player_new (machine);
      adw_bin_set_child (self->player_bin, GTK_WIDGET (self->player));
    }

  return self;
}

/* Says so in the window if there is no such GPU. */
void
spw_window_select_gpu (SpwWindow *self, const char *id_or_index)
{
  const SpwSnapshot *snapshot = spw_machine_get_snapshot (self->machine);
  g_autofree char *id = snapshot != NULL ? spw_find_gpu (snapshot, id_or_index, NULL) : NULL;
  guint index;

  if (snapshot == NULL)
    {
      g_free (self->wanted_gpu);
      self->wanted_gpu = g_strdup (id_or_index);
    }
  else if (id != NULL && spw_snapshot_find_device (snapshot, id, &index))
    gtk_single_selection_set_selected (self->selection, index);
  else
    {
      g_autofree char *text = g_strdup_printf (_ ("There is no GPU “%s”"), id_or_index);

      spw_show_toast (self->toasts, text);
    }
}

void
spw_window_show_history (SpwWindow *self, const char *id_or_index)
{
  spw_window_select_gpu (self, id_or_index);
  adw_view_stack_set_visible_child_name (self->pages, "history");
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/processes/spw-process-details.h"

#include <glib/gi18n.h>

#include "app/spw-action-dialogs.h"
#include "app/widgets/spw-fact-group.h"
#include "app/widgets/spw-sparkline.h"
#include "base/spw-format.h"
#include "client/objects/spw-process-rows.h"
#include "snapshot/spw-apps.h"

struct _SpwProcessDetails
{
  AdwWindow parent_instance;

  AdwWindowTitle *heading;
  AdwToastOverlay *toasts;
  GtkLabel *when;
  GtkLabel *held;
  SpwSparkline *sparkline;
  SpwFactGroup *members;
  SpwFactGroup *facts;
  GtkWidget *unload_button;

  SpwMachine *machine;
  SpwSnapshot *snapshot; /* owns what the row points at */
  SpwRow row;
};

G_DEFINE_FINAL_TYPE (SpwProcessDetails, spw_process_details, ADW_TYPE_WINDOW)

static void
show_held (SpwProcessDetails *self)
{
  double age_s = 0,
         value =
             spw_size_to_double (spw_device_sample_get_held (self->row.device, self->row.process));
  gboolean is_picked = spw_sparkline_get_picked (self->sparkline, &age_s, &value);
  g_autofree char *size = spw_format_size (isnan (value) ? SPW_UNKNOWN : (gint64) value);
  g_autofree char *age = spw_format_age (age_s);

  gtk_label_set_label (self->when, is_picked ? age : _ ("GPU memory over the last 2 minutes"));
  gtk_label_set_label (self->held, size);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->sparkline),
                                  GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, size, -1);
}

/* Lists the processes of a sum, each with what it holds. */
static void
show_members (SpwProcessDetails *self)
{
  const SpwProcessSample *sum = self->row.process;

  for (guint i = 0; sum->members != NULL && i < sum->members->len; i++)
    {
      const SpwProcessSample *member = spw_app_get_member (sum, i);
      const SpwDeviceSample *device = g_ptr_array_index (self->snapshot->devices, member->gpu);
      g_autoptr (GString) title = g_string_new (member->label);

      g_string_append_printf (title, " · PID %" G_GINT64_FORMAT, member->pid);
      if (sum->span == sum)
        g_string_append_printf (title, " · GPU %u", member->gpu);
      spw_fact_group_take (self->members, title->str,
                           spw_format_size (MAX (spw_device_sample_get_held (device, member), 0)));
    }

  spw_fact_group_finish (self->members);
}

static void
show_facts (SpwProcessDetails *self)
{
  static const SpwSortKey keys[] = { SPW_SORT_USER,    SPW_SORT_TIME,    SPW_SORT_VRAM,
                                     SPW_SORT_GTT,     SPW_SORT_SPILLED, SPW_SORT_BUSY,
                                     SPW_SORT_ENGINES, SPW_SORT_CPU,     SPW_SORT_RSS };
  const SpwProcessSample *process = self->row.process;
  gint64 shared = spw_size_add (process->vram_shared, process->gtt_shared);

  if (process->command != NULL)
    spw_fact_group_add_command (self->facts, _ ("Command Line"), process->command);
  if (process->vram_from_server)
    spw_fact_group_add_note (
        self->facts, _ ("Reported by the Server"),
        _ ("The kernel does not show you this process’s memory, so the figure is its model server’s own."));

  if (process->folder != NULL)
    spw_fact_group_add_command (self->facts, _ ("Folder"), process->folder);
  if (self->row.idle_s > 0)
    spw_fact_group_take (self->facts, _ ("Idle For"), spw_format_duration (self->row.idle_s));

  spw_fact_group_take (self->facts, _ ("Program"), g_strdup (process->name));
  if (process->members == NULL)
    spw_fact_group_take (self->facts, spw_sort_key_get_title (SPW_SORT_PID),
                         spw_row_format (&self->row, SPW_SORT_PID));
  spw_fact_group_take (self->facts, _ ("Service"), g_strdup (process->unit));
  spw_fact_group_take (self->facts, _ ("Container"), g_strdup (process->container));
  spw_fact_group_take (self->facts, _ ("Container’s Name"), g_strdup (process->container_name));
  spw_fact_group_take (self->facts,
                       g_strcmp0 (process->scheduler, "slurm") == 0 ? _ ("Slurm Job") : _ ("Pod"),
                       g_strdup (process->workload));
  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    spw_fact_group_take (self->facts, spw_sort_key_get_title (keys[i]),
                         spw_row_format (&self->row, keys[i]));
  if (shared > 0)
    spw_fact_group_take (self->facts, _ ("Shared with Other Processes"), spw_format_size (shared));

  spw_fact_group_finish (self->facts);
}

static void
show_row (SpwProcessDetails *self, gboolean has_gone)
{
  g_autoptr (SpwSeries) series =
      has_gone ? NULL : spw_monitor_recall (spw_machine_get_monitor (self->machine), &self->row);
  const char *place =
      self->row.process->span == self->row.process ? _ ("On several GPUs") : self->row.device->name;

  gtk_window_set_title (GTK_WINDOW (self), self->row.process->label);
  adw_window_title_set_subtitle (self->heading, has_gone ? _ ("No longer using the GPU") : place);
  gtk_widget_action_set_enabled (
      GTK_WIDGET (self), "win.end",
      !has_gone && spw_source_can_act (spw_machine_get_source (self->machine), SPW_ACTION_END));
  gtk_widget_action_set_enabled (
      GTK_WIDGET (self), "win.unload",
      spw_source_can_act (spw_machine_get_source (self->machine), SPW_ACTION_UNLOAD));
  spw_offer_unload (self->unload_button,
                    has_gone ? NULL : spw_app_find_model (self->row.process, self->snapshot));
  if (series != NULL)
    spw_sparkline_set_series (self->sparkline, series);

  show_held (self);
  show_members (self);
  show_facts (self);
}

static void
updated_cb (SpwProcessDetails *self)
{
  SpwDevice *device =
      spw_monitor_find_device (spw_machine_get_monitor (self->machine), self->row.device->id);
  const SpwProcessSample *process =
      device != NULL ? spw_process_rows_follow (&self->row, spw_device_get_sample (device)) : NULL;

  if (process != NULL)
    {
      g_autoptr (GPtrArray) devices =
          spw_monitor_list_devices (spw_machine_get_monitor (self->machine), NULL);

      spw_snapshot_unref (self->snapshot);
      self->snapshot = spw_snapshot_ref (spw_machine_get_snapshot (self->machine));
      self->row = spw_process_rows_create (devices, process);
    }

  show_row (self, process == NULL);
}

static void
tell_cb (GtkWidget *widget, const char *action, GVariant *text)
{
  (g_str_equal (action, "win.copy") ? spw_copy_text : spw_show_toast) (
      SPW_PROCESS_DETAILS (widget)->toasts, g_variant_get_string (text, NULL));
}

static void
end_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  SpwProcessDetails *self = SPW_PROCESS_DETAILS (widget);

  spw_ask_to_end (GTK_WINDOW (self), self->machine, self->snapshot, self->row.process);
}

static void
unload_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  const char *server, *model;

  g_variant_get (parameter, "(&s&s)", &server, &model);
  spw_unload_for_window (GTK_WINDOW (widget), SPW_PROCESS_DETAILS (widget)->machine, server, model);
}

static void
spw_process_details_dispose (GObject *object)
{
  SpwProcessDetails *self = SPW_PROCESS_DETAILS (object);

  if (self->machine != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->machine, self);
      g_signal_handlers_disconnect_by_data (self->sparkline, self);
    }
  g_clear_object (&self->machine);
  g_clear_pointer (&self->snapshot, spw_snapshot_unref);

  G_OBJECT_CLASS (spw_process_details_parent_class)->dispose (object);
}

static void
spw_process_details_class_init (SpwProcessDetailsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_process_details_dispose;

  gtk_widget_class_install_action (widget_class, "win.copy", "s", tell_cb);
  gtk_widget_class_install_action (widget_class, "win.tell", "s", tell_cb);
  gtk_widget_class_install_action (widget_class, "win.end", NULL, end_cb);
  gtk_widget_class_install_action (widget_class, "win.unload", "(ss)", unload_cb);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_w, GDK_CONTROL_MASK, "window.close",
                                       NULL);

  g_type_ensure (SPW_TYPE_FACT_GROUP);
  g_type_ensure (SPW_TYPE_SPARKLINE);
  spw_widget_class_set_template (widget_class, "spw-process-details");
  gtk_widget_class_bind_template_child (widget_class, SpwProcessDetails, heading);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessDetails, toasts);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessDetails, when);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessDetails, held);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessDetails, sparkline);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessDetails, members);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessDetails, facts);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessDetails, unload_button);
  gtk_widget_class_bind_template_callback (widget_class, show_held);
}

static void
spw_process_details_init (SpwProcessDetails *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
spw_process_details_show (GtkWindow *parent, SpwMachine *machine, SpwProcess *process)
{
  SpwProcessDetails *self = g_object_new (SPW_TYPE_PROCESS_DETAILS, "transient-for", parent, NULL);

  self->machine = g_object_ref (machine);
  self->snapshot = spw_snapshot_ref (spw_process_get_snapshot (process));
  self->row = *spw_process_get_row (process);
  g_signal_connect_swapped (machine, "updated", G_CALLBACK (updated_cb), self);
  updated_cb (self);
  gtk_window_present (GTK_WINDOW (self));
}

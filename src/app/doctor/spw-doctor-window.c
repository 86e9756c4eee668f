/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/doctor/spw-doctor-window.h"

#include "app/doctor/spw-check-row.h"
#include "app/widgets/spw-widgets.h"
#include "client/remote/spw-helper.h"

struct _SpwDoctorWindow
{
  AdwWindow parent_instance;

  AdwToastOverlay *toasts;
  AdwWindowTitle *heading;
  GtkStack *stack;
  GtkBox *groups;
  AdwStatusPage *failure;

  GStrv command;
  char *json; /* what is shown; nullable */
  GCancellable *cancellable;
};

G_DEFINE_FINAL_TYPE (SpwDoctorWindow, spw_doctor_window, ADW_TYPE_WINDOW)

/* The worst come first. Returns NULL if there is no check on @topic. */
static GtkWidget *
create_group (const GPtrArray *checks, SpwTopic topic)
{
  GtkWidget *group = NULL;

  for (int severity = SPW_CHECK_ERROR; severity >= SPW_CHECK_OK; severity--)
    for (guint i = 0; i < checks->len; i++)
      {
        const SpwCheck *check = g_ptr_array_index (checks, i);

        if (check->topic != topic || (int) check->severity != severity)
          continue;

        if (group == NULL)
          group =
              g_object_new (ADW_TYPE_PREFERENCES_GROUP, "title", spw_topic_get_title (topic), NULL);
        adw_preferences_group_add (ADW_PREFERENCES_GROUP (group), spw_check_row_new (check));
      }

  return group;
}

static void
show_checks (SpwDoctorWindow *self, const GPtrArray *checks)
{
  g_autofree char *summary = spw_checks_summarize (checks);
  GtkWidget *group;

  while ((group = gtk_widget_get_first_child (GTK_WIDGET (self->groups))) != NULL)
    gtk_box_remove (self->groups, group);
  for (SpwTopic topic = 0; topic < SPW_N_TOPICS; topic++)
    if ((group = create_group (checks, topic)) != NULL)
      gtk_box_append (self->groups, group);

  self->json = spw_checks_to_json (checks);
  adw_window_title_set_subtitle (self->heading, summary);
  gtk_stack_set_visible_child_name (self->stack, "checks");
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "doctor.copy", TRUE);
}

static void
show_failure (SpwDoctorWindow *self, const GError *error)
{
  g_autofree char *markup = g_markup_escape_text (error->message, -1);

  adw_status_page_set_description (self->failure, markup);
  gtk_stack_set_visible_child_name (self->stack, "failure");
}

static void
fetched_cb (GObject *source, GAsyncResult *result, gpointer self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) checks = spw_checks_from_helper (result, &error);

  if (checks != NULL)
    show_checks (self, checks);
  else if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    show_failure (self, error);
}

static void
stop (SpwDoctorWindow *self)
{
  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
  g_clear_pointer (&self->json, g_free);
}

/* In a Flatpak the helper starts inside the sandbox, and goes to the host by itself. */
static void
check_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  SpwDoctorWindow *self = SPW_DOCTOR_WINDOW (widget);
  SpwHelperCall call = { .arguments = (const char *const *) self->command,
                         .stays_in_sandbox = TRUE };

  stop (self);
  self->cancellable = g_cancellable_new ();
  adw_window_title_set_subtitle (self->heading, "");
  gtk_stack_set_visible_child_name (self->stack, "waiting");
  gtk_widget_action_set_enabled (widget, "doctor.copy", FALSE);

  spw_helper_run_async (&(SpwAgentLauncher){ NULL }, &call, self->cancellable, fetched_cb, self);
}

static void
copy_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  spw_copy_text (SPW_DOCTOR_WINDOW (widget)->toasts, SPW_DOCTOR_WINDOW (widget)->json);
}

static void
spw_doctor_window_dispose (GObject *object)
{
  stop (SPW_DOCTOR_WINDOW (object));
  g_clear_pointer (&SPW_DOCTOR_WINDOW (object)->command, g_strfreev);

  G_OBJECT_CLASS (spw_doctor_window_parent_class)->dispose (object);
}

static void
spw_doctor_window_class_init (SpwDoctorWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_doctor_window_dispose;

  gtk_widget_class_install_action (widget_class, "doctor.check", NULL, check_cb);
  gtk_widget_class_install_action (widget_class, "doctor.copy", NULL, copy_cb);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  spw_widget_class_set_template (widget_class, "spw-doctor-window");
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, toasts);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, heading);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, stack);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, groups);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, failure);
}

static void
spw_doctor_window_init (SpwDoctorWindow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static GStrv
build_command (SpwMachine *machine)
{
  const SpwAgentLauncher *launcher = spw_machine_get_launcher (machine);
  const char *sysroot = spw_machine_get_sysroot (machine);
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  g_strv_builder_add_many (words, "doctor", "--json", NULL);
  if (sysroot != NULL)
    g_strv_builder_add_many (words, "--sysroot", sysroot, NULL);
  else if (spw_source_get_host (spw_machine_get_source (machine)) != NULL)
    g_strv_builder_add_many (words, "--connect", launcher->host, "--remote-command",
                             launcher->command, NULL);

  return g_strv_builder_end (words);
}

void
spw_doctor_window_show (GtkWindow *parent, SpwMachine *machine)
{
  SpwDoctorWindow *self = g_object_new (SPW_TYPE_DOCTOR_WINDOW, "transient-for", parent, NULL);

  self->command = build_command (machine);
  gtk_widget_activate_action (GTK_WIDGET (self), "doctor.check", NULL);
  gtk_window_present (GTK_WINDOW (self));
}

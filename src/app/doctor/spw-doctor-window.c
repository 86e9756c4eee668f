/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/doctor/spw-doctor-window.h"

#include <glib/gi18n.h>

#include "app/doctor/spw-check-row.h"
#include "app/widgets/spw-widgets.h"
#include "client/remote/spw-helper.h"
#include "settings/spw-settings.h"

struct _SpwDoctorWindow
{
  AdwWindow parent_instance;

  AdwToastOverlay *toasts;
  GtkStack *stack;
  GtkWidget *all_well;
  GtkListBox *problems;
  GtkListBox *notes;
  AdwExpanderRow *passed;
  AdwStatusPage *failure;

  GPtrArray *rows;     /* of SpwCheckRow, which their lists own */
  GSettings *settings; /* NULL for another machine */
  GStrv command;
  char *json; /* what is shown; nullable */
  GCancellable *cancellable;
};

G_DEFINE_FINAL_TYPE (SpwDoctorWindow, spw_doctor_window, ADW_TYPE_WINDOW)

static void
remove_rows (SpwDoctorWindow *self)
{
  for (guint i = 0; i < self->rows->len; i++)
    {
      GtkWidget *row = g_ptr_array_index (self->rows, i);

      if (gtk_widget_is_ancestor (row, GTK_WIDGET (self->passed)))
        adw_expander_row_remove (self->passed, row);
      else
        gtk_list_box_remove (GTK_LIST_BOX (gtk_widget_get_parent (row)), row);
    }

  g_ptr_array_set_size (self->rows, 0);
}

static void
add_row (SpwDoctorWindow *self, const SpwCheck *check)
{
  GtkWidget *row = spw_check_row_new (check, self->settings != NULL);

  g_ptr_array_add (self->rows, row);
  if (check->severity == SPW_CHECK_OK)
    adw_expander_row_add_row (self->passed, row);
  else
    gtk_list_box_append (check->severity == SPW_CHECK_NOTE ? self->notes : self->problems, row);
}

/* The worst come first, and those that passed are folded away. */
static void
show_rows (SpwDoctorWindow *self, const GPtrArray *checks)
{
  guint n_passed = spw_checks_count (checks, SPW_CHECK_OK);
  guint n_notes = spw_checks_count (checks, SPW_CHECK_NOTE);
  gboolean has_problems = n_passed + n_notes < checks->len;
  g_autofree char *title =
      g_strdup_printf (ngettext ("%u check passed", "%u checks passed", n_passed), n_passed);

  remove_rows (self);
  for (int severity = SPW_CHECK_ERROR; severity >= SPW_CHECK_OK; severity--)
    for (guint i = 0; i < checks->len; i++)
      if ((int) ((SpwCheck *) checks->pdata[i])->severity == severity)
        add_row (self, checks->pdata[i]);

  gtk_widget_set_visible (self->all_well, !has_problems);
  gtk_widget_set_visible (GTK_WIDGET (self->problems), has_problems);
  gtk_widget_set_visible (GTK_WIDGET (self->notes), n_notes > 0);
  gtk_widget_set_visible (GTK_WIDGET (self->passed), n_passed > 0);
  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (self->passed), title);
}

static void
show_checks (SpwDoctorWindow *self, const GPtrArray *checks)
{
  show_rows (self, checks);
  self->json = spw_checks_to_json (checks);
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
run_checks (SpwDoctorWindow *self)
{
  SpwHelperCall call = { .arguments = (const char *const *) self->command,
                         .stays_in_sandbox = TRUE };

  stop (self);
  self->cancellable = g_cancellable_new ();
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "doctor.copy", FALSE);

  /* The helper reads the settings for itself. */
  g_settings_sync ();
  spw_helper_run_async (&(SpwAgentLauncher){ NULL }, &call, self->cancellable, fetched_cb, self);
}

static void
check_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  SpwDoctorWindow *self = SPW_DOCTOR_WINDOW (widget);

  gtk_stack_set_visible_child_name (self->stack, "waiting");
  run_checks (self);
}

/* The list follows the fixes, whether they are made here or in Preferences. */
static void
setting_changed_cb (SpwDoctorWindow *self, const char *key)
{
  static const char *const keys[] = { "muted-until", "start-at-login", "guard", "keep-history",
                                      NULL };

  if (g_strv_contains (keys, key))
    run_checks (self);
}

static void
fix_cb (GtkWidget *widget, const char *action, GVariant *fix)
{
  GSettings *settings = SPW_DOCTOR_WINDOW (widget)->settings;
  GActionGroup *application = G_ACTION_GROUP (g_application_get_default ());

  switch ((SpwFix) g_variant_get_uint32 (fix))
    {
    case SPW_FIX_UNMUTE:
      spw_settings_set_muted (settings, FALSE);
      break;
    case SPW_FIX_INDICATOR:
      g_action_group_activate_action (application, "indicator-preferences", NULL);
      break;
    case SPW_FIX_START_AT_LOGIN:
      spw_settings_keep_watching (settings, TRUE);
      break;
    case SPW_FIX_GUARD:
      g_action_group_activate_action (application, "guard-preferences", NULL);
      break;
    case SPW_FIX_KEEP_HISTORY:
      g_settings_set_boolean (settings, "keep-history", TRUE);
      break;
    case SPW_FIX_NONE:
    default:
      g_return_if_reached ();
    }
}

static void
copy_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  spw_copy_text (SPW_DOCTOR_WINDOW (widget)->toasts, SPW_DOCTOR_WINDOW (widget)->json);
}

static void
spw_doctor_window_dispose (GObject *object)
{
  SpwDoctorWindow *self = SPW_DOCTOR_WINDOW (object);

  stop (self);
  g_clear_pointer (&self->rows, g_ptr_array_unref);
  g_clear_object (&self->settings);
  g_clear_pointer (&self->command, g_strfreev);

  G_OBJECT_CLASS (spw_doctor_window_parent_class)->dispose (object);
}

static void
spw_doctor_window_class_init (SpwDoctorWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_doctor_window_dispose;

  gtk_widget_class_install_action (widget_class, "doctor.check", NULL, check_cb);
  gtk_widget_class_install_action (widget_class, "doctor.copy", NULL, copy_cb);
  gtk_widget_class_install_action (widget_class, "doctor.fix", "u", fix_cb);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  spw_widget_class_set_template (widget_class, "spw-doctor-window");
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, toasts);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, stack);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, all_well);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, problems);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, notes);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, passed);
  gtk_widget_class_bind_template_child (widget_class, SpwDoctorWindow, failure);
}

static void
spw_doctor_window_init (SpwDoctorWindow *self)
{
  self->rows = g_ptr_array_new ();
  gtk_widget_init_template (GTK_WIDGET (self));
  spw_window_follow_contrast (GTK_WINDOW (self));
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
  if (spw_source_get_host (spw_machine_get_source (machine)) == NULL)
    self->settings = spw_settings_open ();
  if (self->settings != NULL)
    g_signal_connect_object (self->settings, "changed", G_CALLBACK (setting_changed_cb), self,
                             G_CONNECT_SWAPPED);

  gtk_widget_activate_action (GTK_WIDGET (self), "doctor.check", NULL);
  gtk_window_present (GTK_WINDOW (self));
}

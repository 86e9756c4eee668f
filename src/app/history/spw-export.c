/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/history/spw-export.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-compat.h"
#include "app/widgets/spw-widgets.h"
#include "history/spw-history-export.h"

typedef struct
{
  GtkWindow *window;
  SpwMachine *machine;
  SpwHistoryRange *range;
  GFile *file;
} Export;

static void
finish (Export *self, const GError *error)
{
  if (error != NULL)
    spw_show_message (gtk_widget_get_mapped (GTK_WIDGET (self->window)) ? self->window : NULL,
                      _ ("Could Not Export the History"), error->message);
  else if (self->file != NULL && gtk_widget_get_mapped (GTK_WIDGET (self->window)))
    gtk_widget_activate_action (GTK_WIDGET (self->window), "win.tell", "s", _ ("History exported"));

  g_object_unref (self->window);
  g_object_unref (self->machine);
  spw_history_range_unref (self->range);
  g_clear_object (&self->file);
  g_free (self);
}

static void
write_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Export *self = data;

  /* Without the byte-order mark, Excel takes UTF-8 for its own code page. */
  g_autoptr (GString) text = g_string_new ("\xef\xbb\xbf");
  GError *error = NULL;

  spw_history_range_write_csv_titles (text);
  spw_history_range_write_csv (self->range, text, NULL, NULL);
  if (g_file_replace_contents (self->file, text->str, text->len, NULL, FALSE, G_FILE_CREATE_NONE,
                               NULL, NULL, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
written_cb (GObject *source, GAsyncResult *result, gpointer self)
{
  g_autoptr (GError) error = NULL;

  g_task_propagate_boolean (G_TASK (result), &error);
  finish (self, error);
}

static void
read_cb (GObject *source, GAsyncResult *result, gpointer self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwHistoryRange) range = spw_machine_read_history_finish (result, &error);
  g_autoptr (GTask) task = NULL;

  if (range == NULL)
    {
      finish (self, error);
      return;
    }

  task = g_task_new (NULL, NULL, written_cb, self);
  g_task_set_task_data (task, self, NULL);
  g_task_run_in_thread (task, write_in_thread);
}

static void
chosen_cb (GFile *file, gpointer user_data)
{
  Export *self = user_data;

  if (g_set_object (&self->file, file) && spw_machine_get_state (self->machine)->has_history)
    spw_machine_read_history_async (self->machine, spw_history_range_ref (self->range), NULL,
                                    read_cb, self);
  else
    {
      g_clear_object (&self->file);
      finish (self, NULL);
    }
}

void
spw_export_history (GtkWindow *window, SpwMachine *machine, const SpwHistoryRange *shown)
{
  Export *self = g_new (Export, 1);

  *self = (Export){ g_object_ref (window), g_object_ref (machine),
                    spw_history_range_new (shown->gpu_id, shown->from_ms, shown->to_ms, 0) };
  spw_compat_choose_file (window, GTK_FILE_CHOOSER_ACTION_SAVE, _ ("Export History"),
                          "spillway-history.csv", chosen_cb, self);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/processes/spw-process-cell.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "base/spw-text.h"
#include "client/objects/spw-process.h"

#define TOOLTIP_COMMAND_BYTES 400

struct _SpwProcessCell
{
  AdwBin parent_instance;

  GtkWidget *tile;
  GtkWidget *icon_box;
  GtkImage *icon;
  GtkWidget *swatch;

  SpwProcess *process;
};

enum
{
  PROP_PROCESS = 1,
};

G_DEFINE_FINAL_TYPE (SpwProcessCell, spw_process_cell, ADW_TYPE_BIN)

static char *
format_initial (SpwProcessCell *self, const char *label)
{
  for (const char *p = label; p != NULL && *p != '\0'; p = g_utf8_next_char (p))
    if (g_unichar_isalnum (g_utf8_get_char (p)))
      return g_utf8_strup (p, g_utf8_next_char (p) - p);

  return NULL;
}

/* Seconds that count up would catch the eye, and have the whole list laid out again each time. */
static char *
format_run_time (gint64 elapsed_s)
{
  /* Translators: a process has run for less than a minute */
  return elapsed_s < 60 ? g_strdup (_ ("just started")) : spw_format_duration (elapsed_s);
}

static char *
format_facts (SpwProcessCell *self,
              const char *user,
              gint64 pid,
              gint64 elapsed_s,
              gint64 idle_s,
              gint64 count,
              gboolean is_from_server,
              gboolean is_paused,
              gboolean is_stale)
{
  g_autofree char *elapsed = format_run_time (elapsed_s), *idle = spw_format_duration (idle_s);
  GString *text = g_string_new (NULL);

  if (is_stale)
    /* Translators: the figures of a process could not be read again */
    g_string_append_printf (text, "%s · ", _ ("Out of date"));
  if (is_paused)
    /* Translators: a process has been stopped, and can be resumed */
    g_string_append_printf (text, "%s · ", _ ("Paused"));
  if (user != NULL)
    g_string_append_printf (text, "%s · ", user);
  if (count > 1)
    g_string_append_printf (text, ngettext ("%u process", "%u processes", count), (guint) count);
  else
    g_string_append_printf (text, "%" G_GINT64_FORMAT, pid);

  if (is_from_server)
    g_string_append_printf (text, " · %s", _ ("reported by the server"));
  else if (idle_s > 0)
    /* Translators: %s is a duration, such as “3 h” */
    g_string_append_printf (g_string_append (text, " · "), _ ("idle for %s"), idle);
  else if (spw_is_known (elapsed_s))
    g_string_append_printf (text, " · %s", elapsed);

  return g_string_free (text, FALSE);
}

static gboolean
query_tooltip_cb (SpwProcessCell *self, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  const SpwProcessSample *sample =
      self->process != NULL ? spw_process_get_row (self->process)->process : NULL;
  g_autofree char *command = NULL, *cpu = NULL, *rss = NULL, *text = NULL;

  if (sample == NULL || sample->command == NULL)
    return FALSE;

  command = spw_text_clean (sample->command, TOOLTIP_COMMAND_BYTES);
  cpu = spw_format_percent (sample->cpu_percent);
  rss = spw_format_size (sample->rss);
  /* Translators: a command line, a percentage and a size */
  text = g_strdup_printf (_ ("%s\nCPU %s · RAM (RSS) %s"), command, cpu, rss);
  gtk_tooltip_set_text (tooltip, text);

  return TRUE;
}

static void
update_color (SpwProcessCell *self)
{
  guint color = spw_process_get_color (self->process);

  spw_widget_set_variant (self->tile, spw_get_holder_class (color));
  spw_widget_set_variant (self->swatch, color > 0 ? spw_get_holder_class (color) : NULL);
}

/* A recording can name any path, so only what looks like an installed icon is opened. */
static GIcon *
find_icon (SpwProcessCell *self, const char *name)
{
  g_autoptr (GFile) file = NULL;

  if (name == NULL || name[0] != '/')
    return name != NULL && gtk_icon_theme_has_icon (gtk_icon_theme_get_for_display (
                                                        gtk_widget_get_display (GTK_WIDGET (self))),
                                                    name)
               ? g_themed_icon_new (name)
               : NULL;

  if ((!g_str_has_suffix (name, ".png") && !g_str_has_suffix (name, ".svg")) ||
      !g_file_test (name, G_FILE_TEST_IS_REGULAR))
    return NULL;

  file = g_file_new_for_path (name);
  return g_file_icon_new (file);
}

static void
update_icon (SpwProcessCell *self)
{
  g_autoptr (GIcon) icon = find_icon (self, spw_process_get_row (self->process)->process->icon);

  if (icon != NULL)
    gtk_image_set_from_gicon (self->icon, icon);
  gtk_widget_set_visible (self->icon_box, icon != NULL);
  gtk_widget_set_visible (self->tile, icon == NULL);
}

static void
set_process (SpwProcessCell *self, SpwProcess *process)
{
  if (self->process != NULL)
    g_signal_handlers_disconnect_by_data (self->process, self);
  g_set_object (&self->process, process);
  if (process == NULL)
    return;

  g_signal_connect_swapped (process, "notify::color", G_CALLBACK (update_color), self);
  g_signal_connect_swapped (process, "notify::icon", G_CALLBACK (update_icon), self);
  update_color (self);
  update_icon (self);
}

static void
spw_process_cell_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  if (SPW_PROCESS_CELL (object)->process == g_value_get_object (value))
    return;

  set_process (SPW_PROCESS_CELL (object), g_value_get_object (value));
  g_object_notify_by_pspec (object, pspec);
}

static void
spw_process_cell_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_object (value, SPW_PROCESS_CELL (object)->process);
}

static void
spw_process_cell_dispose (GObject *object)
{
  set_process (SPW_PROCESS_CELL (object), NULL);

  G_OBJECT_CLASS (spw_process_cell_parent_class)->dispose (object);
}

static void
spw_process_cell_class_init (SpwProcessCellClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->set_property = spw_process_cell_set_property;
  object_class->get_property = spw_process_cell_get_property;
  object_class->dispose = spw_process_cell_dispose;

  g_object_class_install_property (
      object_class, PROP_PROCESS,
      g_param_spec_object ("process", NULL, NULL, SPW_TYPE_PROCESS, SPW_READWRITE));

  spw_widget_class_set_template (widget_class, "spw-process-cell");
  gtk_widget_class_bind_template_child (widget_class, SpwProcessCell, tile);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessCell, icon_box);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessCell, icon);
  gtk_widget_class_bind_template_child (widget_class, SpwProcessCell, swatch);
  gtk_widget_class_bind_template_callback (widget_class, format_initial);
  gtk_widget_class_bind_template_callback (widget_class, format_facts);
  gtk_widget_class_bind_template_callback (widget_class, query_tooltip_cb);
}

static void
spw_process_cell_init (SpwProcessCell *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

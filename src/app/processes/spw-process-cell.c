/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/processes/spw-process-cell.h"

#include <glib/gi18n.h>

#include "app/processes/spw-row-facts.h"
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
  GtkLabel *facts;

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
update_facts (SpwProcessCell *self)
{
  g_autofree char *text = spw_describe_row (spw_process_get_row (self->process),
                                            spw_process_get_snapshot (self->process));

  gtk_label_set_label (self->facts, text);
  gtk_widget_set_visible (GTK_WIDGET (self->facts), *text != '\0');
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
  g_signal_connect_swapped (process, "updated", G_CALLBACK (update_facts), self);
  update_facts (self);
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
  gtk_widget_class_bind_template_child (widget_class, SpwProcessCell, facts);
  gtk_widget_class_bind_template_callback (widget_class, format_initial);
  gtk_widget_class_bind_template_callback (widget_class, query_tooltip_cb);
}

static void
spw_process_cell_init (SpwProcessCell *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

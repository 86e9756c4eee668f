/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-way-row.h"

#include <glib/gi18n.h>

#include "app/spw-action-dialogs.h"
#include "models/fit/spw-fit-phrases.h"

#define APPLICABLE                                                                                 \
  (SPW_CHANGE_CONTEXT | SPW_CHANGE_CACHE | SPW_CHANGE_FLASH | SPW_CHANGE_EXPERTS |                 \
   SPW_CHANGE_LAYERS)

struct _SpwWayRow
{
  GtkListBoxRow parent_instance;

  GtkLabel *title;
  GtkLabel *lines;
  GtkWidget *apply;
  GtkWidget *unload;
  GtkWidget *copy;

  SpwLoadOptions options; /* only its numbers are valid */
  SpwChanges changes;
};

G_DEFINE_FINAL_TYPE (SpwWayRow, spw_way_row, GTK_TYPE_LIST_BOX_ROW)

static gint64
get_if_changed (SpwWayRow *self, SpwChanges change, gint64 value)
{
  return (self->changes & change) ? value : SPW_UNKNOWN;
}

/* The context always goes along, since the engine might otherwise choose another. */
static void
apply_cb (SpwWayRow *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "fit.apply", "(xxxx)", self->options.context,
                              get_if_changed (self, SPW_CHANGE_CACHE, self->options.k_type),
                              get_if_changed (self, SPW_CHANGE_EXPERTS, self->options.cpu_moe),
                              get_if_changed (self, SPW_CHANGE_LAYERS, self->options.gpu_layers));
}

void
spw_way_row_copy (SpwWayRow *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "win.copy", "s",
                              gtk_label_get_label (self->lines));
}

void
spw_way_row_hide_copy_button (SpwWayRow *self)
{
  gtk_widget_set_visible (self->copy, FALSE);
}

static void
spw_way_row_class_init (SpwWayRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  spw_widget_class_set_template (widget_class, "spw-way-row");
  gtk_widget_class_bind_template_child (widget_class, SpwWayRow, title);
  gtk_widget_class_bind_template_child (widget_class, SpwWayRow, lines);
  gtk_widget_class_bind_template_child (widget_class, SpwWayRow, apply);
  gtk_widget_class_bind_template_child (widget_class, SpwWayRow, unload);
  gtk_widget_class_bind_template_child (widget_class, SpwWayRow, copy);
  gtk_widget_class_bind_template_callback (widget_class, apply_cb);
  gtk_widget_class_bind_template_callback (widget_class, spw_way_row_copy);
}

static void
spw_way_row_init (SpwWayRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static gboolean
only_unloads (const SpwWay *way)
{
  return way->changes == 0 && way->unload->len > 0;
}

/* With the changes that are @tried already, and with the context that they were judged at. After
 * unloading alone, the engine may well choose a longer one. */
static char *
spell (const SpwWay *way, SpwChanges tried, const char *host)
{
  SpwWay whole = *way;
  g_auto (GStrv) lines = NULL;

  whole.changes |= tried;
  if (!only_unloads (way))
    whole.changes |= SPW_CHANGE_CONTEXT;

  lines = spw_way_spell (&whole, host);
  return g_strjoinv ("\n", lines);
}

/* A screen reader needs it to tell one row's buttons from another's. */
static void
set_title (SpwWayRow *self, const char *title)
{
  if (g_str_equal (gtk_label_get_label (self->title), title))
    return;

  gtk_label_set_label (self->title, title);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, title, -1);
}

/* Apply only tries options. What is then left to do is unloading, whose button is elsewhere, so
 * that a double click unloads nothing. */
void
spw_way_row_show (SpwWayRow *self, const SpwWay *way, SpwChanges tried, const char *host)
{
  g_autofree char *lines = spell (way, tried, host), *title = spw_describe_way (way);

  self->options = way->estimate.options;
  self->changes = way->changes;
  set_title (self, *title != '\0' ? title : _ ("Load it with these options"));
  gtk_label_set_label (self->lines, lines);
  gtk_widget_set_visible (self->apply, way->changes != 0 && (way->changes & ~APPLICABLE) == 0);
  spw_offer_unload (self->unload, only_unloads (way) ? way->unload->pdata[0] : NULL);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-player.h"

#include <glib/gi18n.h>

#include "app/widgets/spw-widgets.h"
#include "base/spw-format.h"
#include "client/recordings/spw-replay-source.h"
#include "history/spw-history-phrases.h"

struct _SpwPlayer
{
  AdwBin parent_instance;

  GtkButton *button;
  GtkRange *scale;
  GtkLabel *time;

  SpwMachine *machine;
  SpwReplaySource *source;
  gboolean is_following;
};

G_DEFINE_FINAL_TYPE (SpwPlayer, spw_player, ADW_TYPE_BIN)

static void
moved_cb (SpwPlayer *self)
{
  const SpwSnapshot *snapshot = spw_machine_get_snapshot (self->machine);
  gboolean is_playing = spw_replay_source_is_playing (self->source);
  gint64 length = spw_replay_source_get_length (self->source);
  g_autofree char *time = snapshot != NULL && snapshot->time != NULL
                              ? spw_format_moment (spw_snapshot_get_time_ms (snapshot), 0)
                              : NULL;
  const char *label = is_playing ? _ ("Pause") : _ ("Play");

  if (g_strcmp0 (gtk_widget_get_tooltip_text (GTK_WIDGET (self->button)), label) != 0)
    {
      gtk_button_set_icon_name (self->button, is_playing ? "media-playback-pause-symbolic"
                                                         : "media-playback-start-symbolic");
      gtk_widget_set_tooltip_text (GTK_WIDGET (self->button), label);
      gtk_accessible_update_property (GTK_ACCESSIBLE (self->button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                      label, -1);
    }

  self->is_following = TRUE;
  gtk_range_set_range (self->scale, 0, (double) MAX (length - 1, 1));
  gtk_range_set_value (self->scale, (double) spw_replay_source_get_position (self->source));
  self->is_following = FALSE;
  gtk_widget_set_sensitive (GTK_WIDGET (self->scale), length > 1);
  gtk_widget_set_visible (GTK_WIDGET (self->time),
                          time != NULL &&
                              !spw_monitor_is_demo (spw_machine_get_monitor (self->machine)));
  gtk_widget_set_visible (GTK_WIDGET (self), snapshot != NULL);
  gtk_label_set_label (self->time, time != NULL ? time : SPW_DASH);
}

static void
value_changed_cb (SpwPlayer *self)
{
  gint64 position = llround (gtk_range_get_value (self->scale));

  if (!self->is_following && position != spw_replay_source_get_position (self->source))
    spw_replay_source_seek (self->source, position);
}

void
spw_player_toggle (SpwPlayer *self)
{
  spw_replay_source_set_playing (self->source, !spw_replay_source_is_playing (self->source));
}

static void
spw_player_dispose (GObject *object)
{
  SpwPlayer *self = SPW_PLAYER (object);

  if (self->source != NULL)
    g_signal_handlers_disconnect_by_data (self->source, self);
  g_clear_object (&self->source);
  g_clear_object (&self->machine);

  G_OBJECT_CLASS (spw_player_parent_class)->dispose (object);
}

static void
spw_player_class_init (SpwPlayerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_player_dispose;

  spw_widget_class_set_template (widget_class, "spw-player");
  gtk_widget_class_bind_template_child (widget_class, SpwPlayer, button);
  gtk_widget_class_bind_template_child (widget_class, SpwPlayer, scale);
  gtk_widget_class_bind_template_child (widget_class, SpwPlayer, time);
  gtk_widget_class_bind_template_callback (widget_class, spw_player_toggle);
  gtk_widget_class_bind_template_callback (widget_class, value_changed_cb);
}

static void
spw_player_init (SpwPlayer *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* @machine plays a recording. */
SpwPlayer *
spw_player_new (SpwMachine *machine)
{
  SpwPlayer *self = g_object_new (SPW_TYPE_PLAYER, NULL);

  self->machine = g_object_ref (machine);
  self->source = g_object_ref (SPW_REPLAY_SOURCE (spw_machine_get_source (machine)));
  g_signal_connect_swapped (self->source, "moved", G_CALLBACK (moved_cb), self);
  spw_replay_source_measure (self->source);
  moved_cb (self);
  return self;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/processes/spw-scroll-keeper.h"

#define HOLD_KEY "spw-scroll-hold"

typedef struct
{
  GtkScrollable *list;
  GdkFrameClock *clock;
  gulong layout_id;
  double value;
} Hold;

static void
hold_free (gpointer data)
{
  Hold *hold = data;

  /* A window that closes before the layout disposes of its clock, handlers and all. */
  if (g_signal_handler_is_connected (hold->clock, hold->layout_id))
    g_signal_handler_disconnect (hold->clock, hold->layout_id);
  g_object_unref (hold->clock);
  g_free (hold);
}

/* The list has just moved; putting it back has the frame laid out again before it is painted. */
static void
layout_cb (Hold *hold)
{
  gtk_adjustment_set_value (gtk_scrollable_get_vadjustment (hold->list), hold->value);
  g_object_set_data (G_OBJECT (hold->list), HOLD_KEY, NULL);
}

/* Keeps @list at its present position through the next layout. */
void
spw_scroll_keeper_hold (GtkScrollable *list)
{
  GdkFrameClock *clock = gtk_widget_get_frame_clock (GTK_WIDGET (list));
  Hold *hold;

  if (clock == NULL || g_object_get_data (G_OBJECT (list), HOLD_KEY) != NULL)
    return;

  hold = g_new (Hold, 1);
  hold->list = list;
  hold->clock = g_object_ref (clock);
  hold->value = gtk_adjustment_get_value (gtk_scrollable_get_vadjustment (list));
  hold->layout_id = g_signal_connect_data (clock, "layout", G_CALLBACK (layout_cb), hold, NULL,
                                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_object_set_data_full (G_OBJECT (list), HOLD_KEY, hold, hold_free);
  gdk_frame_clock_request_phase (clock, GDK_FRAME_CLOCK_PHASE_LAYOUT);
}

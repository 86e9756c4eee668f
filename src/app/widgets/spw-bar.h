/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A bar made of segments. Each is a CSS node, so the style sheet gives colours and hatching. */

#pragma once

#include "app/widgets/spw-widgets.h"

typedef struct
{
  const char *css_class; /* static; nullable */
  const char *label;     /* nullable */
  gint64 size;           /* an unknown one takes no room */
  gboolean shows_label;  /* in itself, where that has room; else it is only a tooltip */
} SpwSegment;

#define SPW_TYPE_BAR (spw_bar_get_type ())
G_DECLARE_FINAL_TYPE (SpwBar, spw_bar, SPW, BAR, GtkWidget)

void spw_bar_set_segments (SpwBar *self,
                           const SpwSegment *segments,
                           guint n_segments,
                           gint64 filled,
                           gint64 total);

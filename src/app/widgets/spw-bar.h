/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A bar made of segments. Each is a CSS node, so the style sheet gives colours and hatching. A
 * holder's segment bears its name where that has room. */

#pragma once

#include "app/widgets/spw-widgets.h"

typedef struct
{
  const char *css_class; /* static; nullable */
  const char *label;     /* nullable */
  gint64 size;           /* an unknown one takes no room */
} SpwSegment;

#define SPW_TYPE_BAR (spw_bar_get_type ())
G_DECLARE_FINAL_TYPE (SpwBar, spw_bar, SPW, BAR, GtkWidget)

gboolean spw_segment_is_holder (const SpwSegment *self);
void spw_bar_set_segments (SpwBar *self,
                           const SpwSegment *segments,
                           guint n_segments,
                           gint64 filled,
                           gint64 total);

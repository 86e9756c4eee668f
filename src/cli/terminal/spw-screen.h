/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Lines of styled text, laid out once for both the printed status and the live view. */

#pragma once

#include <glib.h>

typedef enum
{
  SPW_STYLE_PLAIN,
  SPW_STYLE_STRONG,
  SPW_STYLE_DIM,
  SPW_STYLE_ACCENT,
  SPW_STYLE_GOOD,
  SPW_STYLE_WARNING,
  SPW_STYLE_BAD,
  SPW_STYLE_CHANGED,
  SPW_N_STYLES
} SpwStyle;

typedef struct
{
  char *text;
  SpwStyle style;
} SpwSpan;

typedef struct
{
  guint width; /* in columns; longer lines are cut */
  gboolean ascii;
  GPtrArray *lines;    /* of GArray of SpwSpan */
  guint selected_line; /* from 1; 0 for none */

  guint column;
  GHashTable *figures;        /* key → text */
  GHashTable *figures_before; /* the same of the screen before; nullable */
} SpwScreen;

SpwScreen *spw_screen_new (guint width, gboolean ascii, const SpwScreen *before);
void spw_screen_free (SpwScreen *self);

guint spw_screen_measure (const SpwScreen *self, const char *text);
void spw_screen_begin_line (SpwScreen *self);
void spw_screen_move_to (SpwScreen *self, guint column);
void spw_screen_add (SpwScreen *self, SpwStyle style, const char *text);
void spw_screen_add_within (SpwScreen *self, SpwStyle style, const char *text, guint columns);
void spw_screen_add_words (SpwScreen *self, SpwStyle style, guint indent, const char *text);
void spw_screen_add_paragraph (SpwScreen *self, SpwStyle style, guint indent, const char *text);
SpwStyle spw_screen_track (SpwScreen *self,
                           const char *owner,
                           const char *key,
                           const char *text,
                           SpwStyle style);

char *spw_screen_render (const SpwScreen *self, gboolean color);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwScreen, spw_screen_free)

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Aligned columns that fit the screen. */

#pragma once

#include "cli/terminal/spw-screen.h"

typedef enum
{
  SPW_COLUMN_FIGURE, /* aligned at its end; highlighted when it changes */
  SPW_COLUMN_NUMBER, /* aligned at its end */
  SPW_COLUMN_TEXT,
  SPW_COLUMN_NAME, /* text that is cut where room is short */
} SpwColumnKind;

typedef struct
{
  const char *title; /* untranslated */
  SpwColumnKind kind;
  guint spare; /* 0 to keep it always; else the highest goes first where room is short */
} SpwColumn;

typedef struct _SpwTable SpwTable;

SpwTable *spw_table_new (SpwScreen *screen, const SpwColumn *columns, guint n_columns);
void spw_table_free (SpwTable *self);
void spw_table_begin_row (SpwTable *self, const char *key);
void spw_table_take_cell (SpwTable *self, SpwStyle style, char *text);
void spw_table_print (SpwTable *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwTable, spw_table_free)

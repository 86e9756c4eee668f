/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/terminal/spw-screen.h"

#include "base/platform/spw-program.h"

/* Figures that differ from those of @before, which may be NULL, are highlighted. */
SpwScreen *
spw_screen_new (guint width, gboolean ascii, const SpwScreen *before)
{
  SpwScreen *self = g_new0 (SpwScreen, 1);

  self->width = width;
  self->ascii = ascii;
  self->lines = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  self->figures = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->figures_before = before != NULL ? g_hash_table_ref (before->figures) : NULL;

  return self;
}

void
spw_screen_free (SpwScreen *self)
{
  g_ptr_array_unref (self->lines);
  g_hash_table_unref (self->figures);
  g_clear_pointer (&self->figures_before, g_hash_table_unref);
  g_free (self);
}

/* Counts the columns of as much of @text as fits in @limit, and points @end behind it. */
static guint
count_columns (const char *text, guint limit, const char **end)
{
  guint columns = 0;

  for (*end = text; **end != '\0'; *end = g_utf8_next_char (*end))
    {
      gunichar c = g_utf8_get_char (*end);
      guint width = g_unichar_iszerowidth (c) ? 0 : 1 + g_unichar_iswide (c);

      if (columns + width > limit)
        break;
      columns += width;
    }

  return columns;
}

guint
spw_screen_measure (const SpwScreen *self, const char *text)
{
  g_autofree char *shown = spw_text_for_terminal (text, self->ascii);
  const char *end;

  return count_columns (shown, G_MAXINT, &end);
}

static void
span_clear (gpointer span)
{
  g_free (((SpwSpan *) span)->text);
}

void
spw_screen_begin_line (SpwScreen *self)
{
  GArray *line = g_array_new (FALSE, FALSE, sizeof (SpwSpan));

  g_array_set_clear_func (line, span_clear);
  g_ptr_array_add (self->lines, line);
  self->column = 0;
}

/* Adds as much of @text as fits in @columns and on the line, and marks a cut. */
void
spw_screen_add_within (SpwScreen *self, SpwStyle style, const char *text, guint columns)
{
  g_autofree char *shown = spw_text_for_terminal (text, self->ascii);
  guint room = MIN (columns, self->width - self->column);
  const char *mark = "";
  const char *end;
  guint used = count_columns (shown, room, &end);
  SpwSpan span = { .style = style };

  if (*end != '\0' && room > 0)
    {
      used = count_columns (shown, room - 1, &end) + 1;
      mark = self->ascii ? ">" : "…";
    }

  span.text = g_strdup_printf ("%.*s%s", (int) (end - shown), shown, mark);
  g_array_append_val (g_ptr_array_index (self->lines, self->lines->len - 1), span);
  self->column += used;
}

void
spw_screen_add (SpwScreen *self, SpwStyle style, const char *text)
{
  spw_screen_add_within (self, style, text, self->width);
}

/* Pads the line with blanks; never moves back. */
void
spw_screen_move_to (SpwScreen *self, guint column)
{
  g_autofree char *blanks =
      g_strnfill (CLAMP (column, self->column, self->width) - self->column, ' ');

  spw_screen_add (self, SPW_STYLE_PLAIN, blanks);
}

static void
break_line (SpwScreen *self, guint indent)
{
  spw_screen_begin_line (self);
  spw_screen_move_to (self, indent);
}

/* For a word that no line can hold, such as a path, or a sentence in Chinese. */
static void
add_long_word (SpwScreen *self, SpwStyle style, guint indent, const char *word)
{
  for (const char *p = word; *p != '\0'; p = g_utf8_next_char (p))
    {
      g_autofree char *character = g_strndup (p, g_utf8_next_char (p) - p);

      if (self->column + spw_screen_measure (self, character) > self->width)
        break_line (self, indent);
      spw_screen_add (self, style, character);
    }
}

/* Adds @text from where the line has got to, and goes on at @indent, breaking between words. */
void
spw_screen_add_words (SpwScreen *self, SpwStyle style, guint indent, const char *text)
{
  g_auto (GStrv) words = g_strsplit (text, " ", -1);

  for (guint i = 0; words[i] != NULL; i++)
    {
      guint width = spw_screen_measure (self, words[i]);

      if (i > 0 && self->column + 1 + width > self->width)
        break_line (self, indent);
      else if (i > 0)
        spw_screen_add (self, style, " ");

      if (self->column + width > self->width && indent + 2 <= self->width)
        add_long_word (self, style, indent, words[i]);
      else
        spw_screen_add (self, style, words[i]);
    }
}

/* The same on lines of its own. */
void
spw_screen_add_paragraph (SpwScreen *self, SpwStyle style, guint indent, const char *text)
{
  if (*text != '\0')
    break_line (self, indent);
  spw_screen_add_words (self, style, indent, text);
}

/* Remembers that @owner's figure @key reads @text. Returns the style to show it in: @style,
 * unless it has changed since the screen before and is not a warning already. */
SpwStyle
spw_screen_track (SpwScreen *self,
                  const char *owner,
                  const char *key,
                  const char *text,
                  SpwStyle style)
{
  char *full_key = g_strconcat (owner, "/", key, NULL);
  const char *before =
      self->figures_before != NULL ? g_hash_table_lookup (self->figures_before, full_key) : NULL;
  gboolean has_changed = before != NULL && !g_str_equal (before, text);

  g_hash_table_insert (self->figures, full_key, g_strdup (text));

  return has_changed && style < SPW_STYLE_WARNING ? SPW_STYLE_CHANGED : style;
}

char *
spw_screen_render (const SpwScreen *self, gboolean color)
{
  static const char *const codes[SPW_N_STYLES] = { NULL, "1",    "2",    "34",
                                                   "32", "1;33", "1;31", "1;36" };
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < self->lines->len; i++)
    {
      const GArray *line = g_ptr_array_index (self->lines, i);

      for (guint j = 0; j < line->len; j++)
        {
          const SpwSpan *span = &g_array_index (line, SpwSpan, j);

          if (color && codes[span->style] != NULL && *span->text != '\0')
            g_string_append_printf (out, "\033[%sm%s\033[0m", codes[span->style], span->text);
          else
            g_string_append (out, span->text);
        }

      while (out->len > 0 && out->str[out->len - 1] == ' ')
        g_string_truncate (out, out->len - 1);
      g_string_append_c (out, '\n');
    }

  return g_string_free (out, FALSE);
}

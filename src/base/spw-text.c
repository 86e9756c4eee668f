/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/spw-text.h"

#define REPLACEMENT_CHARACTER 0xFFFD

static gunichar
make_harmless (gunichar c)
{
  gboolean reorders_text = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);

  if (c == '\n' || c == '\t' || c == '\r' || c == 0x2028 || c == 0x2029)
    return ' ';

  return g_unichar_iscntrl (c) || reorders_text ? REPLACEMENT_CHARACTER : c;
}

/* Returns one line of valid UTF-8 that cannot steer a terminal, or NULL for NULL. */
char *
spw_text_clean (const char *text, gsize max_bytes)
{
  g_autofree char *valid = NULL;
  gsize n_plain = 0;
  GString *clean;

  if (text == NULL)
    return NULL;

  /* Most text is plain already, and a store has much of it. */
  while (n_plain < max_bytes && g_ascii_isprint (text[n_plain]))
    n_plain++;
  if (text[n_plain] == '\0')
    return g_strndup (text, n_plain);

  valid = g_utf8_make_valid (text, -1);
  clean = g_string_new (NULL);
  for (const char *p = valid; *p != '\0'; p = g_utf8_next_char (p))
    {
      gunichar c = make_harmless (g_utf8_get_char (p));

      if (clean->len + g_unichar_to_utf8 (c, NULL) > max_bytes)
        break;
      g_string_append_unichar (clean, c);
    }

  return g_string_free (clean, FALSE);
}

/* For other programs to show. These three only: they differ in which other entities they know. */
char *
spw_text_escape_markup (const char *text)
{
  GString *markup = g_string_new (text);

  g_string_replace (markup, "&", "&amp;", 0);
  g_string_replace (markup, "<", "&lt;", 0);
  g_string_replace (markup, ">", "&gt;", 0);

  return g_string_free (markup, FALSE);
}

/* Returns @word as a shell needs it, in quotes only if it must be. */
char *
spw_text_quote (const char *word)
{
  gboolean is_plain =
      *word != '\0' && word[strspn (word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._:-")] == '\0';

  return is_plain ? g_strdup (word) : g_shell_quote (word);
}

/* The value of the last "@option VALUE" or "@option=VALUE"; NULL if there is none. */
const char *
spw_arguments_get_option (const char *const *arguments, const char *option)
{
  gsize length = strlen (option);
  const char *value = NULL;

  for (guint i = 0; arguments[i] != NULL; i++)
    if (g_str_equal (arguments[i], option) && arguments[i + 1] != NULL)
      value = arguments[i + 1];
    else if (g_str_has_prefix (arguments[i], option) && arguments[i][length] == '=')
      value = arguments[i] + length + 1;

  return value != NULL && *value != '\0' ? value : NULL;
}

/* Returns @number in decimal, somewhere in @buffer. It is for hot loops, where printf() shows. */
const char *
spw_print_digits (char buffer[SPW_DIGITS_SIZE], guint64 number)
{
  char *start = buffer + SPW_DIGITS_SIZE - 1;

  *start = '\0';
  do
    *--start = (char) ('0' + number % 10);
  while ((number /= 10) > 0);

  return start;
}

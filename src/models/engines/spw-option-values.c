/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The kinds of value that several engines' options have. */

#include "config.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"
#include "models/engines/spw-option.h"

/* In any case. */
gboolean
spw_option_is_any (const char *value, const char *const *words)
{
  g_autofree char *lower = g_ascii_strdown (value, -1);

  return g_strv_contains (words, lower);
}

/* Also takes 32k, which is 32768. Leaves @count as it is unless it succeeds. */
gboolean
spw_option_parse_number (const char *value, gint64 min, gint64 max, gint64 *count)
{
  gboolean is_kilo = g_str_has_suffix (value, "k") || g_str_has_suffix (value, "K");
  g_autofree char *digits = g_strstrip (g_strndup (value, strlen (value) - is_kilo));
  gint64 number;

  if (!g_ascii_string_to_signed (digits, 10, G_MININT32, G_MAXINT32, &number, NULL))
    return FALSE;

  number *= is_kilo ? 1024 : 1;
  if (number < min || number > max)
    return FALSE;

  *count = number;
  return TRUE;
}

const char *
spw_option_set_flag (const SpwSetting *setting)
{
  gboolean is_on =
      spw_option_is_any (setting->value, (const char *[]){ "on", "enabled", "true", "1", NULL });

  if (!is_on && !spw_option_is_any (setting->value,
                                    (const char *[]){ "off", "disabled", "false", "0", NULL }))
    return _ ("“on” or “off”");

  *(gint64 *) setting->member = is_on;
  return NULL;
}

const char *
spw_option_set_negation (const SpwSetting *setting)
{
  const char *wanted = spw_option_set_flag (setting);

  if (wanted == NULL)
    *(gint64 *) setting->member = !*(gint64 *) setting->member;

  return wanted;
}

const char *
spw_option_set_number (const SpwSetting *setting)
{
  return spw_option_parse_number (setting->value, 0, G_MAXINT32, setting->member)
             ? NULL
             : _ ("a whole number, like 32768 or 32k");
}

/* A number, where 0 leaves the choice to the engine. */
const char *
spw_option_set_count (const SpwSetting *setting)
{
  const char *wanted = spw_option_set_number (setting);

  if (*(gint64 *) setting->member == 0)
    *(gint64 *) setting->member = SPW_UNKNOWN;

  return wanted;
}

const char *
spw_option_set_text (const SpwSetting *setting)
{
  char **text = setting->member;

  g_free (*text);
  *text = *setting->value != '\0' ? g_strdup (setting->value) : NULL;
  return NULL;
}

/* Stores the bytes of an element of a type as PyTorch names it. */
const char *
spw_option_set_float_type (const SpwSetting *setting)
{
  gint64 *bytes = setting->member;

  if (spw_option_is_any (setting->value,
                         (const char *[]){ "half", "float16", "bfloat16", "fp16", "bf16", NULL }))
    *bytes = 2;
  else if (spw_option_is_any (setting->value, (const char *[]){ "float", "float32", NULL }))
    *bytes = 4;
  else if (g_str_equal (setting->value, "auto"))
    *bytes = SPW_UNKNOWN;
  else
    return _ ("a type, like bfloat16 or float32");

  return NULL;
}

const char *
spw_option_set_uncovered (const SpwSetting *setting)
{
  spw_words_add (&setting->options->uncovered, setting->key);
  return NULL;
}

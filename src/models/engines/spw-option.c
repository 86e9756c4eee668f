/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/engines/spw-option.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "base/spw-text.h"

#define MAX_IGNORED 32

/* A shorter start of a name could be another option's whole name. */
#define MIN_ABBREVIATION 8

static gboolean
is_variable (const SpwSyntax *self, const char *key)
{
  return self->variable_prefix != NULL && g_str_has_prefix (key, self->variable_prefix);
}

static const SpwOption *
find_abbreviated (const SpwSyntax *self, const char *name)
{
  for (const SpwOption *option = self->options; option->set != NULL; option++)
    if (strlen (name) >= MIN_ABBREVIATION && g_str_has_prefix (option->names[0], name))
      return option;

  return NULL;
}

/* @key is an option with or without its dashes, or a variable. What follows a dot names a member of
 * the option's JSON. Nullable. */
static const SpwOption *
find_option (const SpwSyntax *self, const char *key)
{
  g_autofree char *name = NULL;

  if (is_variable (self, key))
    name = g_strdup (key + strlen (self->variable_prefix));
  else
    name = g_strdelimit (g_strdelimit (g_strdup (key + strspn (key, "-")), "_", '-'), ".", '\0');

  for (const SpwOption *option = self->options; option->set != NULL; option++)
    if (g_ascii_isupper (*name) == is_variable (self, key) && g_strv_contains (option->names, name))
      return option;

  return self->is_argparse ? find_abbreviated (self, name) : NULL;
}

/* A list that is cut ends in an ellipsis. */
static void
add_ignored (SpwLoadOptions *options, const char *key)
{
  gboolean is_cut = options->ignored != NULL && g_strv_length (options->ignored) >= MAX_IGNORED &&
                    !g_strv_contains ((const char *const *) options->ignored, key);

  spw_words_add (&options->ignored, is_cut ? "…" : key);
}

static void
add_to_digest (SpwLoadOptions *options, const SpwOption *option, const char *value)
{
  g_autofree char *all = g_strjoin (" ", option->names[0], value, options->digest, NULL);

  g_free (options->digest);
  options->digest = g_compute_checksum_for_string (G_CHECKSUM_SHA1, all, -1);
}

/* @key is an option with or without its dashes, or a variable. */
gboolean
spw_syntax_set (const SpwSyntax *self,
                SpwLoadOptions *options,
                const char *key,
                const char *value,
                GError **error)
{
  const SpwOption *option = find_option (self, key);
  g_autofree char *shown_key = spw_text_clean (key, 80), *shown_value = spw_text_clean (value, 80);
  const char *wanted;

  if (option == NULL)
    {
      add_ignored (options, shown_key);
      return TRUE;
    }

  wanted = option->set (&(SpwSetting){ .options = options,
                                       .member = G_STRUCT_MEMBER_P (options, option->offset),
                                       .key = shown_key,
                                       .value = value });
  if (wanted != NULL)
    /* Translators: an option, its value, and a phrase such as “a number from 1 to 256” */
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, _ ("%s: “%s” is not %s."),
                 shown_key, shown_value, wanted);
  else if (option->flags & SPW_OPTION_RARE)
    add_to_digest (options, option, value);

  return wanted == NULL;
}

/* @variables are NAME=VALUE, and nullable. */
gboolean
spw_syntax_read_variables (const SpwSyntax *self,
                           SpwLoadOptions *options,
                           const char *const *variables,
                           GError **error)
{
  for (guint i = 0; variables != NULL && variables[i] != NULL; i++)
    {
      g_auto (GStrv) pair = g_strsplit (variables[i], "=", 2);

      if (is_variable (self, variables[i]) && pair[1] != NULL && *pair[1] != '\0' &&
          !spw_syntax_set (self, options, pair[0], pair[1], error))
        return FALSE;
    }

  return TRUE;
}

/* A word processor turns the hyphens of a pasted option into a dash. That makes it an unknown
 * option, which the user is told of. */
static gboolean
is_option (const char *word)
{
  gsize n_dashes = strspn (word, "-");

  if (g_str_has_prefix (word, "–") || g_str_has_prefix (word, "—") || g_str_has_prefix (word, "−"))
    n_dashes = strlen ("–") + strspn (word + strlen ("–"), "-");

  return n_dashes > 0 && g_ascii_isalpha (word[n_dashes]) &&
         strcspn (word, " ") >= strcspn (word, "=");
}

/* Whether @next, which is nullable, belongs to the option @key before it. */
static gboolean
takes_value (const SpwSyntax *self, const char *key, const char *next)
{
  const SpwOption *option = find_option (self, key);
  gboolean has_value = next != NULL && !is_option (next);

  /* A key must not be taken for an option, whose name would be shown. */
  if (option == NULL)
    return has_value || (next != NULL && g_str_has_suffix (key, "key"));
  if (option->flags & SPW_OPTION_SWITCH)
    return has_value;

  return !(option->flags & SPW_OPTION_FLAG);
}

/* Reads the option that @words begin with. Returns how many of them it has, or 0 after a failure.
 */
static guint
read_option (const SpwSyntax *self,
             SpwLoadOptions *options,
             const char *const *words,
             GError **error)
{
  g_auto (GStrv) pair = g_strsplit (words[0], "=", 2);
  const char *own_value = pair[1] != NULL ? pair[1] : "on";

  if (pair[1] != NULL || !takes_value (self, pair[0], words[1]))
    return spw_syntax_set (self, options, pair[0], own_value, error) ? 1 : 0;
  if (words[1] != NULL)
    return spw_syntax_set (self, options, pair[0], words[1], error) ? 2 : 0;

  /* Translators: %s is an option */
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, _ ("%s needs a value."), pair[0]);
  return 0;
}

/* @arguments is nullable. Other words than options and their values are passed over. */
gboolean
spw_syntax_read_arguments (const SpwSyntax *self,
                           SpwLoadOptions *options,
                           const char *const *arguments,
                           GError **error)
{
  gboolean awaits_model = FALSE;

  for (guint i = 0, n_words = 1; arguments != NULL && arguments[i] != NULL; i += n_words)
    {
      n_words = is_option (arguments[i]) ? read_option (self, options, arguments + i, error) : 1;
      if (n_words == 0)
        return FALSE;
      if (is_option (arguments[i]))
        continue;

      if (awaits_model)
        spw_syntax_set (self, options, "model", arguments[i], NULL);
      awaits_model = self->is_argparse && g_str_equal (arguments[i], "serve");
    }

  return TRUE;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/commands/spw-brief-command.h"

#include "base/spw-text.h"
#include "snapshot/commands/spw-program-name.h"
#include "snapshot/commands/spw-secret-words.h"
#include "snapshot/commands/spw-secrets.h"

#define MASK "***"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

/* Those of model servers that have one dash and several letters. */
static const char *const server_options[] = {
  "-cb",   "-cd",  "-cmoe", "-ctk", "-ctv", "-dev", "-dp", "-fa", "-fit",   "-fitc", "-fitt",
  "-hf",   "-hfd", "-hff",  "-hfr", "-kvu", "-md",  "-mg", "-mm", "-ncmoe", "-ngl",  "-ngld",
  "-nkvo", "-np",  "-ot",   "-pp",  "-sm",  "-tb",  "-tp", "-ts", "-ub",    NULL
};

/* As in 3, -0.5 and 1e-4. */
static gboolean
is_number (const char *word)
{
  char *end;

  if (word[strspn (word, G_CSET_DIGITS ".eE+-")] != '\0')
    return FALSE;

  g_ascii_strtod (word, &end);
  return end > word && *end == '\0';
}

/* Whether the numbers behind the option @name may be a password or a key. */
static gboolean
looks_secret (const char *name)
{
  static const char *const others[] = { "-p",     "-P",     "-k",    "-u",    "-login", "--login",
                                        "+login", "--code", "--2fa", "--mfa", NULL };
  SpwNameKind kind = spw_word_judge_name (name, strlen (name));

  return kind == SPW_NAME_SECRET || kind == SPW_NAME_HEADER || g_strv_contains (others, name);
}

static gboolean
is_harmless_name (const char *name)
{
  if (name[1] != '-')
    return strlen (name) <= 2 || g_strv_contains (server_options, name);

  return name[strspn (name, NAME_CHARACTERS)] == '\0' && !spw_secrets_are_in (name + 2);
}

/* Adds @option, which begins with a dash. Returns whether it looks secret. */
static gboolean
add_option (GString *line, const char *option)
{
  g_autofree char *name = g_strndup (option, strcspn (option, "="));
  const char *value = option + strlen (name);
  gboolean is_secret = looks_secret (name);

  if (!is_harmless_name (name))
    {
      g_string_append_len (line, option, g_ascii_isalpha (option[1]) ? 2 : 0);
      g_string_append (line, MASK);
      return is_secret;
    }

  g_string_append (line, name);
  if (*value != '\0')
    g_string_append_printf (line, "=%s", !is_secret && is_number (value + 1) ? value + 1 : MASK);

  return is_secret;
}

static char *
shorten (const char *const *words)
{
  g_autofree char *program = spw_text_from_arguments ((const char *const[]){ words[0], NULL });
  g_autoptr (GString) line = g_string_new (program);
  const char *script = spw_arguments_find_script (words);
  gboolean follows_secret = FALSE;

  for (guint i = 1; words[i] != NULL && line->len < SPW_TEXT_MAX; i++)
    {
      g_string_append_c (line, ' ');
      if (is_number (words[i]))
        g_string_append (line, follows_secret ? MASK : words[i]);
      else if (words[i][0] == '-')
        follows_secret = add_option (line, words[i]);
      else if (words[i] == script)
        g_string_append (line, script);
      else
        {
          /* A name without dashes, as in “+password 1234”. */
          follows_secret |= looks_secret (words[i]);
          g_string_append (line, MASK);
        }
    }

  return spw_text_clean (line->str, SPW_TEXT_MAX);
}

/* Splits @line at its spaces, apart from those in the path of a Windows program. */
static GStrv
split (const char *line)
{
  const char *ending = strstr (line, ".exe");
  g_autofree char *path = ending != NULL ? g_strndup (line, ending + strlen (".exe") - line) : NULL;
  gboolean has_path =
      path != NULL && g_str_has_prefix (path + 1, ":\\") && spw_name_is_windows_program (path);
  g_auto (GStrv) parts = g_strsplit (line + (has_path ? strlen (path) : 0), " ", -1);
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  if (has_path)
    g_strv_builder_add (words, path);
  for (guint i = 0; parts[i] != NULL; i++)
    if (*parts[i] != '\0')
      g_strv_builder_add (words, parts[i]);

  return g_strv_builder_end (words);
}

/* For a command line whose words are no longer apart. It leaves a brief one as it is. */
char *
spw_brief_command_from_line (const char *line)
{
  g_auto (GStrv) words = split (line);

  return words[0] != NULL ? shorten ((const char *const *) words) : g_strdup ("");
}

/* @arguments has at least the program. A process that sets its own title has all in that one. */
char *
spw_brief_command_from_arguments (const char *const *arguments)
{
  g_autofree char *line = NULL;

  if (strchr (arguments[0], ' ') == NULL ||
      (arguments[0][0] == '/' && arguments[1] != NULL && *arguments[1] != '\0' &&
       strstr (arguments[0], " -") == NULL))
    return shorten (arguments);

  line = spw_text_from_arguments (arguments);
  return spw_brief_command_from_line (line);
}

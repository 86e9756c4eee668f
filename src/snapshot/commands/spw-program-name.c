/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/commands/spw-program-name.h"

#include "base/spw-text.h"
#include "snapshot/commands/spw-secrets.h"

#define COMM_LENGTH 15
#define WRAPPED "-wrapped"

/* Points into @path. Wine's paths have backslashes. */
const char *
spw_path_get_base (const char *path)
{
  const char *base = path;

  for (const char *p = path; *p != '\0'; p++)
    if ((*p == '/' || *p == '\\') && p[1] != '\0')
      base = p + 1;

  return base;
}

gboolean
spw_name_is_windows_program (const char *name)
{
  gsize length = strlen (name);

  /* A title that a process wrote itself has its options in it, and perhaps secrets. */
  return length > 4 && g_ascii_strcasecmp (name + length - 4, ".exe") == 0 &&
         !g_regex_match_simple ("=| -[^ ]", name, G_REGEX_RAW, 0);
}

gboolean
spw_name_is_interpreter (const char *name)
{
  return g_regex_match_simple (
      "^(python|pypy|node|ruby|perl|julia|lua|java|bash|sh|Rscript)[0-9.t]*$", name, G_REGEX_RAW,
      0);
}

/* Nix runs the program NAME from the file .NAME-wrapped, with one more dot and ending for each
 * further wrapper. Returns NAME for such a @name, and a copy of any other. */
char *
spw_name_unwrap (const char *name)
{
  const char *start = name + strspn (name, ".");
  const char *ending = strstr (start, WRAPPED);

  if (start == name || ending == NULL || ending == start)
    return g_strdup (name);

  return g_strndup (start, ending - start);
}

/* As spw_name_unwrap(), for a name that the kernel may have cut anywhere. @base is the program's
 * name by its command line, which a wrapper sets to the plain one. */
static char *
unwrap_comm (const char *comm, const char *base)
{
  g_autofree char *plain = spw_name_unwrap (base);
  g_autofree char *wrapped = g_strconcat (plain, WRAPPED, NULL);
  const char *start = comm + strspn (comm, ".");
  const char *dash = strrchr (start, '-');

  if (strlen (comm) < COMM_LENGTH || *start == '\0' || strstr (start, WRAPPED) != NULL)
    return spw_name_unwrap (comm);
  if (g_str_has_prefix (wrapped, start) && strchr (plain, ' ') == NULL)
    return g_steal_pointer (&plain);
  if (dash != NULL && dash != start && g_str_has_prefix (WRAPPED, dash))
    return g_strndup (start, dash - start);

  return g_strdup (comm);
}

/* The clean name of a process, or NULL. @program is its first argument, and nullable. The kernel
 * cuts @comm at 15 bytes, and Wine's names are whatever a game calls its main thread. */
char *
spw_name_choose (const char *comm, const char *program)
{
  const char *base = spw_path_get_base (program != NULL ? program : "");
  g_autofree char *name = NULL;

  if (spw_name_is_windows_program (base))
    name = g_strdup (base);
  else if (*comm == '.')
    name = unwrap_comm (comm, base);
  else if (*comm == '\0' || (strlen (comm) == COMM_LENGTH && g_str_has_prefix (base, comm)))
    name = g_strndup (base, MAX (strcspn (base, " "), strlen (comm)));
  else
    name = g_strdup (comm);

  return *name != '\0' ? spw_text_clean (name, SPW_LABEL_MAX) : NULL;
}

/* Whether the argument behind @option is known not to be its value, or to be what is run. */
static gboolean
stands_alone (const char *interpreter, const char *option)
{
  static const char *const flags[][2] = {
    { "py", "^-([bBdEiIOPqRsSuvx]*m?|[WX].+)$" },
    { "java", "^-(jar|m|server|[ed]s?a|[DX].+|\\w+:.+)$" },
    { "bash", "^-[efluvx]+$" },
    { "sh", "^-[efluvx]+$" },
    { "julia", "^-q$" },
    { "lua", "^-W$" },
    { "perl", "^-[Mm].+$" },
    { "", "^-([wTi]|[A-Za-z]\\d+|I.+|-|.+=.*)$" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (flags); i++)
    if (g_str_has_prefix (interpreter, flags[i][0]) &&
        g_regex_match_simple (flags[i][1], option, G_REGEX_RAW, 0))
      return TRUE;

  return FALSE;
}

/* Whether the program is given as code, or on standard input. */
static gboolean
brings_code (const char *option)
{
  static const char *const options[] = { "-e", "-E", "-p", "--eval", "--print", "-s", "-", NULL };

  return g_strv_contains (options, option) || (option[1] != '-' && g_str_has_suffix (option, "c"));
}

static gboolean
has_script_ending (const char *path)
{
  return g_regex_match_simple ("\\.(py|[cm]?[jt]s|rb|pl|jl|lua|jar|sh|R)$", path, G_REGEX_RAW, 0);
}

static gboolean
may_be_secret (const char *argument)
{
  return strpbrk (argument, ";=\n") != NULL || strstr (argument, "://") != NULL ||
         spw_secrets_are_in (argument);
}

/* The argument that names the script or module that an interpreter runs; else NULL. What follows an
 * unknown option may be its value, so it is never taken. It may also have been the script, so from
 * there on only a script's ending tells one. */
const char *
spw_arguments_find_script (const char *const *arguments)
{
  static const char *const with_value[] = { "-X",       "-W", "-cp", "-classpath", "--require",
                                            "--import", "-r", "-I",  NULL };
  const char *interpreter = arguments[0] != NULL ? spw_path_get_base (arguments[0]) : "";
  gboolean is_in_doubt = FALSE;

  if (!spw_name_is_interpreter (interpreter))
    return NULL;

  for (guint i = 1; arguments[i] != NULL; i++)
    {
      const char *argument = arguments[i], *next = arguments[i + 1];

      if (argument[0] != '-')
        {
          gboolean is_told =
              !is_in_doubt || has_script_ending (argument) || g_str_equal (arguments[i - 1], "-m");

          return is_told && !may_be_secret (argument) ? argument : NULL;
        }
      if (next == NULL || g_str_equal (argument, "-"))
        return NULL;
      if (stands_alone (interpreter, argument))
        continue;

      if (g_strv_contains (with_value, argument))
        i++;
      else if (brings_code (argument) || has_script_ending (next))
        return NULL;
      else if (next[0] != '-')
        {
          is_in_doubt = TRUE;
          i++;
        }
    }

  return NULL;
}

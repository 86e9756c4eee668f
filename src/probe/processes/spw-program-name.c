/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-program-name.h"

#include "util/spw-text.h"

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

/* Code, or the value of an option that we do not know, could hold a secret. */
static gboolean
may_be_secret (const char *argument, const char *before)
{
  return strpbrk (argument, ";=\n") != NULL || g_str_has_prefix (before, "--") ||
         (before[0] == '-' && g_str_has_suffix (before, "c"));
}

/* The argument that names the script or module that an interpreter runs; else NULL. */
const char *
spw_arguments_find_script (const char *const *arguments)
{
  static const char *const with_value[] = { "-X",        "-W", "-cp", "-classpath",
                                            "--require", "-r", "-I",  NULL };
  static const char *const with_code[] = { "-c", "-e", "-E", "-p", "--eval", "-", NULL };

  if (arguments[0] == NULL || !spw_name_is_interpreter (spw_path_get_base (arguments[0])))
    return NULL;

  for (guint i = 1; arguments[i] != NULL && !g_strv_contains (with_code, arguments[i]); i++)
    if (g_strv_contains (with_value, arguments[i]) && arguments[i + 1] != NULL)
      i++;
    else if (arguments[i][0] != '-')
      return may_be_secret (arguments[i], arguments[i - 1]) ? NULL : arguments[i];

  return NULL;
}

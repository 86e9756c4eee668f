/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "base/platform/spw-program.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/platform/spw-sandbox.h"
#include "base/spw-format.h"
#include "base/spw-text.h"

static GStrv first_environment;
static char *program_dir;
static gboolean is_host_side;

/* As the user gave it, for the commands that are run on their behalf. */
const char *const *
spw_program_get_environment (void)
{
  return (const char *const *) first_environment;
}

gboolean
spw_program_is_sandboxed (void)
{
  return g_file_test ("/.flatpak-info", G_FILE_TEST_EXISTS);
}

/* Whether it runs in the sandbox, or as the sandbox's host side. */
gboolean
spw_program_is_from_flatpak (void)
{
  return is_host_side || spw_program_is_sandboxed ();
}

/* The absolute path of @name in the folder that this program was started from. */
char *
spw_program_get_sibling (const char *name)
{
  return g_canonicalize_filename (name, program_dir);
}

/* The words that start spillwayctl on this machine, which for a Flatpak is its host. */
GStrv
spw_program_locate_ctl (void)
{
  g_autofree char *sibling = spw_program_get_sibling ("spillwayctl");

  return spw_program_is_from_flatpak () ? spw_sandbox_locate ("spillwayctl")
                                        : g_strdupv ((char *[]){ sibling, NULL });
}

static char *
quote_words (const char *const *words)
{
  GString *line = g_string_new (NULL);

  for (guint i = 0; words[i] != NULL; i++)
    {
      g_autofree char *word = spw_text_quote (words[i]);

      g_string_append_printf (line, "%s%s", i > 0 ? " " : "", word);
    }

  return g_string_free (line, FALSE);
}

/* How to name spillwayctl in a command that the user is to run with sudo, which has its own PATH
 * and none of the user's Flatpaks. */
char *
spw_program_get_ctl_command (void)
{
  g_autofree char *path = spw_program_get_sibling ("spillwayctl");

  if (spw_program_is_from_flatpak ())
    {
      g_auto (GStrv) words = spw_sandbox_locate ("spillwayctl");

      return quote_words ((const char *const *) words);
    }
  if (g_str_equal (path, "/usr/bin/spillwayctl") || !g_file_test (path, G_FILE_TEST_EXISTS))
    return g_strdup ("spillwayctl");

  return spw_text_quote (path);
}

/* Returns @text with plain spaces, which line up and match in grep, and if need be in ASCII. */
char *
spw_text_for_terminal (const char *text, gboolean ascii)
{
  static const char *const plain[][2] = {
    { SPW_DASH, "-" }, { "°", "" }, { "·", "|" }, { "−", "-" }, { "×", "x" },
  };
  g_autoptr (GString) result = g_string_new_len (text, -1);
  g_autofree char *valid = NULL;

  g_string_replace (result, SPW_UNIT_SPACE, " ", 0);
  if (!ascii)
    return g_string_free (g_steal_pointer (&result), FALSE);

  for (guint i = 0; i < G_N_ELEMENTS (plain); i++)
    g_string_replace (result, plain[i][0], plain[i][1], 0);
  valid = g_utf8_make_valid (result->str, -1);

  return g_str_to_ascii (valid, "C");
}

static void
print_ascii (const char *text, FILE *stream)
{
  g_autofree char *ascii = spw_text_for_terminal (text, TRUE);

  fputs (ascii, stream);
  fflush (stream);
}

static void
print_out (const char *text)
{
  print_ascii (text, stdout);
}

static void
print_err (const char *text)
{
  print_ascii (text, stderr);
}

/* Keeps GIO to the runtime's modules, since the host's are built for the host's GLib. */
static void
keep_to_own_modules (void)
{
  g_autofree char *libraries = g_path_get_dirname (spw_sandbox_get_loader ());
  g_autofree char *modules = g_build_filename (libraries, "gio", "modules", NULL);

  g_setenv ("GIO_MODULE_DIR", modules, TRUE);
  g_unsetenv ("GIO_EXTRA_MODULES");
  g_setenv ("GIO_USE_VFS", "local", TRUE);
  g_setenv ("GSETTINGS_BACKEND", "memory", TRUE);
}

/* `meson devenv` names the build folder's catalogues. The host does not have the sandbox's /app. */
static char *
get_locale_dir (void)
{
  const char *named = g_getenv ("SPILLWAY_LOCALE_DIR");

  if (is_host_side)
    return spw_program_get_sibling ("../share/locale");

  return g_strdup (named != NULL ? named : LOCALEDIR);
}

static char *
find_program_dir (void)
{
  g_autofree char *found = g_find_program_in_path (program_invocation_name);
  g_autofree char *real = found != NULL ? realpath (found, NULL) : NULL;

  return real != NULL ? g_path_get_dirname (real) : g_strdup (BINDIR);
}

/* Left alone, each thread reserves 8 MiB for its stack and 64 MiB for an arena of malloc(), which a
 * cluster's `ulimit -v` does not allow. */
static void
fit_address_space (void)
{
  pthread_attr_t attributes;
  struct rlimit space, data;

  if (getrlimit (RLIMIT_AS, &space) != 0 || getrlimit (RLIMIT_DATA, &data) != 0 ||
      MIN (space.rlim_cur, data.rlim_cur) == RLIM_INFINITY)
    return;

#ifdef M_ARENA_MAX
  mallopt (M_ARENA_MAX, 1);
#endif
  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, 1 << 20);
  pthread_setattr_default_np (&attributes);
  pthread_attr_destroy (&attributes);
}

/* Call it first, before any thread starts. */
void
spw_program_init (void)
{
  g_autofree char *locale_dir = NULL;
  const char *charset;

  fit_address_space ();
  is_host_side = g_getenv (SPW_HOST_SIDE_VARIABLE) != NULL;
  g_unsetenv (SPW_HOST_SIDE_VARIABLE);
  first_environment = g_get_environ ();
  program_dir = find_program_dir ();
  if (is_host_side)
    keep_to_own_modules ();

  setlocale (LC_ALL, "");
  locale_dir = get_locale_dir ();
  bindtextdomain (GETTEXT_PACKAGE, locale_dir);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  /* GLib would print each quotation mark and ellipsis as "?". */
  if (!g_get_charset (&charset))
    {
      g_set_print_handler (print_out);
      g_set_printerr_handler (print_err);
    }
}

/* The status of a @process that has ended, as a shell gives it. */
int
spw_subprocess_get_status (GSubprocess *process)
{
  if (g_subprocess_get_if_exited (process))
    return g_subprocess_get_exit_status (process);

  return 128 + g_subprocess_get_term_sig (process);
}

static void
leave_session_cb (gpointer user_data)
{
  setsid ();
}

/* Keeps our terminal's Ctrl+C and Ctrl+Z from the children of @launcher. */
void
spw_subprocess_launcher_detach (GSubprocessLauncher *launcher)
{
  g_subprocess_launcher_set_child_setup (launcher, leave_session_cb, NULL, NULL);
}

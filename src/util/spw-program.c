/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "util/spw-program.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <stdio.h>

#include "util/spw-format.h"
#include "util/spw-sandbox.h"
#include "util/spw-text.h"

static GStrv first_environment;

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

/* Ours, if it was started by hand to start us, as for a Flatpak's host side; else NULL. */
static char *
find_explicit_loader (void)
{
  g_autofree char *program = g_file_read_link ("/proc/self/exe", NULL);

  return program != NULL && g_str_has_prefix (strrchr (program, '/'), "/ld-")
             ? g_steal_pointer (&program)
             : NULL;
}

/* In the sandbox, or as its host side. */
gboolean
spw_program_is_from_flatpak (void)
{
  g_autofree char *loader = find_explicit_loader ();

  return loader != NULL || spw_program_is_sandboxed ();
}

/* The absolute path of something that lies at @relative_path from the running program's folder. */
char *
spw_program_find_beside (const char *relative_path)
{
  g_autofree char *loader = find_explicit_loader ();
  g_autofree char *program = loader != NULL ? g_strdup (program_invocation_name)
                                            : g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *dir = g_path_get_dirname (program != NULL ? program : "/");
  g_autofree char *absolute_dir = g_canonicalize_filename (dir, NULL);

  return g_canonicalize_filename (relative_path, absolute_dir);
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
  g_autofree char *path = spw_program_find_beside ("spillwayctl");
  g_autofree char *loader = find_explicit_loader ();
  g_autofree char *runtime_libraries = loader != NULL ? g_path_get_dirname (loader) : NULL;
  g_autofree char *own_libraries = spw_program_find_beside ("../lib");
  g_autofree char *libraries = g_strjoin (":", own_libraries, runtime_libraries, NULL);
  g_auto (GStrv) from_sandbox = spw_program_is_sandboxed () ? spw_sandbox_locate_ctl () : NULL;

  if (from_sandbox != NULL)
    return quote_words ((const char *const *) from_sandbox);
  if (loader != NULL)
    return quote_words ((const char *[]){ loader, "--library-path", libraries, path, NULL });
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

/* The host's modules are built for the host's GLib, and ours is the runtime's. */
static void
keep_to_own_modules (void)
{
  g_autofree char *loader = find_explicit_loader ();
  g_autofree char *libraries = loader != NULL ? g_path_get_dirname (loader) : NULL;
  g_autofree char *modules =
      loader != NULL ? g_build_filename (libraries, "gio", "modules", NULL) : NULL;

  if (loader == NULL)
    return;

  g_setenv ("GIO_MODULE_DIR", modules, TRUE);
  g_unsetenv ("GIO_EXTRA_MODULES");
  g_setenv ("GIO_USE_VFS", "local", TRUE);
  g_setenv ("GSETTINGS_BACKEND", "memory", TRUE);
}

/* Those that came with the program go first, be it in a build folder or under any prefix. */
static void
bind_translations (void)
{
  g_autofree char *built = spw_program_find_beside ("../po");
  g_autofree char *installed = spw_program_find_beside ("../share/locale");

  bindtextdomain (GETTEXT_PACKAGE, g_file_test (built, G_FILE_TEST_IS_DIR)       ? built
                                   : g_file_test (installed, G_FILE_TEST_IS_DIR) ? installed
                                                                                 : LOCALEDIR);
}

void
spw_program_init (void)
{
  const char *charset;

  first_environment = g_get_environ ();
  setlocale (LC_ALL, "");
  keep_to_own_modules ();
  bind_translations ();
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  /* GLib would print each quotation mark and ellipsis as "?". */
  if (!g_get_charset (&charset))
    {
      g_set_print_handler (print_out);
      g_set_printerr_handler (print_err);
    }
}

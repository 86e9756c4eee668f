/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "util/spw-sandbox.h"

#include <link.h>
#include <sys/auxv.h>

#include "util/spw-program.h"

/* Turns a path below /usr or /app into the one that the host has it under. */
static char *
translate (GKeyFile *info, const char *path)
{
  g_autofree char *real = realpath (path, NULL);
  const char *inside = real != NULL ? real : path;
  g_autofree char *base = g_key_file_get_string (
      info, "Instance", g_str_has_prefix (inside, "/app/") ? "app-path" : "runtime-path", NULL);

  return g_build_filename (base != NULL ? base : "/",
                           inside + MIN (strlen ("/app"), strlen (inside)), NULL);
}

static int
find_loader_cb (struct dl_phdr_info *object, size_t size, void *loader)
{
  if (object->dlpi_addr == getauxval (AT_BASE))
    *(const char **) loader = object->dlpi_name;

  return 0;
}

/* The words that start our spillwayctl on the host. It goes through the runtime's own loader and
 * libraries, so that the host's C library does not matter. Only for a sandbox. */
GStrv
spw_sandbox_locate_ctl (void)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autofree char *loader = NULL, *runtime_libraries = NULL, *own_libraries = NULL,
                  *search_path = NULL, *program = NULL;
  const char *own_loader = "";

  g_key_file_load_from_file (info, "/.flatpak-info", G_KEY_FILE_NONE, NULL);
  dl_iterate_phdr (find_loader_cb, &own_loader);
  loader = translate (info, own_loader);
  runtime_libraries = g_path_get_dirname (loader);
  own_libraries = translate (info, "/app/lib");
  search_path = g_strjoin (":", own_libraries, runtime_libraries, NULL);
  program = translate (info, "/app/bin/spillwayctl");

  g_strv_builder_add_many (words, loader, "--library-path", search_path, program, NULL);
  return g_strv_builder_end (words);
}

/* Returns @command and @arguments as one list, behind what takes them to the host. There they run
 * in @cwd, and end with us. All but @command may be NULL. */
GStrv
spw_sandbox_wrap (const char *cwd, const char *const *command, const char *const *arguments)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autofree char *directory = g_strconcat ("--directory=", cwd != NULL ? cwd : "/", NULL);

  if (spw_program_is_sandboxed ())
    g_strv_builder_add_many (words, "flatpak-spawn", "--host", "--watch-bus", directory, NULL);

  g_strv_builder_addv (words, (const char **) command);
  if (arguments != NULL)
    g_strv_builder_addv (words, (const char **) arguments);

  return g_strv_builder_end (words);
}

/* The same for a command that may outlive us. The host gets the NAME=VALUE of @variables only this
 * way. */
GStrv
spw_sandbox_wrap_lasting (const char *const *variables, const char *const *command)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  if (spw_program_is_sandboxed ())
    g_strv_builder_add_many (words, "flatpak-spawn", "--host", "--directory=/", NULL);

  for (guint i = 0; spw_program_is_sandboxed () && variables[i] != NULL; i++)
    {
      g_autofree char *option = g_strconcat ("--env=", variables[i], NULL);

      g_strv_builder_add (words, option);
    }

  g_strv_builder_addv (words, (const char **) command);
  return g_strv_builder_end (words);
}

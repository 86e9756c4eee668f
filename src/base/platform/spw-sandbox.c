/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/platform/spw-sandbox.h"

#include <link.h>

#include "base/platform/spw-program.h"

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

/* Only in a sandbox, and for a @path below /usr or /app. */
char *
spw_sandbox_get_host_path (const char *path)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();

  g_key_file_load_from_file (info, "/.flatpak-info", G_KEY_FILE_NONE, NULL);
  return translate (info, path);
}

static int
find_loader_cb (struct dl_phdr_info *object, size_t size, void *loader)
{
  if (object->dlpi_addr == _r_debug.r_ldbase)
    *(const char **) loader = object->dlpi_name;

  return 0;
}

/* The path of the dynamic loader that this process runs under. */
const char *
spw_sandbox_get_loader (void)
{
  const char *loader = "";

  dl_iterate_phdr (find_loader_cb, &loader);
  return loader;
}

/* The host's path for one that is @inside the sandbox, or for the same file as @outside. */
static char *
locate (GKeyFile *info, const char *inside, const char *outside)
{
  return spw_program_is_sandboxed () ? translate (info, inside) : spw_program_get_sibling (outside);
}

/* The words that start a Flatpak's program @name on the host. It goes through the runtime's own
 * loader and libraries, so that the host's C library does not matter. */
GStrv
spw_sandbox_locate (const char *name)
{
  g_autofree char *inside = g_build_filename ("/app/bin", name, NULL);
  g_autoptr (GKeyFile) info = g_key_file_new ();
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autofree char *loader = NULL, *runtime_libraries = NULL, *own_libraries = NULL,
                  *search_path = NULL, *program = NULL;

  g_key_file_load_from_file (info, "/.flatpak-info", G_KEY_FILE_NONE, NULL);
  loader = locate (info, spw_sandbox_get_loader (), spw_sandbox_get_loader ());
  runtime_libraries = g_path_get_dirname (loader);
  own_libraries = locate (info, "/app/lib", "../lib");
  search_path = g_strjoin (":", own_libraries, runtime_libraries, NULL);
  program = locate (info, inside, name);

  g_strv_builder_add_many (words, "env", SPW_HOST_SIDE_VARIABLE "=1", loader, "--library-path",
                           search_path, program, NULL);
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

/* The PID on the host of the process that `flatpak run` has become; NULL if that is not told. */
static char *
read_launcher_pid (void)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();
  g_autofree char *id = NULL, *path = NULL;
  char *pid = NULL;

  g_key_file_load_from_file (info, "/.flatpak-info", G_KEY_FILE_NONE, NULL);
  id = g_key_file_get_string (info, "Instance", "instance-id", NULL);
  path = g_build_filename (g_get_user_runtime_dir (), ".flatpak", id, "pid", NULL);
  return g_file_get_contents (path, &pid, NULL, NULL) ? g_strstrip (pid) : NULL;
}

/* The folder on the host from which this sandbox was started. Flatpak keeps that only if the
 * sandbox can see it, and otherwise starts in the home folder. It blocks. */
char *
spw_sandbox_get_host_dir (void)
{
  g_autofree char *pid = read_launcher_pid ();
  g_autofree char *link = g_strdup_printf ("/proc/%s/cwd", pid != NULL ? pid : "0");
  g_auto (GStrv) command =
      spw_sandbox_wrap (NULL, (const char *[]){ "readlink", "-n", link, NULL }, NULL);
  g_autofree char *folder = NULL;

  if (g_spawn_sync (NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &folder, NULL, NULL,
                    NULL) &&
      g_path_is_absolute (folder))
    return g_steal_pointer (&folder);

  return g_get_current_dir ();
}

/* As spw_sandbox_wrap(), for a command that may outlive us. The host gets the NAME=VALUE of
 * @variables only this way. */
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

/* Whether this is a sandbox with a network of its own, which nobody else can reach. */
gboolean
spw_sandbox_lacks_network (void)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();
  g_auto (GStrv) shared = NULL;

  if (!g_key_file_load_from_file (info, "/.flatpak-info", G_KEY_FILE_NONE, NULL))
    return FALSE;

  shared = g_key_file_get_string_list (info, "Context", "shared", NULL, NULL);
  return shared == NULL || !g_strv_contains ((const char *const *) shared, "network");
}

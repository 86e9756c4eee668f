/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/spw-launch.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <sys/stat.h>

#include "base/platform/spw-program.h"
#include "base/spw-text.h"
#include "models/engines/spw-yaml.h"
#include "probe/processes/spw-procfs.h"
#include "probe/spw-file.h"

#define MAX_SMALL_FILE SPW_MIB
#define MAX_PROC_BYTES 65536

static void
blame_file (GError **error, const char *path)
{
  g_autofree char *shown = spw_text_clean (path, SPW_TEXT_MAX);

  g_prefix_error (error, "%s: ", shown);
}

static gboolean
check_encoding (const char *text, GError **error)
{
  if (!g_str_has_prefix (text, "\xff\xfe") && !g_str_has_prefix (text, "\xfe\xff"))
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       _ ("It is saved as UTF-16, and must be UTF-8."));
  return FALSE;
}

/* For settings and manifests. A FIFO would block, and a model would fill the memory. */
char *
spw_read_small_file (const char *path, GError **error)
{
  struct stat status;
  g_autofree char *text = NULL;

  if (stat (path, &status) != 0 || access (path, R_OK) != 0)
    g_set_error (error, G_IO_ERROR, g_io_error_from_errno (errno), "%s.", g_strerror (errno));
  else if (!S_ISREG (status.st_mode) || status.st_size > MAX_SMALL_FILE)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                         _ ("It is not a regular file of at most 1 MiB."));
  else if (g_file_get_contents (path, &text, NULL, error) && check_encoding (text, error))
    return g_steal_pointer (&text);

  blame_file (error, path);
  return NULL;
}

SpwPreset *
spw_read_preset (const char *path, GError **error)
{
  g_autofree char *text = spw_read_small_file (path, error);
  SpwPreset *preset = text != NULL ? spw_preset_parse (text, error) : NULL;

  if (text != NULL && preset == NULL)
    blame_file (error, path);

  return preset;
}

/* Takes @variables and returns them, changed if @assignment is a NAME=VALUE. */
GStrv
spw_variables_assign (GStrv variables, const char *assignment)
{
  g_auto (GStrv) pair = g_strsplit (assignment, "=", 2);

  if (pair[0] == NULL || pair[1] == NULL)
    return variables;

  return g_environ_setenv (variables, pair[0], pair[1], TRUE);
}

/* Whether the word at @index starts an engine. One that follows an option may be its value, as in
 * "conda run -n vllm", and counts only if @may_follow_option. */
static gboolean
is_program (GStrv words, guint index, gboolean may_follow_option)
{
  const char *before = index > 0 ? words[index - 1] : "";
  gboolean follows_option =
      g_regex_match_simple ("^(?!-m$)--?[a-zA-Z][^=]*$", before, G_REGEX_RAW, 0);

  return strchr (words[index], '=') == NULL && spw_engine_find_by_program (words[index]) != NULL &&
         (!follows_option || (may_follow_option && !g_str_equal (before, "--name")));
}

/* Returns the index of the engine's program among @words, or of their end. */
static guint
find_program (GStrv words)
{
  guint length = g_strv_length (words);

  for (gboolean may_follow_option = FALSE; may_follow_option <= TRUE; may_follow_option++)
    for (guint i = 0; i < length; i++)
      if (is_program (words, i, may_follow_option))
        return i;

  return length;
}

/* Takes what the first of @words, which come before the program, does to it. A container's engine
 * or a scheduler hands out GPUs in its own way. */
static void
read_starter (SpwLaunch *self, GStrv words)
{
  g_auto (GStrv) pair = g_strsplit (words[0], "=", 2);
  gboolean is_joined = pair[0] != NULL && pair[1] != NULL;
  const char *value = is_joined ? pair[1] : words[1];

  if (pair[0] != NULL &&
      spw_option_is_any (pair[0], (const char *[]){ "--gpus", "--device", "--gres", NULL }) &&
      !g_str_has_suffix (value, "all"))
    self->gpu_option = g_intern_string (pair[0]);
  else if (is_joined)
    self->variables = spw_variables_assign (self->variables, *words[0] == '-' ? value : words[0]);
}

/* The program may stand behind others that start it, such as env and nice. */
gboolean
spw_launch_init (SpwLaunch *self, const SpwQuery *query, GError **error)
{
  GStrv words = query->arguments != NULL ? query->arguments : (char *[]){ NULL };
  g_autofree char *shown = spw_text_clean (words[0], 80);
  guint index = find_program (words);

  self->cwd = g_strdup (query->cwd);
  self->variables = g_strdupv ((GStrv) spw_program_get_environment ());
  for (guint i = 0; query->variables != NULL && query->variables[i] != NULL; i++)
    self->variables = spw_variables_assign (self->variables, query->variables[i]);

  if (words[0] == NULL || words[0][0] == '-')
    {
      self->arguments = g_strdupv (words);
      return TRUE;
    }
  if (words[index] == NULL)
    {
      g_set_error (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          _ ("“%s” begins no command line of llama.cpp, vLLM or SGLang, like “llama-server -m FILE”."),
          shown);
      return FALSE;
    }

  for (guint i = 0; i < index; i++)
    read_starter (self, words + i);
  self->program = g_path_get_basename (words[index]);
  self->arguments = g_strdupv (words + index + 1);
  return TRUE;
}

/* A word that the limit cuts is left out whole: a part of a number would be another number. */
static GStrv
read_words (const char *folder, const char *name, gboolean *is_cut)
{
  g_autofree char *text = g_malloc (MAX_PROC_BYTES + 2);
  gssize length = spw_file_read (folder, name, text, MAX_PROC_BYTES + 2);

  if (length > MAX_PROC_BYTES)
    {
      const char *end = memrchr (text, '\0', MAX_PROC_BYTES);

      length = end != NULL ? end + 1 - text : 0;
      *is_cut = TRUE;
    }

  return length > 0 ? spw_procfs_split (text, length) : NULL;
}

/* Returns FALSE if it has gone. Of another user's, the variables and the folder stay NULL. */
gboolean
spw_launch_init_from_process (SpwLaunch *self, const char *sysroot, const char *pid)
{
  g_autofree char *proc = spw_file_path (sysroot, "proc");
  g_autofree char *folder = g_build_filename (proc, pid, NULL);
  g_autofree char *link = g_build_filename (folder, "cwd", NULL);
  gboolean is_cut = FALSE;
  g_auto (GStrv) words = read_words (folder, "cmdline", &is_cut);

  if (words == NULL)
    return FALSE;

  *self = (SpwLaunch){ g_path_get_basename (words[0]), g_strdupv (words + 1),
                       read_words (folder, "environ", &is_cut), g_file_read_link (link, NULL) };
  self->is_cut = is_cut;
  return TRUE;
}

void
spw_launch_clear (SpwLaunch *self)
{
  g_free (self->program);
  g_strfreev (self->arguments);
  g_strfreev (self->variables);
  g_free (self->cwd);
  *self = (SpwLaunch){ NULL };
}

/* Options alone are llama.cpp's. */
const SpwEngine *
spw_launch_get_engine (const SpwLaunch *self)
{
  const SpwEngine *engine =
      self->program != NULL ? spw_engine_find_by_program (self->program) : NULL;

  return engine != NULL ? engine : &spw_llama_cpp_engine;
}

static gboolean
is_server (const SpwLaunch *self)
{
  if (g_strcmp0 (self->program, "llama") == 0)
    return self->arguments[0] != NULL && g_str_has_prefix (self->arguments[0], "serve");

  return self->program == NULL || g_str_has_prefix (self->program, "llama-server");
}

/* @folder is nullable. */
static gboolean
read_config (const char *folder, SpwLoadOptions *options, GError **error)
{
  g_autofree char *path = g_build_filename (folder, "llama.cpp", "config.ini", NULL);
  g_autoptr (SpwPreset) preset = NULL;

  if (folder == NULL || !g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;

  preset = spw_read_preset (path, error);
  if (preset == NULL)
    return FALSE;
  if (spw_preset_apply (preset, SPW_PRESET_ALL, options, error) &&
      spw_preset_apply (preset, SPW_PRESET_DEFAULT, options, error))
    return TRUE;

  blame_file (error, path);
  return FALSE;
}

static gboolean
read_llama_defaults (const SpwLaunch *self,
                     const char *sysroot,
                     SpwLoadOptions *options,
                     GError **error)
{
  const char *home = g_environ_getenv (self->variables, "HOME");
  const char *named = g_environ_getenv (self->variables, "XDG_CONFIG_HOME");
  g_autofree char *usual = home != NULL ? g_build_filename (home, ".config", NULL) : NULL;
  g_autofree char *system = spw_file_path (sysroot, "etc");

  if (!is_server (self))
    options->slots = options->all_logits = 1;

  return read_config (system, options, error) &&
         read_config (named != NULL && *named != '\0' ? named : usual, options, error);
}

/* Applies what is weaker than a preset: the program's own ways, llama.cpp's two config.ini, and the
 * variables. @options are as they were initialized. */
gboolean
spw_launch_read_defaults (const SpwLaunch *self,
                          const char *sysroot,
                          SpwLoadOptions *options,
                          GError **error)
{
  const SpwEngine *engine = spw_launch_get_engine (self);

  options->engine = g_strdup (engine->name);
  spw_load_options_read_masks (options, (const char *const *) self->variables);
  return (engine != &spw_llama_cpp_engine || read_llama_defaults (self, sysroot, options, error)) &&
         spw_syntax_read_variables (engine->syntax, options, (const char *const *) self->variables,
                                    error);
}

static void
resolve (const SpwLaunch *self, char **path)
{
  g_autofree char *given = *path;

  if (given != NULL && self->cwd != NULL && !g_path_is_absolute (given))
    *path = g_build_filename (self->cwd, given, NULL);
  else
    *path = g_steal_pointer (&given);
}

static void
resolve_adapters (const SpwLaunch *self, SpwLoadOptions *options)
{
  g_auto (GStrv) given = g_steal_pointer (&options->adapters);

  for (guint i = 0; given != NULL && given[i] != NULL; i++)
    {
      resolve (self, &given[i]);
      spw_words_add (&options->adapters, given[i]);
    }
}

static gboolean
read_yaml (const SpwSyntax *syntax, const char *path, SpwLoadOptions *options, GError **error)
{
  g_autofree char *text = spw_read_small_file (path, error);

  if (text == NULL)
    return FALSE;
  if (spw_syntax_read_yaml (syntax, options, text, error))
    return TRUE;

  blame_file (error, path);
  return FALSE;
}

/* Applies the command line, which is the strongest, in the words of the engine that @options are
 * for. Paths are taken from the launch's folder, but for a model that may be a repository. */
gboolean
spw_launch_read_arguments (const SpwLaunch *self, SpwLoadOptions *options, GError **error)
{
  const SpwEngine *engine = spw_engine_get (options);
  const char *const *arguments = (const char *const *) self->arguments;
  g_autofree char *config = NULL;

  if (!spw_syntax_read_arguments (engine->syntax, options, arguments, error))
    return FALSE;

  config = g_strdup (options->config);
  resolve (self, &config);
  if (config != NULL && (!read_yaml (engine->syntax, config, options, error) ||
                         !spw_syntax_read_arguments (engine->syntax, options, arguments, error)))
    return FALSE;

  if (engine->format == SPW_FORMAT_GGUF)
    resolve (self, &options->model);
  resolve (self, &options->projector);
  resolve (self, &options->draft);
  resolve (self, &options->models_dir);
  resolve (self, &options->models_preset);
  resolve (self, &options->download_dir);
  resolve_adapters (self, options);
  return TRUE;
}

/* Initializes @options with all that applies without a preset. */
gboolean
spw_launch_read_options (const SpwLaunch *self,
                         const char *sysroot,
                         SpwLoadOptions *options,
                         GError **error)
{
  spw_load_options_init (options);
  return spw_launch_read_defaults (self, sysroot, options, error) &&
         spw_launch_read_arguments (self, options, error);
}

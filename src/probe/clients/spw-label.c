/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-label.h"

#include "core/spw-text.h"
#include "probe/clients/spw-cgroup.h"

#define COMM_LENGTH 15

/* Wine's paths have backslashes. */
static const char *
get_base_name (const char *path)
{
  const char *base = path;

  for (const char *p = path; *p != '\0'; p++)
    if ((*p == '/' || *p == '\\') && p[1] != '\0')
      base = p + 1;

  return base;
}

static gboolean
is_windows_program (const char *name)
{
  gsize length = strlen (name);

  /* A title that a process wrote itself has its options in it, and perhaps secrets. */
  return length > 4 && strstr (name, " -") == NULL && strchr (name, '=') == NULL &&
         g_ascii_strcasecmp (name + length - 4, ".exe") == 0;
}

/* The kernel cuts a name at 15 bytes, and Wine's names are whatever a game calls its main thread.
 */
static char *
choose_name (const char *comm, const char *program)
{
  const char *base = get_base_name (program != NULL ? program : "");

  if (is_windows_program (base))
    return spw_text_clean (base, SPW_LABEL_MAX);

  if (*comm == '\0' || (strlen (comm) == COMM_LENGTH && g_str_has_prefix (base, comm)))
    {
      g_autofree char *word = g_strndup (base, MAX (strcspn (base, " "), strlen (comm)));

      return *word != '\0' ? spw_text_clean (word, SPW_LABEL_MAX) : NULL;
    }

  return spw_text_clean (comm, SPW_LABEL_MAX);
}

static const char *
get_either (const char *const *arguments, const char *option, const char *short_option)
{
  const char *value = spw_arguments_get_option (arguments, option);

  return value != NULL ? value : spw_arguments_get_option (arguments, short_option);
}

static gboolean
is_model_file (const char *path)
{
  return g_regex_match_simple ("\\.(gguf|ggml|safetensors|onnx)$", path,
                               G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* "qwen3-14b" for /models/qwen3-14b-00001-of-00002.gguf. NULL for a file named by its hash, and for
 * a URL, which can hold a secret. */
static char *
name_model_file (const char *path)
{
  g_autoptr (GRegex) ending =
      g_regex_new ("(-\\d{5}-of-\\d{5})?\\.(gguf|ggml|safetensors|onnx|bin)$|/$",
                   G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  const char *base = get_base_name (path);

  if (g_str_has_prefix (base, "sha256-") || strstr (path, "://") != NULL)
    return NULL;

  return g_regex_replace_literal (ending, base, -1, 0, "", 0, NULL);
}

/* The model of `vllm serve MODEL`, or of its module's --model. */
static const char *
find_vllm_model (const char *const *arguments)
{
  for (guint i = 0; arguments[i] != NULL && arguments[i + 1] != NULL; i++)
    if (g_str_has_prefix (get_base_name (arguments[i]), "vllm"))
      return g_str_equal (arguments[i + 1], "serve") && arguments[i + 2] != NULL &&
                     arguments[i + 2][0] != '-'
                 ? arguments[i + 2]
                 : spw_arguments_get_option (arguments, "--model");

  return NULL;
}

/* Short options mean a model only to llama.cpp, and a file only if it looks like one. */
static char *
find_model (const char *name, const char *const *arguments)
{
  gboolean is_llama = g_str_has_prefix (name, "llama");
  const char *file = get_either (arguments, "--model", "-m");
  const char *alias = get_either (arguments, "--alias", is_llama ? "-a" : "--served-model-name");

  if (file != NULL && !is_llama && !is_model_file (file))
    file = NULL;
  if (file == NULL)
    file = is_llama ? get_either (arguments, "--hf-repo", "-hf") : find_vllm_model (arguments);

  if (alias != NULL && (is_llama || file != NULL))
    return g_strndup (alias, strcspn (alias, ","));

  return file != NULL ? name_model_file (file) : NULL;
}

static gboolean
label_as_app (SpwProcessSample *process, const SpwDesktopApp *app)
{
  if (app == NULL)
    return FALSE;

  spw_process_sample_set_label (process, "app", app->name);
  process->app_id = spw_text_clean (app->id, SPW_LABEL_MAX);
  process->icon = g_strdup (app->icon);
  return TRUE;
}

/* Whatever an app starts stays in its control group, whether or not it is part of the app. */
static gboolean
belongs_to (const SpwDesktopApp *app,
            const SpwCgroup *cgroup,
            const SpwLabelFacts *facts,
            const char *name)
{
  g_autofree char *last_word =
      g_ascii_strdown (strrchr (app->id, '.') != NULL ? strrchr (app->id, '.') + 1 : app->id, -1);

  if (g_str_has_prefix (name, app->program != NULL ? app->program : last_word))
    return TRUE;

  return !app->starts_others && (cgroup->is_sandboxed || !facts->is_in_terminal);
}

static gboolean
find_app (const SpwLabelFacts *facts,
          const SpwCgroup *cgroup,
          SpwDesktopApps *apps,
          SpwProcessSample *process)
{
  const SpwDesktopApp *app =
      cgroup->app_id != NULL ? spw_desktop_apps_find (apps, cgroup->app_id) : NULL;

  if (app != NULL && belongs_to (app, cgroup, facts, process->name))
    return label_as_app (process, app);

  /* Another user's Flatpak has no desktop file that we could read. */
  if (app == NULL && cgroup->app_id != NULL && cgroup->is_sandboxed && !facts->is_in_terminal &&
      !is_windows_program (process->name))
    {
      const char *end = cgroup->app_id + strlen (cgroup->app_id);

      while (end > cgroup->app_id && strchr ("._", end[-1]) == NULL)
        end--;
      return label_as_app (process, &(SpwDesktopApp){ cgroup->app_id,
                                                      *end != '\0' ? (char *) end : process->name,
                                                      cgroup->app_id });
    }

  return label_as_app (process, spw_desktop_apps_find_by_program (apps, process->name));
}

static gboolean
is_interpreter (const char *program)
{
  return g_regex_match_simple (
      "^(python|pypy|node|ruby|perl|julia|lua|java|bash|sh|Rscript)[0-9.t]*$", program, G_REGEX_RAW,
      0);
}

/* Half of all Python programs are called main.py, so those are named with their folder. */
static char *
name_script (const char *path, const char *working_folder)
{
  static const char *const plain[] = { "main.py",   "__main__.py", "app.py",   "server.py",
                                       "launch.py", "run.py",      "index.js", NULL };
  g_autofree char *dir = g_path_get_dirname (path);
  const char *folder = g_str_equal (dir, ".") ? working_folder : get_base_name (dir);

  if (folder != NULL && g_ascii_isalnum (*folder) && g_strv_contains (plain, get_base_name (path)))
    return g_strconcat (folder, "/", get_base_name (path), NULL);

  return g_strdup (get_base_name (path));
}

static char *
find_script (const SpwLabelFacts *facts)
{
  static const char *const with_value[] = { "-X",        "-W", "-cp", "-classpath",
                                            "--require", "-r", "-I",  NULL };
  static const char *const with_code[] = { "-c", "-e", "-E", "-p", "--eval", "-", NULL };
  const char *const *arguments = facts->arguments;

  if (arguments[0] == NULL || !is_interpreter (get_base_name (arguments[0])))
    return NULL;

  for (guint i = 1; arguments[i] != NULL && !g_strv_contains (with_code, arguments[i]); i++)
    if (g_strv_contains (with_value, arguments[i]) && arguments[i + 1] != NULL)
      i++;
    /* Code, or the value of an option that we do not know, could hold a secret. */
    else if (arguments[i][0] != '-')
      return strpbrk (arguments[i], ";=\n") == NULL && !g_str_has_prefix (arguments[i - 1], "--") &&
                     (arguments[i - 1][0] != '-' || !g_str_has_suffix (arguments[i - 1], "c"))
                 ? name_script (arguments[i], facts->folder)
                 : NULL;

  return NULL;
}

static gboolean
take_label (SpwProcessSample *process, const char *kind, char *label)
{
  gboolean is_usable = label != NULL && *label != '\0';

  if (is_usable)
    spw_process_sample_set_label (process, kind, label);
  g_free (label);
  return is_usable;
}

/* Sets the name, the command line, the label and what goes with it, in a @process that has none. */
void
spw_label_apply (const SpwLabelFacts *facts, SpwDesktopApps *apps, SpwProcessSample *process)
{
  g_auto (SpwCgroup) cgroup = { 0 };

  spw_cgroup_parse (&cgroup, facts->cgroup);
  process->name = choose_name (facts->comm, facts->arguments[0]);
  process->unit = g_strdup (cgroup.unit);
  process->container = g_strdup (cgroup.container);
  if (facts->arguments[0] != NULL)
    process->command = spw_text_from_arguments (facts->arguments);

  if (process->name == NULL ||
      take_label (process, "model", find_model (process->name, facts->arguments)) ||
      find_app (facts, &cgroup, apps, process) ||
      take_label (process, "script", find_script (facts)) || is_windows_program (process->name))
    return;

  if (cgroup.unit != NULL && !cgroup.is_session_part && !facts->is_in_terminal)
    take_label (process, "service",
                g_strndup (cgroup.unit, strlen (cgroup.unit) - strlen (".service")));
  else if (cgroup.container != NULL)
    take_label (process, "container", g_strdup_printf ("%s (%s)", process->name, cgroup.container));
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-label.h"

#include "base/spw-text.h"
#include "probe/processes/spw-app-label.h"
#include "probe/processes/spw-model-label.h"
#include "snapshot/commands/spw-brief-command.h"
#include "snapshot/commands/spw-program-name.h"
#include "snapshot/commands/spw-secrets.h"
#include "snapshot/spw-apps.h"

/* "ComfyUI/main.py" for a @path, which is relative to the nullable @working_folder. */
static char *
name_with_folder (const char *path, const char *working_folder)
{
  g_autofree char *dir = g_path_get_dirname (path);
  const char *folder = g_str_equal (dir, ".") ? working_folder : spw_path_get_base (dir);

  if (folder == NULL || *folder == '.' || *folder == '/')
    return g_strdup (spw_path_get_base (path));

  return g_strconcat (folder, "/", spw_path_get_base (path), NULL);
}

/* Half of all Python programs are called main.py, so those are named with their folder. */
static char *
find_script (const SpwLabelFacts *facts)
{
  static const char *const plain[] = { "main.py",   "__main__.py", "app.py",   "server.py",
                                       "launch.py", "run.py",      "index.js", NULL };
  const char *path = spw_arguments_find_script (facts->arguments);

  if (path == NULL)
    return NULL;
  if (g_strv_contains (plain, spw_path_get_base (path)))
    return name_with_folder (path, facts->folder);

  return spw_name_unwrap (spw_path_get_base (path));
}

/* Jupyter starts a kernel of any language with the path of a connection file. */
static gboolean
is_notebook_kernel (const char *const *arguments)
{
  const char *script = spw_arguments_find_script (arguments);

  for (guint i = 0; arguments[i] != NULL; i++)
    if (g_str_has_prefix (spw_path_get_base (arguments[i]), "kernel-") &&
        g_str_has_suffix (arguments[i], ".json"))
      return TRUE;

  return script != NULL && g_str_has_prefix (spw_path_get_base (script), "ipykernel");
}

/* The path of a kernel's notebook, or NULL. Nothing else of its environment leaves this function.
 */
static char *
read_notebook_path (const SpwProcfs *procfs, gint64 pid)
{
  g_auto (GStrv) environment = spw_procfs_read_environment (procfs, pid);
  const char *path = g_environ_getenv (environment, "JPY_SESSION_NAME");

  return path != NULL && g_str_has_suffix (path, ".ipynb") ? g_strdup (path) : NULL;
}

/* "vision/finetune.ipynb". A kernel that is not told its notebook still runs in that one's folder.
 */
static char *
find_notebook (const SpwLabelFacts *facts, const SpwProcessSample *process)
{
  const char *script = spw_arguments_find_script (facts->arguments);
  g_autofree char *path = NULL;

  if (!is_notebook_kernel (facts->arguments))
    return NULL;

  if (facts->procfs != NULL)
    path = read_notebook_path (facts->procfs, process->pid);
  if (path != NULL)
    return name_with_folder (path, facts->folder);

  return name_with_folder (script != NULL ? spw_path_get_base (script) : process->name,
                           facts->folder);
}

static gboolean
runs_under_compositor (const SpwLabelFacts *facts)
{
  const SpwRelative *ancestor;

  for (guint i = 1; (ancestor = spw_lineage_get_ancestor (facts->lineage, i)) != NULL; i++)
    if (spw_name_is_compositor (ancestor->name))
      return TRUE;

  return FALSE;
}

/* What runs in a desktop's unit, or in a terminal, was started by a person. */
static gboolean
is_service (const SpwLabelFacts *facts, const SpwCgroup *cgroup)
{
  return cgroup->unit != NULL && !cgroup->is_session_part && !facts->is_in_terminal &&
         !runs_under_compositor (facts);
}

/* "triton (docker inference)", or with the container's id where its name is not told. */
static char *
name_with_container (const SpwProcessSample *process)
{
  if (process->container_name == NULL)
    return g_strdup_printf ("%s (%s)", process->name, process->container);

  return g_strdup_printf ("%s (%.*s %s)", process->name, (int) strcspn (process->container, " "),
                          process->container, process->container_name);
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

static void
choose_label (const SpwLabelFacts *facts,
              const SpwCgroup *cgroup,
              SpwDesktopApps *apps,
              SpwProcessSample *process)
{
  if (take_label (process, "model", spw_model_label_find (facts, process->name)) ||
      take_label (process, "script", find_notebook (facts, process)) ||
      spw_app_label_apply (facts, cgroup, apps, process) ||
      take_label (process, "script", find_script (facts)) ||
      spw_name_is_windows_program (process->name))
    return;

  if (is_service (facts, cgroup))
    take_label (process, "service",
                g_strndup (cgroup->unit, strlen (cgroup->unit) - strlen (".service")));
  else if (cgroup->container != NULL)
    take_label (process, "container", name_with_container (process));
}

/* The label of @process without what only its owner can read: its folder, its environment and its
 * container's name. NULL where that is the same. */
static char *
find_public_label (const SpwLabelFacts *facts, const SpwProcessSample *process)
{
  SpwLabelFacts public = { .comm = facts->comm, .arguments = facts->arguments };
  g_autofree char *label = NULL;

  if (spw_process_sample_is (process, "model"))
    label = spw_model_label_find (&public, process->name);
  else if (spw_process_sample_is (process, "script"))
    label = is_notebook_kernel (facts->arguments) ? find_notebook (&public, process)
                                                  : find_script (&public);
  else if (spw_process_sample_is (process, "container"))
    label = g_strdup_printf ("%s (%s)", process->name, process->container);
  else
    return NULL;

  if (g_strcmp0 (label, process->label) == 0)
    return NULL;

  return spw_text_clean (label != NULL ? label : process->name, SPW_LABEL_MAX);
}

/* Sets the name, the command line, the label and what goes with it, in a @process that has none. */
void
spw_label_apply (const SpwLabelFacts *facts, SpwDesktopApps *apps, SpwProcessSample *process)
{
  g_auto (SpwCgroup) cgroup = { 0 };

  spw_cgroup_parse (&cgroup, facts->cgroup);
  process->name = spw_name_choose (facts->comm, facts->arguments[0]);
  process->unit = g_strdup (cgroup.unit);
  process->container = g_strdup (cgroup.container);
  if (facts->containers != NULL)
    process->container_name = g_strdup (spw_container_names_find (facts->containers, &cgroup));
  if (facts->arguments[0] != NULL)
    {
      process->command = spw_text_from_arguments (facts->arguments);
      process->brief_command = spw_brief_command_from_arguments (facts->arguments);
    }
  if (process->name == NULL)
    return;

  choose_label (facts, &cgroup, apps, process);
  process->public_label =
      facts->is_hidden ? g_strdup (SPW_UNKNOWN_LABEL) : find_public_label (facts, process);
}

/* Names a labelled @worker after the script or model of the process that it works for, unless its
 * own command line tells as much. */
void
spw_label_adopt (const SpwLabelFacts *facts, const SpwRelative *origin, SpwProcessSample *worker)
{
  SpwLabelFacts of_origin = *facts;

  if (worker->name == NULL || spw_process_sample_is (worker, "script") ||
      spw_process_sample_is (worker, "model") || spw_process_sample_is (worker, "app"))
    return;

  of_origin.arguments = (const char *const *) origin->arguments;
  if (!take_label (worker, "model", spw_model_label_find (&of_origin, origin->name)) &&
      !take_label (worker, "script", find_notebook (&of_origin, worker)) &&
      !take_label (worker, "script", find_script (&of_origin)))
    return;

  if (!facts->is_hidden)
    {
      g_free (worker->public_label);
      worker->public_label = find_public_label (&of_origin, worker);
    }
}

static void
leave_unit (GHashTable *processes, const SpwProcessSample *compositor)
{
  SpwProcessSample *process;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (process != NULL && spw_process_sample_is (process, "service") &&
        g_str_equal (process->unit, compositor->unit))
      spw_process_sample_set_label (process, "program", process->name);
}

/* A unit that holds a compositor is a desktop, so its processes get their own names back. The
 * values of @processes are SpwProcessSample, or NULL. */
void
spw_label_leave_desktop_units (GHashTable *processes)
{
  const SpwProcessSample *process;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (process != NULL && process->unit != NULL && spw_name_is_compositor (process->name))
      leave_unit (processes, process);
}

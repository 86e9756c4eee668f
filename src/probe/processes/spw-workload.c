/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-workload.h"

#include "base/spw-text.h"
#include "probe/processes/spw-cgroup.h"
#include "probe/spw-file.h"

/* What the first group of @pattern matches in @text. Nullable. */
static char *
find_group (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
}

/* Nullable. */
static char *
read_variable (const SpwProcfs *procfs, gint64 pid, const char *name)
{
  g_auto (GStrv) variables = spw_procfs_read_environment (procfs, pid);

  return g_strdup (g_environ_getenv (variables, name));
}

/* "bert-large 4711", or what is known of that. Since Slurm 26.05, a job's folder has an id that is
 * not its number. */
static char *
name_slurm_job (const SpwProcfs *procfs, gint64 pid, const char *folder)
{
  g_autofree char *number = find_group ("/job_(\\d+)$", folder);
  g_autofree char *name = read_variable (procfs, pid, "SLURM_JOB_NAME");

  if (number == NULL)
    number = read_variable (procfs, pid, "SLURM_JOB_ID");
  if (number == NULL)
    number = g_path_get_basename (folder);

  return name != NULL ? g_strjoin (" ", name, number, NULL) : g_steal_pointer (&number);
}

/* "NAMESPACE/NAME". The kubelet keeps a pod's logs in NAMESPACE_NAME_UID, and makes its name the
 * host name. Without either, it is the UID. */
static char *
name_pod (const SpwProcfs *procfs, gint64 pid, const char *uid)
{
  g_autofree char *root = g_path_get_dirname (procfs->dir);
  g_autofree char *logs = g_build_filename (root, "var/log/pods", NULL);
  g_auto (GStrv) folders = spw_file_list (logs, "");
  char *host;

  for (guint i = 0; folders[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit (folders[i], "_", 3);

      if (g_strv_length (parts) == 3 && g_str_equal (parts[2], uid))
        return g_strjoin ("/", parts[0], parts[1], NULL);
    }

  host = read_variable (procfs, pid, "HOSTNAME");
  return host != NULL ? host : g_strdup (uid);
}

/* @cgroup is the text of the process's /proc/PID/cgroup. Under systemd, a pod's UID has underscores
 * for its hyphens there. */
void
spw_workload_apply (const SpwProcfs *procfs, const char *cgroup, SpwProcessSample *process)
{
  g_autofree char *slurm_job = spw_cgroup_find_slurm_job (cgroup);
  g_autofree char *pod = strstr (cgroup, "kubepods") != NULL
                             ? find_group ("[/-]pod([0-9a-f_-]{32,36})\\b", cgroup)
                             : NULL;
  g_autofree char *name = NULL;

  if (slurm_job != NULL)
    name = name_slurm_job (procfs, process->pid, slurm_job);
  else if (pod != NULL)
    name = name_pod (procfs, process->pid, g_strdelimit (pod, "_", '-'));
  else
    return;

  process->scheduler = g_strdup (slurm_job != NULL ? "slurm" : "kubernetes");
  process->workload = spw_text_clean (name, SPW_LABEL_MAX);
}

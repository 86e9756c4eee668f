/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "doctor/spw-check-runner.h"

#include <glib/gi18n.h>

#include "probe/spw-discovery.h"
#include "probe/spw-file.h"
#include "probe/spw-task.h"

#define PATIENCE_US (4 * G_TIME_SPAN_SECOND)
#define MAX_LIST_BYTES (256 * 1024)

typedef struct
{
  SpwCheckRunner runner;
  void (*check) (SpwCheckRunner *runner);
} Group;

static gpointer
run_group (gpointer state, gconstpointer unused)
{
  Group *group = state;

  group->runner.checks = spw_checks_new ();
  group->runner.gpus = spw_discover_gpus (group->runner.sysroot);
  spw_procfs_init (&group->runner.procfs, group->runner.sysroot);
  group->check (&group->runner);
  spw_procfs_clear (&group->runner.procfs);
  g_ptr_array_unref (group->runner.gpus);

  return group->runner.checks;
}

static void
group_free (gpointer state)
{
  SpwCheckRunner *runner = &((Group *) state)->runner;

  g_free (runner->sysroot);
  g_free (runner->gpu_id);
  g_clear_pointer (&runner->snapshot, spw_snapshot_unref);
  g_clear_pointer (&runner->config, spw_config_unref);
  g_free (state);
}

/* A read can hang with a GPU, a process or a bus, so each group runs as a task. */
static void
run (const SpwCheckRunner *runner, void (*check) (SpwCheckRunner *runner), GPtrArray *checks)
{
  static const SpwTaskType type = { "spw-check-runner", run_group, group_free, NULL,
                                    (GDestroyNotify) g_ptr_array_unref };
  Group group = { { g_strdup (runner->sysroot),
                    runner->snapshot != NULL ? spw_snapshot_ref (runner->snapshot) : NULL,
                    runner->config != NULL ? spw_config_ref (runner->config) : NULL,
                    runner->wants_login, g_strdup (runner->gpu_id) },
                  check };
  SpwTask *task = spw_task_new (&type, g_memdup2 (&group, sizeof group));
  GPtrArray *found;

  spw_task_start (task, NULL, PATIENCE_US);
  found = (GPtrArray *) spw_task_wait (task);
  while (found != NULL && found->len > 0)
    g_ptr_array_add (checks, g_ptr_array_steal_index (found, 0));
  if (found == NULL)
    spw_check_advise (
        spw_checks_add (
            checks, SPW_CHECK_UNFINISHED, SPW_CHECK_WARNING, NULL,
            _ ("Some checks are missing, because a driver, a process or the session bus did not answer.")),
        _ ("Look for errors in the kernel’s log."));

  spw_task_abandon (task);
}

/* @sysroot and @gpu_id are nullable. */
void
spw_examine_machine (const char *sysroot,
                     SpwSnapshot *snapshot,
                     const char *gpu_id,
                     GPtrArray *checks)
{
  SpwCheckRunner runner = { (char *) sysroot, snapshot, .gpu_id = (char *) gpu_id };

  run (&runner, spw_check_sight, checks);
  run (&runner, spw_check_freeze, checks);
  run (&runner, spw_check_servers, checks);
  spw_checks_name_gpus (checks, snapshot);
}

/* @sysroot, @snapshot and @settings are nullable. */
void
spw_examine_watching (const char *sysroot,
                      SpwSnapshot *snapshot,
                      GSettings *settings,
                      GPtrArray *checks)
{
  g_autoptr (SpwConfig) config = spw_config_read (settings, "local");
  SpwCheckRunner runner = { (char *) sysroot, snapshot, config,
                            settings != NULL &&
                                g_settings_get_boolean (settings, "start-at-login") };

  run (&runner, spw_check_desktop, checks);
  run (&runner, spw_check_watching, checks);
}

/* @gpu_id is NULL for what concerns the whole machine. */
gboolean
spw_check_runner_covers (const SpwCheckRunner *self, const char *gpu_id)
{
  return self->gpu_id == NULL || gpu_id == NULL || g_str_equal (self->gpu_id, gpu_id);
}

/* A process's "cmdline" or "environ", which is empty if it may not be read. */
GStrv
spw_check_runner_read_list (const SpwCheckRunner *self, gint64 pid, const char *name)
{
  g_autofree char *text = g_malloc (MAX_LIST_BYTES);

  return spw_procfs_split (text, spw_procfs_read (&self->procfs, pid, name, text, MAX_LIST_BYTES));
}

/* The PIDs, as gint64, of the processes whose name begins with one of @prefixes. */
GArray *
spw_check_runner_find_processes (const SpwCheckRunner *self, const char *const *prefixes)
{
  g_auto (GStrv) names = spw_file_list (self->procfs.dir, "");
  GArray *pids = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (guint i = 0; names[i] != NULL; i++)
    {
      gint64 pid = spw_name_get_number (names[i], "");
      SpwProcStat stat;

      if (pid <= 0 || !spw_procfs_read_stat (&self->procfs, pid, &stat) || stat.is_zombie)
        continue;

      for (guint j = 0; prefixes[j] != NULL; j++)
        if (g_str_has_prefix (stat.comm, prefixes[j]))
          g_array_append_val (pids, pid);
    }

  return pids;
}

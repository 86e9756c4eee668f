/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Model servers that are set up to overflow, or that leave the GPU idle. */

#include "config.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/platform/spw-program.h"
#include "base/spw-text.h"
#include "doctor/spw-check-runner.h"
#include "probe/processes/spw-cgroup.h"
#include "probe/servers/spw-server-kind.h"

#define IDLE_PERCENT 10
#define ALL_PERCENT 99

/* ggml asks only whether these are set, so a value of 0 turns them on too. */
static const char *const variables[] = { "GGML_CUDA_ENABLE_UNIFIED_MEMORY",
                                         "GGML_VK_ALLOW_SYSMEM_FALLBACK" };

static void
report_variable (SpwCheckRunner *runner, const char *variable, gint64 pid, const SpwProcStat *stat)
{
  g_auto (SpwCgroup) cgroup = { 0 };
  char text[SPW_TEXT_MAX];
  SpwCheck *check = spw_checks_add (
      runner->checks, SPW_CHECK_OVERFLOW_VARIABLE, SPW_CHECK_WARNING, NULL,
      /* Translators: a program's name, its PID, and a variable's name */
      _ ("%s (PID %d) runs with %s, so a model that is too large overflows into RAM and does not fail."),
      stat->comm, (int) pid, variable);

  spw_procfs_read (&runner->procfs, pid, "cgroup", text, sizeof text);
  spw_cgroup_parse (&cgroup, text);
  if (cgroup.unit != NULL)
    /* Translators: %s is the name of a systemd unit */
    spw_check_advise (check, _ ("Take the variable out of the unit %s, and restart that."),
                      cgroup.unit);
  else
    spw_check_advise (check, _ ("Start it again with the variable unset; 0 is not enough."));
}

/* The servers by name, and whatever uses a GPU. The keys are PIDs. */
static GHashTable *
list_candidates (SpwCheckRunner *runner)
{
  g_auto (GStrv) names = spw_server_kinds_list_process_names ();
  g_autoptr (GArray) named = spw_check_runner_find_processes (runner, (const char *const *) names);
  GHashTable *pids = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < named->len; i++)
    g_hash_table_add (pids, GINT_TO_POINTER (g_array_index (named, gint64, i)));

  for (guint i = 0; i < runner->snapshot->devices->len; i++)
    {
      const GPtrArray *rows = ((SpwDeviceSample *) runner->snapshot->devices->pdata[i])->processes;

      for (guint j = 0; j < rows->len; j++)
        g_hash_table_add (pids, GINT_TO_POINTER (((SpwProcessSample *) rows->pdata[j])->pid));
    }

  return pids;
}

static gboolean
has_variable (const SpwCheckRunner *runner, gint64 pid, const char *variable)
{
  g_auto (GStrv) environment = spw_check_runner_read_list (runner, pid, "environ");

  return g_environ_getenv (environment, variable) != NULL;
}

/* A variable of the whole session is told once, and so is one that workers have inherited. */
static void
check_variable (SpwCheckRunner *runner, GHashTable *candidates, const char *variable)
{
  GHashTableIter iter;
  gpointer key;

  if (g_environ_getenv ((char **) spw_program_get_environment (), variable) != NULL)
    {
      spw_check_advise (
          spw_checks_add (
              runner->checks, SPW_CHECK_OVERFLOW_VARIABLE, SPW_CHECK_WARNING, NULL,
              /* Translators: %s is a variable's name */
              _ ("%s is set here, so a model that you start overflows into RAM when it is too large."),
              variable),
          _ ("Unset it where your shell or session sets it; 0 is not enough."));
      return;
    }

  for (g_hash_table_iter_init (&iter, candidates); g_hash_table_iter_next (&iter, &key, NULL);)
    {
      gint64 pid = GPOINTER_TO_INT (key);
      SpwProcStat stat;

      if (has_variable (runner, pid, variable) &&
          spw_procfs_read_stat (&runner->procfs, pid, &stat) &&
          !(g_hash_table_contains (candidates, GINT_TO_POINTER (stat.parent)) &&
            has_variable (runner, stat.parent, variable)))
        report_variable (runner, variable, pid, &stat);
    }
}

/* Whether a GPU holds the model, or holds enough out of sight that it might. */
static gboolean
may_be_on (const SpwModelSample *model, const SpwDeviceSample *device)
{
  const SpwProcessSample *row = spw_model_sample_find_row (model, device);
  gint64 least = CLAMP (model->size / 4, 1, SPW_NOTABLE_REMAINDER);
  gint64 held = row != NULL ? spw_device_sample_get_held (device, row) : 0;

  return !spw_is_known (held) || held >= least ||
         device->unattributed >= MAX (model->size / 2, SPW_NOTABLE_REMAINDER) ||
         (device->use_is_estimate && geteuid () != 0);
}

static gboolean
is_on_cpu (const SpwSnapshot *snapshot, const SpwModelSample *model)
{
  if (g_strcmp0 (model->state, "loaded") != 0 || spw_model_sample_is_remote (model, snapshot))
    return FALSE;
  if (spw_is_known (model->vram))
    return model->on_cpu_percent >= ALL_PERCENT;

  for (guint i = 0; i < snapshot->devices->len; i++)
    if (may_be_on (model, snapshot->devices->pdata[i]))
      return FALSE;

  return spw_is_known (model->pid) && !spw_snapshot_has_stale_processes (snapshot);
}

static const SpwDeviceSample *
find_idle_gpu (const SpwCheckRunner *runner, gint64 size)
{
  for (guint i = 0; i < runner->snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (runner->snapshot->devices, i);

      if (spw_check_runner_covers (runner, device->id) && spw_device_sample_is (device, "gpu") &&
          !device->inaccessible && !(device->busy_percent >= IDLE_PERCENT) &&
          (device->free >= MAX (size, SPW_GIB) ||
           (device->state == SPW_STATE_ASLEEP && !spw_is_known (device->free))))
        return device;
    }

  return NULL;
}

/* Many servers have no support for an integrated GPU, and gain little from one. */
static void
check_model (SpwCheckRunner *runner, const SpwModelSample *model)
{
  const SpwDeviceSample *device = find_idle_gpu (runner, model->size);
  SpwCheck *check;

  if (device == NULL || !is_on_cpu (runner->snapshot, model))
    return;

  check = spw_checks_add (
      runner->checks, SPW_CHECK_MODEL_ON_CPU,
      model->on_cpu_is_asked || device->integrated ? SPW_CHECK_NOTE : SPW_CHECK_WARNING, device->id,
      /* Translators: a model's name and a GPU's name */
      _ ("%s runs on the CPU, while %s is idle."), model->name, device->name);
  if (model->on_cpu_is_asked)
    spw_check_advise (check, _ ("Its options ask for that. Raise its number of GPU layers."));
  else
    spw_check_advise (
        check,
        /* Translators: %s is a driver's name */
        _ ("Use a build of the server for GPUs with the %s driver, check that its user may open the GPU, and load the model again."),
        device->driver);
}

void
spw_check_servers (SpwCheckRunner *runner)
{
  g_autoptr (GHashTable) candidates = list_candidates (runner);

  for (guint i = 0; i < G_N_ELEMENTS (variables); i++)
    check_variable (runner, candidates, variables[i]);
  if (runner->checks->len == 0 && runner->snapshot->devices->len > 0)
    spw_checks_add (
        runner->checks, SPW_CHECK_OVERFLOW_VARIABLE, SPW_CHECK_OK, NULL,
        _ ("No model server that Spillway can see is set to overflow into system RAM."));

  for (guint i = 0; i < runner->snapshot->models->len; i++)
    check_model (runner, runner->snapshot->models->pdata[i]);
}

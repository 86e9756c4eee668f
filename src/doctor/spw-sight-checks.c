/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What Spillway cannot see on a machine, and why. */

#include "config.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/platform/spw-program.h"
#include "base/spw-format.h"
#include "base/spw-text.h"
#include "doctor/spw-check-runner.h"
#include "probe/drivers/spw-driver.h"
#include "probe/spw-discovery.h"
#include "probe/spw-file.h"

static void
check_figures (SpwCheckRunner *runner, const SpwDeviceSample *device)
{
  g_autofree char *free = spw_format_size (device->free);
  g_autofree char *capacity = spw_format_size (device->capacity);
  SpwCheck *check;

  if (device->state == SPW_STATE_ASLEEP)
    {
      check = spw_checks_add (runner->checks, SPW_CHECK_GPU, SPW_CHECK_NOTE, device->id,
                              _ ("It is asleep, and was not woken to be checked."));
      spw_check_advise (check, _ ("Check again while it is in use."));
    }
  else if (spw_is_known (device->free))
    spw_checks_add (runner->checks, SPW_CHECK_GPU, SPW_CHECK_OK, device->id,
                    /* Translators: two sizes */
                    _ ("Spillway can read its memory: %s of %s is free."), free, capacity);
}

static void
advise_joining (SpwCheck *check, gid_t gid)
{
  g_autofree char *user = spw_text_quote (g_get_user_name ());
  struct group entry, *group = NULL;
  char buffer[16384];

  getgrgid_r (gid, &entry, buffer, sizeof buffer, &group);
  if (group == NULL || gid == 0)
    spw_check_advise (check, _ ("Give that file to the “render” group, and join the group."));
  else if (g_strv_contains ((const char *const *) group->gr_mem, g_get_user_name ()))
    /* Translators: %s is a group's name */
    spw_check_advise (check, _ ("You have joined the group “%s”. Log out and in again."),
                      group->gr_name);
  else
    /* Translators: a group's name and a user's name */
    spw_check_advise (check, _ ("Run “sudo usermod -aG %s %s”, then log out and in again."),
                      group->gr_name, user);
}

/* Returns FALSE if the node is there and is denied. It is not opened, which would wake the GPU. */
static gboolean
check_node (SpwCheckRunner *runner, const SpwDeviceSample *device, const char *name)
{
  g_autofree char *path = spw_file_path (runner->sysroot, name);
  struct stat status;

  if (stat (path, &status) != 0 || S_ISDIR (status.st_mode) || access (path, R_OK | W_OK) == 0 ||
      errno != EACCES)
    return TRUE;

  advise_joining (
      spw_checks_add (
          runner->checks, SPW_CHECK_NODE_ACCESS, SPW_CHECK_WARNING, device->id,
          /* Translators: %s is a device's path */
          _ ("You may not open %s, so the programs that you start cannot use this GPU."), name),
      status.st_gid);
  return FALSE;
}

static void
check_nodes (SpwCheckRunner *runner, const SpwDeviceSample *device, const SpwGpu *gpu)
{
  const char *const *others = spw_driver_find (gpu)->compute_nodes;

  for (guint i = 0; i < gpu->nodes->len; i++)
    {
      const char *name = g_array_index (gpu->nodes, SpwNode, i).name;
      g_autofree char *path =
          g_strconcat (g_str_has_prefix (name, "accel") ? "/dev/accel/" : "/dev/dri/", name, NULL);

      /* Only a compositor needs the card node. */
      if (!g_str_has_prefix (name, "card") && !check_node (runner, device, path))
        return;
    }

  for (guint i = 0; others != NULL && others[i] != NULL; i++)
    check_node (runner, device, others[i]);
}

static gboolean
shows_any_size (const SpwDeviceSample *device)
{
  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (spw_is_known (MAX (process->vram, process->gtt)) && !process->vram_is_estimate)
        return TRUE;
    }

  return FALSE;
}

/* A kernel's number counts only where no process shows otherwise, since vendors backport. */
static void
check_process_memory (SpwCheckRunner *runner, const SpwDeviceSample *device, int since)
{
  int kernel = spw_host_read_kernel_version (runner->sysroot);
  SpwCheck *check;

  if (shows_any_size (device))
    spw_checks_add (runner->checks, SPW_CHECK_PROCESS_MEMORY, SPW_CHECK_OK, device->id,
                    _ ("Spillway can see how much each process holds."));
  else if (kernel > 0 && kernel < since)
    {
      check = spw_checks_add (
          runner->checks, SPW_CHECK_PROCESS_MEMORY, SPW_CHECK_WARNING, device->id,
          /* Translators: a kernel's version in two numbers, and a driver's name */
          _ ("In Linux %d.%d the %s driver does not report what each process holds, so nobody can be named as the culprit."),
          kernel / 1000, kernel % 1000, device->driver);
      /* Translators: a kernel's version in two numbers */
      spw_check_advise (check, _ ("Use Linux %d.%d or newer."), since / 1000, since % 1000);
    }
  else if (device->processes->len > 0 && device->state == SPW_STATE_ACTIVE)
    {
      check =
          spw_checks_add (runner->checks, SPW_CHECK_PROCESS_MEMORY, SPW_CHECK_NOTE, device->id,
                          _ ("The driver shows who uses the GPU, but not how much each holds."));
      spw_check_advise (check, _ ("A newer driver may report it."));
    }
}

/* AMD, NVIDIA and Intel. What others make is a server's console, which needs no driver. */
static gboolean
makes_gpus (gint64 vendor)
{
  return vendor == 0x1002 || vendor == 0x10de || vendor == 0x8086;
}

static void
check_driverless (SpwCheckRunner *runner)
{
  g_autoptr (GPtrArray) gpus = spw_discover_driverless (runner->sysroot);

  /* With no GPU at all, the snapshot has said so. */
  for (guint i = 0; runner->snapshot->devices->len > 0 && runner->gpu_id == NULL && i < gpus->len;
       i++)
    {
      const SpwGpu *gpu = g_ptr_array_index (gpus, i);

      if (!makes_gpus (gpu->vendor))
        continue;

      spw_check_advise (spw_checks_add (runner->checks, SPW_CHECK_NO_DRIVER, SPW_CHECK_WARNING,
                                        gpu->id,
                                        /* Translators: a PCI vendor's and a product's number */
                                        _ ("No driver is loaded for the graphics card %04x:%04x."),
                                        (guint) gpu->vendor, (guint) gpu->product),
                        _ ("Install its driver and firmware, then restart."));
    }
}

static void
check_surroundings (SpwCheckRunner *runner)
{
  g_autofree char *command = spw_program_get_ctl_command ();
  SpwCheck *check;

  if (spw_host_is_wsl (runner->sysroot))
    {
      check = spw_checks_add (
          runner->checks, SPW_CHECK_WSL, SPW_CHECK_NOTE, NULL,
          _ ("This is WSL. Windows’ own programs, each process’s memory and any spill are out of sight."));
      spw_check_advise (check, _ ("Windows’ Task Manager shows them."));
    }
  else if (runner->procfs.is_container)
    {
      check =
          spw_checks_add (runner->checks, SPW_CHECK_CONTAINER, SPW_CHECK_NOTE, NULL,
                          _ ("This is a container, so the processes outside it are out of sight."));
      spw_check_advise (check,
                        _ ("Run Spillway on the host, or start the container with --pid=host."));
    }

  /* Root, and the members of the mount's group, see PID 1 all the same. */
  if (spw_host_hides_pids (runner->sysroot) &&
      (!runner->procfs.is_real || !spw_file_exists (runner->procfs.dir, "1/stat")))
    {
      check = spw_checks_add (
          runner->checks, SPW_CHECK_HIDEPID, SPW_CHECK_WARNING, NULL,
          _ ("/proc is mounted with hidepid, so other users’ processes and model servers are out of sight."));
      /* Translators: %s is the name of a program */
      spw_check_advise (check, _ ("Run “sudo %s”, or join the group that the mount’s gid= names."),
                        command);
    }
}

static void
check_problems (SpwCheckRunner *runner)
{
  const SpwSnapshot *snapshot = runner->snapshot;

  for (guint i = 0; i < snapshot->problems->len; i++)
    {
      const SpwProblem *problem = g_ptr_array_index (snapshot->problems, i);

      if (!spw_check_runner_covers (runner, problem->device))
        continue;

      spw_checks_add_problem (runner->checks, problem);
      if (runner->gpu_id == NULL && spw_check_runner_is_left_out (snapshot, problem->device))
        ((SpwCheck *) runner->checks->pdata[runner->checks->len - 1])->severity = SPW_CHECK_NOTE;
    }
}

/* Whether @gpu_id, which may be NULL, was kept from a container that was given another GPU. */
gboolean
spw_check_runner_is_left_out (const SpwSnapshot *snapshot, const char *gpu_id)
{
  gboolean is_inaccessible = FALSE, has_other = FALSE;

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      is_inaccessible |= device->inaccessible && g_strcmp0 (device->id, gpu_id) == 0;
      has_other |= !device->inaccessible;
    }

  return is_inaccessible && has_other;
}

void
spw_check_sight (SpwCheckRunner *runner)
{
  for (guint i = 0; i < runner->snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (runner->snapshot->devices, i);
      const SpwGpu *gpu = spw_gpu_list_find (runner->gpus, device->id);

      if (!spw_check_runner_covers (runner, device->id))
        continue;

      check_figures (runner, device);
      if (gpu != NULL && !device->inaccessible)
        check_nodes (runner, device, gpu);
      check_process_memory (runner, device, gpu != NULL ? spw_driver_find (gpu)->fdinfo_since : 0);
    }

  check_problems (runner);
  check_driverless (runner);
  check_surroundings (runner);
}

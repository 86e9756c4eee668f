/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which GPUs are NVIDIA's, which of them only NVML shows, and which are kept from us. */

#include "base/platform/spw-program.h"
#include "probe/drivers/nvidia/spw-nvidia.h"
#include "probe/processes/spw-cgroup.h"
#include "probe/spw-file.h"
#include "probe/spw-host.h"
#include "probe/spw-task.h"

#define VENDOR_NVIDIA 0x10de
#define MAX_GPUS 256

gboolean
spw_nvidia_claims (const SpwGpu *gpu)
{
  return spw_gpu_has_driver (gpu, "nvidia") ||
         (gpu->vendor == VENDOR_NVIDIA && gpu->driver == NULL);
}

static void
add_listed (SpwGpuListing *listing, SpwGpu *gpu, unsigned index)
{
  g_free (gpu->driver);
  gpu->driver = g_strdup ("nvidia");
  gpu->card = (int) index;
  g_ptr_array_add (listing->found, gpu);
}

/* A GPU that will not open has no address, so it gets a name only if sysfs cannot account for it.
 */
static void
list_devices (SpwGpuListing *listing, SpwNvml *nvml, guint n_known)
{
  g_autoptr (GArray) nameless = g_array_new (FALSE, FALSE, sizeof (unsigned));
  unsigned count = 0;

  /* Asking for a GPU's handle can start it. */
  spw_task_enter_phase (SPW_TASK_STARTING);
  SPW_NVML (nvml, get_count, &count);
  count = spw_gpu_listing_limit (listing, count, MAX_GPUS);
  for (unsigned i = 0; i < count; i++)
    {
      SpwNvmlDevice device = NULL;
      gboolean is_open = SPW_NVML (nvml, get_by_index, i, &device) == SPW_NVML_SUCCESS;
      g_autofree char *address = is_open ? spw_nvml_read_address (nvml, device) : NULL;

      if (address == NULL)
        g_array_append_val (nameless, i);
      else if (spw_gpu_list_find (listing->known, address) == NULL)
        add_listed (listing, spw_gpu_new_for_address (listing->sysroot, address), i);
      else if (n_known > 0)
        n_known--;
    }

  for (guint i = n_known; i < nameless->len; i++)
    {
      g_autofree char *id = g_strdup_printf ("nvidia-%u", g_array_index (nameless, unsigned, i));

      add_listed (listing, spw_gpu_new (listing->sysroot, id),
                  g_array_index (nameless, unsigned, i));
    }
}

void
spw_nvidia_list (SpwNvml *nvml, SpwGpuListing *listing)
{
  g_autoptr (GError) error = NULL;
  guint n_known = 0;

  /* Listing touches every GPU. Where sysfs shows one that sleeps, it shows them all. */
  for (guint i = 0; i < listing->known->len; i++)
    if (spw_nvidia_claims (listing->known->pdata[i]))
      {
        SpwPower power = spw_power_read (listing->known->pdata[i]);

        if (power.asleep || power.may_sleep)
          return;
        n_known++;
      }

  /* A card that sysfs shows tells of a failure itself, and a library without a card is no fault. */
  if (spw_nvml_start (nvml, listing->sysroot, &error))
    list_devices (listing, nvml, n_known);
  else if (n_known == 0 && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    listing->problem = g_strdup (error->message);

  if (n_known == 0 && listing->found->len == 0)
    spw_tegra_list (listing);
}

/* Whether this is a container or a job of Slurm's, which is given only some of the machine's GPUs.
 */
static gboolean
is_confined (const char *sysroot)
{
  g_autofree char *proc = spw_file_path (sysroot, "proc");
  g_autofree char *groups = spw_file_read_text (proc, "self/cgroup");
  g_autofree char *job = groups != NULL ? spw_cgroup_find_slurm_job (groups) : NULL;

  return job != NULL || (spw_host_is_container (sysroot) && !spw_program_is_sandboxed ());
}

/* The count can include GPUs that will not open. */
static gboolean
has_open_gpu (SpwNvml *nvml)
{
  SpwNvmlDevice device = NULL;
  unsigned count = 0;

  SPW_NVML (nvml, get_count, &count);
  for (unsigned i = 0; i < MIN (count, MAX_GPUS); i++)
    if (SPW_NVML (nvml, get_by_index, i, &device) == SPW_NVML_SUCCESS)
      return TRUE;

  return FALSE;
}

/* Call it with NVML started, after @gpu has failed to open with @failure. */
gboolean
spw_nvidia_is_withheld (SpwNvml *nvml, const SpwGpu *gpu, const GError *failure)
{
  return (failure->code == G_IO_ERROR_NOT_FOUND || failure->code == G_IO_ERROR_PERMISSION_DENIED) &&
         is_confined (gpu->sysroot) && has_open_gpu (nvml);
}

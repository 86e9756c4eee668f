/* SPDX-License-Identifier: GPL-3.0-or-later */

/* NVIDIA GPUs, through NVML. Any call wakes the GPU, and so does merely holding the library open.
 */

#include "config.h"

#include "probe/drivers/nvidia/spw-nvidia.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "base/spw-text.h"
#include "probe/drivers/nvidia/spw-nvidia-activity.h"
#include "probe/drivers/nvidia/spw-nvidia-health.h"
#include "probe/drivers/nvidia/spw-nvidia-leftovers.h"
#include "probe/drivers/spw-dmem.h"
#include "probe/drivers/spw-shared.h"
#include "probe/spw-file.h"
#include "probe/spw-host.h"
#include "probe/spw-unexplained.h"

/* NVML samples the processes' load about once a second. */
#define LOAD_WINDOW_US (1500 * G_TIME_SPAN_MILLISECOND)

/* Listing the processes takes locks that games need. While nobody is looking and memory does not
 * move, it is done this seldom. */
#define LAZY_LIST_EVERY_US (10 * G_TIME_SPAN_SECOND)

/* The same for the card's modes, and for the sensors that only a reader wants. */
#define LAZY_DETAILS_EVERY_US (2 * G_TIME_SPAN_MINUTE)

typedef struct
{
  SpwNvml nvml;
  SpwDeviceSample *identity; /* what cannot change */
  SpwSleepAbility sleep;

  GError *failure;      /* of the last attempt to open */
  gboolean is_withheld; /* that was refused, while other GPUs answer */
  guint n_failures;
  gint64 retry_us;

  SpwDeviceSample *listed; /* the last reading with the processes; nullable */
  gint64 listed_us;
  gint64 listed_room; /* of the host, where memory is unified */

  SpwNvidiaModes modes;     /* in the memory task */
  SpwDeviceSample *details; /* in the sensors task; nullable */
  gint64 details_due_us;    /* for either */

  SpwNvidiaLeftovers *leftovers; /* nullable, as is the next */
  SpwNvidiaActivity *activity;
  SpwNvidiaHealth health;
} Nvidia;

static void
let_go (Nvidia *self)
{
  spw_nvidia_health_stop_listening (&self->health, &self->nvml);
  spw_nvml_stop (&self->nvml);
}

static void
nvidia_clear (gpointer state)
{
  Nvidia *self = state;

  let_go (self);
  g_clear_pointer (&self->leftovers, spw_nvidia_leftovers_free);
  g_clear_pointer (&self->activity, spw_nvidia_activity_free);
  g_clear_pointer (&self->identity, spw_device_sample_free);
  g_clear_pointer (&self->listed, spw_device_sample_free);
  g_clear_pointer (&self->details, spw_device_sample_free);
  g_clear_error (&self->failure);
}

static void
nvidia_list (SpwGpuListing *listing)
{
  spw_nvidia_list (&((Nvidia *) listing->state)->nvml, listing);
}

/* A library that fails to start has its own delay between attempts, for all GPUs together. */
static gboolean
ensure_open (Nvidia *self, const SpwGpu *gpu)
{
  if (g_get_monotonic_time () < self->retry_us)
    return FALSE;

  g_clear_error (&self->failure);
  self->is_withheld = FALSE;
  if (!spw_nvml_start (&self->nvml, gpu->sysroot, &self->failure))
    return FALSE;

  if (spw_nvml_open (&self->nvml, gpu, &self->failure))
    {
      self->n_failures = 0;
      return TRUE;
    }

  self->is_withheld = spw_nvidia_is_withheld (&self->nvml, gpu, self->failure);
  let_go (self);
  self->retry_us = g_get_monotonic_time () + spw_nvml_get_retry_delay_us (++self->n_failures);

  return FALSE;
}

/* Ubuntu lets every NVIDIA GPU suspend as far as sysfs goes, and only the driver tells whether it
 * can. The answer is "?" until the GPU has been started. Reading it takes the driver's locks. */
static SpwSleepAbility
read_sleep_ability (const SpwGpu *gpu)
{
  g_autofree char *gpus_dir = spw_file_path (gpu->sysroot, "proc/driver/nvidia/gpus");
  g_autofree char *file = g_build_filename (gpu->id, "power", NULL);
  g_autofree char *text = spw_file_read_text (gpus_dir, file);
  const char *status = spw_find_value (text, "Runtime D3 status:");

  if (status == NULL)
    return SPW_SLEEP_AS_TOLD;

  status += strspn (status, " \t");
  if (g_str_has_prefix (status, "Disabled") || g_str_has_prefix (status, "Not supported"))
    return SPW_SLEEP_NEVER;

  return g_str_has_prefix (status, "Enabled") ? SPW_SLEEP_UNTIMED : SPW_SLEEP_AS_TOLD;
}

static SpwDeviceSample *
read_identity (SpwNvml *nvml)
{
  SpwDeviceSample *identity = spw_device_sample_new ();
  char version[SPW_NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE + 1] = "";

  identity->name = spw_nvml_read_text (nvml->call.get_name, nvml->device);
  if (SPW_NVML (nvml, get_driver_version, version, sizeof version - 1) == SPW_NVML_SUCCESS)
    identity->driver_version = spw_text_clean (version, sizeof version);
  spw_nvidia_read_place (nvml, identity);

  return identity;
}

static void
report_failure (SpwReading *reading, const GError *error)
{
  g_free (reading->problem);
  reading->problem = g_strdup (error->message);
  reading->problem_code = SPW_PROBLEM_LIBRARY;
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE))
    reading->sample->state = SPW_STATE_LOST;
}

/* The whole card then answers only root. */
static void
explain_empty_mig (SpwReading *reading)
{
  g_free (reading->problem);
  reading->problem = g_strdup (_ (
      "MIG is on, and the GPU has no instance. Make one with “nvidia-smi mig”, or turn MIG off."));
}

static gint64
read_room (const SpwGpu *gpu)
{
  SpwHostSample host;

  spw_host_sample_init (&host);
  spw_host_read_memory (gpu->sysroot, &host);
  return spw_host_sample_get_room (&host);
}

/* Reads the totals alone, and lets the last list of processes stand. Returns FALSE, with @reading
 * as it was, if a new list is needed. */
static gboolean
read_lazily (Nvidia *self, SpwReading *reading)
{
  g_autoptr (SpwDeviceSample) totals = NULL;

  if (!reading->is_lazy || reading->access != SPW_ACCESS_FREE || self->listed == NULL ||
      g_get_monotonic_time () - self->listed_us >= LAZY_LIST_EVERY_US)
    return FALSE;

  /* Unified memory has no total but the processes' own, so the host's RAM tells that it has moved.
   */
  totals = spw_device_sample_new ();
  if (self->listed->integrated &&
      ABS (read_room (reading->gpu) - self->listed_room) >= SPW_NOTABLE_MOVE)
    return FALSE;
  if (!self->listed->integrated &&
      (spw_nvidia_read_totals (&self->nvml, totals) != SPW_NVML_SUCCESS ||
       ABS (totals->vram_used - self->listed->vram_used) >= SPW_NOTABLE_MOVE))
    return FALSE;

  spw_device_sample_merge (reading->sample, totals);
  spw_device_sample_merge (reading->sample, self->listed);

  return TRUE;
}

static gboolean
are_details_due (Nvidia *self, const SpwReading *reading)
{
  if (reading->is_lazy && g_get_monotonic_time () < self->details_due_us)
    return FALSE;

  self->details_due_us = g_get_monotonic_time () + LAZY_DETAILS_EVERY_US;
  return TRUE;
}

static void
read_with_processes (Nvidia *self, SpwReading *reading)
{
  g_autoptr (GError) error = NULL;

  if (are_details_due (self, reading) || self->listed == NULL)
    self->modes = spw_nvidia_read_modes (&self->nvml);

  g_clear_pointer (&self->listed, spw_device_sample_free);
  if (!spw_nvml_check_here (spw_nvidia_read_memory (&self->nvml, self->modes, reading),
                            reading->gpu->sysroot, &error))
    {
      /* The handle may be stale. */
      self->nvml.device = NULL;
      report_failure (reading, error);
      if (reading->sample->partitions == 0)
        explain_empty_mig (reading);
      return;
    }

  spw_nvidia_read_process_loads (&self->nvml, g_get_real_time () - LOAD_WINDOW_US, reading->sample);
  if (self->leftovers == NULL)
    self->leftovers = spw_nvidia_leftovers_new (reading->gpu->sysroot, &self->nvml);
  spw_nvidia_leftovers_add (self->leftovers, reading->sample);

  /* A lazy reading would repeat a list that was cut without saying so. */
  if (reading->problem != NULL)
    return;

  self->listed = spw_device_sample_new ();
  self->listed_us = g_get_monotonic_time ();
  self->listed_room = reading->sample->integrated ? read_room (reading->gpu) : SPW_UNKNOWN;
  spw_device_sample_merge (self->listed, reading->sample);
}

/* The kernel may know how full a card is that NVML cannot or must not be asked about. */
static void
read_dmem (SpwReading *reading)
{
  spw_dmem_read (reading->gpu, reading->sample);
  reading->sample->free_is_estimate = spw_is_known (reading->sample->vram_used);
}

static void
explain_closed (Nvidia *self, SpwReading *reading)
{
  if (self->is_withheld)
    {
      reading->sample->inaccessible = TRUE;
      reading->problem_code = SPW_PROBLEM_NO_ACCESS;
      reading->problem = g_strdup (_ (
          "This GPU was not given to the job or the container that Spillway runs in. To use it, ask for it when you start that."));
      return;
    }

  report_failure (reading, self->failure);
  reading->sample->inaccessible =
      g_error_matches (self->failure, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) &&
      spw_host_is_container (reading->gpu->sysroot) && !spw_program_is_sandboxed ();
  if (reading->sample->state != SPW_STATE_LOST)
    read_dmem (reading);
}

static void
read_device (Nvidia *self, SpwReading *reading)
{
  if (!ensure_open (self, reading->gpu))
    {
      explain_closed (self, reading);
      return;
    }

  if (self->identity == NULL)
    self->identity = read_identity (&self->nvml);
  if (!read_lazily (self, reading))
    read_with_processes (self, reading);
  for (guint i = 0;
       spw_device_sample_is_full (reading->sample) && i < reading->sample->processes->len; i++)
    spw_unexplained_read_cgroup (reading->gpu->sysroot, reading->sample->processes->pdata[i]);
  if (reading->access != SPW_ACCESS_BRIEF)
    return;

  if (self->sleep == SPW_SLEEP_AS_TOLD)
    self->sleep = read_sleep_ability (reading->gpu);
  if (self->sleep != SPW_SLEEP_NEVER)
    let_go (self);
}

/* Watches for a sign of work for as long as the card is awake and could sleep. */
static gboolean
expects_work (Nvidia *self, const SpwReading *reading)
{
  if (!reading->may_sleep || self->sleep == SPW_SLEEP_NEVER)
    {
      g_clear_pointer (&self->activity, spw_nvidia_activity_free);
      return FALSE;
    }

  if (self->activity == NULL)
    self->activity = spw_nvidia_activity_new (reading->gpu);
  return spw_nvidia_activity_check (self->activity);
}

static void
nvidia_read_memory (SpwReading *reading)
{
  Nvidia *self = reading->state;

  /* The pause ends with this very reading. */
  reading->expects_work = expects_work (self, reading);
  if (reading->expects_work && reading->access == SPW_ACCESS_NONE)
    reading->access = SPW_ACCESS_BRIEF;

  reading->held_back = reading->access == SPW_ACCESS_NONE;
  if (!reading->held_back)
    read_device (self, reading);
  else if (!reading->may_sleep)
    read_dmem (reading);

  reading->sleep = self->sleep;
  if (self->identity != NULL)
    spw_fields_merge (spw_device_fields, reading->sample, self->identity);
}

static void
read_details (Nvidia *self, const SpwGpu *gpu)
{
  g_clear_pointer (&self->details, spw_device_sample_free);
  self->details = spw_device_sample_new ();
  spw_nvidia_read_details (&self->nvml, self->details);
  if (spw_is_known (self->details->core_max_mhz))
    self->details->clocks = g_strdup (
        spw_nvidia_has_pinned_clocks (&self->nvml, gpu, self->details) ? "pinned" : "default");
}

static void
nvidia_read_sensors (SpwReading *reading)
{
  Nvidia *self = reading->state;
  SpwDeviceSample *sample = reading->sample;

  if (!ensure_open (self, reading->gpu))
    return;

  spw_nvidia_read_sensors (&self->nvml, sample);
  spw_nvidia_health_read (&self->health, &self->nvml, reading);
  if (are_details_due (self, reading))
    read_details (self, reading->gpu);
  spw_device_sample_merge (sample, self->details);

  /* Nothing at all means a stale handle. */
  if (sample->temperatures_c == NULL && isnan (sample->busy_percent))
    self->nvml.device = NULL;
  if (reading->access == SPW_ACCESS_BRIEF)
    let_go (self);
}

/* The server of the Multi-Process Service is the one process of an exclusive card, and lets any
 * number of clients in. */
static gboolean
has_mps (const SpwDeviceSample *device)
{
  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->mps ||
          (process->name != NULL && g_str_has_prefix (process->name, "nvidia-cuda-mps")))
        return TRUE;
    }

  return FALSE;
}

static void
nvidia_complete (SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  if (device->integrated)
    spw_shared_estimate_ram (device, &snapshot->host);
  if (device->exclusive && has_mps (device))
    device->exclusive = device->occupied = FALSE;
  spw_nvidia_leftovers_complete (device, snapshot);
}

const SpwDriver spw_nvidia_driver = {
  .name = "nvml",
  .claims = spw_nvidia_claims,
  .state_size = sizeof (Nvidia),
  .clear_state = nvidia_clear,
  .list = nvidia_list,
  .read_memory = nvidia_read_memory,
  .read_sensors = nvidia_read_sensors,
  .complete = nvidia_complete,
  .pin_clocks = spw_nvidia_pin_clocks,
  /* The others are those of WSL and of Jetson. */
  .library_nodes = (const char *const[]){ "/dev/nvidia", "/dev/dxg", "/dev/nvgpu", NULL },
  .library_holds_all = TRUE,
  .hides_spill = TRUE,
  .sensors_are_costly = TRUE,
  .fdinfo_is_blank = TRUE,
  .allocator = &spw_cuda_allocator,
  .runtimes = { &spw_cuda_runtime, &spw_mesa_runtime },
};

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/nvidia/spw-nvml.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "base/spw-text.h"
#include "probe/drivers/nvidia/spw-nvml-recorder.h"
#include "probe/drivers/spw-library.h"
#include "probe/drivers/spw-recorder.h"
#include "probe/spw-host.h"
#include "probe/spw-pci.h"
#include "probe/spw-task.h"

#define VARIABLE "SPILLWAY_NVML_LIBRARY"
#define FIRST_RETRY_US (5 * G_TIME_SPAN_SECOND)
#define LONGEST_RETRY_US (5 * G_TIME_SPAN_MINUTE)

/* The library, which all references in the process share. */
typedef struct
{
  GMutex lock; /* held through a start and a shutdown */
  SpwNvmlFunctions call;
  gboolean is_bound;
  guint n_references;

  GError *failure; /* of the last start; nullable */
  guint n_failures;
  gint64 retry_us;
} Library;

/* clang-format off */
#define SYMBOL(member, ...) { offsetof (SpwNvmlFunctions, member), { __VA_ARGS__ } }
/* clang-format on */

static const SpwSymbol symbols[] = {
  SYMBOL (init, "nvmlInit_v2", "nvmlInit"),
  SYMBOL (shutdown, "nvmlShutdown"),
  SYMBOL (get_driver_version, "nvmlSystemGetDriverVersion"),
  SYMBOL (get_count, "nvmlDeviceGetCount_v2", "nvmlDeviceGetCount"),
  SYMBOL (get_by_index, "nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex"),
  SYMBOL (get_by_address, "nvmlDeviceGetHandleByPciBusId_v2", "nvmlDeviceGetHandleByPciBusId"),
  SYMBOL (get_name, "nvmlDeviceGetName"),
  SYMBOL (get_uuid, "nvmlDeviceGetUUID"),
  SYMBOL (get_pci, "nvmlDeviceGetPciInfo_v3", "nvmlDeviceGetPciInfo_v2", "nvmlDeviceGetPciInfo"),
  SYMBOL (get_memory, "nvmlDeviceGetMemoryInfo"),
  SYMBOL (get_memory_v2, "nvmlDeviceGetMemoryInfo_v2"),
  SYMBOL (get_process_loads, "nvmlDeviceGetProcessUtilization"),
  SYMBOL (get_load, "nvmlDeviceGetUtilizationRates"),
  SYMBOL (get_temperature_v, "nvmlDeviceGetTemperatureV"),
  SYMBOL (get_temperature, "nvmlDeviceGetTemperature"),
  SYMBOL (get_temperature_limit, "nvmlDeviceGetTemperatureThreshold"),
  SYMBOL (get_power, "nvmlDeviceGetPowerUsage"),
  SYMBOL (get_power_limit, "nvmlDeviceGetEnforcedPowerLimit"),
  SYMBOL (get_fan, "nvmlDeviceGetFanSpeed"),
  SYMBOL (get_clock, "nvmlDeviceGetClockInfo"),
  SYMBOL (get_max_clock, "nvmlDeviceGetMaxClockInfo"),
  SYMBOL (get_applications_clock, "nvmlDeviceGetApplicationsClock"),
  SYMBOL (get_default_applications_clock, "nvmlDeviceGetDefaultApplicationsClock"),
  SYMBOL (get_reasons, "nvmlDeviceGetCurrentClocksEventReasons"),
  SYMBOL (get_old_reasons, "nvmlDeviceGetCurrentClocksThrottleReasons"),
  SYMBOL (get_link_generation, "nvmlDeviceGetCurrPcieLinkGeneration"),
  SYMBOL (get_link_width, "nvmlDeviceGetCurrPcieLinkWidth"),
  SYMBOL (get_max_link_generation, "nvmlDeviceGetMaxPcieLinkGeneration"),
  SYMBOL (get_max_link_width, "nvmlDeviceGetMaxPcieLinkWidth"),
  SYMBOL (get_cpu_affinity, "nvmlDeviceGetCpuAffinity"),
  SYMBOL (get_memory_affinity, "nvmlDeviceGetMemoryAffinity"),
  SYMBOL (get_mig_mode, "nvmlDeviceGetMigMode"),
  SYMBOL (get_mig_slots, "nvmlDeviceGetMaxMigDeviceCount"),
  SYMBOL (get_mig_device, "nvmlDeviceGetMigDeviceHandleByIndex"),
  SYMBOL (get_gpu_instance, "nvmlDeviceGetGpuInstanceId"),
  SYMBOL (get_compute_mode, "nvmlDeviceGetComputeMode"),
  SYMBOL (get_minor, "nvmlDeviceGetMinorNumber"),
  SYMBOL (get_ecc_errors, "nvmlDeviceGetTotalEccErrors"),
  SYMBOL (get_remapped_rows, "nvmlDeviceGetRemappedRows"),
  SYMBOL (get_retirement, "nvmlDeviceGetRetiredPagesPendingStatus"),
  SYMBOL (create_events, "nvmlEventSetCreate"),
  SYMBOL (register_events, "nvmlDeviceRegisterEvents"),
  SYMBOL (wait_for_event, "nvmlEventSetWait_v2", "nvmlEventSetWait"),
  SYMBOL (free_events, "nvmlEventSetFree"),
  SYMBOL (lock_core_clock, "nvmlDeviceSetGpuLockedClocks"),
  SYMBOL (unlock_core_clock, "nvmlDeviceResetGpuLockedClocks"),
  SYMBOL (lock_memory_clock, "nvmlDeviceSetMemoryLockedClocks"),
  SYMBOL (unlock_memory_clock, "nvmlDeviceResetMemoryLockedClocks"),
  SYMBOL (set_applications_clocks, "nvmlDeviceSetApplicationsClocks"),
  SYMBOL (reset_applications_clocks, "nvmlDeviceResetApplicationsClocks"),
  SYMBOL (get_processes[0][0], "nvmlDeviceGetComputeRunningProcesses_v3"),
  SYMBOL (get_processes[0][1], "nvmlDeviceGetComputeRunningProcesses_v2"),
  SYMBOL (get_processes[0][2], "nvmlDeviceGetComputeRunningProcesses"),
  SYMBOL (get_processes[1][0], "nvmlDeviceGetGraphicsRunningProcesses_v3"),
  SYMBOL (get_processes[1][1], "nvmlDeviceGetGraphicsRunningProcesses_v2"),
  SYMBOL (get_processes[1][2], "nvmlDeviceGetGraphicsRunningProcesses"),
  SYMBOL (get_processes[2][0], "nvmlDeviceGetMPSComputeRunningProcesses_v3"),
  SYMBOL (get_processes[2][1], "nvmlDeviceGetMPSComputeRunningProcesses_v2"),
  SYMBOL (get_processes[2][2], "nvmlDeviceGetMPSComputeRunningProcesses"),
  SYMBOL (since_r535, "nvmlDeviceGetConfComputeMemSizeInfo"),
  SYMBOL (since_r535_fix, "nvmlDeviceGetRunningProcessDetailList"),
};

/* Whether @code means that the library has no such function, or no longer. */
gboolean
spw_nvml_is_missing (int code)
{
  return code == SPW_NVML_ERROR_FUNCTION_NOT_FOUND || code == SPW_NVML_ERROR_DEPRECATED;
}

/* Turns a return code into cause and remedy. A GPU that is lost is G_IO_ERROR_BROKEN_PIPE.
 * nvmlErrorString() names no remedy, and in the toolkit's stub returns a banner. */
gboolean
spw_nvml_check (int code, GError **error)
{
  static const struct
  {
    int code;
    GIOErrorEnum kind;
    const char *message;
  } meanings[] = {
    { SPW_NVML_ERROR_NOT_SUPPORTED, G_IO_ERROR_NOT_SUPPORTED,
      N_ ("NVIDIA’s driver does not offer this for the GPU.") },
    { SPW_NVML_ERROR_NO_PERMISSION, G_IO_ERROR_PERMISSION_DENIED,
      N_ ("NVIDIA’s driver refuses access. Check the permissions of /dev/nvidia*.") },
    { SPW_NVML_ERROR_NOT_FOUND, G_IO_ERROR_NOT_FOUND,
      N_ ("NVIDIA’s driver does not offer this GPU. In a container, pass it through.") },
    { SPW_NVML_ERROR_GPU_NOT_FOUND, G_IO_ERROR_NOT_FOUND,
      N_ ("NVIDIA’s driver finds no GPU. Look for errors in the kernel’s log.") },
    { SPW_NVML_ERROR_DRIVER_NOT_LOADED, G_IO_ERROR_NOT_FOUND,
      N_ ("NVIDIA’s kernel driver is not loaded. Install it, then restart.") },
    { SPW_NVML_ERROR_GPU_IS_LOST, G_IO_ERROR_BROKEN_PIPE,
      N_ ("The GPU has fallen off the bus. Restart, and check its power and seating.") },
    { SPW_NVML_ERROR_RESET_REQUIRED, G_IO_ERROR_BROKEN_PIPE,
      N_ ("The GPU needs a reset. Restart the computer.") },
    { SPW_NVML_ERROR_OPERATING_SYSTEM, G_IO_ERROR_FAILED,
      N_ ("Access to /dev/nvidia* is blocked. In a container, pass the GPU through.") },
    { SPW_NVML_ERROR_LIB_RM_VERSION_MISMATCH, G_IO_ERROR_FAILED,
      N_ ("NVIDIA’s library and kernel driver differ in version, as they do after an update. Reboot the computer.") },
  };

  if (code == SPW_NVML_SUCCESS)
    return TRUE;
  if (spw_nvml_is_missing (code))
    code = SPW_NVML_ERROR_NOT_SUPPORTED;

  for (guint i = 0; i < G_N_ELEMENTS (meanings); i++)
    if (meanings[i].code == code)
      {
        g_set_error_literal (error, G_IO_ERROR, meanings[i].kind, _ (meanings[i].message));
        return FALSE;
      }

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
               _ ("NVIDIA’s library failed with error %d. Check whether nvidia-smi works."), code);

  return FALSE;
}

/* As spw_nvml_check(). A reload of systemd on the host takes the device nodes away from a running
 * container, where every call then fails with no better code. */
gboolean
spw_nvml_check_here (int code, const char *sysroot, GError **error)
{
  if (code != SPW_NVML_ERROR_UNKNOWN || !spw_host_is_container (sysroot) ||
      spw_program_is_sandboxed ())
    return spw_nvml_check (code, error);

  g_set_error_literal (
      error, G_IO_ERROR, G_IO_ERROR_FAILED,
      _ ("This container has lost its GPU, probably because a reload of systemd on the host took the device away (error 999). Restart the container."));
  return FALSE;
}

static gboolean
load (Library *self, const char *sysroot, GError **error)
{
  /* The name without a version can be the toolkit's stub. */
  static const char *const names[] = { "libnvidia-ml.so.1", NULL };
  g_autoptr (GError) failure = NULL;
  gpointer library = spw_library_open (sysroot, VARIABLE, names, &failure);

  if (library == NULL)
    {
      g_set_error (
          error, G_IO_ERROR, failure->code,
          /* Translators: %s is the reason */
          _ ("NVIDIA’s library NVML cannot be loaded: %s. Install NVIDIA’s driver with its libnvidia-ml."),
          failure->message);
      return FALSE;
    }

  spw_library_bind (library, symbols, G_N_ELEMENTS (symbols), &self->call);
  if (spw_answers_are_recorded ())
    spw_nvml_recorder_record (&self->call);
  self->is_bound = TRUE;

  return TRUE;
}

/* How long to wait after so many failures in a row. A failed start can be slow, and each one fills
 * lines of the kernel's log. */
gint64
spw_nvml_get_retry_delay_us (guint n_failures)
{
  return MIN (FIRST_RETRY_US << CLAMP ((int) n_failures - 1, 0, 8), LONGEST_RETRY_US);
}

/* Sets or clears the library's failure. */
static void
start_library (Library *self, const char *sysroot)
{
  if (self->failure != NULL && g_get_monotonic_time () < self->retry_us)
    return;

  g_clear_error (&self->failure);
  if (self->is_bound || load (self, sysroot, &self->failure))
    spw_nvml_check_here (self->call.init != NULL ? self->call.init ()
                                                 : SPW_NVML_ERROR_FUNCTION_NOT_FOUND,
                         sysroot, &self->failure);

  self->n_failures = self->failure != NULL ? self->n_failures + 1 : 0;
  self->retry_us = g_get_monotonic_time () + spw_nvml_get_retry_delay_us (self->n_failures);
}

/* A capture's answers stand in for the library, so there is nothing to share or to shut down. */
static gboolean
start_playing (SpwNvml *self, const SpwAnswers *answers, const char *sysroot, GError **error)
{
  spw_nvml_recorder_play (&self->call, answers);
  return spw_nvml_check_here (self->call.init (), sysroot, error);
}

/* Does nothing if it is started. It can take seconds for each GPU. */
gboolean
spw_nvml_start (SpwNvml *self, const char *sysroot, GError **error)
{
  static Library libraries[2]; /* a sysroot's stand-in must not pass for the machine's own */
  Library *library = &libraries[sysroot != NULL];
  const SpwAnswers *answers = spw_library_find_answers (sysroot, VARIABLE, SPW_NVML_PART);

  spw_recorder_select (answers);
  if (answers != NULL)
    return start_playing (self, answers, sysroot, error);
  if (self->library != NULL)
    return TRUE;

  spw_task_enter_phase (SPW_TASK_STARTING);
  g_mutex_lock (&library->lock);
  if (library->n_references == 0)
    start_library (library, sysroot);

  if (library->failure == NULL)
    {
      library->n_references++;
      self->library = library;
      self->call = library->call;
    }
  else
    g_propagate_error (error, g_error_copy (library->failure));

  g_mutex_unlock (&library->lock);
  spw_task_enter_phase (SPW_TASK_READING);

  return self->library != NULL;
}

/* Shutting down undoes a start, and can take as long. */
void
spw_nvml_stop (SpwNvml *self)
{
  Library *library = g_steal_pointer (&self->library);

  self->device = NULL;
  if (library == NULL)
    return;

  spw_task_enter_phase (SPW_TASK_STARTING);
  g_mutex_lock (&library->lock);
  if (--library->n_references == 0 && library->call.shutdown != NULL)
    library->call.shutdown ();
  g_mutex_unlock (&library->lock);
  spw_task_enter_phase (SPW_TASK_READING);
}

/* As sysfs spells it; NULL for a GPU that is not on the PCI bus. */
char *
spw_nvml_read_address (SpwNvml *self, SpwNvmlDevice device)
{
  SpwNvmlPci pci = { 0 };

  return SPW_NVML (self, get_pci, device, &pci) == SPW_NVML_SUCCESS
             ? spw_pci_format_address (pci.domain, pci.bus, pci.device, 0)
             : NULL;
}

/* A name or a UUID; NULL if there is none. @function is nullable. */
char *
spw_nvml_read_text (SpwNvmlTextFunc function, SpwNvmlDevice device)
{
  char text[SPW_NVML_DEVICE_NAME_V2_BUFFER_SIZE + 1] = "";

  if (function == NULL || function (device, text, sizeof text - 1) != SPW_NVML_SUCCESS ||
      *text == '\0')
    return NULL;

  return spw_text_clean (text, sizeof text);
}

/* For a library that cannot look an address up. A GPU that will not open may be the one wanted. */
static int
search_for_address (SpwNvml *self, const char *address, SpwNvmlDevice *device)
{
  int failure = SPW_NVML_ERROR_NOT_FOUND;
  unsigned count = 0;

  SPW_NVML (self, get_count, &count);
  for (unsigned i = 0; i < count; i++)
    {
      int code = SPW_NVML (self, get_by_index, i, device);
      g_autofree char *found =
          code == SPW_NVML_SUCCESS ? spw_nvml_read_address (self, *device) : NULL;

      if (g_strcmp0 (found, address) == 0)
        return SPW_NVML_SUCCESS;
      if (code != SPW_NVML_SUCCESS)
        failure = code;
    }

  return failure;
}

/* Starts NVML if need be, and sets the device to @gpu's. It touches no other GPU if it can. */
gboolean
spw_nvml_open (SpwNvml *self, const SpwGpu *gpu, GError **error)
{
  SpwNvmlDevice device = NULL;
  int code;

  if (self->device != NULL)
    return TRUE;
  if (!spw_nvml_start (self, gpu->sysroot, error))
    return FALSE;

  /* The library may leave starting a GPU until its handle is asked for. */
  spw_task_enter_phase (SPW_TASK_STARTING);
  if (strchr (gpu->id, ':') == NULL)
    code = SPW_NVML (self, get_by_index, gpu->card, &device);
  else if (spw_nvml_is_missing (code = SPW_NVML (self, get_by_address, gpu->id, &device)))
    code = search_for_address (self, gpu->id, &device);
  spw_task_enter_phase (SPW_TASK_READING);

  if (code == SPW_NVML_SUCCESS)
    self->device = device;

  return spw_nvml_check (code, error);
}

/* Logs the @code of a call that failed, and returns it. */
int
spw_nvml_log (const char *function, int code)
{
  if (code != 0 && !g_log_writer_default_would_drop (G_LOG_LEVEL_DEBUG, G_LOG_DOMAIN))
    g_debug ("NVML's %s gives error %d", function, code);

  return code;
}

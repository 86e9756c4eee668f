/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One reference to NVML, which is started for the first and shut down after the last. While any is
 * held, the GPUs that it has touched stay awake. */

#pragma once

#include <gio/gio.h>

#include "probe/drivers/nvidia/spw-nvml-api.h"
#include "probe/spw-gpu.h"

#define SPW_NVML_N_PROCESS_LISTS 3 /* compute, graphics, MPS */
#define SPW_NVML_COMPUTE_LIST 0
#define SPW_NVML_MPS_LIST 2
#define SPW_NVML_N_PROCESS_VERSIONS 3 /* newest first */

typedef int (*SpwNvmlTextFunc) (SpwNvmlDevice, char *, unsigned);

/* Each is NULL if the library lacks it. */
typedef struct
{
  int (*init) (void);
  int (*shutdown) (void);
  int (*get_driver_version) (char *, unsigned);
  int (*get_count) (unsigned *);
  int (*get_by_index) (unsigned, SpwNvmlDevice *);
  int (*get_by_address) (const char *, SpwNvmlDevice *);
  int (*get_name) (SpwNvmlDevice, char *, unsigned);
  int (*get_uuid) (SpwNvmlDevice, char *, unsigned);
  int (*get_pci) (SpwNvmlDevice, SpwNvmlPci *);
  int (*get_memory) (SpwNvmlDevice, SpwNvmlMemory *);
  int (*get_memory_v2) (SpwNvmlDevice, SpwNvmlMemoryV2 *);
  int (*get_process_loads) (SpwNvmlDevice, SpwNvmlProcessLoad *, unsigned *, unsigned long long);
  int (*get_load) (SpwNvmlDevice, SpwNvmlLoad *);
  int (*get_temperature_v) (SpwNvmlDevice, SpwNvmlTemperature *);
  int (*get_temperature) (SpwNvmlDevice, int, unsigned *);
  int (*get_temperature_limit) (SpwNvmlDevice, int, unsigned *);
  int (*get_power) (SpwNvmlDevice, unsigned *);
  int (*get_power_limit) (SpwNvmlDevice, unsigned *);
  int (*get_fan) (SpwNvmlDevice, unsigned *);
  int (*get_clock) (SpwNvmlDevice, int, unsigned *);
  int (*get_max_clock) (SpwNvmlDevice, int, unsigned *);
  int (*get_applications_clock) (SpwNvmlDevice, int, unsigned *);
  int (*get_default_applications_clock) (SpwNvmlDevice, int, unsigned *);
  int (*get_reasons) (SpwNvmlDevice, unsigned long long *);
  int (*get_old_reasons) (SpwNvmlDevice, unsigned long long *);
  int (*get_link_generation) (SpwNvmlDevice, unsigned *);
  int (*get_link_width) (SpwNvmlDevice, unsigned *);
  int (*get_max_link_generation) (SpwNvmlDevice, unsigned *);
  int (*get_max_link_width) (SpwNvmlDevice, unsigned *);
  int (*get_cpu_affinity) (SpwNvmlDevice, unsigned, unsigned long *);
  int (*get_memory_affinity) (SpwNvmlDevice, unsigned, unsigned long *, unsigned);
  int (*get_mig_mode) (SpwNvmlDevice, unsigned *, unsigned *);
  int (*get_mig_slots) (SpwNvmlDevice, unsigned *);
  int (*get_mig_device) (SpwNvmlDevice, unsigned, SpwNvmlDevice *);
  int (*get_gpu_instance) (SpwNvmlDevice, unsigned *);
  int (*get_compute_mode) (SpwNvmlDevice, unsigned *);
  int (*get_minor) (SpwNvmlDevice, unsigned *);
  int (*get_ecc_errors) (SpwNvmlDevice, int, int, unsigned long long *);
  int (*get_remapped_rows) (SpwNvmlDevice, unsigned *, unsigned *, unsigned *, unsigned *);
  int (*get_retirement) (SpwNvmlDevice, unsigned *);
  int (*create_events) (SpwNvmlEventSet *);
  int (*register_events) (SpwNvmlDevice, unsigned long long, SpwNvmlEventSet);
  int (*wait_for_event) (SpwNvmlEventSet, SpwNvmlEvent *, unsigned timeout_ms);
  int (*free_events) (SpwNvmlEventSet);
  int (*lock_core_clock) (SpwNvmlDevice, unsigned, unsigned);
  int (*unlock_core_clock) (SpwNvmlDevice);
  int (*lock_memory_clock) (SpwNvmlDevice, unsigned, unsigned);
  int (*unlock_memory_clock) (SpwNvmlDevice);
  int (*set_applications_clocks) (SpwNvmlDevice, unsigned memory_mhz, unsigned core_mhz);
  int (*reset_applications_clocks) (SpwNvmlDevice);
  int (*get_processes[SPW_NVML_N_PROCESS_LISTS][SPW_NVML_N_PROCESS_VERSIONS]) (SpwNvmlDevice,
                                                                               unsigned *,
                                                                               void *);

  /* Never called: they date the driver. */
  void (*since_r535) (void);
  void (*since_r535_fix) (void);
} SpwNvmlFunctions;

/* Starts zeroed. */
typedef struct
{
  SpwNvmlFunctions call;
  gpointer library;     /* NULL unless it is started */
  SpwNvmlDevice device; /* nullable */
} SpwNvml;

/* Calls a function that may be missing, and gives NVML's return code. */
#define SPW_NVML(nvml, function, ...)                                                              \
  spw_nvml_log (#function, (nvml)->call.function != NULL ? (nvml)->call.function (__VA_ARGS__)     \
                                                         : SPW_NVML_ERROR_FUNCTION_NOT_FOUND)

int spw_nvml_log (const char *function, int code);
gint64 spw_nvml_get_retry_delay_us (guint n_failures);
gboolean spw_nvml_start (SpwNvml *self, const char *sysroot, GError **error);
gboolean spw_nvml_open (SpwNvml *self, const SpwGpu *gpu, GError **error);
void spw_nvml_stop (SpwNvml *self);
char *spw_nvml_read_address (SpwNvml *self, SpwNvmlDevice device);
char *spw_nvml_read_text (SpwNvmlTextFunc function, SpwNvmlDevice device);
gboolean spw_nvml_is_missing (int code);
gboolean spw_nvml_check (int code, GError **error);
gboolean spw_nvml_check_here (int code, const char *sysroot, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwNvml, spw_nvml_stop)

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Stands in for NVML. GENERATION is 1 for the oldest names only, 2 for the "_v2" ones, 3 for the
 * early 535 driver with its long records, and 4 for a current one. A device is a group of the
 * script: "gpu0", or "gpu0.2" for a MIG instance. A reading that it lacks is not supported.
 * PIDs are given as the script has them, as older drivers give the host's even in a container.
 * What the stand-in for CUDA holds shows on "gpu0". The group "lies" scales that, in percent, in
 * the total ("used") and in the list ("listed"). */

#include <stdio.h>

#include "probe/drivers/nvidia/spw-nvml-api.h"
#include "spw-script.h"

#define UNINITIALIZED 1
#define TIMEOUT 10
#define VERSION_MISMATCH 25

/* The key "crowd" adds that many compute processes of 1 MiB, from this PID on. */
#define FIRST_OF_CROWD 100000

typedef const char *Device;

static int references;

static int
enter (Device device, const char *function, const char *key)
{
  int code = script_call (device, function, "");

  if (g_atomic_int_get (&references) == 0)
    return UNINITIALIZED;

  return code != 0 || key == NULL || script_has (device, key) ? code : SPW_NVML_ERROR_NOT_SUPPORTED;
}

/* Leaves the calling function if the script has it fail, or lacks @key. */
#define ENTER(device, key)                                                                         \
  G_STMT_START                                                                                     \
  {                                                                                                \
    int entered = enter (device, __func__, key);                                                   \
    if (entered != 0)                                                                              \
      return entered;                                                                              \
  }                                                                                                \
  G_STMT_END

static int
get (Device device, const char *function, const char *key, guint index, unsigned *value)
{
  *value = script_get (device, key, index);

  return enter (device, function, key);
}

static int
set (Device device, const char *function, unsigned first, unsigned second)
{
  g_autofree char *arguments = g_strdup_printf ("%u %u", first, second);

  return script_call (device, function, arguments);
}

static int
find (const char *group, Device *device)
{
  *device = g_intern_string (group);

  return script_has (group, "name") ? script_call (group, "open", "") : SPW_NVML_ERROR_NOT_FOUND;
}

static guint64
get_held (Device device, const char *lie, unsigned *pid)
{
  guint64 size = g_str_equal (device, "gpu0") ? script_get_held (pid) : 0;

  return script_has ("lies", lie) ? size * script_get ("lies", lie, 0) / 100 : size;
}

static guint64
get_used (Device device)
{
  unsigned pid;

  return script_get (device, "memory", 2) + get_held (device, "used", &pid);
}

static int
list_processes (Device device, const char *key, unsigned *count, char *records, gsize size)
{
  unsigned room = *count, pid = 0, n_scripted = script_count (device, key) / 2;
  unsigned n_crowd = g_str_equal (key, "compute") ? script_get (device, "crowd", 0) : 0;
  guint64 held = g_str_equal (key, "compute") ? get_held (device, "listed", &pid) : 0;

  ENTER (device, NULL);
  *count = n_scripted + n_crowd + (held > 0);
  if (*count > room)
    return SPW_NVML_ERROR_INSUFFICIENT_SIZE;

  for (unsigned i = 0; i < *count; i++)
    {
      SpwNvmlProcess *record = memset (records + i * size, 0xff, size);

      if (i < n_scripted)
        *record = (SpwNvmlProcess){ script_get (device, key, 2 * i),
                                    script_get (device, key, 2 * i + 1) };
      else if (i < n_scripted + n_crowd)
        *record = (SpwNvmlProcess){ FIRST_OF_CROWD + i, 1 << 20 };
      else
        *record = (SpwNvmlProcess){ pid, held };
    }

  return 0;
}

/* clang-format off */
#define READING(function, key, index) \
  int function (Device d, unsigned *value) { return get (d, __func__, key, index, value); }
#define READING_BY_TYPE(function, key) \
  int function (Device d, int type, unsigned *value) { return get (d, __func__, key, type, value); }
#define SETTING(set_function, reset_function) \
  int set_function (Device d, unsigned a, unsigned b) { return set (d, __func__, a, b); } \
  int reset_function (Device d) { return script_call (d, __func__, ""); }
#define LISTS(suffix, size) \
  int nvmlDeviceGetComputeRunningProcesses##suffix (Device d, unsigned *n, char *records) \
  { return list_processes (d, "compute", n, records, size); } \
  int nvmlDeviceGetGraphicsRunningProcesses##suffix (Device d, unsigned *n, char *records) \
  { return list_processes (d, "graphics", n, records, size); } \
  int nvmlDeviceGetMPSComputeRunningProcesses##suffix (Device d, unsigned *n, char *records) \
  { return list_processes (d, "mps", n, records, size); }

READING (nvmlDeviceGetPowerUsage, "power_mw", 0)
READING (nvmlDeviceGetEnforcedPowerLimit, "power_mw", 1)
READING (nvmlDeviceGetFanSpeed, "fan", 0)
READING (nvmlDeviceGetCurrPcieLinkGeneration, "pcie", 0)
READING (nvmlDeviceGetCurrPcieLinkWidth, "pcie", 1)
READING (nvmlDeviceGetMaxPcieLinkGeneration, "pcie", 2)
READING (nvmlDeviceGetMaxPcieLinkWidth, "pcie", 3)
READING (nvmlDeviceGetMaxMigDeviceCount, "mig_slots", 0)
READING (nvmlDeviceGetGpuInstanceId, "gpu_instance", 0)
READING (nvmlDeviceGetComputeMode, "compute_mode", 0)
READING (nvmlDeviceGetMinorNumber, "minor", 0)
READING (nvmlDeviceGetRetiredPagesPendingStatus, "retirement_pending", 0)
READING_BY_TYPE (nvmlDeviceGetTemperature, "celsius")
READING_BY_TYPE (nvmlDeviceGetTemperatureThreshold, "celsius")
READING_BY_TYPE (nvmlDeviceGetClockInfo, "mhz")
READING_BY_TYPE (nvmlDeviceGetMaxClockInfo, "max_mhz")
SETTING (nvmlDeviceSetApplicationsClocks, nvmlDeviceResetApplicationsClocks)
LISTS (, 16)

#if GENERATION >= 2
SETTING (nvmlDeviceSetGpuLockedClocks, nvmlDeviceResetGpuLockedClocks)
SETTING (nvmlDeviceSetMemoryLockedClocks, nvmlDeviceResetMemoryLockedClocks)
LISTS (_v2, 24)
#define VERSIONED(name) name##_v2
#else
#define VERSIONED(name) name
#endif

#if GENERATION >= 3
LISTS (_v3, GENERATION == 3 ? 32 : 24)
void nvmlDeviceGetConfComputeMemSizeInfo (void) { g_assert_not_reached (); }
#endif

#if GENERATION >= 4
void nvmlDeviceGetRunningProcessDetailList (void) { g_assert_not_reached (); }
#define GET_REASONS nvmlDeviceGetCurrentClocksEventReasons
#else
#define GET_REASONS nvmlDeviceGetCurrentClocksThrottleReasons
#endif

#define INIT VERSIONED (nvmlInit)
#define GET_COUNT VERSIONED (nvmlDeviceGetCount)
#define GET_BY_INDEX VERSIONED (nvmlDeviceGetHandleByIndex)
/* clang-format on */

/* Without persistence mode the first client starts each GPU, which takes "start_ms" apiece. */
static void
start_gpus (void)
{
  if (g_atomic_int_get (&references) == 0)
    g_usleep (script_get ("nvml", "start_ms", 0) * script_get ("nvml", "count", 0) *
              G_TIME_SPAN_MILLISECOND);
}

int
INIT (void)
{
  int code = script_call ("nvml", "init", "");

  start_gpus ();
  puts ("The stand-in talks on standard output, as the real library can.");
  fflush (stdout);
  if (code == 0)
    g_atomic_int_inc (&references);

  return code;
}

int
nvmlShutdown (void)
{
  g_atomic_int_add (&references, -1);

  return script_call ("nvml", "shutdown", "");
}

int
nvmlSystemGetDriverVersion (char *version, unsigned size)
{
  g_strlcpy (version, "580.1", size);

  return enter ("nvml", __func__, NULL);
}

int
GET_COUNT (unsigned *count)
{
  return get ("nvml", __func__, "count", 0, count);
}

int
GET_BY_INDEX (unsigned index, Device *device)
{
  g_autofree char *group = g_strdup_printf ("gpu%u", index);

  return find (group, device);
}

int
nvmlDeviceGetMigDeviceHandleByIndex (Device parent, unsigned slot, Device *device)
{
  g_autofree char *group = g_strdup_printf ("%s.%u", parent, slot);

  return find (group, device);
}

int
nvmlDeviceGetMigMode (Device device, unsigned *current, unsigned *pending)
{
  *current = *pending = SPW_NVML_DEVICE_MIG_ENABLE;

  return enter (device, __func__, "mig_slots");
}

int
nvmlDeviceGetName (Device device, char *name, unsigned size)
{
  script_get_text (device, "name", name, size);

  return enter (device, __func__, "name");
}

int
nvmlDeviceGetUUID (Device device, char *uuid, unsigned size)
{
  script_get_text (device, "uuid", uuid, size);

  return enter (device, __func__, "uuid");
}

int
nvmlDeviceGetPciInfo (Device device, SpwNvmlPci *pci)
{
  *pci =
      (SpwNvmlPci){ .domain = script_get (device, "pci", 0), .bus = script_get (device, "pci", 1) };

  return enter (device, __func__, "pci");
}

/* The script gives total, reserved and used. */
int
nvmlDeviceGetMemoryInfo (Device device, SpwNvmlMemory *memory)
{
  memory->total = script_get (device, "memory", 0);
  memory->used = script_get (device, "memory", 1) + get_used (device);
  memory->free = memory->total - memory->used;

  return enter (device, __func__, "memory");
}

int
nvmlDeviceGetUtilizationRates (Device device, SpwNvmlLoad *load)
{
  *load = (SpwNvmlLoad){ script_get (device, "load", 0), script_get (device, "load", 1) };

  return enter (device, __func__, "load");
}

int
GET_REASONS (Device device, unsigned long long *bits)
{
  *bits = script_get (device, "reasons", 0);

  return enter (device, __func__, "reasons");
}

int
nvmlDeviceGetCpuAffinity (Device device, unsigned n_words, unsigned long *mask)
{
  for (unsigned i = 0; i < MIN (n_words, 2); i++)
    mask[i] = script_get (device, "cpus", i);

  return enter (device, __func__, "cpus");
}

int
nvmlDeviceGetMemoryAffinity (Device device, unsigned n_words, unsigned long *mask, unsigned scope)
{
  mask[0] = script_get (device, "numa", 0);

  return enter (device, __func__, "numa");
}

/* The script gives PID, age in milliseconds and load. */
int
nvmlDeviceGetProcessUtilization (Device device,
                                 SpwNvmlProcessLoad *loads,
                                 unsigned *count,
                                 unsigned long long since)
{
  ENTER (device, NULL);
  *count = script_count (device, "loads") / 3;
  if (*count == 0)
    return SPW_NVML_ERROR_NOT_FOUND;
  if (loads == NULL)
    return SPW_NVML_ERROR_INSUFFICIENT_SIZE;

  for (unsigned i = 0; i < *count; i++)
    loads[i] =
        (SpwNvmlProcessLoad){ script_get (device, "loads", 3 * i),
                              g_get_real_time () - 1000 * script_get (device, "loads", 3 * i + 1),
                              script_get (device, "loads", 3 * i + 2) };

  return 0;
}

/* The script gives the corrected and the uncorrected errors since the driver was loaded, and then
 * those of the card's life. */
int
nvmlDeviceGetTotalEccErrors (Device device, int type, int counter, unsigned long long *count)
{
  *count = script_get (device, "ecc", 2 * counter + type);

  return enter (device, __func__, "ecc");
}

int
nvmlDeviceGetRemappedRows (Device device,
                           unsigned *corrected,
                           unsigned *uncorrected,
                           unsigned *is_pending,
                           unsigned *has_failed)
{
  ENTER (device, "rows");
  *corrected = script_get (device, "rows", 0);
  *uncorrected = script_get (device, "rows", 1);
  *is_pending = script_get (device, "rows", 2);
  *has_failed = script_get (device, "rows", 3);

  return 0;
}

/* A set gets the numbers that are added to its device's "xids" after it was registered. */
typedef struct
{
  Device device;
  guint n_past;
} EventSet;

int
nvmlEventSetCreate (EventSet **set)
{
  ENTER ("nvml", NULL);
  *set = g_new0 (EventSet, 1);

  return 0;
}

int
nvmlDeviceRegisterEvents (Device device, unsigned long long types, EventSet *set)
{
  guint n_past = script_count (device, "xids");

  ENTER (device, NULL);
  if (types & 0x8)
    *set = (EventSet){ device, n_past };

  return 0;
}

int
VERSIONED (nvmlEventSetWait) (EventSet *set, SpwNvmlEvent *event, unsigned timeout_ms)
{
  ENTER ("nvml", NULL);
  if (set->device == NULL || set->n_past >= script_count (set->device, "xids"))
    {
      g_usleep (timeout_ms * G_TIME_SPAN_MILLISECOND);
      return TIMEOUT;
    }

  event->eventType = 0x8;
  event->eventData = script_get (set->device, "xids", set->n_past++);
  return 0;
}

int
nvmlEventSetFree (EventSet *set)
{
  g_free (set);

  return enter ("nvml", __func__, NULL);
}

#if GENERATION >= 2
int
nvmlDeviceGetHandleByPciBusId_v2 (const char *address, Device *device)
{
  for (unsigned i = 0; i < script_get ("nvml", "count", 0); i++)
    {
      g_autofree char *group = g_strdup_printf ("gpu%u", i);
      g_autofree char *own =
          g_strdup_printf ("%04x:%02x:00.0", (guint) script_get (group, "pci", 0),
                           (guint) script_get (group, "pci", 1));

      if (g_str_equal (own, address))
        return find (group, device);
    }

  return SPW_NVML_ERROR_NOT_FOUND;
}

int
nvmlDeviceGetMemoryInfo_v2 (Device device, SpwNvmlMemoryV2 *memory)
{
  if (memory->version != 0x02000028)
    return VERSION_MISMATCH;

  memory->total = script_get (device, "memory", 0);
  memory->reserved = script_get (device, "memory", 1);
  memory->used = get_used (device);
  memory->free = memory->total - memory->reserved - memory->used;

  return enter (device, __func__, "memory");
}
#endif

#if GENERATION >= 4
int
nvmlDeviceGetTemperatureV (Device device, SpwNvmlTemperature *reading)
{
  reading->temperature = (int) script_get (device, "celsius", 0);

  return reading->version == 0x0100000C ? enter (device, __func__, "celsius") : VERSION_MISMATCH;
}
#endif

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Functions that set something, those for events and the one that tells a UUID have no wrapper. A
 * capture does not call them, and on playing they are missing. */

#include "probe/drivers/nvidia/spw-nvml-recorder.h"

#include "probe/drivers/spw-recorder.h"

#define MISSING SPW_NVML_ERROR_FUNCTION_NOT_FOUND
#define RETURN(real_call, outputs, ...)                                                            \
  SPW_RECORDER_RETURN (SPW_NVML_PART, MISSING, real_call, outputs, __VA_ARGS__)

/* What a driver gets in place of NVML's handle, which is an address and differs from run to run.
 * It is named by how it was asked for, and kept for the life of the program. */
typedef struct
{
  char *name;
  SpwNvmlDevice real;
} Handle;

#define NAME(device) (((Handle *) (device))->name)
#define REAL(device) ((SpwNvmlDevice) g_atomic_pointer_get (&((Handle *) (device))->real))

/* Only one library is recorded in a program's life. */
static SpwNvmlFunctions real;

/* Takes @name. */
static Handle *
ensure_handle (char *name)
{
  static GMutex lock;
  static GHashTable *handles;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autofree char *owned = name;

  if (handles == NULL)
    handles = g_hash_table_new (g_str_hash, g_str_equal);
  if (!g_hash_table_contains (handles, owned))
    g_hash_table_insert (handles, g_strdup (owned),
                         g_memdup2 (&(Handle){ g_strdup (owned) }, sizeof (Handle)));

  return g_hash_table_lookup (handles, owned);
}

/* Gives @handle the device at @found, once the call that returned @code has set that. */
static int
keep_device (Handle *handle, const SpwNvmlDevice *found, int code)
{
  if (code == SPW_NVML_SUCCESS)
    g_atomic_pointer_set (&handle->real, *found);

  return code;
}

#define RETURN_DEVICE(new_name, real_call)                                                         \
  Handle *handle = ensure_handle (new_name);                                                       \
  SpwNvmlDevice found = NULL;                                                                      \
                                                                                                   \
  *device = (SpwNvmlDevice) handle;                                                                \
  RETURN (keep_device (handle, &found, real_call), SPW_NO_OUTPUTS, "open %s", handle->name)

static int
get_by_index (unsigned index, SpwNvmlDevice *device)
{
  RETURN_DEVICE (g_strdup_printf ("gpu%u", index), real.get_by_index (index, &found));
}

static int
get_by_address (const char *address, SpwNvmlDevice *device)
{
  RETURN_DEVICE (g_strcanon (g_strdup (address), G_CSET_a_2_z G_CSET_DIGITS ":.", '_'),
                 real.get_by_address (address, &found));
}

static int
get_mig_device (SpwNvmlDevice parent, unsigned slot, SpwNvmlDevice *device)
{
  RETURN_DEVICE (g_strdup_printf ("%s/%u", NAME (parent), slot),
                 real.get_mig_device (REAL (parent), slot, &found));
}

static int
init (void)
{
  RETURN (real.init (), SPW_NO_OUTPUTS, "init");
}

static int
get_driver_version (char *text, unsigned size)
{
  RETURN (real.get_driver_version (text, size), SPW_OUTPUTS ({ text, size }), "get_driver_version");
}

static int
get_count (unsigned *count)
{
  RETURN (real.get_count (count), SPW_OUTPUTS (SPW_OUTPUT (count)), "get_count");
}

static int
get_name (SpwNvmlDevice device, char *text, unsigned size)
{
  RETURN (real.get_name (REAL (device), text, size), SPW_OUTPUTS ({ text, size }), "get_name %s",
          NAME (device));
}

static int
get_mig_mode (SpwNvmlDevice device, unsigned *current, unsigned *pending)
{
  RETURN (real.get_mig_mode (REAL (device), current, pending),
          SPW_OUTPUTS (SPW_OUTPUT (current), SPW_OUTPUT (pending)), "get_mig_mode %s",
          NAME (device));
}

static int
get_ecc_errors (SpwNvmlDevice device, int type, int counter, unsigned long long *count)
{
  RETURN (real.get_ecc_errors (REAL (device), type, counter, count),
          SPW_OUTPUTS (SPW_OUTPUT (count)), "get_ecc_errors %s %d %d", NAME (device), type,
          counter);
}

static int
get_remapped_rows (SpwNvmlDevice device,
                   unsigned *corrected,
                   unsigned *uncorrected,
                   unsigned *is_pending,
                   unsigned *has_failed)
{
  RETURN (real.get_remapped_rows (REAL (device), corrected, uncorrected, is_pending, has_failed),
          SPW_OUTPUTS (SPW_OUTPUT (corrected), SPW_OUTPUT (uncorrected), SPW_OUTPUT (is_pending),
                       SPW_OUTPUT (has_failed)),
          "get_remapped_rows %s", NAME (device));
}

static int
get_cpu_affinity (SpwNvmlDevice device, unsigned n_words, unsigned long *mask)
{
  RETURN (real.get_cpu_affinity (REAL (device), n_words, mask),
          SPW_OUTPUTS ({ mask, n_words * sizeof *mask }), "get_cpu_affinity %s", NAME (device));
}

static int
get_memory_affinity (SpwNvmlDevice device, unsigned n_words, unsigned long *mask, unsigned scope)
{
  RETURN (real.get_memory_affinity (REAL (device), n_words, mask, scope),
          SPW_OUTPUTS ({ mask, n_words * sizeof *mask }), "get_memory_affinity %s", NAME (device));
}

/* A list is asked for again with more room, so the room is part of the question. */
static int
get_processes (guint list, guint version, SpwNvmlDevice device, unsigned *count, void *records)
{
  gsize size = *count * SPW_NVML_PROCESS_R535_SIZE;

  RETURN (real.get_processes[list][version](REAL (device), count, records),
          SPW_OUTPUTS (SPW_OUTPUT (count), { records, size }), "get_processes %s %u %u %u",
          NAME (device), list, version, *count);
}

static void
shift_times (SpwNvmlProcessLoad *loads, unsigned count, unsigned long long by)
{
  for (unsigned i = 0; i < count; i++)
    if (loads[i].pid != 0)
      loads[i].timeStamp += by;
}

static int
call_for_loads (SpwNvmlDevice device, SpwNvmlProcessLoad *loads, unsigned *count, guint64 since)
{
  unsigned room = *count;
  int code = real.get_process_loads (REAL (device), loads, count, since);

  shift_times (loads, room, -since);
  return code;
}

/* Times count from @since here, so that the samples are as fresh whenever they are played. */
static int
get_relative_loads (SpwNvmlDevice device, SpwNvmlProcessLoad *loads, unsigned *count, guint64 since)
{
  RETURN (call_for_loads (device, loads, count, since),
          SPW_OUTPUTS (SPW_OUTPUT (count), { loads, *count * sizeof *loads }),
          "get_process_loads %s %u", NAME (device), *count);
}

static int
get_process_loads (SpwNvmlDevice device,
                   SpwNvmlProcessLoad *loads,
                   unsigned *count,
                   unsigned long long since)
{
  unsigned room = *count;
  int code = get_relative_loads (device, loads, count, since);

  shift_times (loads, room, since);
  return code;
}

/* clang-format off */
#define READINGS(X) \
  X (get_pci, SpwNvmlPci) X (get_memory, SpwNvmlMemory) X (get_memory_v2, SpwNvmlMemoryV2) \
  X (get_load, SpwNvmlLoad) X (get_temperature_v, SpwNvmlTemperature) X (get_power, unsigned) \
  X (get_power_limit, unsigned) X (get_fan, unsigned) X (get_reasons, unsigned long long) \
  X (get_old_reasons, unsigned long long) X (get_link_generation, unsigned) \
  X (get_link_width, unsigned) X (get_max_link_generation, unsigned) \
  X (get_max_link_width, unsigned) X (get_mig_slots, unsigned) X (get_gpu_instance, unsigned) \
  X (get_compute_mode, unsigned) X (get_minor, unsigned) X (get_retirement, unsigned)
#define READINGS_BY_TYPE(X) \
  X (get_temperature,) X (get_temperature_limit,) X (get_clock,) X (get_max_clock,) \
  X (get_applications_clock,) X (get_default_applications_clock,)
#define OTHERS(X) \
  X (init,) X (get_driver_version,) X (get_count,) X (get_by_index,) X (get_by_address,) \
  X (get_name,) X (get_mig_mode,) X (get_mig_device,) X (get_cpu_affinity,) \
  X (get_memory_affinity,) X (get_process_loads,) X (get_ecc_errors,) X (get_remapped_rows,)
#define LISTS(X) X (0, 0) X (0, 1) X (0, 2) X (1, 0) X (1, 1) X (1, 2) X (2, 0) X (2, 1) X (2, 2)

#define DEFINE_READING(function, Type) \
  static int function (SpwNvmlDevice device, Type value[]) \
  { RETURN (real.function (REAL (device), value), SPW_OUTPUTS (SPW_OUTPUT (value)), \
            #function " %s", NAME (device)); }
#define DEFINE_READING_BY_TYPE(function, unused) \
  static int function (SpwNvmlDevice device, int type, unsigned *value) \
  { RETURN (real.function (REAL (device), type, value), SPW_OUTPUTS (SPW_OUTPUT (value)), \
            #function " %s %d", NAME (device), type); }
#define DEFINE_LIST(list, version) \
  static int get_list_##list##version (SpwNvmlDevice device, unsigned *count, void *records) \
  { return get_processes (list, version, device, count, records); }
#define LIST_WRAPPER(function, unused) .function = (function),
#define LIST_LIST_WRAPPER(list, version) .get_processes[list][version] = get_list_##list##version,

READINGS (DEFINE_READING)
READINGS_BY_TYPE (DEFINE_READING_BY_TYPE)
LISTS (DEFINE_LIST)

static const SpwNvmlFunctions wrappers = {
  READINGS (LIST_WRAPPER) READINGS_BY_TYPE (LIST_WRAPPER) OTHERS (LIST_WRAPPER)
  LISTS (LIST_LIST_WRAPPER)
};
/* clang-format on */

/* The two functions that only date the driver are there or not, and are never called. */
static void
never_called (void)
{
}

static void
record_presence (const SpwNvmlFunctions *functions)
{
  spw_answers_record (SPW_NVML_PART, "since_r535", functions->since_r535 != NULL, SPW_NO_OUTPUTS);
  spw_answers_record (SPW_NVML_PART, "since_r535_fix", functions->since_r535_fix != NULL,
                      SPW_NO_OUTPUTS);
}

/* Puts a wrapper in the place of each function that the library has. */
void
spw_nvml_recorder_record (SpwNvmlFunctions *functions)
{
  real = *functions;
  *functions = wrappers;
  spw_recorder_drop_missing (functions, &real, sizeof real);
  functions->shutdown = real.shutdown;
  functions->since_r535 = real.since_r535;
  functions->since_r535_fix = real.since_r535_fix;
  record_presence (functions);
}

static gboolean
was_present (const SpwAnswers *answers, const char *name)
{
  int is_present = FALSE;

  spw_answers_play (answers, SPW_NVML_PART, name, &is_present, SPW_NO_OUTPUTS);
  return is_present;
}

/* Fills @functions in without a library. */
void
spw_nvml_recorder_play (SpwNvmlFunctions *functions, const SpwAnswers *answers)
{
  *functions = wrappers;
  functions->since_r535 = was_present (answers, "since_r535") ? never_called : NULL;
  functions->since_r535_fix = was_present (answers, "since_r535_fix") ? never_called : NULL;
  record_presence (functions);
}

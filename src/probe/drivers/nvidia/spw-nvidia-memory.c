/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Memory, and who holds it: of the whole GPU, and of each of its MIG instances. */

#include "probe/drivers/nvidia/spw-nvidia.h"
#include "snapshot/spw-slots.h"

#define MAX_PROCESSES 4096
#define MAX_MIG_SLOTS 64
#define MAX_ATTEMPTS 4

/* Room for processes that start between one call and the next. */
#define SLACK 32

static int
read_totals (SpwNvml *nvml, SpwNvmlDevice device, SpwDeviceSample *sample)
{
  SpwNvmlMemoryV2 memory = { .version = SPW_NVML_STRUCT_VERSION (SpwNvmlMemoryV2, 2) };
  int code = SPW_NVML (nvml, get_memory_v2, device, &memory);

  /* The newer call can exist and fail where the older one works. */
  if (code != SPW_NVML_SUCCESS && nvml->call.get_memory != NULL)
    {
      SpwNvmlMemory old = { 0 };

      code = nvml->call.get_memory (device, &old);
      memory = (SpwNvmlMemoryV2){
        .total = old.total, .reserved = G_MAXUINT64, .free = old.free, .used = old.used
      };
    }

  if (code != SPW_NVML_SUCCESS || memory.total == 0)
    return code != SPW_NVML_SUCCESS ? code : SPW_NVML_ERROR_NOT_SUPPORTED;

  sample->vram_total = spw_size_scale (memory.total, 1);
  sample->vram_reserved = spw_size_scale (memory.reserved, 1);
  sample->vram_used = spw_size_scale (memory.used, 1);
  sample->free = spw_size_scale (memory.free, 1);

  return SPW_NVML_SUCCESS;
}

/* Early 535 drivers write longer records from the newest call, under the same name. */
static gsize
get_record_size (const SpwNvml *nvml, guint version)
{
  if (version == 0 && nvml->call.since_r535 != NULL && nvml->call.since_r535_fix == NULL)
    return SPW_NVML_PROCESS_R535_SIZE;

  return version < 2 ? SPW_NVML_PROCESS_V2_SIZE : SPW_NVML_PROCESS_V1_SIZE;
}

/* A process can be on several lists, each time with all that it uses. */
static void
note_process (const SpwNvmlProcess *record, guint list, SpwDeviceSample *sample)
{
  SpwProcessSample *process = spw_device_sample_ensure_process (sample, record->pid);

  process->vram = MAX (process->vram, spw_size_scale (record->usedGpuMemory, 1));
  process->mps |= list == SPW_NVML_MPS_LIST;
  sample->occupied |= list == SPW_NVML_COMPUTE_LIST;
}

/* Leaves @count at the length of the list. */
static int
read_list (SpwNvml *nvml,
           SpwNvmlDevice device,
           guint list,
           guint version,
           unsigned *count,
           SpwDeviceSample *sample)
{
  int code = SPW_NVML_ERROR_INSUFFICIENT_SIZE;

  *count = 0;
  for (guint attempt = 0; attempt < MAX_ATTEMPTS && code == SPW_NVML_ERROR_INSUFFICIENT_SIZE;
       attempt++)
    {
      unsigned room = MIN (*count, MAX_PROCESSES - SLACK) + SLACK;
      g_autofree guint8 *records = g_malloc0_n (room, SPW_NVML_PROCESS_R535_SIZE);

      *count = room;
      code = SPW_NVML (nvml, get_processes[list][version], device, count, records);
      for (unsigned i = 0; code == SPW_NVML_SUCCESS && i < MIN (*count, room); i++)
        note_process ((const SpwNvmlProcess *) (records + i * get_record_size (nvml, version)),
                      list, sample);
    }

  return code;
}

/* Adds @device's processes to those of @reading. @instance is its id if it is one, else NULL.
 * Returns whether any list could be read. */
static gboolean
add_processes (SpwNvml *nvml, SpwNvmlDevice device, const char *instance, SpwReading *reading)
{
  g_autoptr (SpwDeviceSample) found = spw_device_sample_new ();
  gboolean has_list = FALSE;

  for (guint list = 0; list < SPW_NVML_N_PROCESS_LISTS; list++)
    {
      int code = SPW_NVML_ERROR_FUNCTION_NOT_FOUND;
      unsigned count = 0;

      for (guint version = 0; version < SPW_NVML_N_PROCESS_VERSIONS && spw_nvml_is_missing (code);
           version++)
        code = read_list (nvml, device, list, version, &count, found);
      has_list |= code == SPW_NVML_SUCCESS;
      if (code == SPW_NVML_ERROR_INSUFFICIENT_SIZE && count > MAX_PROCESSES)
        spw_reading_refuse_processes (reading, MAX_PROCESSES);
    }

  for (guint i = 0; i < found->processes->len; i++)
    {
      const SpwProcessSample *part = g_ptr_array_index (found->processes, i);
      SpwProcessSample *process = spw_device_sample_ensure_process (reading->sample, part->pid);

      process->vram = spw_size_add (process->vram, part->vram);
      process->mps |= part->mps;
      if (process->instance == NULL)
        process->instance = g_strdup (instance);
    }

  reading->sample->occupied = instance == NULL && found->occupied;
  return has_list;
}

static gboolean
has_mig (SpwNvml *nvml)
{
  unsigned current = 0, pending = 0;

  return SPW_NVML (nvml, get_mig_mode, nvml->device, &current, &pending) == SPW_NVML_SUCCESS &&
         current == SPW_NVML_DEVICE_MIG_ENABLE;
}

/* A capture has no UUIDs, so there an instance goes by its place. */
static char *
read_instance_id (SpwNvml *nvml, SpwNvmlDevice instance, const SpwGpu *gpu, unsigned place)
{
  char *uuid = spw_nvml_read_text (nvml->call.get_uuid, instance);

  return uuid != NULL ? uuid : g_strdup_printf ("%s/%u", gpu->id, place);
}

/* The ids of the GPU's MIG instances; NULL if it has none. */
GStrv
spw_nvidia_list_instances (SpwNvml *nvml, const SpwGpu *gpu)
{
  unsigned n_places = 0;
  GStrv ids = NULL;

  if (has_mig (nvml))
    SPW_NVML (nvml, get_mig_slots, nvml->device, &n_places);

  for (unsigned place = 0; place < MIN (n_places, MAX_MIG_SLOTS); place++)
    {
      SpwNvmlDevice device = NULL;
      g_autofree char *id = NULL;

      if (SPW_NVML (nvml, get_mig_device, nvml->device, place, &device) != SPW_NVML_SUCCESS)
        continue;

      id = read_instance_id (nvml, device, gpu, place);
      spw_words_add (&ids, id);
    }

  return ids;
}

/* Adds the instance at @place to the reading, and returns it; NULL if the place is empty. */
static const SpwDeviceSample *
read_instance (SpwNvml *nvml, unsigned place, SpwReading *reading)
{
  SpwNvmlDevice device = NULL;
  SpwDeviceSample *instance;
  unsigned number = 0;

  if (SPW_NVML (nvml, get_mig_device, nvml->device, place, &device) != SPW_NVML_SUCCESS)
    return NULL;

  instance = spw_device_sample_add_instance (reading->sample);
  instance->id = read_instance_id (nvml, device, reading->gpu, place);
  instance->name = spw_nvml_read_text (nvml->call.get_name, device);
  if (SPW_NVML (nvml, get_gpu_instance, device, &number) == SPW_NVML_SUCCESS)
    instance->gpu_instance = number;

  read_totals (nvml, device, instance);
  instance->capacity = instance->vram_total;
  add_processes (nvml, device, instance->id, reading);
  return instance;
}

static void
add_to_sum (SpwDeviceSample *sum, const SpwDeviceSample *part)
{
  sum->vram_total = spw_size_add (sum->vram_total, part->vram_total);
  sum->vram_reserved = spw_size_add (sum->vram_reserved, part->vram_reserved);
  sum->vram_used = spw_size_add (sum->vram_used, part->vram_used);
  sum->free = spw_size_add (sum->free, part->free);
}

/* Under MIG the whole GPU answers only root, while its instances answer anyone. */
static int
read_instances (SpwNvml *nvml, SpwReading *reading)
{
  SpwDeviceSample *sample = reading->sample;
  g_autoptr (GHashTable) counted = g_hash_table_new (g_int64_hash, g_int64_equal);
  int code = read_totals (nvml, nvml->device, sample);
  unsigned n_places = 0;

  sample->partition_mode = g_strdup (SPW_PARTITION_MIG);
  sample->partitions = 0;
  SPW_NVML (nvml, get_mig_slots, nvml->device, &n_places);
  n_places = spw_reading_limit_parts (reading, n_places, MAX_MIG_SLOTS);

  for (unsigned place = 0; place < n_places; place++)
    {
      const SpwDeviceSample *instance = read_instance (nvml, place, reading);

      if (instance == NULL)
        continue;

      sample->partitions++;
      if (code != SPW_NVML_SUCCESS &&
          (!spw_is_known (instance->gpu_instance) ||
           g_hash_table_add (counted, (gpointer) &instance->gpu_instance)))
        add_to_sum (sample, instance);
    }

  return spw_is_known (sample->vram_total) ? SPW_NVML_SUCCESS : code;
}

SpwNvidiaModes
spw_nvidia_read_modes (SpwNvml *nvml)
{
  SpwNvidiaModes modes = { has_mig (nvml) };

  SPW_NVML (nvml, get_compute_mode, nvml->device, &modes.compute_mode);
  return modes;
}

/* @sample is occupied so far if it has a compute process. */
static void
apply_compute_mode (unsigned mode, SpwDeviceSample *sample)
{
  sample->exclusive = mode == SPW_NVML_COMPUTEMODE_EXCLUSIVE_PROCESS;
  sample->occupied =
      (sample->occupied && sample->exclusive) || mode == SPW_NVML_COMPUTEMODE_PROHIBITED;
}

/* Such a GPU has no memory of its own, so what its processes hold is RAM. */
static void
mark_unified (SpwDeviceSample *sample, gboolean has_processes)
{
  sample->integrated = TRUE;
  sample->gtt_used = has_processes && sample->processes->len == 0 ? 0 : SPW_UNKNOWN;

  for (guint i = 0; i < sample->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (sample->processes, i);

      process->gtt = process->vram;
      process->vram = SPW_UNKNOWN;
      sample->gtt_used = spw_size_add (sample->gtt_used, process->gtt);
    }
}

/* The whole GPU's figures without its processes, for one cheap call. Returns NVML's code. */
int
spw_nvidia_read_totals (SpwNvml *nvml, SpwDeviceSample *sample)
{
  return read_totals (nvml, nvml->device, sample);
}

/* The figures and the processes. Returns NVML's code for the figures. */
int
spw_nvidia_read_memory (SpwNvml *nvml, SpwNvidiaModes modes, SpwReading *reading)
{
  gboolean has_processes;
  int code;

  if (modes.has_mig)
    return read_instances (nvml, reading);

  code = read_totals (nvml, nvml->device, reading->sample);
  has_processes = add_processes (nvml, nvml->device, NULL, reading);
  apply_compute_mode (modes.compute_mode, reading->sample);
  if (code != SPW_NVML_ERROR_NOT_SUPPORTED)
    return code;

  mark_unified (reading->sample, has_processes);

  return SPW_NVML_SUCCESS;
}

static void
apply_loads (SpwProcessSample *process,
             const SpwNvmlProcessLoad *loads,
             unsigned count,
             gint64 since_us)
{
  SpwNvmlProcessLoad newest = { .timeStamp = since_us };

  for (unsigned i = 0; i < count; i++)
    if (loads[i].pid == process->pid && loads[i].timeStamp > newest.timeStamp &&
        MAX (loads[i].smUtil, MAX (loads[i].encUtil, loads[i].decUtil)) <= 100)
      newest = loads[i];

  /* An idle process has no sample. */
  spw_measures_set (&process->engines_percent, "sm", newest.smUtil);
  spw_measures_set (&process->engines_percent, "enc", newest.encUtil);
  spw_measures_set (&process->engines_percent, "dec", newest.decUtil);
  process->busy_percent = spw_measures_get_max (process->engines_percent);
}

/* For the processes that @sample has, from NVML's samples since @since_us of Unix time. */
void
spw_nvidia_read_process_loads (SpwNvml *nvml, gint64 since_us, SpwDeviceSample *sample)
{
  g_autofree SpwNvmlProcessLoad *loads = NULL;
  unsigned count = 0, room = 0;
  int code;

  if (sample->processes->len == 0)
    return;

  code = SPW_NVML (nvml, get_process_loads, nvml->device, NULL, &count, since_us);
  if (code == SPW_NVML_ERROR_INSUFFICIENT_SIZE || (code == SPW_NVML_SUCCESS && count > 0))
    {
      count = room = MIN (count, MAX_PROCESSES) + SLACK;
      loads = g_new0 (SpwNvmlProcessLoad, room);
      code = SPW_NVML (nvml, get_process_loads, nvml->device, loads, &count, since_us);
    }

  if (code != SPW_NVML_SUCCESS && code != SPW_NVML_ERROR_NOT_FOUND)
    return;

  for (guint i = 0; i < sample->processes->len; i++)
    apply_loads (sample->processes->pdata[i], loads,
                 code == SPW_NVML_SUCCESS ? MIN (count, room) : 0, since_us);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/spw-gpu-reader.h"

#include <glib/gi18n.h>

#include "probe/clients/spw-client-scan.h"
#include "probe/spw-read-tasks.h"
#include "snapshot/wording/spw-phrases.h"

#define OWN_LOAD_PERCENT 5

/* While nobody is looking, sensors that are costly are read this seldom. */
#define LAZY_SENSORS_EVERY_US (20 * G_TIME_SPAN_SECOND)

struct _SpwGpuReader
{
  SpwGpu *gpu;
  const SpwDriver *driver;
  SpwTask *memory; /* both are NULL unless the GPU is bound */
  SpwTask *sensors;
  char *name; /* the last one read; nullable */

  SpwBinding binding;
  SpwPacer pacer;
  SpwPower power;
  SpwAccess access;
  gboolean is_touching; /* a task in flight was allowed to touch the GPU */
  gint64 sensors_due_us;
  gint64 last_used;
};

SpwGpuReader *
spw_gpu_reader_new (const SpwGpu *gpu)
{
  SpwGpuReader *self = g_new0 (SpwGpuReader, 1);

  self->gpu = spw_gpu_ref (gpu);
  self->driver = spw_driver_find (gpu);
  self->last_used = SPW_UNKNOWN;

  return self;
}

/* Ends the GPU's tasks, which then close their nodes and let go of their library. */
static void
release_gpu (SpwGpuReader *self)
{
  g_clear_pointer (&self->memory, spw_task_abandon);
  g_clear_pointer (&self->sensors, spw_task_abandon);
  self->pacer = (SpwPacer){ 0 };
  self->access = SPW_ACCESS_NONE;
  self->sensors_due_us = 0;
}

void
spw_gpu_reader_free (SpwGpuReader *self)
{
  release_gpu (self);
  spw_gpu_unref (self->gpu);
  g_free (self->name);
  g_free (self);
}

const SpwGpu *
spw_gpu_reader_get_gpu (const SpwGpuReader *self)
{
  return self->gpu;
}

const SpwDriver *
spw_gpu_reader_get_driver (const SpwGpuReader *self)
{
  return self->driver;
}

static gboolean
is_under_way (SpwTask *task)
{
  return spw_task_get_phase (task) != SPW_TASK_IDLE &&
         !spw_task_is_stalled (task, SPW_STALLED_AFTER_US);
}

static void
decide_access (SpwGpuReader *self, const SpwPower *power, SpwProbeFlags flags, gint64 now_us)
{
  gboolean may_wake = (flags & SPW_PROBE_WAKING) != 0;

  /* Even then a GPU is left asleep if it tells its memory so. */
  if (may_wake && !(power->asleep && self->driver->memory_is_harmless))
    self->power = (SpwPower){ 0 };
  else
    self->power = *power;

  self->is_touching &= is_under_way (self->memory) || is_under_way (self->sensors);
  self->access = spw_pacer_decide (&self->pacer, &self->power, self->is_touching, now_us);
  self->is_touching |= self->access != SPW_ACCESS_NONE;
}

/* Whether this sample reads the sensors. A brief access always does, since their task is the one
 * that closes the GPU. */
static gboolean
wants_sensors (const SpwGpuReader *self, SpwProbeFlags flags, gint64 now_us)
{
  if (self->access != SPW_ACCESS_FREE)
    return self->access == SPW_ACCESS_BRIEF;

  if ((flags & SPW_PROBE_LAZY) == 0)
    return TRUE;
  if (self->driver->sensors_are_costly)
    return now_us >= self->sensors_due_us;

  /* Whether a GPU that may sleep is left alone goes by its load. */
  return (flags & SPW_PROBE_THOROUGH) != 0 || self->power.may_sleep || self->sensors_due_us == 0;
}

void
spw_gpu_reader_start (SpwGpuReader *self,
                      SpwBinding binding,
                      const SpwPower *power,
                      SpwProbeFlags flags,
                      gint64 patience_us)
{
  gint64 now_us = g_get_monotonic_time ();
  SpwReadRequest request;

  self->binding = binding;
  if (binding != SPW_BINDING_BOUND)
    {
      release_gpu (self);
      return;
    }

  if (self->memory == NULL)
    {
      self->memory = spw_memory_task_new (self->gpu);
      self->sensors = spw_sensors_task_new (self->gpu);
    }

  decide_access (self, power, flags, now_us);
  request = (SpwReadRequest){ self->access, self->power, (flags & SPW_PROBE_LAZY) != 0 };
  spw_read_task_start (self->memory, &request, patience_us);
  if (wants_sensors (self, flags, now_us))
    {
      spw_read_task_start (self->sensors, &request, patience_us);
      self->sensors_due_us = now_us + LAZY_SENSORS_EVERY_US;
    }
}

/* Asks the scan of this sample for the GPU's clients, as far as that is of use and does no harm. */
void
spw_gpu_reader_add_scan_target (const SpwGpuReader *self, GArray *targets)
{
  if (!self->driver->fdinfo_is_blank)
    spw_scan_targets_add (targets, self->gpu,
                          self->driver->fdinfo_wakes && self->access == SPW_ACCESS_NONE);
}

/* How a task's wait ended, from best to worst. */
typedef enum
{
  RESULT_CURRENT,
  RESULT_TO_COME, /* a vendor's library is at work, and has given no figures yet */
  RESULT_BLOCKED, /* by a call for another GPU that has stalled */
  RESULT_STALLED,
} Result;

static Result
judge_task (SpwGpuReader *self, SpwTask *task, const SpwReading *reading, SpwTaskPhase phase)
{
  gboolean has_nothing =
      reading == NULL || (reading->held_back && reading->problem == NULL &&
                          !spw_is_known (spw_device_sample_get_used (reading->sample)));

  if (spw_task_is_stalled (task, SPW_STALLED_AFTER_US))
    return phase == SPW_TASK_QUEUING ? RESULT_BLOCKED : RESULT_STALLED;
  if (has_nothing && phase != SPW_TASK_IDLE && self->is_touching && self->driver->list != NULL)
    return RESULT_TO_COME;

  return RESULT_CURRENT;
}

static Result
collect_task (SpwGpuReader *self, SpwTask *task, SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  SpwTaskPhase phase;
  const SpwReading *reading = spw_task_wait_with_phase (task, &phase);
  Result result = judge_task (self, task, reading, phase);

  if (reading == NULL || result >= RESULT_BLOCKED)
    return result;

  spw_device_sample_merge (device, reading->sample);
  if (task == self->memory)
    {
      self->pacer.ability = reading->sleep;
      self->pacer.expects_work = reading->expects_work;
    }

  /* Whatever else fails on a GPU that is out of reach fails for that reason. */
  if (reading->problem != NULL && self->gpu->access_error == 0)
    spw_snapshot_add_problem (snapshot, reading->problem_code, self->driver->name, self->gpu->id,
                              reading->problem);

  return result;
}

static void
add_problem (SpwGpuReader *self, SpwSnapshot *snapshot, SpwProblemCode code, const char *message)
{
  spw_snapshot_add_problem (snapshot, code, self->driver->name, self->gpu->id, message);
}

static void
collect_tasks (SpwGpuReader *self, SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  Result memory = collect_task (self, self->memory, device, snapshot);
  Result sensors =
      self->power.asleep ? RESULT_CURRENT : collect_task (self, self->sensors, device, snapshot);

  switch (MAX (memory, sensors))
    {
    case RESULT_TO_COME:
      spw_snapshot_add_problem (snapshot, SPW_PROBLEM_STARTING, NULL, self->gpu->id,
                                spw_describe_driver_start ());
      break;

    case RESULT_BLOCKED:
      add_problem (
          self, snapshot, SPW_PROBLEM_HELD_UP,
          _ ("The driver takes one question at a time, and has not answered one about another device. Figures follow once it does."));
      break;

    case RESULT_STALLED:
      device->state = MAX (device->state, SPW_STATE_STALLED);
      add_problem (
          self, snapshot, SPW_PROBLEM_STALLED,
          _ ("The driver is not answering, so the GPU may have hung. Look for errors in the kernel’s log."));
      break;

    default:
      break;
    }
}

static void
explain_binding (SpwGpuReader *self, SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  if (self->binding == SPW_BINDING_HELD_UP)
    {
      add_problem (
          self, snapshot, SPW_PROBLEM_HELD_UP,
          _ ("Another GPU is being unbound from this driver, and reading this one would hold that up. Close the programs that use the other."));
      return;
    }

  device->state = SPW_STATE_LOST;
  add_problem (
      self, snapshot, SPW_PROBLEM_UNBOUND,
      _ ("The GPU has been unbound from its driver, as for a virtual machine. Bind it again to get figures."));
}

static void
explain_access (SpwGpuReader *self, SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  g_autofree char *message = g_strdup_printf (
      /* Translators: %s is a reason, such as “No such file or directory” */
      _ ("Programs here cannot open this GPU’s device node: %s. In a container, pass the device in to use it."),
      g_strerror (self->gpu->access_error));

  device->inaccessible = TRUE;
  add_problem (self, snapshot, SPW_PROBLEM_NO_ACCESS, message);
}

/* Waits for the tasks, and adds the device to @snapshot with what has finished by their deadline.
 */
SpwDeviceSample *
spw_gpu_reader_collect (SpwGpuReader *self, SpwSnapshot *snapshot)
{
  SpwDeviceSample *device = spw_device_sample_new ();

  device->id = g_strdup (self->gpu->id);
  device->driver = g_strdup (self->gpu->driver);
  g_ptr_array_add (snapshot->devices, device);

  if (self->binding == SPW_BINDING_BOUND)
    {
      device->state = self->power.asleep ? SPW_STATE_ASLEEP : SPW_STATE_ACTIVE;
      collect_tasks (self, device, snapshot);
    }
  else
    explain_binding (self, device, snapshot);

  if (self->gpu->access_error != 0)
    explain_access (self, device, snapshot);

  if (device->name == NULL)
    device->name = g_strdup (self->name);
  g_free (self->name);
  self->name = g_strdup (device->name);

  return device;
}

static gboolean
shows_work (const SpwDeviceSample *device)
{
  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->busy_percent > 0 || (process->busy_is_partial && process->vram > 0))
        return TRUE;
    }

  /* An estimate from the time spent awake includes our own reads. */
  return device->busy_percent > (device->busy_is_estimate ? OWN_LOAD_PERCENT : 0);
}

/* Call once @device, which is one of @snapshot's, has its processes. */
void
spw_gpu_reader_complete (SpwGpuReader *self, SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  gboolean grew = spw_is_known (self->last_used) && device->vram_used > self->last_used;

  self->last_used = device->vram_used;
  self->pacer.saw_work = !self->power.asleep && (grew || shows_work (device));

  if (self->driver->complete != NULL)
    self->driver->complete (device, snapshot);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/spw-poller.h"

#include <glib/gi18n.h>

#include "probe/clients/spw-client-scan.h"
#include "probe/spw-job.h"
#include "probe/spw-names.h"
#include "probe/spw-pci.h"

#define OWN_LOAD_PERCENT 5

/* Around a pause each read starts the vendor's library anew, which is slow on some machines. */
#define LIBRARY_STALLED_AFTER_US (8 * G_TIME_SPAN_SECOND)

/* The state of one job. */
typedef struct
{
  SpwGpu *gpu;
  const SpwDriver *driver;
  gpointer driver_state;
  SpwDeviceSample *place; /* what sysfs says of it that cannot change */
  char *name;
  SpwReading *last_whole; /* the last reading that left nothing out */
} Reader;

struct _SpwPoller
{
  SpwGpu *gpu;
  const SpwDriver *driver;
  SpwJob *memory;
  SpwJob *sensors;

  SpwPacer pacer;
  SpwPower power;
  SpwAccess access;
  gint64 last_used;
};

typedef struct
{
  SpwAccess access;
  gboolean asleep;
} Request;

static void
reading_clear (gpointer data)
{
  SpwReading *reading = data;

  spw_device_sample_free (reading->sample);
  g_free (reading->problem);
}

static void
reading_unref (gpointer reading)
{
  g_atomic_rc_box_release_full (reading, reading_clear);
}

static SpwReading *
reading_new (Reader *reader, const Request *request)
{
  SpwReading *reading = g_atomic_rc_box_new0 (SpwReading);

  reading->gpu = reader->gpu;
  reading->state = reader->driver_state;
  reading->access = request->access;
  reading->sample = spw_device_sample_new ();

  return reading;
}

static void
merge_sample (SpwDeviceSample *device, const SpwDeviceSample *part)
{
  spw_fields_merge (spw_device_fields, device, part);
  device->state = MAX (device->state, part->state);

  for (guint i = 0; i < part->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (part->processes, i);

      spw_fields_merge (spw_process_fields, spw_device_sample_ensure_process (device, process->pid),
                        process);
    }
}

/* A pause begins only once a GPU is idle, so its last figures hold through it. Asleep, only what
 * cannot change does. */
static void
fill_from_last (SpwReading *reading, const SpwReading *last, gboolean asleep)
{
  SpwDeviceSample *sample = reading->sample;

  if (!asleep)
    {
      merge_sample (sample, last->sample);
      if (reading->problem == NULL)
        reading->problem = g_strdup (last->problem);
      return;
    }

  if (sample->name == NULL)
    sample->name = g_strdup (last->sample->name);
  sample->integrated |= last->sample->integrated;
  sample->vram_total = MAX (sample->vram_total, last->sample->vram_total);
}

static gpointer
run_memory (gpointer state, gconstpointer input)
{
  Reader *reader = state;
  const Request *request = input;
  SpwReading *reading = reading_new (reader, request);

  reader->driver->read_memory (reading);

  if (!reading->held_back)
    {
      g_clear_pointer (&reader->last_whole, reading_unref);
      reader->last_whole = g_atomic_rc_box_acquire (reading);
    }
  else if (reader->last_whole != NULL)
    fill_from_last (reading, reader->last_whole, request->asleep);

  if (reader->place == NULL)
    reader->place = spw_pci_read_place (reader->gpu);
  merge_sample (reading->sample, reader->place);

  if (reading->sample->name == NULL && reader->name == NULL)
    reader->name = spw_names_find (reader->gpu);
  if (reading->sample->name == NULL)
    reading->sample->name = g_strdup (reader->name);

  return reading;
}

static gpointer
run_sensors (gpointer state, gconstpointer input)
{
  Reader *reader = state;
  SpwReading *reading = reading_new (reader, input);

  reader->driver->read_sensors (reading);
  spw_pci_fill_link (reader->gpu, reading->sample);

  return reading;
}

static Reader *
reader_new (SpwPoller *poller)
{
  Reader *reader = g_new0 (Reader, 1);

  reader->gpu = spw_gpu_ref (poller->gpu);
  reader->driver = poller->driver;
  reader->driver_state = spw_driver_create_state (poller->driver);

  return reader;
}

static void
reader_free (gpointer state)
{
  Reader *reader = state;

  spw_driver_free_state (reader->driver, reader->driver_state);
  g_clear_pointer (&reader->last_whole, reading_unref);
  g_clear_pointer (&reader->place, spw_device_sample_free);
  g_free (reader->name);
  spw_gpu_unref (reader->gpu);
  g_free (reader);
}

SpwPoller *
spw_poller_new (const SpwGpu *gpu)
{
  static const SpwJobType memory = { "spw-memory", run_memory, reader_free, g_free, reading_unref };
  static const SpwJobType sensors = { "spw-sensors", run_sensors, reader_free, g_free,
                                      reading_unref };
  SpwPoller *self = g_new0 (SpwPoller, 1);

  self->gpu = spw_gpu_ref (gpu);
  self->driver = spw_driver_find (gpu);
  self->memory = spw_job_new (&memory, reader_new (self));
  self->sensors = spw_job_new (&sensors, reader_new (self));
  self->last_used = SPW_UNKNOWN;

  return self;
}

void
spw_poller_free (SpwPoller *self)
{
  spw_job_abandon (self->memory);
  spw_job_abandon (self->sensors);
  spw_gpu_unref (self->gpu);
  g_free (self);
}

const SpwGpu *
spw_poller_get_gpu (const SpwPoller *self)
{
  return self->gpu;
}

void
spw_poller_start (SpwPoller *self, const SpwPower *power, gint64 patience_us)
{
  Request request = { spw_pacer_decide (&self->pacer, power, g_get_monotonic_time ()),
                      power->asleep };

  self->power = *power;
  self->access = request.access;

  spw_job_start (self->memory, g_memdup2 (&request, sizeof request), patience_us);
  if (request.access != SPW_ACCESS_NONE)
    spw_job_start (self->sensors, g_memdup2 (&request, sizeof request), patience_us);
}

/* Asks the scan of this sample for the GPU's clients, as far as that is of use and does no harm. */
void
spw_poller_add_scan_target (const SpwPoller *self, GArray *targets)
{
  if (!self->driver->fdinfo_is_blank)
    spw_scan_targets_add (targets, self->gpu,
                          self->driver->fdinfo_wakes && self->access == SPW_ACCESS_NONE);
}

static void
collect_job (SpwPoller *self, SpwJob *job, SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  const SpwReading *reading = spw_job_wait (job);
  gboolean starts_library = self->driver->list != NULL && self->access != SPW_ACCESS_FREE;

  if (spw_job_is_stalled (job, starts_library ? LIBRARY_STALLED_AFTER_US : SPW_STALLED_AFTER_US))
    {
      device->state = MAX (device->state, SPW_STATE_STALLED);
      if (reading != NULL && device->name == NULL)
        device->name = g_strdup (reading->sample->name);
      return;
    }

  if (reading != NULL)
    merge_sample (device, reading->sample);
  if (reading != NULL && reading->problem != NULL)
    spw_snapshot_add_problem (snapshot, self->driver->name, self->gpu->id, reading->problem);
}

/* Waits for the jobs, and adds the device to @snapshot with what has finished by their deadline. */
SpwDeviceSample *
spw_poller_collect (SpwPoller *self, SpwSnapshot *snapshot)
{
  SpwDeviceSample *device = spw_device_sample_new ();

  device->id = g_strdup (self->gpu->id);
  device->driver = g_strdup (self->gpu->driver);
  device->state = self->power.asleep ? SPW_STATE_ASLEEP : SPW_STATE_ACTIVE;
  g_ptr_array_add (snapshot->devices, device);

  collect_job (self, self->memory, device, snapshot);
  if (!self->power.asleep)
    collect_job (self, self->sensors, device, snapshot);

  if (device->state == SPW_STATE_STALLED)
    spw_snapshot_add_problem (
        snapshot, self->driver->name, self->gpu->id,
        _ ("The driver is not answering, so the GPU may have hung. Look for errors in the kernel’s log."));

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

/* Call once @device has its processes. */
void
spw_poller_complete (SpwPoller *self, SpwDeviceSample *device, const SpwHostSample *host)
{
  gboolean grew = spw_is_known (self->last_used) && device->vram_used > self->last_used;

  self->last_used = device->vram_used;
  self->pacer.saw_work = !self->power.asleep && (grew || shows_work (device));

  if (self->driver->complete != NULL)
    self->driver->complete (device, host);
}

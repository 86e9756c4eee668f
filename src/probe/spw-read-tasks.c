/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-read-tasks.h"

#include "probe/spw-names.h"
#include "probe/spw-pci.h"

/* The state of one task. */
typedef struct
{
  SpwGpu *gpu;
  const SpwDriver *driver;
  gpointer driver_state;
  SpwDeviceSample *place; /* what sysfs says of it that cannot change */
  char *name;
  SpwReading *last_whole; /* the last reading that left nothing out */
} Reader;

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
reading_new (Reader *reader, const SpwReadRequest *request)
{
  SpwReading *reading = g_atomic_rc_box_new0 (SpwReading);

  reading->gpu = reader->gpu;
  reading->state = reader->driver_state;
  reading->access = request->access;
  reading->may_sleep = request->power.may_sleep;
  reading->is_lazy = request->is_lazy;
  reading->sample = spw_device_sample_new ();

  return reading;
}

/* Fills in what was not read from the last reading. A pause begins only once a GPU is idle, so all
 * figures hold through it. While it is asleep, only those that cannot change do. */
static void
fill_from_last (SpwReading *reading, const SpwReading *last, gboolean asleep)
{
  SpwDeviceSample *sample = reading->sample;

  if (!asleep)
    {
      sample->stale = !spw_is_known (sample->vram_used) && spw_is_known (last->sample->vram_used);
      spw_device_sample_merge (sample, last->sample);
      if (reading->problem == NULL)
        {
          reading->problem = g_strdup (last->problem);
          reading->problem_code = last->problem_code;
        }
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
  const SpwReadRequest *request = input;
  SpwReading *reading = reading_new (reader, request);

  reader->driver->read_memory (reading);

  if (!reading->held_back)
    {
      g_clear_pointer (&reader->last_whole, reading_unref);
      reader->last_whole = g_atomic_rc_box_acquire (reading);
    }
  else if (reader->last_whole != NULL)
    fill_from_last (reading, reader->last_whole, request->power.asleep);

  if (reader->place == NULL)
    reader->place = spw_pci_read_place (reader->gpu);
  spw_device_sample_merge (reading->sample, reader->place);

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
reader_new (const SpwGpu *gpu)
{
  Reader *reader = g_new0 (Reader, 1);

  reader->gpu = spw_gpu_ref (gpu);
  reader->driver = spw_driver_find (gpu);
  reader->driver_state = spw_driver_create_state (reader->driver);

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

/* The task gives a SpwReading of the GPU's identity and memory. */
SpwTask *
spw_memory_task_new (const SpwGpu *gpu)
{
  static const SpwTaskType type = { "spw-memory", run_memory, reader_free, g_free, reading_unref };

  return spw_task_new (&type, reader_new (gpu));
}

/* The task gives a SpwReading of the GPU's sensors. */
SpwTask *
spw_sensors_task_new (const SpwGpu *gpu)
{
  static const SpwTaskType type = { "spw-sensors", run_sensors, reader_free, g_free,
                                    reading_unref };

  return spw_task_new (&type, reader_new (gpu));
}

void
spw_read_task_start (SpwTask *task, const SpwReadRequest *request, gint64 patience_us)
{
  spw_task_start (task, g_memdup2 (request, sizeof *request), patience_us);
}

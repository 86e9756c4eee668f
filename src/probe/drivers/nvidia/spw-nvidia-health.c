/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/nvidia/spw-nvidia-health.h"

#include <glib/gi18n.h>

/* An event tells of a moment, and nothing tells that it is over. */
#define XID_LASTS_US G_TIME_SPAN_HOUR

#define MAX_EVENTS 64

/* From harmless to worst. */
typedef enum
{
  FAULT_NONE,
  FAULT_PROGRAM,
  FAULT_OTHER,
  FAULT_WEAR,
  FAULT_REPAIR_IS_DUE,
  FAULT_MEMORY,
  FAULT_HANG,
  FAULT_BEYOND_REPAIR,
} Fault;

static const struct
{
  const char *health;
  const char *sentence;
} faults[] = {
  [FAULT_NONE] = { "ok", NULL },
  [FAULT_PROGRAM] = { "ok",
                      N_ ("A program has made a fault on the GPU, which is probably sound. The kernel’s log names the program.") },
  [FAULT_OTHER] = { "minor",
                    N_ ("The GPU has reported an error. Look its number up in NVIDIA’s list of Xid errors.") },
  [FAULT_WEAR] = { "minor",
                   N_ ("The GPU has worked around an error in its memory. Restart any job that has failed, and reset the GPU when it is idle.") },
  [FAULT_REPAIR_IS_DUE] = { "major",
                            N_ ("The GPU will repair damaged memory at its next reset. Stop its jobs and reset it, or restart the computer.") },
  [FAULT_MEMORY] = { "major",
                     N_ ("The GPU’s memory has had an error that could not be corrected, so results may be wrong. Stop its jobs and reset it, or restart the computer.") },
  [FAULT_HANG] = { "critical",
                   N_ ("The GPU has hung or lost a connection. Restart the computer, and check the card’s power and cooling.") },
  [FAULT_BEYOND_REPAIR] = { "critical",
                            N_ ("The GPU’s memory has damage that it cannot repair. Have the card replaced.") },
};

static Fault
classify_xid (gint64 xid)
{
  static const struct
  {
    Fault fault;
    gint64 xids[5];
  } groups[] = {
    { FAULT_PROGRAM, { 13, 31, 43, 45 } },
    { FAULT_WEAR, { 63, 92, 94 } },
    { FAULT_MEMORY, { 48, 95, 140, 171, 172 } },
    { FAULT_HANG, { 62, 74, 79, 119, 120 } },
    { FAULT_BEYOND_REPAIR, { 64 } },
  };

  if (xid == 0)
    return FAULT_NONE;

  for (guint i = 0; i < G_N_ELEMENTS (groups); i++)
    for (guint j = 0; j < G_N_ELEMENTS (groups[i].xids); j++)
      if (groups[i].xids[j] == xid)
        return groups[i].fault;

  return FAULT_OTHER;
}

/* Whether a call has succeeded. One that never can sets @is_lacking, and is not made again. */
static gboolean
check (int code, gboolean *is_lacking)
{
  *is_lacking = code == SPW_NVML_ERROR_NOT_SUPPORTED || code == SPW_NVML_ERROR_NO_PERMISSION ||
                spw_nvml_is_missing (code);
  return code == SPW_NVML_SUCCESS;
}

/* Call it before NVML is stopped. */
void
spw_nvidia_health_stop_listening (SpwNvidiaHealth *self, SpwNvml *nvml)
{
  if (self->events != NULL)
    SPW_NVML (nvml, free_events, g_steal_pointer (&self->events));
}

static void
start_listening (SpwNvidiaHealth *self, SpwNvml *nvml)
{
  SpwNvmlEventSet events = NULL;

  if (!check (SPW_NVML (nvml, create_events, &events), &self->lacks_events))
    return;

  self->events = events;
  if (!check (SPW_NVML (nvml, register_events, nvml->device, SPW_NVML_EVENT_XID, events),
              &self->lacks_events))
    spw_nvidia_health_stop_listening (self, nvml);
}

/* Takes what the driver has queued, without waiting. One fault brings milder ones after it. */
static void
take_events (SpwNvidiaHealth *self, SpwNvml *nvml)
{
  gint64 now_us = g_get_monotonic_time ();
  SpwNvmlEvent event = { 0 };

  if (now_us - self->xid_us > XID_LASTS_US)
    self->xid = 0;

  for (guint i = 0; self->events != NULL && nvml->call.wait_for_event != NULL && i < MAX_EVENTS &&
                    nvml->call.wait_for_event (self->events, &event, 0) == SPW_NVML_SUCCESS;
       i++)
    {
      gint64 xid = (gint64) MIN (event.eventData, G_MAXINT);

      if (classify_xid (xid) < classify_xid (self->xid))
        continue;

      self->xid = xid;
      self->xid_us = now_us;
    }
}

/* Cards before Ampere retire pages where later ones remap rows. */
static Fault
read_counters (SpwNvidiaHealth *self, SpwNvml *nvml, SpwDeviceSample *sample)
{
  unsigned corrected = 0, uncorrected = 0, is_pending = 0, has_failed = 0;
  unsigned long long n_errors = 0;

  if (!self->lacks_ecc &&
      check (SPW_NVML (nvml, get_ecc_errors, nvml->device, SPW_NVML_MEMORY_ERROR_TYPE_UNCORRECTED,
                       SPW_NVML_VOLATILE_ECC, &n_errors),
             &self->lacks_ecc))
    sample->ecc_errors = spw_size_scale (n_errors, 1);

  if (!self->lacks_remapping && check (SPW_NVML (nvml, get_remapped_rows, nvml->device, &corrected,
                                                 &uncorrected, &is_pending, &has_failed),
                                       &self->lacks_remapping))
    sample->remapped_rows = (gint64) corrected + uncorrected;
  else if (!self->lacks_retirement &&
           !check (SPW_NVML (nvml, get_retirement, nvml->device, &is_pending),
                   &self->lacks_retirement))
    is_pending = FALSE;

  if (has_failed)
    return FAULT_BEYOND_REPAIR;
  if (sample->ecc_errors > 0)
    return FAULT_MEMORY;

  return is_pending ? FAULT_REPAIR_IS_DUE : FAULT_NONE;
}

/* @nvml has its device open. An open set of events may keep a card awake, so it listens only while
 * the card is read freely anyway. */
void
spw_nvidia_health_read (SpwNvidiaHealth *self, SpwNvml *nvml, SpwReading *reading)
{
  SpwDeviceSample *sample = reading->sample;
  Fault fault = read_counters (self, nvml, sample);
  gboolean is_from_event;

  if (self->events == NULL && !self->lacks_events && reading->access == SPW_ACCESS_FREE)
    start_listening (self, nvml);
  take_events (self, nvml);

  is_from_event = classify_xid (self->xid) > fault;
  fault = MAX (fault, classify_xid (self->xid));
  if (fault != FAULT_NONE || spw_is_known (MAX (sample->ecc_errors, sample->remapped_rows)))
    sample->health = g_strdup (faults[fault].health);
  if (self->xid != 0)
    sample->xid = self->xid;
  if (fault == FAULT_NONE)
    return;

  reading->problem_code = fault == FAULT_PROGRAM ? SPW_PROBLEM_PROGRAM_FAULT : SPW_PROBLEM_HEALTH;
  reading->problem =
      is_from_event ? g_strdup_printf ("Xid %d: %s", (int) self->xid, _ (faults[fault].sentence))
                    : g_strdup (_ (faults[fault].sentence));
}

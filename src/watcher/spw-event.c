/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/spw-event.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-put.h"
#include "history/spw-bucket.h"
#include "history/spw-job-export.h"
#include "history/spw-job-phrases.h"
#include "snapshot/wording/spw-remedy-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"

/* Adds the monitor's newest readings to an event that has its kind, its device's id, and any model,
 * remedy or job. */
void
spw_event_fill_in (SpwEvent *self, SpwMonitor *monitor)
{
  static const SpwDeviceVerdict unknown = { .level = SPW_LEVEL_UNKNOWN, .full_in_s = NAN };
  static const SpwDeviceSample *gone;
  guint index;

  if (gone == NULL)
    gone = spw_device_sample_new ();

  self->source = spw_source_get_key (spw_monitor_get_source (monitor));
  self->snapshot = spw_monitor_get_snapshot (monitor);
  self->device = gone;
  self->verdict = &unknown;
  if (spw_snapshot_find_device (self->snapshot, self->device_id, &index))
    {
      self->device = g_ptr_array_index (self->snapshot->devices, index);
      self->verdict = &spw_monitor_get_verdict (monitor)->devices[index];
    }
}

static void
put_holder (GString *out, const SpwDeviceSample *device)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);

  if (holder == NULL)
    {
      spw_json_put_text (out, "holder", NULL);
      return;
    }

  spw_json_open (out, "holder", '{');
  spw_json_put_count (out, "pid", holder->pid);
  spw_json_put_text (out, "label", holder->label);
  spw_json_put_text (out, "user", holder->user);
  spw_json_put_count (out, "size", spw_device_sample_get_held (device, holder));
  g_string_append_c (out, '}');
}

static void
put_culprit (GString *out, const SpwCulprit *culprit)
{
  if (culprit->process == NULL)
    {
      spw_json_put_text (out, "culprit", NULL);
      return;
    }

  spw_json_open (out, "culprit", '{');
  spw_json_put_count (out, "pid", culprit->process->pid);
  spw_json_put_text (out, "label", culprit->process->label);
  spw_json_put_text (out, "user", culprit->process->user);
  spw_json_put_count (out, "grew", culprit->grew);
  g_string_append_c (out, '}');
}

static void
put_remedy (GString *out, const SpwRemedy *remedy)
{
  spw_json_put_text (out, "remedy", spw_remedy_kind_to_string (remedy->kind));
  spw_json_put_count (out, "pid", remedy->pid);
  spw_json_put_text (out, "label", remedy->label);
  spw_json_put_text (out, "model", remedy->model);
  spw_json_put_count (out, "size", remedy->size);
  spw_json_put_flag (out, "dry_run", remedy->is_dry_run);
  spw_json_put_text (out, "reason", remedy->reason);
}

static void
put_particulars (GString *out, const SpwEvent *self)
{
  if (self->remedy != NULL)
    put_remedy (out, self->remedy);
  else if (self->job != NULL)
    spw_job_record_put_members (self->job, out);
  else if (self->kind == SPW_EVENT_FORECAST)
    spw_json_put_number (out, "full_in_s", self->verdict->full_in_s);
  else if (self->model != NULL)
    {
      spw_json_put_text (out, "model", self->model->name);
      spw_json_put_number (out, "on_cpu_percent", self->model->on_cpu_percent);
    }
}

/* The sample's, but the sentinel acts between samples. Returns: (transfer full) (nullable) */
static GDateTime *
get_time (const SpwEvent *self)
{
  if (self->snapshot->time == NULL)
    return NULL;

  return self->remedy != NULL && self->remedy->time_ms != spw_snapshot_get_time_ms (self->snapshot)
             ? spw_time_from_ms (self->remedy->time_ms)
             : g_date_time_ref (self->snapshot->time);
}

/* One line, without its newline. docs/dev/json.md lists the keys. */
char *
spw_event_to_json (const SpwEvent *self)
{
  GString *out = g_string_new ("{");
  g_autoptr (GDateTime) moment = get_time (self);
  g_autofree char *time = moment != NULL ? spw_json_format_time (moment) : NULL;

  spw_json_put_text (out, "time", time);
  spw_json_put_text (out, "event", spw_event_kind_to_string (self->kind));
  spw_json_put_text (out, "gpu", self->device_id);
  spw_json_put_text (out, "name", self->device->name);
  spw_json_put_text (out, "level", spw_level_to_string (self->verdict->level));
  if (self->verdict->spill == SPW_SPILL_UNKNOWN)
    spw_json_put_text (out, "spilling", NULL);
  else
    spw_json_put_flag (out, "spilling", self->verdict->spill == SPW_SPILL_SPILLING);
  spw_json_put_count (out, "free", self->device->free);
  spw_json_put_count (out, "capacity", self->device->capacity);
  spw_json_put_count (out, "spilled", self->device->spilled);
  spw_json_put_flag (out, "stale", self->device->stale);
  put_holder (out, self->device);
  put_culprit (out, &self->verdict->culprit);
  put_particulars (out, self);

  return g_string_free (g_string_append_c (out, '}'), FALSE);
}

static char *
describe_state (const SpwEvent *self, const char *gpu)
{
  g_autofree char *deed = self->remedy != NULL ? spw_describe_remedy (self->remedy) : NULL;

  if (self->job != NULL)
    deed = spw_describe_job_state (self->job);
  if (deed != NULL)
    return g_strdup_printf (_ ("%s: %s"), gpu, deed);
  if (self->kind == SPW_EVENT_OFFLOAD)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("A model is too large for %s"), gpu);
  if (self->kind == SPW_EVENT_FORECAST)
    return spw_describe_severity (gpu, SPW_SEVERITY_NONE, FALSE);
  if (self->kind != SPW_EVENT_END)
    return spw_describe_severity (gpu, self->verdict->severity, self->verdict->is_benign);
  if (self->verdict->severity == SPW_SEVERITY_NONE && self->verdict->level == SPW_LEVEL_OK)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s has room again"), gpu);

  /* Translators: %s is the name of a GPU */
  return g_strdup_printf (_ ("%s is no longer being watched"), gpu);
}

static char *
describe_particulars (const SpwEvent *self)
{
  if (self->remedy != NULL)
    return g_strdup (self->remedy->reason);
  if (self->job != NULL)
    return spw_describe_job_memory (self->job);
  if (self->model != NULL)
    return spw_describe_offload (self->model);

  return spw_describe_situation (self->snapshot, self->device, self->verdict);
}

/* "Radeon (0000:03:00.0) is low on memory. 2.0 GiB free. Blender holds …" */
static char *
describe (const SpwEvent *self)
{
  g_autofree char *gpu = self->device->name != NULL
                             ? g_strdup_printf ("%s (%s)", self->device->name, self->device_id)
                             : g_strdup (self->device_id);
  g_autofree char *state = describe_state (self, gpu);
  g_autofree char *situation = describe_particulars (self);

  /* Translators: two sentences, of which the first lacks its full stop */
  return g_strdup_printf (_ ("%s. %s"), state, situation);
}

/* The same after its time, "2026-12-25 10:42:07". */
char *
spw_event_to_sentence (const SpwEvent *self)
{
  g_autoptr (GDateTime) utc = get_time (self);
  g_autoptr (GDateTime) time = utc != NULL ? g_date_time_to_local (utc) : NULL;
  g_autofree char *moment = time != NULL ? g_date_time_format (time, "%F %T ") : NULL;
  g_autofree char *message = describe (self);

  return g_strconcat (moment != NULL ? moment : "", message, NULL);
}

/* What is unknown is empty. */
static void
set_text (GStrv *facts, const char *name, const char *text)
{
  *facts = g_environ_setenv (*facts, name, text != NULL ? text : "", TRUE);
}

static void
set_count (GStrv *facts, const char *name, gint64 count)
{
  g_autofree char *text =
      spw_is_known (count) ? g_strdup_printf ("%" G_GINT64_FORMAT, count) : NULL;

  set_text (facts, name, text);
}

static void
set_facts (GStrv *facts, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  const char *spilling = verdict->spill == SPW_SPILL_SPILLING ? "true" : "false";

  set_text (facts, "SPILLWAY_GPU_NAME", device->name);
  set_text (facts, "SPILLWAY_LEVEL", spw_level_to_string (verdict->level));
  set_text (facts, "SPILLWAY_SPILLING", verdict->spill != SPW_SPILL_UNKNOWN ? spilling : NULL);
  set_count (facts, "SPILLWAY_FREE", device->free);
  set_count (facts, "SPILLWAY_CAPACITY", device->capacity);
  set_count (facts, "SPILLWAY_SPILLED", device->spilled);
  set_text (facts, "SPILLWAY_STALE", device->stale ? "true" : "false");
  set_text (facts, "SPILLWAY_HOLDER", holder != NULL ? holder->label : NULL);
  set_text (facts, "SPILLWAY_HOLDER_USER", holder != NULL ? holder->user : NULL);
  set_count (facts, "SPILLWAY_HOLDER_PID", holder != NULL ? holder->pid : SPW_UNKNOWN);
  set_count (facts, "SPILLWAY_HOLDER_BYTES",
             holder != NULL ? spw_device_sample_get_held (device, holder) : SPW_UNKNOWN);
}

static void
set_blame (GStrv *facts, const SpwCulprit *culprit, const SpwRemedy *remedy)
{
  const SpwProcessSample *process = culprit->process;

  set_text (facts, "SPILLWAY_CULPRIT", process != NULL ? process->label : NULL);
  set_text (facts, "SPILLWAY_CULPRIT_USER", process != NULL ? process->user : NULL);
  set_count (facts, "SPILLWAY_CULPRIT_PID", process != NULL ? process->pid : SPW_UNKNOWN);
  set_count (facts, "SPILLWAY_CULPRIT_GREW", process != NULL ? culprit->grew : SPW_UNKNOWN);
  set_text (facts, "SPILLWAY_REMEDY",
            remedy != NULL ? spw_remedy_kind_to_string (remedy->kind) : NULL);
  set_text (facts, "SPILLWAY_REMEDY_TARGET", remedy != NULL ? remedy->label : NULL);
  set_text (facts, "SPILLWAY_REASON", remedy != NULL ? remedy->reason : NULL);
}

/* The job takes the place of the top holder, and its grower that of the culprit. */
static void
set_job (GStrv *facts, const SpwJobRecord *job)
{
  set_text (facts, "SPILLWAY_HOLDER", job->label);
  set_text (facts, "SPILLWAY_HOLDER_USER", job->user);
  set_count (facts, "SPILLWAY_HOLDER_PID", job->pid);
  set_count (facts, "SPILLWAY_HOLDER_BYTES", job->held);
  set_text (facts, "SPILLWAY_CULPRIT", job->grower_label);
  set_text (facts, "SPILLWAY_CULPRIT_USER", job->grower_user);
  set_count (facts, "SPILLWAY_CULPRIT_PID", job->grower_pid);
  set_count (facts, "SPILLWAY_CULPRIT_GREW", job->grew);
}

/* As NAME=VALUE, for the alert command. docs/alerts.md lists them. */
GStrv
spw_event_to_variables (const SpwEvent *self)
{
  g_autofree char *message = describe (self);
  GStrv facts = NULL;

  set_text (&facts, "SPILLWAY_EVENT", spw_event_kind_to_string (self->kind));
  set_text (&facts, "SPILLWAY_SOURCE", self->source);
  set_text (&facts, "SPILLWAY_MESSAGE", message);
  set_text (&facts, "SPILLWAY_HOST", self->snapshot->host.name);
  set_text (&facts, "SPILLWAY_GPU", self->device_id);
  set_facts (&facts, self->device, self->verdict);
  set_blame (&facts, &self->verdict->culprit, self->remedy);
  if (self->job != NULL)
    set_job (&facts, self->job);

  return facts;
}

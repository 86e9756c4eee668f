/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A verdict as the watcher sends it, so that a client knows at once who grew and who idles. It has
 * an object for each device, and no events. A process goes by its PID, and a model by its place. */

#include "base/json/spw-json-fields.h"
#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "snapshot/spw-json.h"

static const SpwField fields[] = {
  SPW_FIELD (SpwDeviceVerdict, low, COUNT),
  SPW_FIELD (SpwDeviceVerdict, critical, COUNT),
  SPW_FIELD (SpwDeviceVerdict, low_was_raised, FLAG),
  SPW_FIELD (SpwDeviceVerdict, hardly_used, FLAG),
  SPW_FIELD (SpwDeviceVerdict, full_in_s, NUMBER),
  SPW_FIELD (SpwDeviceVerdict, gtt_moved, NUMBER),
  SPW_FIELD (SpwDeviceVerdict, saw_holder_load, FLAG),
  SPW_FIELD (SpwDeviceVerdict, loading_need, COUNT),
  SPW_FIELD (SpwDeviceVerdict, spill_growth, COUNT),
  SPW_FIELD (SpwDeviceVerdict, is_filling, FLAG),
  SPW_FIELD (SpwDeviceVerdict, is_expected, FLAG),
  SPW_FIELD (SpwDeviceVerdict, is_benign, FLAG),
  SPW_FIELD (SpwDeviceVerdict, is_ram_at_risk, FLAG),
  { NULL },
};

static void
put_process (GString *out, const SpwProcessSample *process)
{
  if (process == NULL)
    return;

  spw_json_put_count (out, "pid", process->pid);
  spw_json_put_flag (out, "is_app", process->members != NULL);
}

static void
put_model (GString *out, const char *key, const SpwModelSample *model, const SpwSnapshot *snapshot)
{
  guint index;

  if (g_ptr_array_find (snapshot->models, model, &index))
    spw_json_put_count (out, key, index);
}

static void
put_culprit (GString *out, const char *key, const SpwCulprit *culprit)
{
  spw_json_open (out, key, '{');
  put_process (out, culprit->process);
  spw_json_put_count (out, "grew", culprit->grew);
  spw_json_put_count (out, "grew_lately", culprit->grew_lately);
  g_string_append_c (out, '}');
}

static void
put_offer (GString *out, const SpwOffer *offer, const SpwSnapshot *snapshot)
{
  spw_json_open (out, "offer", '{');
  spw_json_put_text (out, "kind", spw_remedy_kind_to_string (offer->kind));
  put_process (out, offer->process);
  put_model (out, "model", offer->model, snapshot);
  spw_json_put_count (out, "size", offer->size);
  g_string_append_c (out, '}');
}

/* Adds a list [PID, change, change of what is held, seconds idle] for each process. */
static void
put_trends (GString *out, const SpwDeviceVerdict *verdict, const SpwDeviceSample *device)
{
  spw_json_open (out, "trends", '[');
  for (guint i = 0; i < device->processes->len; i++)
    {
      const GArray *changes = verdict->changes, *held = verdict->held_changes;

      spw_json_open (out, NULL, '[');
      spw_json_put_count (out, NULL, ((SpwProcessSample *) device->processes->pdata[i])->pid);
      spw_json_put_difference (out, NULL,
                               changes != NULL ? g_array_index (changes, double, i) : NAN);
      spw_json_put_difference (out, NULL, held != NULL ? g_array_index (held, double, i) : NAN);
      spw_json_put_count (out, NULL,
                          verdict->idle_s != NULL ? g_array_index (verdict->idle_s, gint64, i) : 0);
      g_string_append_c (out, ']');
    }
  g_string_append_c (out, ']');
}

void
spw_verdict_write_json (const SpwVerdict *self,
                        const SpwSnapshot *snapshot,
                        GString *out,
                        const char *key)
{
  spw_json_open (out, key, '[');
  for (guint i = 0; i < self->n_devices; i++)
    {
      const SpwDeviceVerdict *verdict = &self->devices[i];

      spw_json_begin_record (out, NULL, fields, verdict);
      spw_json_put_count (out, "level", verdict->level);
      spw_json_put_count (out, "spill", verdict->spill);
      spw_json_put_count (out, "severity", verdict->severity);
      put_culprit (out, "culprit", &verdict->culprit);
      put_culprit (out, "recent_culprit", &verdict->recent_culprit);
      put_offer (out, &verdict->offer, snapshot);
      spw_json_open (out, "game", '{');
      put_process (out, verdict->game);
      g_string_append_c (out, '}');
      put_model (out, "offloaded", verdict->offloaded, snapshot);
      put_trends (out, verdict, snapshot->devices->pdata[i]);
      g_string_append_c (out, '}');
    }
  g_string_append_c (out, ']');
}

/* A count of at most @max; 0 for anything else. */
static gint64
read_count (JsonNode *object, const char *key, gint64 max)
{
  gint64 count = spw_json_read_count (spw_json_get_member (object, key));

  return count >= 0 && count <= max ? count : 0;
}

static const SpwProcessSample *
read_process (JsonNode *object, const SpwDeviceSample *device)
{
  const SpwProcessSample *process = spw_device_sample_find_process (
      device, spw_json_read_count (spw_json_get_member (object, "pid")));

  if (process != NULL && spw_json_read_flag (spw_json_get_member (object, "is_app")))
    return process->app;

  return process;
}

static const SpwModelSample *
read_model (JsonNode *object, const char *key, const SpwSnapshot *snapshot)
{
  gint64 index = spw_json_read_count (spw_json_get_member (object, key));

  return index >= 0 && index < snapshot->models->len ? snapshot->models->pdata[index] : NULL;
}

static SpwCulprit
read_culprit (JsonNode *object, const SpwDeviceSample *device)
{
  return (SpwCulprit){ .process = read_process (object, device),
                       .grew = read_count (object, "grew", SPW_SIZE_MAX),
                       .grew_lately = read_count (object, "grew_lately", SPW_SIZE_MAX) };
}

static SpwOffer
read_offer (JsonNode *object, const SpwDeviceSample *device, const SpwSnapshot *snapshot)
{
  SpwOffer offer = { .kind = spw_remedy_kind_from_string (spw_json_peek_text (object, "kind")),
                     .process = read_process (object, device),
                     .model = read_model (object, "model", snapshot),
                     .size = spw_json_read_count (spw_json_get_member (object, "size")) };
  gboolean has_target =
      offer.kind == SPW_REMEDY_UNLOAD ? offer.model != NULL : offer.process != NULL;

  return has_target ? offer : (SpwOffer){ .kind = SPW_REMEDY_NONE };
}

/* Fails unless the list is of the device's processes, in their order. */
static gboolean
read_trends (JsonNode *list, const SpwDeviceSample *device, SpwDeviceVerdict *verdict)
{
  verdict->changes = g_array_new (FALSE, FALSE, sizeof (double));
  verdict->held_changes = g_array_new (FALSE, FALSE, sizeof (double));
  verdict->idle_s = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (guint i = 0; i < device->processes->len; i++)
    {
      JsonNode *trend = spw_json_get_element (list, i);
      gint64 pid = spw_json_read_count (spw_json_get_element (trend, 0));
      double change = spw_json_read_number (spw_json_get_element (trend, 1));
      double held_change = spw_json_read_number (spw_json_get_element (trend, 2));
      gint64 idle_s = spw_json_read_count (spw_json_get_element (trend, 3));

      if (pid != ((SpwProcessSample *) device->processes->pdata[i])->pid)
        return FALSE;

      g_array_append_val (verdict->changes, change);
      g_array_append_val (verdict->held_changes, held_change);
      g_array_append_val (verdict->idle_s, idle_s);
    }

  return TRUE;
}

/* NULL if @list is no verdict on @snapshot. */
SpwVerdict *
spw_verdict_from_node (JsonNode *list, const SpwSnapshot *snapshot)
{
  g_autoptr (SpwVerdict) self = spw_verdict_new (snapshot->devices->len);

  if (!spw_json_is_list (list) || spw_json_count_elements (list) != self->n_devices)
    return NULL;

  for (guint i = 0; i < self->n_devices; i++)
    {
      JsonNode *object = spw_json_get_element (list, i);
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);
      SpwDeviceVerdict *verdict = &self->devices[i];

      spw_json_read_fields (object, fields, verdict);
      verdict->level = read_count (object, "level", SPW_LEVEL_CRITICAL);
      verdict->spill = read_count (object, "spill", SPW_SPILL_SPILLING);
      verdict->severity = read_count (object, "severity", SPW_SEVERITY_SPILL);
      verdict->culprit = read_culprit (spw_json_get_member (object, "culprit"), device);
      verdict->recent_culprit =
          read_culprit (spw_json_get_member (object, "recent_culprit"), device);
      verdict->offer = read_offer (spw_json_get_member (object, "offer"), device, snapshot);
      verdict->game = read_process (spw_json_get_member (object, "game"), device);
      verdict->offloaded = read_model (object, "offloaded", snapshot);
      if (!read_trends (spw_json_get_member (object, "trends"), device, verdict))
        return NULL;
    }

  return g_steal_pointer (&self);
}

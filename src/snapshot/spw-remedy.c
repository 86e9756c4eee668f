/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-remedy.h"

#include "base/json/spw-json-fields.h"
#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "snapshot/spw-json.h"

static const SpwField fields[] = {
  SPW_FIELD (SpwRemedy, time_ms, COUNT),
  SPW_FIELD (SpwRemedy, device_id, TEXT),
  SPW_FIELD (SpwRemedy, pid, COUNT),
  SPW_FIELD (SpwRemedy, start_ticks, COUNT),
  SPW_FIELD (SpwRemedy, label, TEXT),
  SPW_FIELD (SpwRemedy, server, TEXT),
  SPW_FIELD (SpwRemedy, model, TEXT),
  SPW_FIELD (SpwRemedy, size, COUNT),
  SPW_FIELD (SpwRemedy, culprit, TEXT),
  SPW_FIELD (SpwRemedy, figure, COUNT),
  SPW_FIELD (SpwRemedy, grew, COUNT),
  SPW_FIELD (SpwRemedy, reason, TEXT),
  { NULL },
};

const char *
spw_guard_mode_to_string (SpwGuardMode mode)
{
  static const char *const names[SPW_N_GUARD_MODES] = { "off", "unload", "pause", "end" };

  return names[mode];
}

/* Takes any case, and spaces around it. Anything else fails, and sets @mode to off. */
gboolean
spw_guard_mode_parse (const char *text, SpwGuardMode *mode)
{
  g_autofree char *name = g_strstrip (g_strdup (text));

  for (*mode = 0; *mode < SPW_N_GUARD_MODES; (*mode)++)
    if (g_ascii_strcasecmp (name, spw_guard_mode_to_string (*mode)) == 0)
      return TRUE;

  *mode = SPW_GUARD_OFF;
  return FALSE;
}

/* NULL for none. */
const char *
spw_remedy_kind_to_string (SpwRemedyKind kind)
{
  static const char *const names[] = { NULL, "unload", "pause", "resume", "end" };

  return names[kind];
}

/* @name is nullable. */
SpwRemedyKind
spw_remedy_kind_from_string (const char *name)
{
  for (SpwRemedyKind kind = SPW_REMEDY_UNLOAD; kind <= SPW_REMEDY_END; kind++)
    if (g_strcmp0 (name, spw_remedy_kind_to_string (kind)) == 0)
      return kind;

  return SPW_REMEDY_NONE;
}

SpwRemedy *
spw_remedy_new (SpwRemedyKind kind, SpwCause cause, const char *device_id)
{
  SpwRemedy *self = g_new0 (SpwRemedy, 1);

  spw_fields_init (fields, self);
  self->kind = kind;
  self->cause = cause;
  self->device_id = g_strdup (device_id);
  return self;
}

SpwRemedy *
spw_remedy_copy (const SpwRemedy *self)
{
  SpwRemedy *copy = spw_remedy_new (self->kind, self->cause, NULL);

  copy->obstacle = self->obstacle;
  copy->is_dry_run = self->is_dry_run;
  copy->serial = self->serial;
  copy->processes = self->processes != NULL ? g_array_ref (self->processes) : NULL;
  copy->is_frozen = self->is_frozen;
  spw_fields_merge (fields, copy, self);
  return copy;
}

void
spw_remedy_free (SpwRemedy *self)
{
  spw_fields_clear (fields, self);
  g_clear_pointer (&self->processes, g_array_unref);
  g_free (self);
}

/* It has been worded, so its cause and obstacle are left out. */
void
spw_remedy_write_json (const SpwRemedy *self, GString *out, const char *key)
{
  spw_json_begin_record (out, key, fields, self);
  spw_json_put_text (out, "kind", spw_remedy_kind_to_string (self->kind));
  spw_json_put_flag (out, "is_dry_run", self->is_dry_run);
  g_string_append_c (out, '}');
}

/* NULL if @object is none. */
SpwRemedy *
spw_remedy_from_node (JsonNode *object)
{
  SpwRemedyKind kind = spw_remedy_kind_from_string (spw_json_peek_text (object, "kind"));
  g_autoptr (SpwRemedy) self = spw_remedy_new (kind, SPW_CAUSE_SQUEEZE, NULL);

  spw_json_read_fields (object, fields, self);
  self->is_dry_run = spw_json_read_flag (spw_json_get_member (object, "is_dry_run"));
  return self->device_id != NULL && self->reason != NULL ? g_steal_pointer (&self) : NULL;
}

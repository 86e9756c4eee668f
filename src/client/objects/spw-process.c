/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/objects/spw-process.h"

#include "client/objects/spw-field-properties.h"

typedef struct
{
  gint64 color; /* as in SpwHolder; 0 if it is not among the top holders */
} Extras;

struct _SpwProcess
{
  GObject parent_instance;

  SpwSnapshot *snapshot; /* owns what the row points at */
  SpwRow row;
  Extras extras;
  guint rank;
};

static const SpwField extra_fields[] = {
  SPW_FIELD (Extras, color, COUNT),
  { NULL },
};

static SpwFieldProperties *readings;
static SpwFieldProperties *extras;
static guint updated_signal;

G_DEFINE_FINAL_TYPE (SpwProcess, spw_process, G_TYPE_OBJECT)

static void
spw_process_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  SpwProcess *self = SPW_PROCESS (object);

  if (!spw_field_properties_get (extras, pspec, &self->extras, value) &&
      !spw_field_properties_get (readings, pspec, self->row.process, value))
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
}

static void
spw_process_finalize (GObject *object)
{
  g_clear_pointer (&SPW_PROCESS (object)->snapshot, spw_snapshot_unref);

  G_OBJECT_CLASS (spw_process_parent_class)->finalize (object);
}

static void
spw_process_class_init (SpwProcessClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = spw_process_get_property;
  object_class->finalize = spw_process_finalize;

  readings = spw_field_properties_install (object_class, spw_process_fields);
  extras = spw_field_properties_install (object_class, extra_fields);
  updated_signal = g_signal_new ("updated", SPW_TYPE_PROCESS, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
spw_process_init (SpwProcess *self)
{
}

/* Update it before anything else. */
SpwProcess *
spw_process_new (void)
{
  return g_object_new (SPW_TYPE_PROCESS, NULL);
}

/* @row points into @snapshot. */
void
spw_process_update (SpwProcess *self, const SpwSnapshot *snapshot, const SpwRow *row, guint color)
{
  g_autoptr (SpwSnapshot) old_snapshot = self->snapshot;
  const SpwProcessSample *before = self->row.process;
  Extras extras_before = self->extras;

  self->snapshot = spw_snapshot_ref ((SpwSnapshot *) snapshot);
  self->row = *row;
  self->extras = (Extras){ color };
  if (before == NULL || before == row->process)
    return;

  spw_field_properties_notify (readings, G_OBJECT (self), before, row->process);
  spw_field_properties_notify (extras, G_OBJECT (self), &extras_before, &self->extras);
  g_signal_emit (self, updated_signal, 0);
}

/* This and what the next returns is valid until the next update. */
const SpwRow *
spw_process_get_row (SpwProcess *self)
{
  return &self->row;
}

SpwSnapshot *
spw_process_get_snapshot (SpwProcess *self)
{
  return self->snapshot;
}

guint
spw_process_get_color (SpwProcess *self)
{
  return (guint) self->extras.color;
}

/* Its place in the order of its list. */
guint
spw_process_get_rank (SpwProcess *self)
{
  return self->rank;
}

void
spw_process_set_rank (SpwProcess *self, guint rank)
{
  self->rank = rank;
}

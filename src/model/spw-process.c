/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "model/spw-process.h"

#include "model/spw-field-properties.h"

struct _SpwProcess
{
  GObject parent_instance;

  SpwSnapshot *snapshot; /* owns the sample */
  const SpwProcessSample *sample;
  guint color;
  double change;
};

enum
{
  PROP_COLOR = 1,
  PROP_CHANGE,
  N_PROPS
};

static GParamSpec *props[N_PROPS];
static SpwFieldProperties *readings;

G_DEFINE_FINAL_TYPE (SpwProcess, spw_process, G_TYPE_OBJECT)

static void
spw_process_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  SpwProcess *self = SPW_PROCESS (object);

  if (id == PROP_COLOR)
    g_value_set_uint (value, self->color);
  else if (id == PROP_CHANGE)
    g_value_set_double (value, self->change);
  else if (!spw_field_properties_get (readings, pspec, self->sample, value))
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
}

static void
spw_process_finalize (GObject *object)
{
  spw_snapshot_unref (SPW_PROCESS (object)->snapshot);

  G_OBJECT_CLASS (spw_process_parent_class)->finalize (object);
}

static void
spw_process_class_init (SpwProcessClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = spw_process_get_property;
  object_class->finalize = spw_process_finalize;

  /* As in SpwHolder; 0 if the process is not among the top holders. */
  props[PROP_COLOR] = g_param_spec_uint ("color", NULL, NULL, 0, G_MAXUINT, 0,
                                         G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  /* In bytes over the last minute; NAN if unknown. */
  props[PROP_CHANGE] = g_param_spec_double ("change", NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0,
                                            G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_properties (object_class, N_PROPS, props);
  readings = spw_field_properties_install (object_class, spw_process_fields);
}

static void
spw_process_init (SpwProcess *self)
{
}

/* @sample is part of @snapshot. */
SpwProcess *
spw_process_new (SpwSnapshot *snapshot, const SpwProcessSample *sample)
{
  SpwProcess *self = g_object_new (SPW_TYPE_PROCESS, NULL);

  self->snapshot = spw_snapshot_ref (snapshot);
  self->sample = sample;

  return self;
}

void
spw_process_update (SpwProcess *self, SpwSnapshot *snapshot, const SpwProcessSample *sample)
{
  g_autoptr (SpwSnapshot) old_snapshot = self->snapshot;
  const SpwProcessSample *before = self->sample;

  self->snapshot = spw_snapshot_ref (snapshot);
  self->sample = sample;
  spw_field_properties_notify (readings, G_OBJECT (self), before, sample);
}

/* Valid until the next update. */
const SpwProcessSample *
spw_process_get_sample (SpwProcess *self)
{
  return self->sample;
}

double
spw_process_get_change (SpwProcess *self)
{
  return self->change;
}

void
spw_process_set_change (SpwProcess *self, double change)
{
  g_return_if_fail (SPW_IS_PROCESS (self));

  if (self->change == change || (isnan (self->change) && isnan (change)))
    return;

  self->change = change;
  g_object_notify_by_pspec (G_OBJECT (self), props[PROP_CHANGE]);
}

void
spw_process_set_color (SpwProcess *self, guint color)
{
  g_return_if_fail (SPW_IS_PROCESS (self));

  if (self->color == color)
    return;

  self->color = color;
  g_object_notify_by_pspec (G_OBJECT (self), props[PROP_COLOR]);
}

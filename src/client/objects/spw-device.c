/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/objects/spw-device.h"

#include "client/objects/spw-field-properties.h"
#include "snapshot/wording/spw-claim-phrases.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"

typedef struct
{
  gint64 index;
  char *free_text;
  char *used_text;
  char *condition;
  char *trouble;
  char *gtt_move;
  char *instances_text;
  char *claims;
  char *problems;
} Phrases;

struct _SpwDevice
{
  GObject parent_instance;

  SpwSnapshot *snapshot; /* owns the sample */
  const SpwDeviceSample *sample;
  SpwVerdict *whole_verdict; /* owns the next */
  const SpwDeviceVerdict *verdict;
  Phrases phrases;
  SpwHolders holders;
  SpwSeries *series[SPW_N_GRAPHS];
};

static const SpwField phrase_fields[] = {
  SPW_FIELD (Phrases, index, COUNT),         SPW_FIELD (Phrases, free_text, TEXT),
  SPW_FIELD (Phrases, used_text, TEXT),      SPW_FIELD (Phrases, condition, TEXT),
  SPW_FIELD (Phrases, trouble, TEXT),        SPW_FIELD (Phrases, gtt_move, TEXT),
  SPW_FIELD (Phrases, instances_text, TEXT), SPW_FIELD (Phrases, claims, TEXT),
  SPW_FIELD (Phrases, problems, TEXT),       { NULL },
};

static SpwFieldProperties *readings;
static SpwFieldProperties *phrases;
static guint updated_signal;

G_DEFINE_ENUM_TYPE (SpwGraph,
                    spw_graph,
                    G_DEFINE_ENUM_VALUE (SPW_GRAPH_BUSY, "busy"),
                    G_DEFINE_ENUM_VALUE (SPW_GRAPH_VRAM, "vram"),
                    G_DEFINE_ENUM_VALUE (SPW_GRAPH_GTT, "gtt"),
                    G_DEFINE_ENUM_VALUE (SPW_GRAPH_POWER, "power"),
                    G_DEFINE_ENUM_VALUE (SPW_GRAPH_TEMPERATURE, "temperature"))

G_DEFINE_FINAL_TYPE (SpwDevice, spw_device, G_TYPE_OBJECT)

static void
spw_device_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  SpwDevice *self = SPW_DEVICE (object);

  if (!spw_field_properties_get (phrases, pspec, &self->phrases, value) &&
      !spw_field_properties_get (readings, pspec, self->sample, value))
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
}

static void
spw_device_finalize (GObject *object)
{
  SpwDevice *self = SPW_DEVICE (object);

  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
  g_clear_pointer (&self->whole_verdict, spw_verdict_unref);
  spw_fields_clear (phrase_fields, &self->phrases);
  for (guint i = 0; i < SPW_N_GRAPHS; i++)
    g_object_unref (self->series[i]);

  G_OBJECT_CLASS (spw_device_parent_class)->finalize (object);
}

static void
spw_device_class_init (SpwDeviceClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = spw_device_get_property;
  object_class->finalize = spw_device_finalize;

  readings = spw_field_properties_install (object_class, spw_device_fields);
  phrases = spw_field_properties_install (object_class, phrase_fields);
  updated_signal = g_signal_new ("updated", SPW_TYPE_DEVICE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
}

static void
spw_device_init (SpwDevice *self)
{
  for (guint i = 0; i < SPW_N_GRAPHS; i++)
    self->series[i] = spw_series_new ();
}

/* Update it before anything else. */
SpwDevice *
spw_device_new (void)
{
  return g_object_new (SPW_TYPE_DEVICE, NULL);
}

static char *
describe_problems (SpwDevice *self)
{
  g_autofree char *problems = spw_describe_problems (self->snapshot, self->sample->id);
  g_autofree char *raised = spw_describe_raised_low (self->sample, self->verdict);

  return problems != NULL ? g_strjoin ("\n", problems, raised, NULL) : g_steal_pointer (&raised);
}

static void
update_phrases (SpwDevice *self, guint index)
{
  Phrases before = self->phrases;

  self->phrases = (Phrases){
    .index = index,
    .free_text = spw_describe_free (self->sample),
    .used_text = spw_describe_used (self->sample),
    .condition = g_strdup (spw_describe_condition (self->sample, self->verdict)),
    .trouble = spw_describe_trouble (self->snapshot, self->sample, self->verdict),
    .gtt_move = spw_describe_gtt_move (self->sample, self->verdict),
    .instances_text = spw_describe_instances (self->sample),
    .claims = spw_describe_claims (self->snapshot, self->sample->id, NULL),
    .problems = describe_problems (self),
  };
  spw_field_properties_notify (phrases, G_OBJECT (self), &before, &self->phrases);
  spw_fields_clear (phrase_fields, &before);
}

static void
extend_series (SpwDevice *self, gboolean follows)
{
  const SpwDeviceSample *sample = self->sample;
  const double values[SPW_N_GRAPHS][2] = {
    [SPW_GRAPH_BUSY] = { sample->busy_percent, 100 },
    [SPW_GRAPH_VRAM] = { spw_size_to_double (sample->vram_used),
                         spw_size_to_double (sample->vram_total) },
    [SPW_GRAPH_GTT] = { spw_size_to_double (sample->gtt_used),
                        spw_size_to_double (sample->gtt_total) },
    [SPW_GRAPH_POWER] = { sample->power_w, sample->power_cap_w },
    [SPW_GRAPH_TEMPERATURE] = { spw_device_sample_get_temperature (sample), 100 },
  };

  for (guint i = 0; i < SPW_N_GRAPHS; i++)
    spw_series_add (self->series[i],
                    (SpwPoint){ self->snapshot->boottime_s, values[i][0], follows }, values[i][1]);
}

/* Shows device @index of @snapshot from now on. */
void
spw_device_update (SpwDevice *self, SpwSnapshot *snapshot, guint index, SpwVerdict *verdict)
{
  g_autoptr (SpwVerdict) old_verdict = self->whole_verdict;
  g_autoptr (SpwSnapshot) old_snapshot = self->snapshot;
  const SpwDeviceSample *before = self->sample;

  self->snapshot = spw_snapshot_ref (snapshot);
  self->sample = g_ptr_array_index (snapshot->devices, index);
  self->whole_verdict = spw_verdict_ref (verdict);
  self->verdict = &verdict->devices[index];
  spw_holders_update (&self->holders, self->sample);

  g_object_freeze_notify (G_OBJECT (self));
  if (before != NULL)
    spw_field_properties_notify (readings, G_OBJECT (self), before, self->sample);
  update_phrases (self, index);
  extend_series (self,
                 old_snapshot != NULL && spw_snapshot_follows (snapshot, old_snapshot->boottime_s));

  g_object_thaw_notify (G_OBJECT (self));

  g_signal_emit (self, updated_signal, 0);
}

/* A copy that no sample changes, for a paused window. */
SpwDevice *
spw_device_freeze (SpwDevice *self)
{
  SpwDevice *copy = spw_device_new ();

  copy->holders = self->holders;
  spw_device_update (copy, self->snapshot, spw_device_get_index (self), self->whole_verdict);
  for (guint i = 0; i < SPW_N_GRAPHS; i++)
    spw_series_assign (copy->series[i], self->series[i]);

  return copy;
}

/* This and what the next four return is valid until the next update. */
const char *
spw_device_get_id (SpwDevice *self)
{
  return self->sample->id;
}

const SpwSnapshot *
spw_device_get_snapshot (SpwDevice *self)
{
  return self->snapshot;
}

const SpwDeviceSample *
spw_device_get_sample (SpwDevice *self)
{
  return self->sample;
}

const SpwDeviceVerdict *
spw_device_get_verdict (SpwDevice *self)
{
  return self->verdict;
}

/* Of all the GPUs in its snapshot. */
const SpwVerdict *
spw_device_get_whole_verdict (SpwDevice *self)
{
  return self->whole_verdict;
}

const SpwHolders *
spw_device_get_holders (SpwDevice *self)
{
  return &self->holders;
}

SpwSeries *
spw_device_get_series (SpwDevice *self, SpwGraph graph)
{
  return self->series[graph];
}

/* Its place among the GPUs, which is the number that --gpu takes. */
guint
spw_device_get_index (SpwDevice *self)
{
  return (guint) self->phrases.index;
}

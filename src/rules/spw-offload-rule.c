/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-offload-rule.h"

#include <math.h>

/* A model that is missing for less than this was only not heard of, or is loaded again at once. */
#define FORGET_AFTER_S 30

struct _SpwOffloadRule
{
  GHashTable *told; /* a model's server and name → when it was last seen offloaded, as a double */
};

SpwOffloadRule *
spw_offload_rule_new (void)
{
  SpwOffloadRule *self = g_new (SpwOffloadRule, 1);

  self->told = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
spw_offload_rule_free (SpwOffloadRule *self)
{
  g_hash_table_unref (self->told);
  g_free (self);
}

/* The index of the GPU that has most of the model; without a row, of the one with most in use. */
static guint
find_device (const SpwSnapshot *snapshot, const SpwModelSample *model)
{
  gboolean has_row = spw_snapshot_find_process (snapshot, model->pid) != NULL;
  gint64 most = SPW_UNKNOWN;
  guint index = 0;

  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);
      const SpwProcessSample *row = spw_device_sample_find_process (device, model->pid);
      gint64 size = has_row ? SPW_UNKNOWN : spw_device_sample_get_used (device);

      if (row != NULL)
        size = spw_device_sample_get_held (device, row);
      if (size > most)
        {
          most = size;
          index = i;
        }
    }

  return index;
}

static gboolean
has_expired (gpointer key, gpointer seen_s, gpointer now_s)
{
  return fabs (*(double *) now_s - *(double *) seen_s) > FORGET_AFTER_S;
}

/* Marks the devices of @verdict, and adds an event for each model that is newly offloaded. */
void
spw_offload_rule_judge (SpwOffloadRule *self,
                        const SpwSnapshot *snapshot,
                        const SpwPolicy *policy,
                        SpwVerdict *verdict)
{
  double now_s = snapshot->boottime_s;

  for (guint i = 0; snapshot->devices->len > 0 && i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);
      const SpwDeviceSample *device;
      guint index;

      if (!spw_model_sample_has_overflowed (model) || spw_policy_expects (policy, model->name) ||
          spw_model_sample_is_remote (model, snapshot))
        continue;

      index = find_device (snapshot, model);
      device = g_ptr_array_index (snapshot->devices, index);
      verdict->devices[index].offloaded = model;
      verdict->devices[index].tells_offload =
          !policy->ignores_offload && !spw_policy_mutes (policy, device->id);
      if (g_hash_table_insert (self->told, g_strjoin (" ", model->server, model->name, NULL),
                               g_memdup2 (&now_s, sizeof now_s)))
        spw_verdict_add_event (verdict, device->id, SPW_EVENT_OFFLOAD, model);
    }

  g_hash_table_foreach_remove (self->told, has_expired, &now_s);
}

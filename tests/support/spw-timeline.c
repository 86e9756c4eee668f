/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/spw-timeline.h"

static void
set_up (Timeline *self, gconstpointer data)
{
  *self = (Timeline){
    .vram_total = GIB (16),
    .free = GIB (10),
    .gtt_total = GIB (32),
    .ram_available = GIB (48),
    .rules = spw_rules_new (),
    .policy = spw_policy_new (),
    .now_s = 1000,
  };
}

static void
tear_down (Timeline *self, gconstpointer data)
{
  spw_rules_free (self->rules);
  spw_policy_free (self->policy);
  g_clear_pointer (&self->whole_verdict, spw_verdict_unref);
  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
}

/* The test begins with a calm 16 GiB card, before its first sample. */
void
timeline_add_test (const char *path, void (*test) (Timeline *t, gconstpointer data))
{
  g_test_add (path, Timeline, NULL, set_up, test, tear_down);
}

static void
add_actor (SpwDeviceSample *device, const Actor *actor, gint64 pid)
{
  SpwProcessSample *process = spw_device_sample_ensure_process (device, pid);

  process->name = g_strdup (actor->name);
  process->label = g_strdup (actor->label);
  process->vram = actor->vram;
  process->gtt = actor->gtt + actor->spilled;
  process->gtt_requested = actor->hides_request ? SPW_UNKNOWN : actor->gtt;
  process->spilled = actor->spilled;
  process->busy_percent = actor->busy_percent;
  process->busy_is_partial = actor->busy_is_partial;

  device->gtt_used += process->gtt;
  device->spilled += process->spilled;
}

static SpwSnapshot *
create_snapshot (const Timeline *self)
{
  SpwSnapshot *snapshot = spw_snapshot_new ();
  SpwDeviceSample *device = spw_device_sample_new ();

  snapshot->boottime_s = self->now_s;
  snapshot->interval_s = 1;
  snapshot->host.memory_available = self->ram_available;
  g_ptr_array_add (snapshot->devices, device);

  device->id = g_strdup ("gpu");
  device->state = self->state;
  device->integrated = self->integrated;
  device->vram_total = self->vram_total;
  device->vram_used = spw_size_subtract (self->vram_total, self->free);
  device->gtt_total = self->gtt_total;
  device->gtt_used = self->hidden_gtt;
  device->spilled = 0;
  device->busy_percent = self->busy_percent;
  for (guint i = 0; i < N_ACTORS; i++)
    if (self->actors[i].name != NULL)
      add_actor (device, &self->actors[i], 100 + i);
  if (self->gives_no_signal)
    device->gtt_total = device->gtt_used = device->spilled = SPW_UNKNOWN;

  if (self->is_unplugged)
    g_ptr_array_set_size (snapshot->devices, 0);
  spw_snapshot_seal (snapshot);

  return snapshot;
}

void
timeline_pass (Timeline *self, guint seconds)
{
  for (guint i = 0; i < seconds; i++)
    {

      self->now_s++;
      g_clear_pointer (&self->snapshot, spw_snapshot_unref);
      self->snapshot = create_snapshot (self);
      g_clear_pointer (&self->whole_verdict, spw_verdict_unref);
      self->whole_verdict = spw_rules_judge (self->rules, self->snapshot, self->policy);

      self->verdict = self->whole_verdict->n_devices > 0 ? self->whole_verdict->devices[0]
                                                         : (SpwDeviceVerdict){ SPW_LEVEL_UNKNOWN };
      self->n_notices += self->verdict.notify;
      self->n_spilling += self->verdict.spill == SPW_SPILL_SPILLING;
    }
}

void
timeline_hold (Timeline *self, gint64 free_bytes, guint seconds)
{
  self->free = free_bytes;
  timeline_pass (self, seconds);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/spw-timeline.h"

void
timeline_init (Timeline *self)
{
  *self = (Timeline){
    .vram_total = GIB (16),
    .free = GIB (10),
    .gtt_total = GIB (32),
    .ram_available = GIB (48),
    .rules = spw_rules_new (),
    .policy = spw_policy_new (),
    .now_s = 1000,
    .interval_s = 1,
  };
}

void
timeline_clear (Timeline *self)
{
  spw_rules_free (self->rules);
  spw_policy_free (self->policy);
  g_clear_pointer (&self->whole_verdict, spw_verdict_unref);
  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
}

static void
set_up (Timeline *self, gconstpointer data)
{
  timeline_init (self);
}

static void
tear_down (Timeline *self, gconstpointer data)
{
  timeline_clear (self);
}

/* The test begins with a calm 16 GiB card, before its first sample. */
void
timeline_add_test (const char *path, void (*test) (Timeline *t, gconstpointer data))
{
  g_test_add (path, Timeline, NULL, set_up, test, tear_down);
}

static void
add_model (SpwSnapshot *snapshot, const Actor *actor, gint64 pid)
{
  SpwModelSample *model = spw_snapshot_add_model (snapshot);

  model->server = g_strdup ("http://127.0.0.1:8080");
  model->name = g_strdup (actor->label);
  model->state = g_strdup (actor->model_state);
  model->pid = pid;
  model->size = actor->model_size > 0 ? actor->model_size : SPW_UNKNOWN;
  model->can_unload = TRUE;
}

static void
add_actor (SpwSnapshot *snapshot, SpwDeviceSample *device, const Actor *actor, gint64 pid)
{
  SpwProcessSample *process = spw_device_sample_ensure_process (device, pid);

  process->name = g_strdup (actor->name);
  process->label = g_strdup (actor->label);
  process->label_kind = g_strdup (actor->kind);
  process->uid = 1000 + actor->uid;
  process->user = g_strdup (actor->uid != 0 ? "second" : "first");
  process->start_ticks = actor->start_ticks;
  process->paused = actor->is_paused;
  process->game = actor->is_game;
  process->vram = actor->vram;
  process->gtt = actor->gtt + actor->spilled;
  process->gtt_requested = actor->hides_request ? SPW_UNKNOWN : actor->gtt;
  process->spilled = actor->spilled;
  process->busy_percent = actor->busy_percent;
  process->busy_is_partial = actor->busy_is_partial;

  device->gtt_used += process->gtt;
  device->spilled += process->spilled;
  if (actor->model_state != NULL)
    add_model (snapshot, actor, pid);
}

static SpwSnapshot *
create_snapshot (const Timeline *self)
{
  SpwSnapshot *snapshot = spw_snapshot_new ();
  SpwDeviceSample *device = spw_device_sample_new ();

  snapshot->boottime_s = self->now_s;
  snapshot->interval_s = self->interval_s;
  snapshot->host.uid = self->is_seen_by_root ? 0 : 1000;
  snapshot->host.memory_total = GIB (64);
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
      add_actor (snapshot, device, &self->actors[i], FIRST_PID + i);
  if (self->gives_no_signal)
    device->gtt_total = device->gtt_used = device->spilled = SPW_UNKNOWN;

  if (self->is_stale)
    spw_snapshot_add_problem (snapshot, SPW_PROBLEM_SLOW_SCAN, "processes", NULL, "Slow.");
  if (self->is_unplugged)
    g_ptr_array_set_size (snapshot->devices, 0);
  spw_snapshot_seal (snapshot);

  return snapshot;
}

void
timeline_pass (Timeline *self, guint n_samples)
{
  for (guint i = 0; i < n_samples; i++)
    {
      self->now_s += self->interval_s;
      g_clear_pointer (&self->snapshot, spw_snapshot_unref);
      self->snapshot = create_snapshot (self);
      g_clear_pointer (&self->whole_verdict, spw_verdict_unref);
      self->whole_verdict = spw_rules_judge (self->rules, self->snapshot, self->policy);

      self->verdict = self->whole_verdict->n_devices > 0 ? self->whole_verdict->devices[0]
                                                         : (SpwDeviceVerdict){ SPW_LEVEL_UNKNOWN };
      self->n_notices += self->verdict.notify;
      for (guint j = 0; j < self->whole_verdict->events->len; j++)
        self->n_forecasts += g_array_index (self->whole_verdict->events, SpwEpisodeEvent, j).kind ==
                             SPW_EVENT_FORECAST;
      self->n_game_reports += self->verdict.game_report.label != NULL;
      self->n_spilling += self->verdict.spill == SPW_SPILL_SPILLING;
    }
}

void
timeline_hold (Timeline *self, gint64 free_bytes, guint seconds)
{
  self->free = free_bytes;
  timeline_pass (self, seconds);
}

/* The actor takes @bytes before each sample. What VRAM has no room for spills, and takes RAM. */
void
timeline_grow (Timeline *self, guint actor, gint64 bytes, guint n_samples)
{
  for (guint i = 0; i < n_samples; i++)
    {
      gint64 fitting = MIN (bytes, self->free);

      self->actors[actor].vram += fitting;
      self->actors[actor].spilled += bytes - fitting;
      self->ram_available = MAX (self->ram_available - (bytes - fitting), 0);
      timeline_hold (self, self->free - fitting, 1);
    }
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The readings of one process on one GPU. */

#include "snapshot/spw-snapshot.h"

#include "base/spw-text.h"

/* An app of several processes has the reading of its largest, or the sum of all. */
#define PROCESS(member, type) SPW_FIELD (SpwProcessSample, member, type)
#define SUMMED(member, type) SPW_SUMMED_FIELD (SpwProcessSample, member, type)

const SpwField spw_process_fields[] = {
  PROCESS (pid, COUNT),
  PROCESS (start_ticks, COUNT),
  PROCESS (job, COUNT),
  PROCESS (shell, COUNT),
  PROCESS (name, TEXT),
  PROCESS (label, TEXT),
  PROCESS (label_kind, TEXT),
  PROCESS (public_label, TEXT),
  PROCESS (app_id, TEXT),
  PROCESS (icon, TEXT),
  PROCESS (unit, TEXT),
  PROCESS (container, TEXT),
  PROCESS (container_name, TEXT),
  PROCESS (scheduler, TEXT),
  PROCESS (workload, TEXT),
  PROCESS (worker_of, COUNT),
  PROCESS (uid, COUNT),
  PROCESS (user, TEXT),
  PROCESS (command, TEXT),
  SPW_INTERNAL_FIELD (SpwProcessSample, brief_command, TEXT),
  PROCESS (folder, TEXT),
  PROCESS (instance, TEXT),
  SUMMED (vram, COUNT),
  SUMMED (vram_is_estimate, FLAG),
  PROCESS (vram_from_server, FLAG),
  SUMMED (vram_shared, COUNT),
  SUMMED (gtt, COUNT),
  SUMMED (gtt_is_estimate, FLAG),
  SUMMED (gtt_shared, COUNT),
  SUMMED (gtt_requested, COUNT),
  SUMMED (spilled, COUNT),
  SPW_INTERNAL_FIELD (SpwProcessSample, cgroup, TEXT),
  SPW_INTERNAL_FIELD (SpwProcessSample, cgroup_unexplained, COUNT),
  SUMMED (busy_percent, NUMBER),
  PROCESS (busy_is_estimate, FLAG),
  PROCESS (busy_is_partial, FLAG),
  PROCESS (engines_percent, MEASURES),
  SUMMED (cpu_percent, NUMBER),
  SUMMED (rss, COUNT),
  PROCESS (elapsed_s, COUNT),
  SPW_INTERNAL_FIELD (SpwProcessSample, idle_s, COUNT),
  SUMMED (game, FLAG),
  SUMMED (mps, FLAG),
  SUMMED (leftover, FLAG),
  SUMMED (paused, FLAG),
  SUMMED (stale, FLAG),
  { NULL },
};

SpwProcessSample *
spw_process_sample_new (gint64 pid)
{
  SpwProcessSample *self = g_new0 (SpwProcessSample, 1);

  spw_fields_init (spw_process_fields, self);
  self->pid = pid;

  return self;
}

void
spw_process_sample_free (SpwProcessSample *self)
{
  spw_fields_clear (spw_process_fields, self);
  g_clear_pointer (&self->members, g_ptr_array_unref);
  g_free (self);
}

/* VRAM plus GTT. */
gint64
spw_process_sample_get_total (const SpwProcessSample *self)
{
  return spw_size_add (self->vram, self->gtt);
}

/* A PID can be reused, but not with the same start. Where either is unknown, the PID must do. */
gboolean
spw_process_sample_has_start (const SpwProcessSample *self, gint64 start_ticks)
{
  return self->start_ticks == start_ticks || !spw_is_known (MIN (self->start_ticks, start_ticks));
}

gboolean
spw_process_sample_is (const SpwProcessSample *self, const char *label_kind)
{
  return g_strcmp0 (self->label_kind, label_kind) == 0;
}

/* @label may be untrusted. */
void
spw_process_sample_set_label (SpwProcessSample *self, const char *label_kind, const char *label)
{
  char *clean = spw_text_clean (label, SPW_LABEL_MAX);

  g_free (self->label);
  g_free (self->label_kind);
  self->label = clean;
  self->label_kind = g_strdup (label_kind);
}

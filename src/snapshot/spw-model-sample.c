/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What follows from a model's sample. */

#include "snapshot/spw-snapshot.h"

/* Whether its server put a part of it on the CPU unasked. Servers round their figures, and one that
 * puts nothing on a GPU does not use any. */
gboolean
spw_model_sample_has_overflowed (const SpwModelSample *self)
{
  return self->on_cpu_percent >= 1 && self->on_cpu_percent < 100 && !self->on_cpu_is_asked;
}

/* Whether unloading it loses nothing, and is safe while memory is short. */
gboolean
spw_model_sample_may_be_given_up (const SpwModelSample *self, const SpwSnapshot *snapshot)
{
  gint64 room = spw_host_sample_get_room (&snapshot->host);

  return self->can_unload && !self->stays_unloaded && !self->unloads_to_ram &&
         (!spw_is_known (room) || self->unload_ram < room);
}

/* Whether @process is the model's own, or one of its workers. */
gboolean
spw_model_sample_is_run_by (const SpwModelSample *self, const SpwProcessSample *process)
{
  return spw_is_known (self->pid) && (process->pid == self->pid || process->worker_of == self->pid);
}

/* The largest of its processes on a @device that is sealed; NULL if it has none there. */
const SpwProcessSample *
spw_model_sample_find_row (const SpwModelSample *self, const SpwDeviceSample *device)
{
  for (guint i = 0; i < device->processes->len; i++)
    if (spw_model_sample_is_run_by (self, device->processes->pdata[i]))
      return device->processes->pdata[i];

  return NULL;
}

/* Whether its server runs on another machine than the one in @snapshot. */
gboolean
spw_model_sample_is_remote (const SpwModelSample *self, const SpwSnapshot *snapshot)
{
  static const char *const local[] = { "//127.", "//localhost", "//[::1]", "unix:/" };
  const SpwServerSample *server = spw_snapshot_find_server (snapshot, self->server);

  if (server != NULL && spw_is_known (server->pid))
    return FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (local); i++)
    if (strstr (self->server, local[i]) != NULL)
      return FALSE;

  return !spw_is_known (self->pid);
}

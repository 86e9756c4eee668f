/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-snapshot.h"

const SpwField spw_host_fields[] = {
  SPW_FIELD (SpwHostSample, name, TEXT),
  SPW_FIELD (SpwHostSample, cpu_percent, NUMBER),
  SPW_FIELD (SpwHostSample, memory_total, COUNT),
  SPW_FIELD (SpwHostSample, memory_available, COUNT),
  SPW_FIELD (SpwHostSample, memory_reclaimable, COUNT),
  SPW_INTERNAL_FIELD (SpwHostSample, memory_unexplained, COUNT),
  SPW_FIELD (SpwHostSample, memory_stall_us, COUNT),
  SPW_FIELD (SpwHostSample, uid, COUNT),
  { NULL },
};

const SpwField spw_server_fields[] = {
  SPW_FIELD (SpwServerSample, url, TEXT),       SPW_FIELD (SpwServerSample, kind, TEXT),
  SPW_FIELD (SpwServerSample, answering, FLAG), SPW_FIELD (SpwServerSample, is_private, FLAG),
  SPW_FIELD (SpwServerSample, problem, TEXT),   SPW_FIELD (SpwServerSample, pid, COUNT),
  SPW_FIELD (SpwServerSample, unit, TEXT),      { NULL },
};

const SpwField spw_exit_fields[] = {
  SPW_FIELD (SpwExitSample, pid, COUNT),
  SPW_FIELD (SpwExitSample, job, COUNT),
  SPW_FIELD (SpwExitSample, status, COUNT),
  { NULL },
};

const SpwField spw_model_fields[] = {
  SPW_FIELD (SpwModelSample, server, TEXT),
  SPW_FIELD (SpwModelSample, name, TEXT),
  SPW_FIELD (SpwModelSample, state, TEXT),
  SPW_FIELD (SpwModelSample, pid, COUNT),
  SPW_FIELD (SpwModelSample, size, COUNT),
  SPW_FIELD (SpwModelSample, vram, COUNT),
  SPW_FIELD (SpwModelSample, on_cpu_percent, NUMBER),
  SPW_FIELD (SpwModelSample, on_cpu_is_asked, FLAG),
  SPW_FIELD (SpwModelSample, context, COUNT),
  SPW_FIELD (SpwModelSample, expires_in_s, COUNT),
  SPW_FIELD (SpwModelSample, requests, COUNT),
  SPW_FIELD (SpwModelSample, can_unload, FLAG),
  SPW_FIELD (SpwModelSample, unloads_to_ram, FLAG),
  SPW_FIELD (SpwModelSample, stays_unloaded, FLAG),
  SPW_FIELD (SpwModelSample, unload_ram, COUNT),
  { NULL },
};

void
spw_host_sample_init (SpwHostSample *self)
{
  *self = (SpwHostSample){ .load = { NAN, NAN, NAN } };
  spw_fields_init (spw_host_fields, self);
}

void
spw_host_sample_merge (SpwHostSample *self, const SpwHostSample *other)
{
  spw_fields_merge (spw_host_fields, self, other);
  for (guint i = 0; i < G_N_ELEMENTS (self->load); i++)
    self->load[i] = other->load[i];
}

/* The RAM that can be had without swapping. */
gint64
spw_host_sample_get_room (const SpwHostSample *self)
{
  if (!spw_is_known (self->memory_available))
    return SPW_UNKNOWN;

  return spw_size_add (self->memory_available, self->memory_reclaimable);
}

static void
server_free (gpointer server)
{
  spw_fields_clear (spw_server_fields, server);
  g_free (server);
}

static void
model_free (gpointer model)
{
  spw_fields_clear (spw_model_fields, model);
  g_free (model);
}

G_DEFINE_BOXED_TYPE (SpwSnapshot, spw_snapshot, spw_snapshot_ref, spw_snapshot_unref)

SpwSnapshot *
spw_snapshot_new (void)
{
  SpwSnapshot *self = g_atomic_rc_box_new0 (SpwSnapshot);

  self->interval_s = NAN;
  spw_host_sample_init (&self->host);
  self->devices = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_device_sample_free);
  self->sharers = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_process_sample_free);
  self->slots = g_ptr_array_new ();
  self->spans = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_process_sample_free);
  self->servers = g_ptr_array_new_with_free_func (server_free);
  self->models = g_ptr_array_new_with_free_func (model_free);
  self->claims = spw_claims_new ();
  self->exits = g_ptr_array_new_with_free_func (g_free);
  self->problems = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_problem_free);

  return self;
}

/* Has the GPUs of @last, which is nullable, as lost, and its boot time. It is not sealed. */
SpwSnapshot *
spw_snapshot_new_lost (const SpwSnapshot *last, const char *reason)
{
  SpwSnapshot *self = spw_snapshot_new ();

  self->time = g_date_time_new_now_utc ();
  self->boottime_s = last != NULL ? last->boottime_s : 0;
  for (guint i = 0; last != NULL && i < last->devices->len; i++)
    {
      const SpwDeviceSample *before = g_ptr_array_index (last->devices, i);
      SpwDeviceSample *device = spw_device_sample_new ();

      device->id = g_strdup (before->id);
      device->name = g_strdup (before->name);
      device->integrated = before->integrated;
      device->state = SPW_STATE_LOST;
      g_ptr_array_add (self->devices, device);
    }

  spw_snapshot_add_problem (self, SPW_PROBLEM_CONNECTION, NULL, NULL, reason);
  return self;
}

SpwSnapshot *
spw_snapshot_ref (SpwSnapshot *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
snapshot_clear (gpointer data)
{
  SpwSnapshot *self = data;

  g_clear_pointer (&self->time, g_date_time_unref);
  spw_fields_clear (spw_host_fields, &self->host);
  g_ptr_array_unref (self->devices);
  g_ptr_array_unref (self->sharers);
  g_ptr_array_unref (self->slots);
  g_ptr_array_unref (self->spans);
  g_ptr_array_unref (self->servers);
  g_ptr_array_unref (self->models);
  g_ptr_array_unref (self->claims);
  g_ptr_array_unref (self->exits);
  g_ptr_array_unref (self->problems);
}

void
spw_snapshot_unref (SpwSnapshot *self)
{
  g_atomic_rc_box_release_full (self, snapshot_clear);
}

/* The arguments are those of spw_problem_new(). */
void
spw_snapshot_add_problem (SpwSnapshot *self,
                          SpwProblemCode code,
                          const char *source,
                          const char *device,
                          const char *message)
{
  g_ptr_array_add (self->problems, spw_problem_new (code, source, device, message));
}

static gpointer
copy_problem (gconstpointer problem, gpointer user_data)
{
  SpwProblem *copy = g_new0 (SpwProblem, 1);

  spw_fields_merge (spw_problem_fields, copy, problem);
  return copy;
}

/* A new snapshot that shares all of the sealed @self but its list of problems. */
SpwSnapshot *
spw_snapshot_copy_with_problem (const SpwSnapshot *self, SpwProblemCode code, const char *message)
{
  SpwSnapshot *copy = g_atomic_rc_box_new (SpwSnapshot);

  *copy = *self;
  if (copy->time != NULL)
    g_date_time_ref (copy->time);
  spw_host_sample_init (&copy->host);
  spw_host_sample_merge (&copy->host, &self->host);
  g_ptr_array_ref (copy->devices);
  g_ptr_array_ref (copy->sharers);
  g_ptr_array_ref (copy->slots);
  g_ptr_array_ref (copy->spans);
  g_ptr_array_ref (copy->servers);
  g_ptr_array_ref (copy->models);
  g_ptr_array_ref (copy->claims);
  g_ptr_array_ref (copy->exits);
  copy->problems = g_ptr_array_copy (self->problems, copy_problem, NULL);
  spw_snapshot_add_problem (copy, code, NULL, NULL, message);
  return copy;
}

/* The message of the first problem with @code, or NULL. */
const char *
spw_snapshot_find_problem (const SpwSnapshot *self, SpwProblemCode code)
{
  for (guint i = 0; i < self->problems->len; i++)
    {
      const SpwProblem *problem = g_ptr_array_index (self->problems, i);

      if (spw_problem_is (problem, code))
        return problem->message;
    }

  return NULL;
}

/* Whether its processes are an earlier sample's, or not the machine's at all. */
gboolean
spw_snapshot_has_stale_processes (const SpwSnapshot *self)
{
  return spw_snapshot_find_problem (self, SPW_PROBLEM_SLOW_SCAN) != NULL ||
         spw_snapshot_find_problem (self, SPW_PROBLEM_SANDBOX) != NULL ||
         spw_snapshot_get_loss (self) != NULL;
}

/* Whether a driver is still starting, so that a later sample will have more figures. */
gboolean
spw_snapshot_is_starting (const SpwSnapshot *self)
{
  return spw_snapshot_find_problem (self, SPW_PROBLEM_STARTING) != NULL;
}

static gpointer
add_record (GPtrArray *records, const SpwField *fields, gsize size)
{
  gpointer record = g_malloc0 (size);

  spw_fields_init (fields, record);
  g_ptr_array_add (records, record);

  return record;
}

/* This and the next return an all-unknown record, for the caller to fill in. */
SpwServerSample *
spw_snapshot_add_server (SpwSnapshot *self)
{
  return add_record (self->servers, spw_server_fields, sizeof (SpwServerSample));
}

SpwModelSample *
spw_snapshot_add_model (SpwSnapshot *self)
{
  return add_record (self->models, spw_model_fields, sizeof (SpwModelSample));
}

SpwExitSample *
spw_snapshot_add_exit (SpwSnapshot *self)
{
  return add_record (self->exits, spw_exit_fields, sizeof (SpwExitSample));
}

static gboolean
device_has_id (gconstpointer device, gconstpointer id)
{
  return g_strcmp0 (((const SpwDeviceSample *) device)->id, id) == 0;
}

gboolean
spw_snapshot_find_device (const SpwSnapshot *self, const char *id, guint *index)
{
  return g_ptr_array_find_with_equal_func (self->devices, id, device_has_id, index);
}

/* Nullable. */
const SpwServerSample *
spw_snapshot_find_server (const SpwSnapshot *self, const char *url)
{
  for (guint i = 0; i < self->servers->len; i++)
    {
      const SpwServerSample *server = g_ptr_array_index (self->servers, i);

      if (g_strcmp0 (server->url, url) == 0)
        return server;
    }

  return NULL;
}

/* Nullable. */
const SpwModelSample *
spw_snapshot_find_model (const SpwSnapshot *self, const char *server, const char *name)
{
  for (guint i = 0; i < self->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (self->models, i);

      if (g_strcmp0 (model->server, server) == 0 && g_strcmp0 (model->name, name) == 0)
        return model;
    }

  return NULL;
}

/* Its row on the first GPU that has one; NULL if it is no GPU process. */
const SpwProcessSample *
spw_snapshot_find_process (const SpwSnapshot *self, gint64 pid)
{
  const SpwProcessSample *process = NULL;

  for (guint i = 0; process == NULL && i < self->devices->len; i++)
    process = spw_device_sample_find_process (self->devices->pdata[i], pid);

  return process;
}

/* What @pid holds of all GPUs together. */
gint64
spw_snapshot_get_held (const SpwSnapshot *self, gint64 pid)
{
  gint64 held = SPW_UNKNOWN;

  for (guint i = 0; i < self->devices->len; i++)
    {
      const SpwProcessSample *process =
          spw_device_sample_find_process (self->devices->pdata[i], pid);

      if (process != NULL)
        held = spw_size_add (held, spw_device_sample_get_held (self->devices->pdata[i], process));
    }

  return held;
}

/* Whether @self is the next sample after one taken at @previous_s, with none missing in between.
 * A system suspend, a frozen machine or a cut in a recording all make a gap. */
gboolean
spw_snapshot_follows (const SpwSnapshot *self, double previous_s)
{
  double step_s = self->boottime_s - previous_s;
  double longest_s = isnan (self->interval_s) ? 10 : 1.5 * self->interval_s + 1;

  return step_s >= 0 && step_s <= longest_s;
}

/* Why a remote machine is lost, if @self stands in for its real snapshots; else NULL. */
const char *
spw_snapshot_get_loss (const SpwSnapshot *self)
{
  return spw_snapshot_find_problem (self, SPW_PROBLEM_CONNECTION);
}

/* NULL if there is none with @id. */
const SpwDeviceSample *
spw_snapshot_get_device (const SpwSnapshot *self, const char *id)
{
  guint index;

  return spw_snapshot_find_device (self, id, &index) ? self->devices->pdata[index] : NULL;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-snapshot.h"

#include "snapshot/spw-apps.h"
#include "util/spw-text.h"

#define BUSY_PERCENT 10

#define PROCESS(member, type) SPW_FIELD (SpwProcessSample, member, type)
#define DEVICE(member, type) SPW_FIELD (SpwDeviceSample, member, type)

const SpwField spw_process_fields[] = {
  PROCESS (pid, COUNT),
  PROCESS (start_ticks, COUNT),
  PROCESS (name, TEXT),
  PROCESS (label, TEXT),
  PROCESS (label_kind, TEXT),
  PROCESS (app_id, TEXT),
  PROCESS (icon, TEXT),
  PROCESS (unit, TEXT),
  PROCESS (container, TEXT),
  PROCESS (container_name, TEXT),
  PROCESS (worker_of, COUNT),
  PROCESS (uid, COUNT),
  PROCESS (user, TEXT),
  PROCESS (command, TEXT),
  PROCESS (folder, TEXT),
  PROCESS (vram, COUNT),
  PROCESS (vram_is_estimate, FLAG),
  PROCESS (vram_from_server, FLAG),
  PROCESS (vram_shared, COUNT),
  PROCESS (gtt, COUNT),
  PROCESS (gtt_is_estimate, FLAG),
  PROCESS (gtt_shared, COUNT),
  PROCESS (gtt_requested, COUNT),
  PROCESS (spilled, COUNT),
  PROCESS (busy_percent, NUMBER),
  PROCESS (busy_is_estimate, FLAG),
  PROCESS (busy_is_partial, FLAG),
  PROCESS (engines_percent, MEASURES),
  PROCESS (cpu_percent, NUMBER),
  PROCESS (rss, COUNT),
  PROCESS (elapsed_s, COUNT),
  PROCESS (paused, FLAG),
  PROCESS (stale, FLAG),
  { NULL },
};

const SpwField spw_device_fields[] = {
  DEVICE (id, TEXT),
  DEVICE (name, TEXT),
  DEVICE (driver, TEXT),
  DEVICE (driver_version, TEXT),
  DEVICE (pci_id, TEXT),
  DEVICE (kind, TEXT),
  DEVICE (integrated, FLAG),
  DEVICE (inaccessible, FLAG),
  DEVICE (stale, FLAG),
  DEVICE (health, TEXT),
  DEVICE (partitions, COUNT),
  DEVICE (partition_mode, TEXT),
  DEVICE (vram_total, COUNT),
  DEVICE (vram_used, COUNT),
  DEVICE (vram_reserved, COUNT),
  DEVICE (visible_vram_total, COUNT),
  DEVICE (visible_vram_used, COUNT),
  DEVICE (gtt_total, COUNT),
  DEVICE (gtt_used, COUNT),
  DEVICE (use_is_estimate, FLAG),
  DEVICE (compute_requested, COUNT),
  DEVICE (pool, TEXT),
  DEVICE (capacity, COUNT),
  DEVICE (free, COUNT),
  DEVICE (free_is_estimate, FLAG),
  DEVICE (free_basis, TEXT),
  DEVICE (binding_limit, TEXT),
  DEVICE (gtt_setting, TEXT),
  DEVICE (unattributed, COUNT),
  DEVICE (spilled, COUNT),
  DEVICE (busy_percent, NUMBER),
  DEVICE (busy_is_estimate, FLAG),
  DEVICE (mem_busy_percent, NUMBER),
  DEVICE (engines_percent, MEASURES),
  DEVICE (temperatures_c, MEASURES),
  DEVICE (temperature_limits_c, MEASURES),
  DEVICE (power_w, NUMBER),
  DEVICE (power_cap_w, NUMBER),
  DEVICE (fan_rpm, COUNT),
  DEVICE (fan_percent, COUNT),
  DEVICE (core_mhz, COUNT),
  DEVICE (core_max_mhz, COUNT),
  DEVICE (memory_mhz, COUNT),
  DEVICE (memory_max_mhz, COUNT),
  DEVICE (clocks, TEXT),
  DEVICE (performance_level, TEXT),
  DEVICE (throttle, WORDS),
  DEVICE (throttle_reasons, WORDS),
  DEVICE (pcie_lanes, COUNT),
  DEVICE (pcie_max_lanes, COUNT),
  DEVICE (pcie_gts, NUMBER),
  DEVICE (pcie_max_gts, NUMBER),
  DEVICE (pcie_bandwidth, COUNT),
  DEVICE (numa_node, COUNT),
  DEVICE (cpu_affinity, TEXT),
  DEVICE (link_kind, TEXT),
  DEVICE (link_hops, MEASURES),
  { NULL },
};

const SpwField spw_host_fields[] = {
  SPW_FIELD (SpwHostSample, name, TEXT),
  SPW_FIELD (SpwHostSample, cpu_percent, NUMBER),
  SPW_FIELD (SpwHostSample, memory_total, COUNT),
  SPW_FIELD (SpwHostSample, memory_available, COUNT),
  SPW_FIELD (SpwHostSample, memory_reclaimable, COUNT),
  SPW_FIELD (SpwHostSample, uid, COUNT),
  { NULL },
};

const SpwField spw_server_fields[] = {
  SPW_FIELD (SpwServerSample, url, TEXT),
  SPW_FIELD (SpwServerSample, kind, TEXT),
  SPW_FIELD (SpwServerSample, answering, FLAG),
  SPW_FIELD (SpwServerSample, problem, TEXT),
  SPW_FIELD (SpwServerSample, pid, COUNT),
  SPW_FIELD (SpwServerSample, unit, TEXT),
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
  { NULL },
};

const char *
spw_state_to_string (SpwState state)
{
  static const char *const names[] = { "active", "asleep", "stalled", "lost" };

  return names[state];
}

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

SpwDeviceSample *
spw_device_sample_new (void)
{
  SpwDeviceSample *self = g_new0 (SpwDeviceSample, 1);

  spw_fields_init (spw_device_fields, self);
  self->processes = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_process_sample_free);

  return self;
}

void
spw_device_sample_free (SpwDeviceSample *self)
{
  spw_fields_clear (spw_device_fields, self);
  g_clear_pointer (&self->apps, spw_apps_free);
  g_ptr_array_unref (self->processes);
  g_free (self);
}

/* NULL if @pid has no row. */
SpwProcessSample *
spw_device_sample_find_process (const SpwDeviceSample *self, gint64 pid)
{
  for (guint i = self->processes->len; i > 0; i--)
    if (((SpwProcessSample *) self->processes->pdata[i - 1])->pid == pid)
      return g_ptr_array_index (self->processes, i - 1);

  return NULL;
}

/* Returns the row of @pid, which is added if there is none. */
SpwProcessSample *
spw_device_sample_ensure_process (SpwDeviceSample *self, gint64 pid)
{
  SpwProcessSample *process = spw_device_sample_find_process (self, pid);

  if (process != NULL)
    return process;

  process = spw_process_sample_new (pid);
  g_ptr_array_add (self->processes, process);

  return process;
}

/* Copies from @part each reading, of the device and of its processes, that @self lacks. */
void
spw_device_sample_merge (SpwDeviceSample *self, const SpwDeviceSample *part)
{
  spw_fields_merge (spw_device_fields, self, part);
  self->state = MAX (self->state, part->state);

  for (guint i = 0; i < part->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (part->processes, i);

      spw_fields_merge (spw_process_fields, spw_device_sample_ensure_process (self, process->pid),
                        process);
    }
}

gboolean
spw_device_sample_is (const SpwDeviceSample *self, const char *kind)
{
  return g_strcmp0 (self->kind, kind) == 0;
}

/* Whether the capacity is GTT's. Until a pool has been chosen, the larger one counts. */
gboolean
spw_device_sample_works_from_gtt (const SpwDeviceSample *self)
{
  if (self->pool != NULL)
    return self->integrated && g_str_equal (self->pool, SPW_POOL_GTT);

  return self->integrated && self->gtt_total > self->vram_total;
}

/* How much of its capacity the GPU itself uses. */
gint64
spw_device_sample_get_used (const SpwDeviceSample *self)
{
  return spw_device_sample_works_from_gtt (self) ? self->gtt_used : self->vram_used;
}

/* The figure that a process is ranked and drawn by. */
gint64
spw_device_sample_get_held (const SpwDeviceSample *self, const SpwProcessSample *process)
{
  return self->integrated ? spw_size_add (process->vram, process->gtt) : process->vram;
}

/* The GTT that no visible process holds. */
gint64
spw_device_sample_get_unexplained_gtt (const SpwDeviceSample *self)
{
  gint64 held = 0;

  for (guint i = 0; i < self->processes->len; i++)
    held = spw_size_add (held, ((SpwProcessSample *) self->processes->pdata[i])->gtt);

  return spw_size_subtract (self->gtt_used, held);
}

/* Whether @process is at work. Where the driver does not account for all of it, the GPU's load
 * counts. */
gboolean
spw_device_sample_is_worked_by (const SpwDeviceSample *self, const SpwProcessSample *process)
{
  return process->busy_percent >= BUSY_PERCENT ||
         (process->busy_is_partial && self->busy_percent >= BUSY_PERCENT);
}

/* How fit it is for a job that names no GPU: the higher, the better. */
int
spw_device_sample_get_rank (const SpwDeviceSample *self)
{
  if (self->inaccessible)
    return 0;
  if (!spw_device_sample_is (self, "gpu"))
    return 1;

  return self->integrated ? 2 : 3;
}

/* The app that has spilled the most; NULL if none has to speak of. */
const SpwProcessSample *
spw_device_sample_get_most_spilled (const SpwDeviceSample *self)
{
  const SpwProcessSample *worst = NULL;

  for (guint i = 0; self->apps != NULL && i < self->apps->len; i++)
    {
      const SpwProcessSample *app = g_ptr_array_index (self->apps, i);

      if (app->spilled > (worst != NULL ? worst->spilled : 16 * SPW_MIB))
        worst = app;
    }

  return worst;
}

/* The app that holds the most; NULL if no visible process holds anything. */
const SpwProcessSample *
spw_device_sample_get_top_holder (const SpwDeviceSample *self)
{
  const SpwProcessSample *first =
      self->apps != NULL && self->apps->len > 0 ? self->apps->pdata[0] : NULL;

  return first != NULL && spw_device_sample_get_held (self, first) > 0 ? first : NULL;
}

/* The one temperature to show where there is room for one: the chip's own, else the first. */
double
spw_device_sample_get_temperature (const SpwDeviceSample *self)
{
  static const char *const sensors[] = { "edge", "gpu", "chip", "pkg", "gfx", "junction" };

  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    if (!isnan (spw_measures_get (self->temperatures_c, sensors[i])))
      return spw_measures_get (self->temperatures_c, sensors[i]);

  if (spw_measures_count (self->temperatures_c) == 0)
    return NAN;

  return spw_measures_at (self->temperatures_c, 0)->value;
}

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
  self->servers = g_ptr_array_new_with_free_func (server_free);
  self->models = g_ptr_array_new_with_free_func (model_free);
  self->claims = spw_claims_new ();
  self->problems = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_problem_free);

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
  g_ptr_array_unref (self->servers);
  g_ptr_array_unref (self->models);
  g_ptr_array_unref (self->claims);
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

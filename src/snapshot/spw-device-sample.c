/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The readings of one GPU, and what follows from them. */

#include "snapshot/spw-snapshot.h"

#include "snapshot/spw-apps.h"

#define BUSY_PERCENT 10

/* Less is the ticking of a program that waits. */
#define IDLE_PERCENT 1
#define FULL_PERCENT 3

#define DEVICE(member, type) SPW_FIELD (SpwDeviceSample, member, type)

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
  DEVICE (xid, COUNT),
  DEVICE (ecc_errors, COUNT),
  DEVICE (remapped_rows, COUNT),
  DEVICE (partitions, COUNT),
  DEVICE (partition_mode, TEXT),
  DEVICE (exclusive, FLAG),
  DEVICE (occupied, FLAG),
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
  DEVICE (spill_is_estimate, FLAG),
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

const SpwField spw_instance_fields[] = {
  DEVICE (id, TEXT),
  DEVICE (name, TEXT),
  DEVICE (gpu_instance, COUNT),
  DEVICE (capacity, COUNT),
  DEVICE (vram_used, COUNT),
  DEVICE (free, COUNT),
  { NULL },
};

const char *
spw_state_to_string (SpwState state)
{
  static const char *const names[] = { "active", "asleep", "stalled", "lost" };

  return names[state];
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
  g_clear_pointer (&self->instances, g_ptr_array_unref);
  g_clear_pointer (&self->apps, spw_apps_free);
  g_ptr_array_unref (self->processes);
  g_free (self);
}

static void
instance_free (gpointer data)
{
  SpwDeviceSample *instance = data;

  g_clear_pointer (&instance->apps, g_ptr_array_unref);
  spw_device_sample_free (instance);
}

/* Returns a new instance of the card, with nothing known. */
SpwDeviceSample *
spw_device_sample_add_instance (SpwDeviceSample *self)
{
  SpwDeviceSample *instance = spw_device_sample_new ();

  instance->card = self;
  instance->gpu_instance = SPW_UNKNOWN;
  instance->apps = g_ptr_array_new ();
  g_ptr_array_set_free_func (instance->processes, NULL);

  if (self->instances == NULL)
    self->instances = g_ptr_array_new_with_free_func (instance_free);
  g_ptr_array_add (self->instances, instance);
  return instance;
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
  gboolean takes_instances = self->instances == NULL && part->instances != NULL;

  spw_fields_merge (spw_device_fields, self, part);
  self->state = MAX (self->state, part->state);

  for (guint i = 0; takes_instances && i < part->instances->len; i++)
    spw_fields_merge (spw_instance_fields, spw_device_sample_add_instance (self),
                      part->instances->pdata[i]);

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

/* Whether a card has so little free that an ordinary allocation may not fit. */
gboolean
spw_device_sample_is_full (const SpwDeviceSample *self)
{
  return !self->integrated && spw_is_known (self->free) &&
         self->free < CLAMP (self->vram_total / 100 * FULL_PERCENT, 256 * SPW_MIB, SPW_GIB);
}

/* Whether anything is known of RAM that the GPU uses. */
gboolean
spw_device_sample_has_gtt (const SpwDeviceSample *self)
{
  for (guint i = 0; i < self->processes->len; i++)
    if (spw_is_known (((SpwProcessSample *) self->processes->pdata[i])->gtt))
      return TRUE;

  return self->integrated ||
         spw_is_known (MAX (self->spilled, MAX (self->gtt_total, self->gtt_used)));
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
  return self->integrated ? spw_process_sample_get_total (process) : process->vram;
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

/* Where the load of @process is not wholly known, that of the GPU is its upper bound. */
static double
get_most_load (const SpwDeviceSample *self, const SpwProcessSample *process)
{
  return isnan (process->busy_percent) || process->busy_is_partial ? self->busy_percent
                                                                   : process->busy_percent;
}

/* Whether it can be told if @process works. A busy GPU does not tell whose work that is. */
gboolean
spw_device_sample_knows_load_of (const SpwDeviceSample *self, const SpwProcessSample *process)
{
  return !isnan (process->busy_percent) || get_most_load (self, process) < IDLE_PERCENT;
}

/* A load that is not known is no sign of that. */
gboolean
spw_device_sample_is_left_idle_by (const SpwDeviceSample *self, const SpwProcessSample *process)
{
  return !process->stale && get_most_load (self, process) < IDLE_PERCENT &&
         !(process->cpu_percent >= SPW_IDLE_CPU_PERCENT);
}

/* Whether it has a figure of its own for GTT, apart from those of its processes. */
gboolean
spw_device_sample_tells_gtt (const SpwDeviceSample *self)
{
  return spw_is_known (MAX (self->gtt_used, self->gtt_total));
}

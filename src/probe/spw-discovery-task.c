/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-discovery-task.h"

#include "probe/drivers/spw-driver.h"
#include "probe/spw-discovery.h"
#include "probe/spw-file.h"
#include "probe/spw-host.h"
#include "probe/spw-unexplained.h"

/* Walking the PCI bus takes a millisecond. A GPU that has nodes is noticed sooner, by those. */
#define ROUNDS_BETWEEN_WALKS 10

/* What no warning depends on is read this seldom: the nodes, and while lazy the CPU's load. */
#define ROUNDS_BETWEEN_LOOKS 5

#define ROUNDS_BETWEEN_NAMINGS 60

typedef struct
{
  GPtrArray *from_libraries; /* of SpwGpu */
  gboolean is_lazy;
} Input;

typedef struct
{
  char *sysroot;
  guint round;
  char *node_names; /* at the last look */
  GPtrArray *gpus;  /* this and the next are of the last walk */
  char *why_empty;
  guint walk_round;       /* when the next is due */
  GHashTable *seen_bound; /* the ids of the GPUs that have had a driver */
  SpwHostSample host;
  SpwCpuCounter cpu;
} State;

static gboolean
may_hide_spill (const GPtrArray *gpus)
{
  for (guint i = 0; i < gpus->len; i++)
    if (spw_driver_find (gpus->pdata[i])->hides_spill)
      return TRUE;

  return FALSE;
}

static void
update_host (State *self, gboolean is_lazy)
{
  spw_host_read_memory (self->sysroot, &self->host);

  if (!is_lazy || self->round % ROUNDS_BETWEEN_LOOKS == 0 || isnan (self->host.cpu_percent))
    spw_host_read_load (self->sysroot, &self->cpu, &self->host);
  if (self->round % ROUNDS_BETWEEN_NAMINGS == 0)
    spw_host_read_identity (self->sysroot, &self->host);
}

static void
update_gpus (State *self)
{
  g_autofree char *names_before = self->node_names;
  gboolean has_changed;

  self->node_names = spw_discover_node_names (self->sysroot);
  has_changed = names_before != NULL && !g_str_equal (names_before, self->node_names);
  if (!has_changed && self->round < self->walk_round)
    return;

  /* A new GPU's nodes reach /dev a moment after sysfs lists them. */
  self->walk_round = self->round + (has_changed ? 1 : ROUNDS_BETWEEN_WALKS);
  g_clear_pointer (&self->gpus, g_ptr_array_unref);
  g_free (self->why_empty);
  self->gpus = spw_discover_gpus (self->sysroot);
  self->why_empty = self->gpus->len == 0 ? spw_explain_no_gpus (self->sysroot) : NULL;
}

static void
list_gpus (State *self, const GPtrArray *from_libraries, SpwDiscovery *discovery)
{
  g_clear_pointer (&discovery->gpus, g_ptr_array_unref);
  g_clear_pointer (&discovery->bindings, g_array_unref);

  discovery->gpus = spw_gpu_list_new ();
  for (guint i = 0; i < self->gpus->len; i++)
    g_ptr_array_add (discovery->gpus, spw_gpu_ref (self->gpus->pdata[i]));
  for (guint i = 0; i < from_libraries->len; i++)
    if (spw_gpu_list_find (discovery->gpus, ((SpwGpu *) from_libraries->pdata[i])->id) == NULL)
      g_ptr_array_add (discovery->gpus, spw_gpu_ref (from_libraries->pdata[i]));
  discovery->bindings = spw_bindings_read (discovery->gpus, self->seen_bound);
}

/* Whether the GPUs that sysfs listed are seen to be still there. They come first in @discovery. */
static gboolean
are_all_there (const State *self, const SpwDiscovery *discovery)
{
  for (guint i = 0; i < self->gpus->len; i++)
    {
      const SpwGpu *gpu = g_ptr_array_index (self->gpus, i);

      if (g_array_index (discovery->bindings, SpwBinding, i) != SPW_BINDING_BOUND ||
          !g_hash_table_contains (self->seen_bound, gpu->id) ||
          (gpu->card_dir != NULL && !spw_file_exists (gpu->card_dir, ".")))
        return FALSE;
    }

  return discovery->gpus->len > 0;
}

static gpointer
run_discovery (gpointer state, gconstpointer data)
{
  State *self = state;
  const Input *input = data;
  SpwDiscovery *discovery = g_new0 (SpwDiscovery, 1);
  gboolean looks = self->round % ROUNDS_BETWEEN_LOOKS == 0 || self->round >= self->walk_round;

  update_host (self, input->is_lazy);
  spw_host_sample_init (&discovery->host);
  spw_host_sample_merge (&discovery->host, &self->host);

  if (!looks)
    list_gpus (self, input->from_libraries, discovery);
  if (looks || !are_all_there (self, discovery))
    {
      update_gpus (self);
      list_gpus (self, input->from_libraries, discovery);
    }
  if (discovery->gpus->len == 0)
    discovery->why_empty = g_strdup (self->why_empty);
  if (may_hide_spill (discovery->gpus))
    discovery->host.memory_unexplained = spw_unexplained_read_host (self->sysroot);

  self->round++;
  discovery->power = g_array_new (FALSE, FALSE, sizeof (SpwPower));
  for (guint i = 0; i < discovery->gpus->len; i++)
    {
      SpwPower power = spw_power_read (g_ptr_array_index (discovery->gpus, i));

      g_array_append_val (discovery->power, power);
    }

  return discovery;
}

static void
state_free (gpointer state)
{
  State *self = state;

  g_free (self->sysroot);
  g_free (self->node_names);
  spw_fields_clear (spw_host_fields, &self->host);
  g_clear_pointer (&self->gpus, g_ptr_array_unref);
  g_hash_table_unref (self->seen_bound);
  g_free (self->why_empty);
  g_free (self);
}

static void
discovery_free (gpointer result)
{
  SpwDiscovery *discovery = result;

  spw_fields_clear (spw_host_fields, &discovery->host);
  g_ptr_array_unref (discovery->gpus);
  g_array_unref (discovery->power);
  g_array_unref (discovery->bindings);
  g_free (discovery->why_empty);
  g_free (discovery);
}

static void
input_free (gpointer input)
{
  g_ptr_array_unref (((Input *) input)->from_libraries);
  g_free (input);
}

/* The task gives a SpwDiscovery. */
SpwTask *
spw_discovery_task_new (const char *sysroot)
{
  static const SpwTaskType type = { "spw-discovery", run_discovery, state_free, input_free,
                                    discovery_free };
  State *self = g_new0 (State, 1);

  self->sysroot = g_strdup (sysroot);
  spw_host_sample_init (&self->host);
  self->seen_bound = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  return spw_task_new (&type, self);
}

/* Takes @from_libraries, a list of the GPUs that only vendor libraries know. */
void
spw_discovery_task_start (SpwTask *task,
                          GPtrArray *from_libraries,
                          gboolean is_lazy,
                          gint64 patience_us)
{
  spw_task_start (task, g_memdup2 (&(Input){ from_libraries, is_lazy }, sizeof (Input)),
                  patience_us);
}

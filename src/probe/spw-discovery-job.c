/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-discovery-job.h"

#include "probe/spw-discovery.h"
#include "probe/spw-host.h"

/* Walking the PCI bus takes a millisecond. A GPU that has nodes is noticed by those at once. */
#define ROUNDS_BETWEEN_WALKS 10

typedef struct
{
  char *sysroot;
  char *node_names; /* at the last walk, which gave the next two */
  GPtrArray *gpus;
  char *why_empty;
  guint rounds_to_walk;
  GHashTable *seen_bound; /* the ids of the GPUs that have had a driver */
  SpwCpuCounter cpu;
} Surveyor;

static void
update_gpus (Surveyor *self)
{
  g_autofree char *names_before = self->node_names;
  gboolean has_changed;

  self->node_names = spw_discover_node_names (self->sysroot);
  has_changed = names_before != NULL && !g_str_equal (names_before, self->node_names);
  if (!has_changed && self->rounds_to_walk-- > 0)
    return;

  /* A new GPU's nodes reach /dev a moment after sysfs lists them. */
  self->rounds_to_walk = has_changed ? 0 : ROUNDS_BETWEEN_WALKS - 1;
  g_clear_pointer (&self->gpus, g_ptr_array_unref);
  g_free (self->why_empty);
  self->gpus = spw_discover_gpus (self->sysroot);
  self->why_empty = self->gpus->len == 0 ? spw_explain_no_gpus (self->sysroot) : NULL;
}

static gpointer
run_discovery (gpointer state, gconstpointer input)
{
  Surveyor *self = state;
  const GPtrArray *from_libraries = input;
  SpwDiscovery *discovery = g_new0 (SpwDiscovery, 1);

  spw_host_sample_init (&discovery->host);
  spw_host_read (self->sysroot, &self->cpu, &discovery->host);

  update_gpus (self);
  discovery->gpus = spw_gpu_list_new ();
  for (guint i = 0; i < self->gpus->len; i++)
    g_ptr_array_add (discovery->gpus, spw_gpu_ref (self->gpus->pdata[i]));
  for (guint i = 0; i < from_libraries->len; i++)
    if (spw_gpu_list_find (discovery->gpus, ((SpwGpu *) from_libraries->pdata[i])->id) == NULL)
      g_ptr_array_add (discovery->gpus, spw_gpu_ref (from_libraries->pdata[i]));
  if (discovery->gpus->len == 0)
    discovery->why_empty = g_strdup (self->why_empty);

  discovery->bindings = spw_bindings_read (discovery->gpus, self->seen_bound);
  discovery->power = g_array_new (FALSE, FALSE, sizeof (SpwPower));
  for (guint i = 0; i < discovery->gpus->len; i++)
    {
      SpwPower power = spw_power_read (g_ptr_array_index (discovery->gpus, i));

      g_array_append_val (discovery->power, power);
    }

  return discovery;
}

static void
surveyor_free (gpointer state)
{
  Surveyor *self = state;

  g_free (self->sysroot);
  g_free (self->node_names);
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

static gboolean
equal_lists (gconstpointer a, gconstpointer b)
{
  const GPtrArray *first = a, *second = b;

  for (guint i = 0; i < MIN (first->len, second->len); i++)
    if (!spw_gpu_equal (first->pdata[i], second->pdata[i]))
      return FALSE;

  return first->len == second->len;
}

/* Whether the same GPUs may be read in the same way. */
static gboolean
equal_discoveries (gconstpointer a, gconstpointer b)
{
  const SpwDiscovery *first = a, *second = b;

  if (!equal_lists (first->gpus, second->gpus))
    return FALSE;

  for (guint i = 0; i < first->gpus->len; i++)
    {
      const SpwPower *power = &g_array_index (first->power, SpwPower, i);
      const SpwPower *other = &g_array_index (second->power, SpwPower, i);

      if (power->asleep != other->asleep || power->may_sleep != other->may_sleep ||
          g_array_index (first->bindings, SpwBinding, i) !=
              g_array_index (second->bindings, SpwBinding, i))
        return FALSE;
    }

  return TRUE;
}

/* The job takes a list of the GPUs that only vendor libraries know, and gives a SpwDiscovery. */
SpwJob *
spw_discovery_job_new (const char *sysroot)
{
  static const SpwJobType type = {
    "spw-discovery", run_discovery, surveyor_free,     (GDestroyNotify) g_ptr_array_unref,
    discovery_free,  equal_lists,   equal_discoveries,
  };
  Surveyor *self = g_new0 (Surveyor, 1);

  self->sysroot = g_strdup (sysroot);
  self->seen_bound = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  return spw_job_new (&type, self);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-survey.h"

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
run_survey (gpointer state, gconstpointer input)
{
  Surveyor *self = state;
  const GPtrArray *from_libraries = input;
  SpwSurvey *survey = g_new0 (SpwSurvey, 1);

  spw_host_sample_init (&survey->host);
  spw_host_read (self->sysroot, &self->cpu, &survey->host);

  update_gpus (self);
  survey->gpus = spw_gpu_list_new ();
  for (guint i = 0; i < self->gpus->len; i++)
    g_ptr_array_add (survey->gpus, spw_gpu_ref (self->gpus->pdata[i]));
  for (guint i = 0; i < from_libraries->len; i++)
    if (spw_gpu_list_find (survey->gpus, ((SpwGpu *) from_libraries->pdata[i])->id) == NULL)
      g_ptr_array_add (survey->gpus, spw_gpu_ref (from_libraries->pdata[i]));
  if (survey->gpus->len == 0)
    survey->why_empty = g_strdup (self->why_empty);

  survey->bindings = spw_bindings_read (survey->gpus, self->seen_bound);
  survey->power = g_array_new (FALSE, FALSE, sizeof (SpwPower));
  for (guint i = 0; i < survey->gpus->len; i++)
    {
      SpwPower power = spw_power_read (g_ptr_array_index (survey->gpus, i));

      g_array_append_val (survey->power, power);
    }

  return survey;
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
survey_free (gpointer result)
{
  SpwSurvey *survey = result;

  spw_fields_clear (spw_host_fields, &survey->host);
  g_ptr_array_unref (survey->gpus);
  g_array_unref (survey->power);
  g_array_unref (survey->bindings);
  g_free (survey->why_empty);
  g_free (survey);
}

/* The job takes a list of the GPUs that only vendor libraries know, and gives a SpwSurvey. */
SpwJob *
spw_survey_job_new (const char *sysroot)
{
  static const SpwJobType type = { "spw-survey", run_survey, surveyor_free,
                                   (GDestroyNotify) g_ptr_array_unref, survey_free };
  Surveyor *self = g_new0 (Surveyor, 1);

  self->sysroot = g_strdup (sysroot);
  self->seen_bound = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  return spw_job_new (&type, self);
}

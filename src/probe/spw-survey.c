/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-survey.h"

#include "probe/spw-discovery.h"
#include "probe/spw-host.h"

typedef struct
{
  char *sysroot;
  SpwCpuCounter cpu;
} Surveyor;

static gpointer
run_survey (gpointer state, gconstpointer input)
{
  Surveyor *self = state;
  const GPtrArray *from_libraries = input;
  SpwSurvey *survey = g_new0 (SpwSurvey, 1);

  spw_host_sample_init (&survey->host);
  spw_host_read (self->sysroot, &self->cpu, &survey->host);

  survey->gpus = spw_discover_gpus (self->sysroot);
  for (guint i = 0; i < from_libraries->len; i++)
    if (spw_gpu_list_find (survey->gpus, ((SpwGpu *) from_libraries->pdata[i])->id) == NULL)
      g_ptr_array_add (survey->gpus, spw_gpu_ref (from_libraries->pdata[i]));
  if (survey->gpus->len == 0)
    survey->why_empty = spw_explain_no_gpus (self->sysroot);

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
  g_free (self);
}

static void
survey_free (gpointer result)
{
  SpwSurvey *survey = result;

  spw_fields_clear (spw_host_fields, &survey->host);
  g_ptr_array_unref (survey->gpus);
  g_array_unref (survey->power);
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

  return spw_job_new (&type, self);
}

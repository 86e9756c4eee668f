/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "snapshot/wording/spw-trouble-phrases.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/spw-format.h"
#include "base/spw-text.h"
#include "snapshot/spw-apps.h"
#include "snapshot/wording/spw-model-phrases.h"
#include "snapshot/wording/spw-phrases.h"

/* Of a name on a button. */
#define SHORT_NAME_BYTES 48

/* Lower ids are the system's accounts. */
#define FIRST_PERSON_UID 1000

/* Finds whether another app has the label of @process: one of another user's, or of the same. */
static void
find_namesakes (const SpwSnapshot *snapshot,
                const SpwProcessSample *process,
                gboolean *of_other_user,
                gboolean *of_same_user)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const GPtrArray *apps = ((SpwDeviceSample *) snapshot->devices->pdata[i])->apps;

      for (guint j = 0; j < apps->len; j++)
        {
          const SpwProcessSample *app = g_ptr_array_index (apps, j);

          if (g_str_equal (app->label, process->label) && !spw_app_equal (app, process))
            *(app->uid == process->uid ? of_same_user : of_other_user) = TRUE;
        }
    }
}

/* @label with what tells @process from its namesakes, and its owner if that is another person. */
static char *
qualify (const char *label, const SpwSnapshot *snapshot, const SpwProcessSample *process)
{
  g_autoptr (GString) notes = g_string_new (NULL);
  gboolean needs_user = FALSE, needs_pid = FALSE;

  find_namesakes (snapshot, process, &needs_user, &needs_pid);
  if (process->user != NULL && (needs_user || (process->uid >= FIRST_PERSON_UID &&
                                               !spw_app_is_own (process, &snapshot->host))))
    g_string_append_printf (notes, ", %s", process->user);
  if (needs_pid || (needs_user && process->user == NULL))
    g_string_append_printf (notes, ", PID %" G_GINT64_FORMAT, process->pid);

  return notes->len > 0 ? g_strdup_printf ("%s (%s)", label, notes->str + 2) : g_strdup (label);
}

/* "train.py", or where that is not enough "train.py (alice)". */
char *
spw_describe_process (const SpwSnapshot *snapshot, const SpwProcessSample *process)
{
  return qualify (process->label, snapshot, process);
}

/* "Blender holds 3.1 GiB."; NULL if no holder is known. */
char *
spw_describe_top_holder (const SpwSnapshot *snapshot, const SpwDeviceSample *device)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  gint64 held = holder != NULL ? spw_device_sample_get_held (device, holder) : 0;
  g_autofree char *size = spw_format_size (held);
  g_autofree char *rest = spw_format_size (device->unattributed);
  g_autofree char *name = NULL;

  if (holder == NULL && device->unattributed > 0)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("No visible process explains the %s in use."), rest);
  if (holder == NULL)
    return NULL;

  name = spw_describe_process (snapshot, holder);
  if (device->unattributed > held)
    /* Translators: a program's name and two sizes */
    return g_strdup_printf (_ ("%s holds %s, and %s is unattributed."), name, size, rest);

  /* Translators: a program's name and a size */
  return g_strdup_printf (_ ("%s holds %s."), name, size);
}

/* The nullable @culprit has been named in the sentence before. */
static char *
describe_spill (const SpwSnapshot *snapshot,
                const SpwDeviceSample *device,
                const SpwProcessSample *culprit)
{
  const SpwProcessSample *worst = spw_device_sample_get_most_spilled (device);
  g_autofree char *size = NULL, *name = NULL;

  if (worst == NULL && !device->spill_is_estimate)
    return g_strdup (_ ("GPU memory has overflowed into RAM."));

  size = spw_format_estimate (spw_format_size (worst != NULL ? worst->spilled : device->spilled),
                              device->spill_is_estimate);
  if (worst == NULL)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("%s of GPU memory seems to have spilled to RAM."), size);
  if (culprit != NULL && culprit->app == worst)
    /* Translators: %s is a size; “it” is a program that has just been named */
    return g_strdup_printf (_ ("%s of it has spilled to RAM."), size);

  name = spw_describe_process (snapshot, worst);

  /* Translators: a size and a program's name */
  return g_strdup_printf (_ ("%s of %s has spilled to RAM."), size, name);
}

/* Growth counts GTT, so that is named wherever a culprit would seem to hold less than it took. */
static char *
describe_held (const SpwDeviceSample *device, const SpwCulprit *culprit)
{
  const SpwProcessSample *app = culprit->process->app;
  gint64 held = spw_device_sample_get_held (device, app);
  g_autofree char *size = spw_format_size (held), *gtt = spw_format_size (app->gtt);

  if (device->integrated || culprit->grew <= held || app->gtt <= 0)
    return g_steal_pointer (&size);

  /* Translators: two sizes, which follow “holds” */
  return g_strdup_printf (_ ("%s of VRAM and %s of RAM"), size, gtt);
}

/* NULL if there is none, or if the sentence on the top holder says that most is out of sight. */
char *
spw_describe_culprit (const SpwSnapshot *snapshot,
                      const SpwDeviceSample *device,
                      const SpwDeviceVerdict *verdict)
{
  const SpwCulprit *culprit = &verdict->culprit;
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  g_autofree char *size = spw_format_size (culprit->grew);
  g_autofree char *name = NULL;

  if (culprit->process != NULL)
    {
      g_autofree char *held = describe_held (device, culprit);

      name = spw_describe_process (snapshot, culprit->process);
      if (culprit->process->app == holder && verdict->severity != SPW_SEVERITY_SPILL)
        /* Translators: a program's name and two sizes */
        return g_strdup_printf (_ ("%s grew by %s and holds %s."), name, size, held);

      /* Translators: a program's name and a size */
      return g_strdup_printf (_ ("%s grew by %s."), name, size);
    }

  if (culprit->grew == 0 || holder == NULL ||
      device->unattributed > spw_device_sample_get_held (device, holder))
    return NULL;

  /* Translators: %s is a size */
  return g_strdup_printf (_ ("Something that cannot be seen grew by %s."), size);
}

/* In round figures, which also keeps it from ticking. @recent_culprit is nullable. */
char *
spw_describe_forecast (const SpwSnapshot *snapshot,
                       double full_in_s,
                       const SpwProcessSample *recent_culprit)
{
  double step_s = full_in_s < 55 ? 5 : 60;
  g_autofree char *time = NULL, *name = NULL;

  if (!(full_in_s > 0))
    return NULL;

  if (full_in_s < 5)
    step_s = 1;
  time = spw_format_duration (llround (fmax (round (full_in_s / step_s), 1) * step_s));
  if (recent_culprit == NULL)
    /* Translators: %s is a duration, such as “40 s” */
    return g_strdup_printf (_ ("Full in about %s."), time);

  name = spw_describe_process (snapshot, recent_culprit);

  /* Translators: a duration, such as “40 s”, and a program's name */
  return g_strdup_printf (_ ("Full in about %s: %s is growing."), time, name);
}

char *
spw_describe_offload (const SpwModelSample *model)
{
  g_autofree char *share = spw_format_percent (model->on_cpu_percent);

  /* Translators: a model's name and a percentage */
  return g_strdup_printf (_ ("%s did not fit: %s of it runs on the CPU, which is far slower."),
                          model->name, share);
}

/* Takes @sentence, which is nullable. */
static void
take_sentence (GString *text, char *sentence)
{
  if (sentence != NULL)
    g_string_append_printf (text, "%s%s", text->len > 0 ? " " : "", sentence);
  g_free (sentence);
}

/* Whether a model that did not fit explains all of the trouble. */
static gboolean
is_only_offload (const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *culprit = spw_device_verdict_get_current_culprit (verdict)->process;

  return verdict->offloaded != NULL && verdict->severity != SPW_SEVERITY_SPILL &&
         !verdict->is_ram_at_risk && culprit != NULL &&
         spw_model_sample_is_run_by (verdict->offloaded, culprit);
}

/* What is wrong or about to be, with the culprit first; NULL while all is well. */
char *
spw_describe_trouble (const SpwSnapshot *snapshot,
                      const SpwDeviceSample *device,
                      const SpwDeviceVerdict *verdict)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const SpwProcessSample *culprit = verdict->culprit.process,
                         *recent_culprit = verdict->recent_culprit.process;
  gboolean is_calm = verdict->severity == SPW_SEVERITY_NONE;

  if (is_only_offload (verdict))
    return spw_describe_offload (verdict->offloaded);

  if (verdict->is_ram_at_risk)
    g_string_append (text, _ ("RAM is running out."));
  if (!is_calm || (verdict->is_filling && !(verdict->full_in_s > 0)))
    take_sentence (text, spw_describe_culprit (snapshot, device, verdict));

  if (verdict->severity == SPW_SEVERITY_SPILL)
    take_sentence (text, describe_spill (snapshot, device, culprit));
  else if (!is_calm &&
           (culprit == NULL || culprit->app != spw_device_sample_get_top_holder (device)))
    take_sentence (text, spw_describe_top_holder (snapshot, device));

  take_sentence (
      text, spw_describe_forecast (snapshot, verdict->full_in_s,
                                   is_calm || recent_culprit != culprit ? recent_culprit : NULL));
  if (verdict->offloaded != NULL)
    take_sentence (text, spw_describe_offload (verdict->offloaded));

  return text->len > 0 ? g_strdup (text->str) : NULL;
}

/* "Ending train.py would free 10.0 GiB."; NULL if nothing is on offer. */
char *
spw_describe_offer (const SpwSnapshot *snapshot, const SpwOffer *offer)
{
  g_autofree char *size = NULL, *name = NULL;

  if (offer->kind == SPW_REMEDY_NONE)
    return NULL;

  size = spw_format_size (offer->size);
  if (offer->kind == SPW_REMEDY_UNLOAD)
    /* Translators: a model's name and a size */
    return g_strdup_printf (_ ("Unloading %s would free %s."), offer->model->name, size);

  name = spw_describe_process (snapshot, offer->process);
  if (offer->kind == SPW_REMEDY_PAUSE)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("Pausing %s would stop its growth, but free nothing."), name);

  /* Translators: a program's name and a size */
  return g_strdup_printf (_ ("Ending %s would free %s."), name, size);
}

/* "End train.py (10.0 GiB)…", for a button or a menu item; NULL if nothing is on offer. The
 * size is what it frees, so a pause has none. */
char *
spw_label_offer (const SpwSnapshot *snapshot, const SpwOffer *offer)
{
  g_autofree char *size = NULL, *label = NULL, *name = NULL;

  if (offer->kind == SPW_REMEDY_NONE || offer->kind == SPW_REMEDY_PAUSE)
    return spw_label_offer_briefly (snapshot, offer);

  size = spw_format_size (offer->size);
  label = spw_text_clean (offer->model != NULL ? offer->model->name : offer->process->label,
                          SHORT_NAME_BYTES);
  if (offer->kind == SPW_REMEDY_UNLOAD)
    /* Translators: a model's name and its size */
    return g_strdup_printf (_ ("Unload %s (%s)"), label, size);

  name = qualify (label, snapshot, offer->process);

  /* Translators: a program's name and its size. A question follows. */
  return g_strdup_printf (_ ("End %s (%s)…"), name, size);
}

/* "End train.py…": the same without its size. */
char *
spw_label_offer_briefly (const SpwSnapshot *snapshot, const SpwOffer *offer)
{
  g_autofree char *label = NULL, *name = NULL;

  if (offer->kind == SPW_REMEDY_NONE)
    return NULL;
  if (offer->kind == SPW_REMEDY_UNLOAD)
    return spw_describe_unloading (offer->model);

  label = spw_text_clean (offer->process->label, SHORT_NAME_BYTES);
  name = qualify (label, snapshot, offer->process);
  if (offer->kind == SPW_REMEDY_PAUSE)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("Pause %s"), name);

  /* Translators: %s is a program's name. A question follows. */
  return g_strdup_printf (_ ("End %s…"), name);
}

/* "Radeon RX 7600 XT is low on memory". With no severity, it is about to be. */
char *
spw_describe_severity (const char *gpu_name, SpwSeverity severity, gboolean is_benign)
{
  if (is_benign && severity == SPW_SEVERITY_CRITICAL)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s is full"), gpu_name);
  if (is_benign && severity == SPW_SEVERITY_LOW)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s is nearly full"), gpu_name);
  if (severity == SPW_SEVERITY_SPILL)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s is spilling into RAM"), gpu_name);
  if (severity == SPW_SEVERITY_CRITICAL)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s is critically low on memory"), gpu_name);
  if (severity == SPW_SEVERITY_LOW)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s is low on memory"), gpu_name);

  /* Translators: %s is the name of a GPU */
  return g_strdup_printf (_ ("%s is about to run out of memory"), gpu_name);
}

/* "1.0 GiB free. Blender holds 14.0 GiB. Ending Blender would free 14.0 GiB." */
char *
spw_describe_situation (const SpwSnapshot *snapshot,
                        const SpwDeviceSample *device,
                        const SpwDeviceVerdict *verdict)
{
  g_autofree char *free_text = spw_describe_free (device);
  g_autofree char *ram = spw_describe_ram (snapshot, device, verdict);
  g_autofree char *figures = g_strjoin (", ", free_text, ram, NULL);
  g_autoptr (GString) rest = g_string_new (NULL);

  take_sentence (rest, spw_describe_trouble (snapshot, device, verdict));
  take_sentence (rest, spw_describe_offer (snapshot, &verdict->offer));

  /* Translators: two sentences, of which the first lacks its full stop */
  return g_strchomp (g_strdup_printf (_ ("%s. %s"), figures, rest->str));
}

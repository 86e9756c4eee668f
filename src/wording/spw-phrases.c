/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wording/spw-phrases.h"

#include <glib/gi18n.h>

#include "snapshot/spw-apps.h"
#include "util/spw-format.h"

/* NULL for an active device. */
static const char *
describe_state (SpwState state)
{
  static const char *const words[] = {
    /* Translators: the state of a GPU that has powered down */
    [SPW_STATE_ASLEEP] = N_ ("Asleep"),
    [SPW_STATE_STALLED] = N_ ("Not answering"),
    /* Translators: the state of a GPU that has dropped off the bus */
    [SPW_STATE_LOST] = N_ ("Lost"),
  };

  return state != SPW_STATE_ACTIVE ? _ (words[state]) : NULL;
}

/* "3.2 GiB free" */
char *
spw_describe_free (const SpwDeviceSample *device)
{
  g_autofree char *size = spw_format_size (device->free);

  if (!spw_is_known (device->free))
    return g_strdup (_ ("Free memory unknown"));
  if (device->free_is_estimate)
    /* Translators: %s is a size, such as “3.2 GiB” */
    return g_strdup_printf (_ ("About %s free"), size);

  /* Translators: %s is a size, such as “3.2 GiB” */
  return g_strdup_printf (_ ("%s free"), size);
}

/* Whether an integrated GPU's free memory is in the other pool than the one that is its capacity.
 */
static gboolean
spans_both_pools (const SpwDeviceSample *device)
{
  gboolean has_room_in_gtt = g_strcmp0 (device->binding_limit, SPW_POOL_CARVE_OUT) != 0;

  return device->binding_limit != NULL &&
         has_room_in_gtt != spw_device_sample_works_from_gtt (device);
}

/* "12.8 of 16.0 GiB used"; NULL if that is unknown. */
char *
spw_describe_used (const SpwDeviceSample *device)
{
  gint64 used = spw_device_sample_get_used (device);
  g_autofree char *share = NULL;

  if (!spw_is_known (used))
    return NULL;

  if (spans_both_pools (device))
    {
      share = spw_format_size (spw_size_add (device->vram_used, device->gtt_used));
      /* Translators: %s is a size. The pools are an integrated GPU’s carve-out and GTT. */
      return g_strdup_printf (_ ("%s used in both pools"), share);
    }

  share = spw_format_size_of (used, device->capacity);
  /* Translators: %s is a share, such as “12.8 of 16.0 GiB” */
  return g_strdup_printf (_ ("%s used"), share);
}

/* The verdict in a word or three. Trouble with memory goes before the device's state. */
const char *
spw_describe_condition (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  if (verdict->spill == SPW_SPILL_SPILLING)
    /* Translators: GPU memory is overflowing into system RAM */
    return _ ("Spilling");
  if (verdict->level == SPW_LEVEL_CRITICAL)
    return _ ("Critical");
  if (verdict->level == SPW_LEVEL_LOW)
    /* Translators: little GPU memory is free */
    return _ ("Low");
  if (device->state != SPW_STATE_ACTIVE)
    return describe_state (device->state);
  if (verdict->level == SPW_LEVEL_UNKNOWN)
    return _ ("Unknown");
  if (verdict->hardly_used && device->free < verdict->low)
    return _ ("Hardly in use");

  return _ ("Plenty of room");
}

/* "Blender holds 3.1 GiB."; NULL if no holder is known. */
char *
spw_describe_top_holder (const SpwDeviceSample *device)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  gint64 held = holder != NULL ? spw_device_sample_get_held (device, holder) : 0;
  g_autofree char *size = spw_format_size (held);
  g_autofree char *rest = spw_format_size (device->unattributed);

  if (holder == NULL && device->unattributed > 0)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("No visible process explains the %s in use."), rest);
  if (holder == NULL)
    return NULL;
  if (device->unattributed > held)
    /* Translators: a program's name and two sizes */
    return g_strdup_printf (_ ("%s holds %s, and %s is unattributed."), holder->label, size, rest);

  /* Translators: a program's name and a size */
  return g_strdup_printf (_ ("%s holds %s."), holder->label, size);
}

/* NULL if none has spilled to speak of. */
static const SpwProcessSample *
find_most_spilled (const SpwDeviceSample *device)
{
  const SpwProcessSample *worst = NULL;

  for (guint i = 0; i < device->apps->len; i++)
    {
      const SpwProcessSample *app = g_ptr_array_index (device->apps, i);

      if (app->spilled > (worst != NULL ? worst->spilled : 16 * SPW_MIB))
        worst = app;
    }

  return worst;
}

static char *
describe_spill (const SpwDeviceSample *device)
{
  const SpwProcessSample *worst = find_most_spilled (device);
  g_autofree char *size = NULL;

  if (worst == NULL)
    return g_strdup (_ ("GPU memory has overflowed into RAM."));

  size = spw_format_size (worst->spilled);

  /* Translators: a size and a program's name */
  return g_strdup_printf (_ ("%s of %s has spilled to RAM."), size, worst->label);
}

static const char *
find_grower_label (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *grower = spw_device_sample_find_process (device, verdict->grower.pid);

  return grower != NULL ? grower->label : NULL;
}

static char *
describe_culprit (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const char *label = find_grower_label (device, verdict);
  g_autofree char *size = spw_format_size (verdict->grower.growth);

  /* Translators: a program's name and a size */
  return label != NULL ? g_strdup_printf (_ ("%s grew by %s just before."), label, size) : NULL;
}

/* In round figures, which also keeps it from ticking. */
static char *
describe_forecast (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  double step_s = verdict->full_in_s < 55 ? 5 : 60;
  const char *label = find_grower_label (device, verdict);
  g_autofree char *time = NULL;

  if (!(verdict->full_in_s > 0))
    return NULL;

  time = spw_format_duration (llround (fmax (round (verdict->full_in_s / step_s), 1) * step_s));
  if (label == NULL)
    /* Translators: %s is a duration, such as “40 s” */
    return g_strdup_printf (_ ("Full in about %s."), time);

  /* Translators: a duration, such as “40 s”, and a program's name */
  return g_strdup_printf (_ ("Full in about %s: %s is growing."), time, label);
}

/* What is wrong or about to be, and who is behind it; NULL while all is well. */
char *
spw_describe_trouble (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  gboolean is_spilling = verdict->severity == SPW_SEVERITY_SPILL;
  g_autofree char *first = NULL;
  g_autofree char *second =
      is_spilling ? describe_culprit (device, verdict) : describe_forecast (device, verdict);

  if (verdict->severity != SPW_SEVERITY_NONE)
    first = is_spilling ? describe_spill (device) : spw_describe_top_holder (device);

  return first != NULL ? g_strjoin (" ", first, second, NULL) : g_steal_pointer (&second);
}

/* The model to offer beside that sentence: the one that has spilled, else the largest on the GPU.
 * NULL while all is well, or if none can be unloaded. */
const SpwModelSample *
spw_suggest_unload (const SpwSnapshot *snapshot,
                    const SpwDeviceSample *device,
                    const SpwDeviceVerdict *verdict)
{
  const SpwModelSample *model = NULL;

  if (verdict->severity == SPW_SEVERITY_NONE || snapshot->models->len == 0)
    return NULL;

  if (find_most_spilled (device) != NULL)
    model = spw_app_find_model (find_most_spilled (device), snapshot);
  for (guint i = 0; model == NULL && i < device->apps->len; i++)
    if (spw_device_sample_get_held (device, device->apps->pdata[i]) > 0)
      model = spw_app_find_model (device->apps->pdata[i], snapshot);

  return model;
}

/* "+1.4 GiB since qwen3-14b loaded"; NULL if GTT has hardly moved. */
char *
spw_describe_gtt_move (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  g_autofree char *change =
      fabs (verdict->gtt_moved) >= 16 * SPW_MIB ? spw_format_change (verdict->gtt_moved) : NULL;

  if (holder == NULL || change == NULL)
    return NULL;
  if (!verdict->saw_holder_load)
    /* Translators: %s is a change in size, such as “+1.4 GiB” */
    return g_strdup_printf (_ ("%s since watching began"), change);

  /* Translators: a change in size, such as “+1.4 GiB”, and a program's name */
  return g_strdup_printf (_ ("%s since %s loaded"), change, holder->label);
}

/* A cell of the topology matrix. */
char *
spw_describe_link (const SpwDeviceSample *from, const SpwDeviceSample *to)
{
  double hops = spw_measures_get (from->link_hops, to->id);

  if (from == to)
    return g_strdup ("×");
  if (isnan (hops) || from->link_kind == NULL)
    return g_strdup (SPW_DASH);

  return hops > 1 ? g_strdup_printf ("%s/%.0f", from->link_kind, hops) : g_strdup (from->link_kind);
}

const char *
spw_describe_link_legend (void)
{
  return _ (
      "A cross marks the GPU itself, and a dash that no link is known. A number behind a link counts its hops.");
}

/* The message of SPW_PROBLEM_STARTING. */
const char *
spw_describe_driver_start (void)
{
  return _ ("The driver is starting, which can take a few seconds for each GPU. Figures follow.");
}

/* The problems of the whole machine and of one device, a line each; NULL if there are none. Those
 * of servers are told with their models. */
char *
spw_describe_problems (const SpwSnapshot *snapshot, const char *device_id)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < snapshot->problems->len; i++)
    {
      const SpwProblem *problem = g_ptr_array_index (snapshot->problems, i);

      if ((problem->device == NULL || g_strcmp0 (problem->device, device_id) == 0) &&
          strstr (text->str, problem->message) == NULL &&
          !spw_problem_is (problem, SPW_PROBLEM_SERVER))
        g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", problem->message);
    }

  return text->len > 0 ? g_strdup (text->str) : NULL;
}

/* "Radeon RX 7600 XT is low on memory", for any severity but none. */
char *
spw_describe_severity (const char *gpu_name, SpwSeverity severity)
{
  if (severity == SPW_SEVERITY_SPILL)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s is spilling into RAM"), gpu_name);
  if (severity == SPW_SEVERITY_CRITICAL)
    /* Translators: %s is the name of a GPU */
    return g_strdup_printf (_ ("%s is critically low on memory"), gpu_name);

  /* Translators: %s is the name of a GPU */
  return g_strdup_printf (_ ("%s is low on memory"), gpu_name);
}

/* "1.0 GiB free. Blender holds 14.0 GiB." */
char *
spw_describe_situation (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  g_autofree char *free_text = spw_describe_free (device);
  g_autofree char *trouble = spw_describe_trouble (device, verdict);

  /* Translators: two sentences, of which the first lacks its full stop */
  return g_strchomp (g_strdup_printf (_ ("%s. %s"), free_text, trouble != NULL ? trouble : ""));
}

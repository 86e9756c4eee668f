/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "snapshot/wording/spw-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "snapshot/spw-slots.h"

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

/* @text, with a remark if the figures that it is about are stale. */
char *
spw_mark_if_stale (const char *text, gboolean is_stale)
{
  /* Translators: the figures of a process or a GPU have not been read again */
  return is_stale ? g_strdup_printf ("%s (%s)", text, _ ("out of date")) : g_strdup (text);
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
  g_autofree char *text = NULL;

  if (!spw_is_known (used))
    return NULL;

  if (spans_both_pools (device))
    {
      share = spw_format_size (spw_size_add (device->vram_used, device->gtt_used));
      /* Translators: %s is a size. The pools are an integrated GPU’s carve-out and RAM. */
      text = g_strdup_printf (_ ("%s used in both pools"), share);
    }
  else
    {
      share = spw_format_size_of (used, device->capacity);
      /* Translators: %s is a share, such as “12.8 of 16.0 GiB” */
      text = g_strdup_printf (_ ("%s used"), share);
    }

  return spw_mark_if_stale (text, device->stale);
}

/* The verdict in a word or three. Trouble with memory goes before the device's state. */
const char *
spw_describe_condition (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  if (verdict->spill == SPW_SPILL_SPILLING)
    /* Translators: GPU memory is overflowing into system RAM */
    return _ ("Spilling");
  if (verdict->is_benign && verdict->level >= SPW_LEVEL_LOW)
    /* Translators: both are said of a GPU's memory, where that does no harm */
    return verdict->level == SPW_LEVEL_CRITICAL ? _ ("Full") : _ ("Nearly full");
  if (verdict->level == SPW_LEVEL_CRITICAL)
    return _ ("Critical");
  if (verdict->level == SPW_LEVEL_LOW)
    /* Translators: little GPU memory is free */
    return _ ("Low");
  if (verdict->is_filling)
    /* Translators: GPU memory will soon be full */
    return _ ("Filling up");
  if (verdict->offloaded != NULL)
    /* Translators: a model did not fit into GPU memory */
    return _ ("Partly on the CPU");
  if (device->state != SPW_STATE_ACTIVE)
    return describe_state (device->state);
  if (verdict->level == SPW_LEVEL_UNKNOWN)
    return _ ("Unknown");
  if (verdict->hardly_used && device->free < verdict->low)
    return _ ("Hardly in use");

  return _ ("Plenty of room");
}

/* "+1.4 GiB since qwen3-14b loaded"; NULL unless a load was seen, and GTT has grown since. */
char *
spw_describe_gtt_move (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *holder = spw_device_sample_get_top_holder (device);
  g_autofree char *change = NULL;

  if (holder == NULL || !verdict->saw_holder_load || !(verdict->gtt_moved >= SPW_NOTABLE_GROWTH))
    return NULL;

  change = spw_format_change (verdict->gtt_moved);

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

/* "3.1 of 32.0 GiB of RAM available"; NULL unless the GPU is eating into that. */
char *
spw_describe_ram (const SpwSnapshot *snapshot,
                  const SpwDeviceSample *device,
                  const SpwDeviceVerdict *verdict)
{
  gint64 room = spw_host_sample_get_room (&snapshot->host), ram = snapshot->host.memory_total;
  g_autofree char *share = NULL;

  if (!spw_is_known (MIN (room, ram)) || (verdict->spill != SPW_SPILL_SPILLING &&
                                          !(device->integrated && device->gtt_used > ram / 10)))
    return NULL;

  share = spw_format_size_of (room, ram);

  /* Translators: %s is a share, such as “3.1 of 32.0 GiB” */
  return g_strdup_printf (_ ("%s of RAM available"), share);
}

/* The GPU's name, with its number if another has the same. */
char *
spw_describe_gpu (const SpwSnapshot *snapshot, const SpwDeviceSample *device)
{
  guint index = 0, n_namesakes = 0;

  for (guint i = 0; i < snapshot->devices->len; i++)
    n_namesakes +=
        g_str_equal (((SpwDeviceSample *) snapshot->devices->pdata[i])->name, device->name);

  if (n_namesakes < 2 || !spw_snapshot_find_device (snapshot, device->id, &index))
    return g_strdup (device->name);

  /* Translators: a GPU's name and its number */
  return g_strdup_printf (_ ("%s (GPU %u)"), device->name, index);
}

/* "GPU 0 (Radeon RX 7600 XT)" */
char *
spw_describe_slot (const SpwSnapshot *snapshot, const SpwDeviceSample *slot)
{
  /* Translators: a GPU's number and its name */
  return g_strdup_printf (_ ("GPU %u (%s)"), spw_slot_get_gpu_index (slot, snapshot), slot->name);
}

/* "MIG 1g.35gb": the instance's name without its card's. */
const char *
spw_name_instance (const SpwDeviceSample *instance)
{
  const char *own = strstr (instance->name, SPW_PARTITION_MIG);

  return own != NULL ? own : instance->name;
}

/* A line for each MIG instance, such as "MIG 1g.35gb: 3.2 of 32.5 GiB free · train.py"; NULL if it
 * has none. */
char *
spw_describe_instances (const SpwDeviceSample *device)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; device->instances != NULL && i < device->instances->len; i++)
    {
      const SpwDeviceSample *instance = g_ptr_array_index (device->instances, i);
      const SpwProcessSample *holder = spw_device_sample_get_top_holder (instance);
      g_autofree char *share = spw_format_size_of (instance->free, instance->capacity);
      g_autofree char *free_text = g_strdup_printf (_ ("%s free"), share);

      g_string_append (text, i > 0 ? "\n" : "");
      g_string_append_printf (text, _ ("%s: %s"), spw_name_instance (instance), free_text);
      if (holder != NULL)
        g_string_append_printf (text, " · %s", holder->label);
    }

  return text->len > 0 ? g_strdup (text->str) : NULL;
}

/* Why low is not where it was set; NULL if it is. */
char *
spw_describe_raised_low (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  g_autofree char *size = verdict->low_was_raised ? spw_format_size (verdict->critical) : NULL;

  if (size == NULL)
    return NULL;

  return g_strdup_printf (
      /* Translators: a GPU's name and a size */
      _ ("On %s the low threshold is under the critical one, so it is raised to %s."), device->name,
      size);
}

/* "0.9 GiB free · Critical" */
char *
spw_summarize_gpu (const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  const char *condition = spw_describe_condition (device, verdict);
  g_autofree char *figure = spw_describe_free (device);
  g_autofree char *free_text = spw_mark_if_stale (figure, device->stale);
  gboolean is_calm = !spw_device_verdict_is_troubled (verdict) && device->state == SPW_STATE_ACTIVE;

  if (!spw_is_known (device->free))
    return g_strdup (condition);

  return g_strjoin (" · ", free_text, is_calm ? NULL : condition, NULL);
}

/* "farm: Radeon RX 7600 XT". @host is NULL for this machine. */
char *
spw_describe_gpu_at (const char *host, const SpwSnapshot *snapshot, const SpwDeviceSample *device)
{
  g_autofree char *gpu = spw_describe_gpu (snapshot, device);

  return host != NULL ? g_strdup_printf (_ ("%s: %s"), host, gpu) : g_steal_pointer (&gpu);
}

/* For a list of @count items that shows at most @limit; NULL if that is all of them. */
char *
spw_describe_cut (guint count, guint limit)
{
  if (count <= limit)
    return NULL;

  /* Translators: two numbers above 1, of the items in a list */
  return g_strdup_printf (_ ("The first %u of %u are shown."), limit, count);
}

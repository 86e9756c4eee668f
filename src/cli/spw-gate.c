/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-gate.h"

#include <glib/gi18n.h>

#include "base/platform/spw-program.h"
#include "base/spw-format.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"

gboolean
spw_gate_parse_size (const char *option, const char *value, SpwSize *size, GError **error)
{
  if (spw_size_parse (value, size, error))
    return TRUE;

  g_prefix_error (error, "%s: ", option);
  return FALSE;
}

gboolean
spw_gate_parse_timeout (const char *value, double *timeout_s, GError **error)
{
  if (spw_parse_seconds (value, timeout_s))
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               _ ("--timeout: “%s” is not a duration; write it like 30, 10m or 1h30m"), value);
  return FALSE;
}

static gboolean
suits_masks (const SpwCli *cli, const SpwDeviceSample *slot)
{
  return cli->masks == NULL ||
         (!slot->inaccessible && spw_masks_leave (cli->masks, slot->id, cli->gpu_id != NULL));
}

/* The higher, the better. A job may use a runtime that no mask concerns, so a hidden slot is only
 * the last choice. */
static int
get_rank (const SpwCli *cli, const SpwDeviceSample *slot)
{
  return spw_device_sample_get_rank (slot) + (suits_masks (cli, slot) ? 100 : 0);
}

static gboolean
is_better (const SpwCli *cli, const SpwDeviceSample *slot, const SpwDeviceSample *other)
{
  if (get_rank (cli, slot) != get_rank (cli, other))
    return get_rank (cli, slot) > get_rank (cli, other);

  return spw_slot_get_room (slot) > spw_slot_get_room (other);
}

/* Of the slots with the best rank on the GPU @gpu_id, or with NULL on any, the one with the most
 * room. NULL if there is none. */
const SpwDeviceSample *
spw_gate_pick_on (SpwCli *cli, const char *gpu_id)
{
  const GPtrArray *slots = spw_monitor_get_snapshot (cli->monitor)->slots;
  const SpwDeviceSample *best = NULL;

  for (guint i = 0; i < slots->len; i++)
    if (spw_slot_is_on (slots->pdata[i], gpu_id) &&
        (best == NULL || is_better (cli, slots->pdata[i], best)))
      best = slots->pdata[i];

  return best;
}

/* The same on the GPU that --gpu names. */
const SpwDeviceSample *
spw_gate_pick (SpwCli *cli)
{
  return spw_gate_pick_on (cli, cli->gpu_id);
}

/* Fails with @verdict, and the problems that explain it. @slot is nullable. */
static void
fail (SpwCli *cli, const SpwDeviceSample *slot, const char *verdict)
{
  g_autofree char *why =
      spw_describe_problems (spw_monitor_get_snapshot (cli->monitor),
                             slot != NULL ? spw_slot_get_card (slot)->id : cli->gpu_id);

  spw_cli_fail (cli, SPW_EXIT_FAILED, "%s %s", verdict, why != NULL ? why : "");
}

/* Only a question about a GPU that was named is answered for one that cannot be used. */
static gboolean
is_out_of_reach (const SpwGate *self, const SpwCli *cli, const SpwDeviceSample *device)
{
  return device != NULL && device->inaccessible && (self->starts_command || cli->gpu_id == NULL);
}

/* A command that needs no size and has no floor is only to be watched. */
static gboolean
needs_figures (const SpwGate *self)
{
  return !self->starts_command || self->need.kind != SPW_SIZE_UNSET ||
         self->floor.kind != SPW_SIZE_UNSET;
}

static gboolean
could_ever_fit (const SpwGate *self, SpwCli *cli, const SpwDeviceSample *picked)
{
  const GPtrArray *slots = spw_monitor_get_snapshot (cli->monitor)->slots;

  for (guint i = 0; i < slots->len; i++)
    {
      const SpwDeviceSample *slot = g_ptr_array_index (slots, i);

      if (spw_slot_is_on (slot, cli->gpu_id) && get_rank (cli, slot) == get_rank (cli, picked) &&
          spw_slot_could_hold (slot, spw_gate_get_need (self, slot)))
        return TRUE;
    }

  return FALSE;
}

/* What is in the way on @slot, in a sentence; nullable. */
static char *
describe_obstacle (const SpwSnapshot *snapshot, const SpwDeviceSample *slot)
{
  if (slot->occupied)
    return g_strdup (_ ("Its compute mode admits no further program."));

  return slot->processes->len > 0 ? spw_describe_top_holder (snapshot, slot) : NULL;
}

void
spw_gate_tell_lack (const SpwGate *self,
                    SpwCli *cli,
                    const SpwDeviceSample *slot,
                    gboolean is_waiting)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (cli->monitor);
  g_autofree char *name = spw_describe_slot (snapshot, slot);
  g_autofree char *need = spw_format_size (spw_gate_get_need (self, slot));
  g_autofree char *room = spw_format_size_of (slot->free, slot->capacity);
  g_autofree char *obstacle = describe_obstacle (snapshot, slot);
  const char *who = obstacle != NULL ? obstacle : "";

  if (is_waiting)
    /* Translators: a size, a GPU, a share such as “3.2 of 16.0 GiB”, and a sentence */
    spw_cli_warn (cli, _ ("Waiting for %s on %s, which has %s free. %s"), need, name, room, who);
  else
    spw_cli_warn (
        cli,
        /* Translators: a size, a GPU, a share such as “3.2 of 16.0 GiB”, and a sentence */
        _ ("There is no room for %s on %s, which has %s free. %s"), need, name, room, who);
}

static gboolean
is_late (const SpwGate *self, SpwCli *cli, gint64 since_us)
{
  return (double) (g_get_monotonic_time () - since_us) / G_USEC_PER_SEC >= self->timeout_s ||
         !spw_source_is_live (spw_monitor_get_source (cli->monitor));
}

/* They say nothing of another machine, or of a recording. */
static void
read_masks (SpwCli *cli)
{
  const char *const *environment = spw_program_get_environment ();

  if (cli->masks == NULL && spw_has_mask (environment) &&
      spw_options_is_this_machine (&cli->options))
    cli->masks = spw_masks_new (cli->options.sysroot, environment);
}

static const char *
describe_lack_of_figures (SpwCli *cli)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (cli->monitor);
  gboolean has_gpu = cli->gpu_id != NULL ? spw_snapshot_find_device (snapshot, cli->gpu_id, NULL)
                                         : snapshot->devices->len > 0;

  if (!has_gpu)
    return _ ("No GPU found.");

  return spw_gate_pick (cli) != NULL ? _ ("Free memory is unknown.")
                                     : _ ("The GPU is under MIG, and no instance of it is known.");
}

/* Waits for the next sample that has the figures to judge by, and returns the slot that is picked
 * in it. NULL if the command has finished. @since_us is when the wait began. */
const SpwDeviceSample *
spw_gate_take_sample (const SpwGate *self, SpwCli *cli, gint64 since_us, gboolean is_first)
{
  gint64 give_up_us =
      is_first ? 0 : g_get_monotonic_time () + SPW_UNKNOWN_FOR_S * G_TIME_SPAN_SECOND;

  cli->detail = self->details;
  while (spw_cli_wait_for_sample (cli))
    {
      const SpwDeviceSample *slot;

      if (!self->starts_command)
        read_masks (cli);

      slot = spw_gate_pick (cli);
      if (is_out_of_reach (self, cli, slot))
        {
          fail (cli, slot, _ ("The GPU is out of reach."));
          break;
        }
      if (slot != NULL && (!needs_figures (self) ||
                           (spw_is_known (slot->free) && (self->need.kind != SPW_SIZE_PERCENT ||
                                                          spw_is_known (slot->capacity)))))
        return slot;

      if (is_late (self, cli, since_us) || g_get_monotonic_time () >= give_up_us)
        fail (cli, slot, describe_lack_of_figures (cli));
    }

  return NULL;
}

/* Leaves the monitor running, at the sample that decided. A recording is judged by its last. */
SpwGateResult
spw_gate_wait (const SpwGate *self, SpwCli *cli)
{
  gint64 since_us = g_get_monotonic_time ();
  const SpwDeviceSample *slot;

  for (gboolean is_first = TRUE;
       (slot = spw_gate_take_sample (self, cli, since_us, is_first)) != NULL; is_first = FALSE)
    {
      gboolean gives_up;

      if (spw_slot_get_room (slot) >= spw_gate_get_need (self, slot))
        return SPW_GATE_OPEN;

      gives_up = is_late (self, cli, since_us) || !could_ever_fit (self, cli, slot);
      if (gives_up || is_first)
        spw_gate_tell_lack (self, cli, slot, !gives_up);
      if (gives_up)
        return SPW_GATE_SHUT;
    }

  return SPW_GATE_FAILED;
}

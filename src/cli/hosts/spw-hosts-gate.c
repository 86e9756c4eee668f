/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/hosts/spw-hosts-gate.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"

/* The slot that `free` would tell of for this host alone; NULL if it has no usable figure. */
static const SpwDeviceSample *
pick_slot (const SpwHost *host)
{
  const SpwDeviceSample *slot = NULL;

  if (spw_host_get_trouble (host) == NULL)
    slot = spw_gate_pick (&(SpwCli){ .monitor = host->monitor });

  return slot != NULL && !slot->inaccessible && spw_is_known (slot->free) ? slot : NULL;
}

static gboolean
has_enough (const SpwGate *gate, const SpwDeviceSample *slot)
{
  if (gate->need.kind == SPW_SIZE_PERCENT && !spw_is_known (slot->capacity))
    return FALSE;

  return spw_slot_get_room (slot) >= spw_gate_get_need (gate, slot);
}

/* A need in percent can be met by a small GPU and not by a larger one with more room. */
static gboolean
is_better (const SpwGate *gate, const SpwDeviceSample *slot, const SpwDeviceSample *other)
{
  if (has_enough (gate, slot) != has_enough (gate, other))
    return has_enough (gate, slot);

  return spw_slot_get_room (slot) > spw_slot_get_room (other);
}

/* Returns the best slot of all hosts, and points @best at its host. NULL if there is none. */
static const SpwDeviceSample *
pick (const SpwHosts *self, const SpwGate *gate, const SpwHost **best)
{
  const SpwDeviceSample *best_slot = NULL;

  for (guint i = 0; i < self->n_hosts; i++)
    {
      const SpwDeviceSample *slot = pick_slot (&self->all[i]);

      if (slot != NULL && (best_slot == NULL || is_better (gate, slot, best_slot)))
        {
          best_slot = slot;
          *best = &self->all[i];
        }
    }

  return best_slot;
}

/* A host that does not answer may have a GPU of any size. */
static gboolean
could_ever_fit (const SpwHosts *self, const SpwGate *gate)
{
  if (spw_hosts_count_answering (self) < self->n_hosts)
    return TRUE;

  for (guint i = 0; i < self->n_hosts; i++)
    {
      const GPtrArray *slots = spw_monitor_get_snapshot (self->all[i].monitor)->slots;

      for (guint j = 0; j < slots->len; j++)
        {
          const SpwDeviceSample *slot = slots->pdata[j];

          if (spw_slot_could_hold (slot, spw_gate_get_need (gate, slot)))
            return TRUE;
        }
    }

  return FALSE;
}

static void
tell_left_out_cb (const SpwHost *host, gpointer cli)
{
  const char *trouble = spw_host_get_trouble (host);

  if (pick_slot (host) == NULL)
    spw_cli_warn (cli, _ ("%s: %s"), host->name,
                  trouble != NULL ? trouble : _ ("Free memory is unknown."));
}

static void
time_up_cb (gpointer timer_id)
{
  *(guint *) timer_id = 0;
}

/* Unless it fails, it points @best at the host to name, whose newest sample has decided. */
SpwGateResult
spw_hosts_wait_for_room (SpwHosts *self, const SpwGate *gate, const SpwHost **best)
{
  guint timer_id = 0;
  const SpwDeviceSample *slot;
  g_autofree char *need = NULL;

  if (gate->timeout_s > 0)
    timer_id = g_timeout_add_once ((guint) fmin (gate->timeout_s * 1000, G_MAXUINT), time_up_cb,
                                   &timer_id);

  spw_hosts_wait (self, tell_left_out_cb, self->cli);
  while (((slot = pick (self, gate, best)) == NULL || !has_enough (gate, slot)) && timer_id != 0 &&
         could_ever_fit (self, gate))
    g_main_context_iteration (NULL, TRUE);
  g_clear_handle_id (&timer_id, g_source_remove);

  if (slot == NULL)
    {
      spw_cli_fail (self->cli, SPW_EXIT_FAILED, _ ("No host has told how much memory is free."));
      return SPW_GATE_FAILED;
    }
  if (has_enough (gate, slot))
    return SPW_GATE_OPEN;

  need = spw_format_size (spw_gate_get_need (gate, slot));
  /* Translators: %s is a size */
  spw_cli_warn (self->cli, _ ("No host has room for %s."), need);
  return SPW_GATE_SHUT;
}

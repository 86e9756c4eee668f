/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-gate.h"

#include <glib/gi18n.h>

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
is_better (const SpwDeviceSample *device, const SpwDeviceSample *other)
{
  if (spw_device_sample_get_rank (device) != spw_device_sample_get_rank (other))
    return spw_device_sample_get_rank (device) > spw_device_sample_get_rank (other);

  return device->free > other->free;
}

/* The GPU that --gpu names; else, of those with the best rank, the one with the most free. NULL if
 * there is none. */
SpwDevice *
spw_gate_pick (SpwCli *cli)
{
  const GPtrArray *devices = spw_monitor_get_snapshot (cli->monitor)->devices;
  const SpwDeviceSample *best = NULL;

  for (guint i = 0; i < devices->len; i++)
    if (best == NULL || is_better (devices->pdata[i], best))
      best = devices->pdata[i];

  return spw_monitor_find_device (cli->monitor,
                                  cli->gpu_id != NULL || best == NULL ? cli->gpu_id : best->id);
}

/* "GPU 0 (Radeon RX 7600 XT)" */
char *
spw_gate_name_gpu (SpwDevice *device)
{
  /* Translators: a GPU's number and its name */
  return g_strdup_printf (_ ("GPU %u (%s)"), spw_device_get_index (device),
                          spw_device_get_sample (device)->name);
}

/* Fails with @verdict, and the problems that explain it. @device is nullable. */
static void
fail (SpwCli *cli, SpwDevice *device, const char *verdict)
{
  g_autofree char *why = spw_describe_problems (spw_monitor_get_snapshot (cli->monitor),
                                                device != NULL ? spw_device_get_id (device) : NULL);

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
  const GPtrArray *devices = spw_monitor_get_snapshot (cli->monitor)->devices;

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (devices, i);

      if ((cli->gpu_id != NULL
               ? device == picked
               : spw_device_sample_get_rank (device) == spw_device_sample_get_rank (picked)) &&
          (!spw_is_known (device->capacity) ||
           spw_gate_get_need (self, device) <= device->capacity))
        return TRUE;
    }

  return FALSE;
}

void
spw_gate_tell_lack (const SpwGate *self, SpwCli *cli, SpwDevice *device, gboolean is_waiting)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  g_autofree char *name = spw_gate_name_gpu (device);
  g_autofree char *need = spw_format_size (spw_gate_get_need (self, sample));
  g_autofree char *room = spw_format_size_of (sample->free, sample->capacity);
  g_autofree char *holder = spw_describe_top_holder (spw_device_get_snapshot (device), sample);
  const char *who = holder != NULL && sample->processes->len > 0 ? holder : "";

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

/* Waits for the next sample that has the figures to judge by, and returns the GPU that is picked in
 * it. NULL if the command has finished. @since_us is when the wait began. */
SpwDevice *
spw_gate_take_sample (const SpwGate *self, SpwCli *cli, gint64 since_us, gboolean is_first)
{
  gint64 give_up_us =
      is_first ? 0 : g_get_monotonic_time () + SPW_UNKNOWN_FOR_S * G_TIME_SPAN_SECOND;

  cli->detail = self->details;
  while (spw_cli_wait_for_sample (cli))
    {
      SpwDevice *device = spw_gate_pick (cli);
      const SpwDeviceSample *sample = device != NULL ? spw_device_get_sample (device) : NULL;

      if (is_out_of_reach (self, cli, sample))
        {
          fail (cli, device, _ ("The GPU is out of reach."));
          break;
        }
      if (sample != NULL && (!needs_figures (self) ||
                             (spw_is_known (sample->free) && (self->need.kind != SPW_SIZE_PERCENT ||
                                                              spw_is_known (sample->capacity)))))
        return device;

      if (is_late (self, cli, since_us) || g_get_monotonic_time () >= give_up_us)
        fail (cli, device, device != NULL ? _ ("Free memory is unknown.") : _ ("No GPU found."));
    }

  return NULL;
}

/* Leaves the monitor running, at the sample that decided. A recording is judged by its last. */
SpwGateResult
spw_gate_wait (const SpwGate *self, SpwCli *cli)
{
  gint64 since_us = g_get_monotonic_time ();
  SpwDevice *device;

  for (gboolean is_first = TRUE;
       (device = spw_gate_take_sample (self, cli, since_us, is_first)) != NULL; is_first = FALSE)
    {
      const SpwDeviceSample *sample = spw_device_get_sample (device);
      gboolean gives_up;

      if (sample->free >= spw_gate_get_need (self, sample))
        return SPW_GATE_OPEN;

      gives_up = is_late (self, cli, since_us) || !could_ever_fit (self, cli, sample);
      if (gives_up || is_first)
        spw_gate_tell_lack (self, cli, device, !gives_up);
      if (gives_up)
        return SPW_GATE_SHUT;
    }

  return SPW_GATE_FAILED;
}

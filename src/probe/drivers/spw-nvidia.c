/* SPDX-License-Identifier: GPL-3.0-or-later */

/* NVIDIA GPUs, through NVML. Any call wakes the GPU, and so does merely holding the library open.
 */

#include "probe/drivers/spw-nvidia.h"

#include "core/spw-text.h"
#include "probe/drivers/spw-shared.h"

#define VENDOR_NVIDIA 0x10de
#define MAX_GPUS 256

/* NVML samples the processes' load about once a second. */
#define LOAD_WINDOW_US (1500 * G_TIME_SPAN_MILLISECOND)

/* A failed start can be slow, and fills the kernel's log. */
#define RETRY_AFTER_US (5 * G_TIME_SPAN_SECOND)

typedef struct
{
  SpwNvml nvml;
  SpwDeviceSample *identity; /* what cannot change */
  GError *failure;           /* of the last attempt to open */
  gint64 retry_us;
} Nvidia;

static gboolean
nvidia_claims (const SpwGpu *gpu)
{
  return spw_gpu_has_driver (gpu, "nvidia") ||
         (gpu->vendor == VENDOR_NVIDIA && gpu->driver == NULL);
}

static void
nvidia_clear (gpointer state)
{
  Nvidia *self = state;

  spw_nvml_stop (&self->nvml);
  g_clear_pointer (&self->identity, spw_device_sample_free);
  g_clear_error (&self->failure);
}

static void
add_listed (SpwListing *listing, SpwGpu *gpu, unsigned index)
{
  g_free (gpu->driver);
  gpu->driver = g_strdup ("nvidia");
  gpu->card = (int) index;
  g_ptr_array_add (listing->found, gpu);
}

/* A GPU that will not open has no address, so it gets a name only if sysfs cannot account for it.
 */
static void
list_devices (SpwListing *listing, SpwNvml *nvml, guint n_known)
{
  g_autoptr (GArray) nameless = g_array_new (FALSE, FALSE, sizeof (unsigned));
  unsigned count = 0;

  SPW_NVML (nvml, get_count, &count);
  for (unsigned i = 0; i < MIN (count, MAX_GPUS); i++)
    {
      SpwNvmlDevice device = NULL;
      gboolean is_open = SPW_NVML (nvml, get_by_index, i, &device) == SPW_NVML_SUCCESS;
      g_autofree char *address = is_open ? spw_nvml_read_address (nvml, device) : NULL;

      if (address == NULL)
        g_array_append_val (nameless, i);
      else if (spw_gpu_list_find (listing->known, address) == NULL)
        add_listed (listing, spw_gpu_new_for_address (listing->sysroot, address), i);
      else if (n_known > 0)
        n_known--;
    }

  for (guint i = n_known; i < nameless->len; i++)
    {
      g_autofree char *id = g_strdup_printf ("nvidia-%u", g_array_index (nameless, unsigned, i));

      add_listed (listing, spw_gpu_new (listing->sysroot, id),
                  g_array_index (nameless, unsigned, i));
    }
}

static void
nvidia_list (SpwListing *listing)
{
  SpwNvml *nvml = &((Nvidia *) listing->state)->nvml;
  g_autoptr (GError) error = NULL;
  guint n_known = 0;

  /* Listing touches every GPU. Where sysfs shows one that sleeps, it shows them all. */
  for (guint i = 0; i < listing->known->len; i++)
    if (nvidia_claims (listing->known->pdata[i]))
      {
        SpwPower power = spw_power_read (listing->known->pdata[i]);

        if (power.asleep || power.may_sleep)
          return;
        n_known++;
      }

  /* A card that sysfs shows tells of a failure itself, and a library without a card is no fault. */
  if (spw_nvml_start (nvml, listing->sysroot, &error))
    list_devices (listing, nvml, n_known);
  else if (n_known == 0 && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    listing->problem = g_strdup (error->message);
}

static gboolean
ensure_open (Nvidia *self, const SpwGpu *gpu)
{
  if (self->failure != NULL && g_get_monotonic_time () < self->retry_us)
    return FALSE;

  g_clear_error (&self->failure);
  if (spw_nvml_open (&self->nvml, gpu, &self->failure))
    return TRUE;

  spw_nvml_stop (&self->nvml);
  self->retry_us = g_get_monotonic_time () + RETRY_AFTER_US;

  return FALSE;
}

static SpwDeviceSample *
read_identity (SpwNvml *nvml)
{
  SpwDeviceSample *identity = spw_device_sample_new ();
  char name[SPW_NVML_DEVICE_NAME_V2_BUFFER_SIZE + 1] = "";
  char version[SPW_NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE + 1] = "";

  if (SPW_NVML (nvml, get_name, nvml->device, name, sizeof name - 1) == SPW_NVML_SUCCESS &&
      *name != '\0')
    identity->name = spw_text_clean (name, sizeof name);
  if (SPW_NVML (nvml, get_driver_version, version, sizeof version - 1) == SPW_NVML_SUCCESS)
    identity->driver_version = spw_text_clean (version, sizeof version);
  spw_nvidia_read_place (nvml, identity);

  return identity;
}

static void
report_failure (SpwReading *reading, const GError *error)
{
  reading->problem = g_strdup (error->message);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE))
    reading->sample->state = SPW_STATE_LOST;
}

static void
read_open_device (Nvidia *self, SpwReading *reading)
{
  g_autoptr (GError) error = NULL;

  if (self->identity == NULL)
    self->identity = read_identity (&self->nvml);

  if (!spw_nvml_check (spw_nvidia_read_memory (&self->nvml, reading->sample), &error))
    report_failure (reading, error);
  spw_nvidia_read_process_loads (&self->nvml, g_get_real_time () - LOAD_WINDOW_US, reading->sample);

  /* After a failure the handle may be stale. */
  if (error != NULL)
    self->nvml.device = NULL;
  if (reading->access == SPW_ACCESS_BRIEF)
    spw_nvml_stop (&self->nvml);
}

static void
nvidia_read_memory (SpwReading *reading)
{
  Nvidia *self = reading->state;

  if (reading->access == SPW_ACCESS_NONE)
    reading->held_back = TRUE;
  else if (ensure_open (self, reading->gpu))
    read_open_device (self, reading);
  else
    report_failure (reading, self->failure);

  if (self->identity != NULL)
    spw_fields_merge (spw_device_fields, reading->sample, self->identity);
}

static void
nvidia_read_sensors (SpwReading *reading)
{
  Nvidia *self = reading->state;
  SpwDeviceSample *sample = reading->sample;

  if (!ensure_open (self, reading->gpu))
    return;

  spw_nvidia_read_sensors (&self->nvml, sample);
  if (spw_is_known (sample->core_max_mhz))
    sample->clocks = g_strdup (
        spw_nvidia_has_pinned_clocks (&self->nvml, reading->gpu, sample) ? "pinned" : "default");

  /* Nothing at all means a stale handle. */
  if (sample->temperatures_c == NULL && isnan (sample->busy_percent))
    self->nvml.device = NULL;
  if (reading->access == SPW_ACCESS_BRIEF)
    spw_nvml_stop (&self->nvml);
}

static void
nvidia_complete (SpwDeviceSample *device, const SpwHostSample *host)
{
  if (device->integrated)
    spw_shared_estimate_ram (device, host);
}

const SpwDriver spw_nvidia_driver = {
  .name = "nvml",
  .claims = nvidia_claims,
  .state_size = sizeof (Nvidia),
  .clear_state = nvidia_clear,
  .list = nvidia_list,
  .read_memory = nvidia_read_memory,
  .read_sensors = nvidia_read_sensors,
  .complete = nvidia_complete,
  .pin_clocks = spw_nvidia_pin_clocks,
  .fdinfo_is_blank = TRUE,
};

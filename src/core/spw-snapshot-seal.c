/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What is derived from the readings, once they are all in. */

#include "core/spw-snapshot.h"

#include "core/spw-apps.h"

static const char *
name_binding_limit (const SpwDeviceSample *device, const SpwHostSample *host)
{
  if (!spw_device_sample_works_from_gtt (device))
    return "carve-out";

  return device->free == host->memory_available ? "ram" : "gtt";
}

/* Figures that a driver has given stand. */
static void
derive_free (SpwDeviceSample *device, const SpwHostSample *host)
{
  gboolean from_gtt = spw_device_sample_works_from_gtt (device);

  if (device->capacity <= 0)
    device->capacity = from_gtt ? device->gtt_total : device->vram_total;
  if (device->capacity == 0)
    device->capacity = SPW_UNKNOWN;

  if (!spw_is_known (device->free))
    {
      device->free = spw_size_subtract (device->capacity, spw_device_sample_get_used (device));
      if (from_gtt && spw_is_known (host->memory_available))
        device->free = MIN (device->free, host->memory_available);
    }

  device->free_is_estimate |= device->integrated;
  if (device->integrated && spw_is_known (device->free) && device->binding_limit == NULL)
    device->binding_limit = g_strdup (name_binding_limit (device, host));
}

static int
compare_processes (gconstpointer a, gconstpointer b, gpointer device)
{
  const SpwProcessSample *first = *(SpwProcessSample *const *) a;
  const SpwProcessSample *second = *(SpwProcessSample *const *) b;
  gint64 first_held = spw_device_sample_get_held (device, first);
  gint64 second_held = spw_device_sample_get_held (device, second);

  if (first_held != second_held)
    return first_held > second_held ? -1 : 1;

  return (first->pid > second->pid) - (first->pid < second->pid);
}

static int
compare_devices (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 ((*(SpwDeviceSample *const *) a)->id, (*(SpwDeviceSample *const *) b)->id);
}

static void
seal_device (SpwDeviceSample *device, const SpwHostSample *host)
{
  if (device->name == NULL)
    device->name = g_strdup (device->id);
  derive_free (device, host);

  for (guint i = 0; i < device->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->label == NULL && process->name != NULL)
        process->label = g_strdup (process->name);
      else if (process->label == NULL)
        process->label = g_strdup_printf ("PID %" G_GINT64_FORMAT, process->pid);
      if (process->label_kind == NULL)
        process->label_kind = g_strdup ("program");
    }
  g_ptr_array_sort_with_data (device->processes, compare_processes, device);
  for (guint i = 0; i < device->processes->len; i++)
    ((SpwProcessSample *) device->processes->pdata[i])->index = i;

  device->apps = spw_apps_sum (device);
  if (device->apps->len < device->processes->len)
    g_ptr_array_sort_with_data (device->apps, compare_processes, device);
}

static gboolean
server_has_url (gconstpointer server, gconstpointer url)
{
  return g_str_equal (((const SpwServerSample *) server)->url, url);
}

static void
ensure_server (SpwSnapshot *self, const char *url)
{
  SpwServerSample *server;

  if (g_ptr_array_find_with_equal_func (self->servers, url, server_has_url, NULL))
    return;

  server = spw_snapshot_add_server (self);
  server->url = g_strdup (url);
  server->answering = TRUE;
}

/* Fills in what follows from the readings and puts everything in order. Afterwards each device
 * has a name, each process a label and each model a server. Call it once. */
void
spw_snapshot_seal (SpwSnapshot *self)
{
  for (guint i = 0; i < self->devices->len; i++)
    seal_device (g_ptr_array_index (self->devices, i), &self->host);

  g_ptr_array_sort (self->devices, compare_devices);

  for (guint i = 0; i < self->models->len; i++)
    ensure_server (self, ((SpwModelSample *) self->models->pdata[i])->server);
}

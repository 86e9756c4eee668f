/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What is derived from the readings, once they are all in. */

#include "snapshot/spw-snapshot.h"

#include "snapshot/spw-apps.h"
#include "snapshot/spw-pools.h"
#include "snapshot/spw-slots.h"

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
complete_process (gpointer data, gpointer user_data)
{
  SpwProcessSample *process = data;

  if (process->label == NULL && process->name != NULL)
    process->label = g_strdup (process->name);
  else if (process->label == NULL)
    process->label = g_strdup_printf ("PID %" G_GINT64_FORMAT, process->pid);
  if (process->label_kind == NULL)
    process->label_kind = g_strdup ("program");
  if (process->job <= 0)
    process->job = process->pid;
  process->app = process;
}

static void
seal_device (SpwDeviceSample *device, guint gpu, const SpwHostSample *host)
{
  if (device->name == NULL)
    device->name = g_strdup (device->id);
  if (device->kind == NULL)
    device->kind = g_strdup ("gpu");
  spw_pools_derive_free (device, host);

  g_ptr_array_foreach (device->processes, complete_process, NULL);
  g_ptr_array_sort_with_data (device->processes, compare_processes, device);
  for (guint i = 0; i < device->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      process->index = i;
      process->gpu = gpu;
    }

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
 * has a name, each process a label and a job, and each model a server. Call it once. */
void
spw_snapshot_seal (SpwSnapshot *self)
{
  g_ptr_array_sort (self->devices, compare_devices);
  for (guint i = 0; i < self->devices->len; i++)
    seal_device (g_ptr_array_index (self->devices, i), i, &self->host);

  g_ptr_array_foreach (self->sharers, complete_process, NULL);
  spw_apps_sum_spans (self);
  spw_slots_list (self);

  for (guint i = 0; i < self->models->len; i++)
    ensure_server (self, ((SpwModelSample *) self->models->pdata[i])->server);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/metrics/spw-metrics.h"

#include <unistd.h>

#define MAX_HOLDERS 10

typedef struct
{
  GString *out;
  const char *name; /* of the family being written */
  const char *help; /* NULL once its heading is out; a family without samples has none */
  const char *gpu;  /* the first label; nullable */
} Writer;

typedef void (*WriteFunc) (Writer *self,
                           const SpwDeviceSample *device,
                           const SpwDeviceVerdict *verdict);

/* The readings that are one number for each GPU. */
static const struct
{
  const char *name;
  const char *key;
  double scale;
  const char *help;
} readings[] = {
  { "gpu_capacity_bytes", "capacity", 1, "Size of the pool that the GPU works from." },
  { "gpu_free_bytes", "free", 1, "Free memory in that pool." },
  { "gpu_vram_size_bytes", "vram_total", 1, "Size of VRAM." },
  { "gpu_vram_used_bytes", "vram_used", 1, "VRAM in use." },
  { "gpu_gtt_size_bytes", "gtt_total", 1, "Limit of the system RAM that the GPU may use." },
  { "gpu_gtt_used_bytes", "gtt_used", 1, "System RAM that the GPU uses." },
  { "gpu_unattributed_bytes", "unattributed", 1, "Use that no visible process explains." },
  { "gpu_spilled_bytes", "spilled", 1, "Memory that processes want in VRAM and have in RAM." },
  { "gpu_spill_is_estimate", "spill_is_estimate", 1,
    "1 if the spill is inferred from the host's RAM." },
  { "gpu_stale", "stale", 1,
    "1 if the figures are old, because the GPU is being left to fall asleep." },
  { "gpu_xid", "xid", 1, "NVIDIA's number for the worst error of the last hour." },
  { "gpu_ecc_errors", "ecc_errors", 1,
    "Memory errors that could not be corrected since the driver was loaded." },
  { "gpu_remapped_rows", "remapped_rows", 1, "Rows of memory that were replaced by spares." },
  { "gpu_busy_ratio", "busy_percent", 0.01, "Load of the GPU, from 0 to 1." },
  { "gpu_memory_busy_ratio", "mem_busy_percent", 0.01,
    "Load of the memory controller, from 0 to 1." },
  { "gpu_power_watts", "power_w", 1, "Power drawn." },
  { "gpu_power_cap_watts", "power_cap_w", 1, "Power limit." },
  { "gpu_fan_ratio", "fan_percent", 0.01, "Fan setting, from 0 to 1." },
  { "gpu_core_clock_hertz", "core_mhz", 1e6, "Clock of the cores." },
  { "gpu_memory_clock_hertz", "memory_mhz", 1e6, "Clock of the memory." },
};

static void
begin_family (Writer *self, const char *name, const char *help)
{
  *self = (Writer){ self->out, name, help };
}

static void
write_label (GString *labels, const char *name, const char *value)
{
  g_autoptr (GString) escaped = g_string_new (value);

  g_string_replace (escaped, "\\", "\\\\", 0);
  g_string_replace (escaped, "\"", "\\\"", 0);
  g_string_append_printf (labels, "%c%s=\"%s\"", labels->len > 0 ? ',' : '{', name, escaped->str);
}

/* The names and values of labels follow, and then NULL. An unknown @value is left out. */
static void
write_sample (Writer *self, double value, ...)
{
  g_autoptr (GString) labels = g_string_new (NULL);
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  va_list arguments;
  const char *name;

  if (isnan (value))
    return;
  if (self->help != NULL)
    g_string_append_printf (self->out, "# HELP spillway_%s %s\n# TYPE spillway_%s gauge\n",
                            self->name, g_steal_pointer (&self->help), self->name);
  if (self->gpu != NULL)
    write_label (labels, "gpu", self->gpu);

  va_start (arguments, value);
  while ((name = va_arg (arguments, const char *)) != NULL)
    write_label (labels, name, va_arg (arguments, const char *));
  va_end (arguments);

  g_string_append_printf (self->out, "spillway_%s%s%s %s\n", self->name, labels->str,
                          labels->len > 0 ? "}" : "",
                          g_ascii_formatd (digits, sizeof digits, "%.15g", value));
}

static double
get_reading (const SpwDeviceSample *device, const char *key)
{
  const SpwField *field = spw_device_fields;

  while (!g_str_equal (field->key, key))
    field++;

  if (field->type == SPW_FIELD_FLAG)
    return SPW_FIELD_VALUE (gboolean, device, field) != FALSE;

  return field->type == SPW_FIELD_COUNT
             ? spw_size_to_double (SPW_FIELD_VALUE (gint64, device, field))
             : SPW_FIELD_VALUE (double, device, field);
}

static void
write_info (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  write_sample (self, 1, "name", device->name, "driver", device->driver, "integrated",
                device->integrated ? "true" : "false", NULL);
}

static void
write_state (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  for (SpwState state = SPW_STATE_ACTIVE; state <= SPW_STATE_LOST; state++)
    write_sample (self, device->state == state, "state", spw_state_to_string (state), NULL);
}

static void
write_level (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  for (SpwLevel level = SPW_LEVEL_UNKNOWN; level <= SPW_LEVEL_CRITICAL; level++)
    write_sample (self, verdict->level == level, "level", spw_level_to_string (level), NULL);
}

static void
write_spilling (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  if (verdict->spill != SPW_SPILL_UNKNOWN)
    write_sample (self, verdict->spill == SPW_SPILL_SPILLING, NULL);
}

static void
write_health (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  static const char *const words[] = { "ok", "minor", "major", "critical" };

  for (guint i = 0; device->health != NULL && i < G_N_ELEMENTS (words); i++)
    write_sample (self, g_str_equal (device->health, words[i]), "health", words[i], NULL);
}

/* Prometheus has the label "instance" for itself. */
static void
write_instances (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  g_autoptr (GHashTable) written = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; device->instances != NULL && i < device->instances->len; i++)
    {
      const SpwDeviceSample *instance = g_ptr_array_index (device->instances, i);

      if (g_hash_table_add (written, instance->id))
        write_sample (self, spw_size_to_double (instance->free), "mig", instance->id, NULL);
    }
}

static void
write_temperatures (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  for (guint i = 0; i < spw_measures_count (device->temperatures_c); i++)
    write_sample (self, spw_measures_at (device->temperatures_c, i)->value, "sensor",
                  spw_measures_at (device->temperatures_c, i)->name, NULL);
}

static void
write_throttle (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  for (guint i = 0; device->throttle != NULL && device->throttle[i] != NULL; i++)
    write_sample (self, 1, "reason", device->throttle[i], NULL);
}

/* Returns a holder's label, as every user may read it. A process without a name is not labelled by
 * its PID, since each of those would begin a new series. */
static const char *
name_holder (const SpwProcessSample *process)
{
  if (process->public_label != NULL)
    return process->public_label;

  return process->name != NULL || !spw_process_sample_is (process, "program") ? process->label
                                                                              : SPW_UNKNOWN_LABEL;
}

/* Where processes are hidden from other users, so is whose they are. */
static const char *
name_user (const SpwProcessSample *process)
{
  return process->user != NULL && g_strcmp0 (process->public_label, SPW_UNKNOWN_LABEL) != 0
             ? process->user
             : SPW_UNKNOWN_LABEL;
}

static gboolean
have_same_labels (gconstpointer a, gconstpointer b)
{
  return g_str_equal (name_holder (a), name_holder (b)) &&
         g_str_equal (name_user (a), name_user (b));
}

/* Gives the figure of @app together with the apps before it, whose figure is @before. */
typedef double (*AddFunc) (double before,
                           const SpwDeviceSample *device,
                           const SpwDeviceVerdict *verdict,
                           const SpwProcessSample *app);

/* Apps with the same name and user are one series. */
static void
write_holders (Writer *self,
               const SpwDeviceSample *device,
               const SpwDeviceVerdict *verdict,
               AddFunc add)
{
  g_autoptr (GPtrArray) written = g_ptr_array_new ();

  for (guint i = 0; i < device->apps->len && written->len < MAX_HOLDERS; i++)
    {
      SpwProcessSample *app = g_ptr_array_index (device->apps, i);
      double figure = NAN;

      if (g_ptr_array_find_with_equal_func (written, app, have_same_labels, NULL))
        continue;

      for (guint j = i; j < device->apps->len; j++)
        if (have_same_labels (app, device->apps->pdata[j]))
          figure = add (figure, device, verdict, device->apps->pdata[j]);
      write_sample (self, figure, "holder", name_holder (app), "user", name_user (app), NULL);
      g_ptr_array_add (written, app);
    }
}

static double
add_held (double before,
          const SpwDeviceSample *device,
          const SpwDeviceVerdict *verdict,
          const SpwProcessSample *app)
{
  gint64 held = spw_device_sample_get_held (device, app);

  return spw_is_known (held) ? fmax (before, 0) + (double) held : before;
}

static double
add_idle (double before,
          const SpwDeviceSample *device,
          const SpwDeviceVerdict *verdict,
          const SpwProcessSample *app)
{
  if (!spw_device_sample_knows_load_of (device, app))
    return before;

  return fmin (before, (double) MAX (spw_device_verdict_get_idle_s (verdict, app), 0));
}

static void
write_held (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  write_holders (self, device, verdict, add_held);
}

static void
write_idle (Writer *self, const SpwDeviceSample *device, const SpwDeviceVerdict *verdict)
{
  write_holders (self, device, verdict, add_idle);
}

static const struct
{
  const char *name;
  WriteFunc write;
  const char *help;
} families[] = {
  { "gpu_info", write_info, "Always 1; the labels tell what the GPU is." },
  { "gpu_state", write_state, "1 for the state that the GPU is in." },
  { "gpu_level", write_level, "1 for the level that its free memory is at." },
  { "gpu_spilling", write_spilling, "1 while VRAM overflows into system RAM." },
  { "gpu_health", write_health, "1 for the health that the GPU reports." },
  { "gpu_instance_free_bytes", write_instances, "Free memory of each MIG instance." },
  { "gpu_temperature_celsius", write_temperatures, "Temperature at each sensor." },
  { "gpu_throttled", write_throttle, "1 for each reason that holds the clocks down." },
  { "gpu_holder_bytes", write_held, "Memory held by each of the ten largest apps." },
  { "gpu_holder_idle_seconds", write_idle,
    "Time since each of those last worked; 0 for under a minute." },
};

/* Returns a server's label without its socket's folder, which can be a working folder that only its
 * user can learn. */
static char *
name_server (const char *url)
{
  const char *slash = strrchr (url, '/');

  if (g_str_has_prefix (url, "unix:") && slash != NULL)
    return g_strconcat ("unix:", slash + 1, NULL);

  return g_strdup (url);
}

/* Returns a model's label, without what only the server's user could ask it. */
static const char *
name_model (const SpwSnapshot *snapshot, const SpwModelSample *model)
{
  const SpwProcessSample *process = spw_snapshot_find_process (snapshot, model->pid);
  const SpwServerSample *server = spw_snapshot_find_server (snapshot, model->server);

  if (server != NULL && server->is_private)
    return process != NULL ? name_holder (process) : SPW_UNKNOWN_LABEL;

  return model->name;
}

static void
write_servers (Writer *self, const SpwSnapshot *snapshot)
{
  g_autoptr (GHashTable) written = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  begin_family (self, "server_up", "1 if the model server answers.");
  for (guint i = 0; i < snapshot->servers->len; i++)
    {
      const SpwServerSample *server = g_ptr_array_index (snapshot->servers, i);
      g_autofree char *name = name_server (server->url);

      if (g_hash_table_add (written, g_strdup (name)))
        write_sample (self, server->answering, "server", name, NULL);
    }
}

static void
write_models (Writer *self, const SpwSnapshot *snapshot)
{
  g_autoptr (GHashTable) written = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  begin_family (self, "model_info", "Always 1, for each model that is not unloaded.");
  for (guint i = 0; i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);
      g_autofree char *server = name_server (model->server);
      const char *name = name_model (snapshot, model);

      if (g_hash_table_add (written, g_strjoin ("\n", server, name, NULL)))
        write_sample (self, 1, "server", server, "model", name, "state", model->state, NULL);
    }
}

/* A claim's records lie together. */
static guint
count_waiters (const GPtrArray *claims)
{
  guint count = 0;

  for (guint i = 0; i < claims->len; i++)
    count += spw_claim_is (claims->pdata[i], SPW_CLAIM_WAITING) &&
             (i == 0 || spw_claim_compare (claims->pdata[i - 1], claims->pdata[i]) != 0);

  return count;
}

static void
write_machine (Writer *self, const SpwSnapshot *snapshot)
{
  write_servers (self, snapshot);
  write_models (self, snapshot);
  begin_family (self, "gpus", "Number of GPUs found.");
  write_sample (self, snapshot->devices->len, NULL);
  begin_family (self, "jobs_waiting", "Number of jobs that wait in the queue of spillwayctl run.");
  write_sample (self, count_waiters (snapshot->claims), NULL);
  begin_family (self, "problems", "Number of problems; spillwayctl status tells them.");
  write_sample (self, snapshot->problems->len, NULL);
  begin_family (self, "sample_timestamp_seconds", "Unix time of the sample.");
  write_sample (self, snapshot->time != NULL ? (double) g_date_time_to_unix (snapshot->time) : NAN,
                NULL);
}

/* @only_device is an id, or NULL for all devices. */
char *
spw_metrics_format (const SpwSnapshot *snapshot, const SpwVerdict *verdict, const char *only_device)
{
  Writer writer = { g_string_new (NULL) };

  for (guint i = 0; i < G_N_ELEMENTS (families) + G_N_ELEMENTS (readings); i++)
    {
      gboolean is_reading = i >= G_N_ELEMENTS (families);
      guint row = is_reading ? i - G_N_ELEMENTS (families) : i;

      begin_family (&writer, is_reading ? readings[row].name : families[row].name,
                    is_reading ? readings[row].help : families[row].help);
      for (guint j = 0; j < snapshot->devices->len; j++)
        {
          const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, j);

          writer.gpu = device->id;
          if (only_device != NULL && !g_str_equal (only_device, device->id))
            continue;
          if (is_reading)
            write_sample (&writer, get_reading (device, readings[row].key) * readings[row].scale,
                          NULL);
          else
            families[row].write (&writer, device, &verdict->devices[j]);
        }
    }

  write_machine (&writer, snapshot);
  return g_string_free (writer.out, FALSE);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-entry.h"

#include <math.h>

#include "base/spw-text.h"

/* Holders are named from well before they reach the top few. */
#define MAX_NAMED (4 * SPW_BUCKET_HOLDERS)

/* A model's process has its label by then, however long the model takes to load. */
#define MAX_LATE_MS (10 * SPW_MINUTE_MS)

typedef struct
{
  gint64 pid;
  gint64 start_ticks;
  gint64 since_ms;
  gboolean is_model;
  gboolean is_listed; /* in the sample at hand, with this label */
  char *label;
  char *name;
} Name;

static void
name_free (gpointer data)
{
  Name *name = data;

  g_free (name->label);
  g_free (name->name);
  g_free (name);
}

SpwHolderNames *
spw_holder_names_new (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, name_free);
}

static Name *
find_name (SpwHolderNames *names, const SpwProcessSample *app)
{
  Name *name = g_hash_table_lookup (names, &app->pid);

  return name != NULL && spw_process_sample_has_start (app, name->start_ticks) ? name : NULL;
}

static gboolean
is_taken (gpointer pid, gpointer name, gpointer text)
{
  return ((Name *) name)->is_listed && g_str_equal (((Name *) name)->name, text);
}

static void
renaming_clear (gpointer renaming)
{
  g_free (((SpwRenaming *) renaming)->from);
  g_free (((SpwRenaming *) renaming)->to);
}

/* The first of several namesakes keeps the plain label, and the others get their PIDs. */
static void
give_name (SpwEntry *self, SpwHolderNames *names, const SpwProcessSample *app)
{
  const Name *before = find_name (names, app);
  Name *name = g_new (Name, 1);

  *name = (Name){ app->pid,
                  app->start_ticks,
                  self->bucket.time_ms,
                  spw_process_sample_is (app, "model"),
                  TRUE,
                  g_strdup (app->label),
                  spw_text_clean (app->label, SPW_LABEL_MAX) };
  if (g_hash_table_find (names, is_taken, name->name) != NULL)
    {
      g_autofree char *plain = name->name;

      name->name = g_strdup_printf ("%s (PID %" G_GINT64_FORMAT ")", plain, app->pid);
    }

  if (before != NULL && name->is_model && !before->is_model &&
      name->since_ms - before->since_ms < MAX_LATE_MS)
    {
      SpwRenaming renaming = { g_strdup (before->name), g_strdup (name->name), before->since_ms };

      if (self->renamings == NULL)
        self->renamings = g_array_new (FALSE, FALSE, sizeof (SpwRenaming));
      g_array_set_clear_func (self->renamings, renaming_clear);
      g_array_append_val (self->renamings, renaming);
    }

  g_hash_table_replace (names, &name->pid, name);
}

/* Also readies the others for the next sample. */
static gboolean
is_unlisted (gpointer pid, gpointer data, gpointer user_data)
{
  Name *name = data;
  gboolean was_listed = name->is_listed;

  name->is_listed = FALSE;
  return !was_listed;
}

static void
take_holders (SpwEntry *self, SpwHolderNames *names, const SpwDeviceSample *device)
{
  const SpwProcessSample *const *apps = (gconstpointer) device->apps->pdata;
  guint n_apps = 0;

  for (; n_apps < MIN (device->apps->len, MAX_NAMED) &&
         spw_device_sample_get_held (device, apps[n_apps]) > 0;
       n_apps++)
    {
      Name *name = find_name (names, apps[n_apps]);

      if (name != NULL)
        name->is_listed = g_str_equal (name->label, apps[n_apps]->label);
    }

  for (guint i = 0; i < n_apps; i++)
    {
      if (find_name (names, apps[i]) == NULL || !find_name (names, apps[i])->is_listed)
        give_name (self, names, apps[i]);
      if (i < SPW_BUCKET_HOLDERS)
        self->bucket.holders[i] = (SpwShare){ g_strdup (find_name (names, apps[i])->name),
                                              spw_device_sample_get_held (device, apps[i]) };
    }

  g_hash_table_foreach_remove (names, is_unlisted, NULL);
}

static char *
copy_name (SpwHolderNames *names, const SpwProcessSample *app)
{
  const Name *name = find_name (names, app);

  return name != NULL ? g_strdup (name->name) : spw_text_clean (app->label, SPW_LABEL_MAX);
}

static void
take_blame (SpwEntry *self,
            SpwHolderNames *names,
            const SpwDeviceSample *device,
            const SpwDeviceVerdict *verdict)
{
  const SpwProcessSample *culprit = verdict->culprit.process;
  const SpwProcessSample *spilled =
      verdict->severity == SPW_SEVERITY_SPILL ? spw_device_sample_get_most_spilled (device) : NULL;

  if (culprit != NULL)
    {
      self->culprit = (SpwShare){ copy_name (names, culprit->app), verdict->culprit.grew };
      self->culprit_pid = culprit->pid;
    }
  if (spilled != NULL)
    self->spilled = (SpwShare){ copy_name (names, spilled), spilled->spilled };
}

static SpwStats
create_range (gint64 value)
{
  return (SpwStats){ value, value, value };
}

/* Ref-counted, and never changed. @names are the device's, and follow the sample. */
SpwEntry *
spw_entry_new (const SpwSnapshot *snapshot,
               const SpwDeviceSample *device,
               const SpwDeviceVerdict *verdict,
               SpwHolderNames *names)
{
  SpwEntry *self = g_atomic_rc_box_new0 (SpwEntry);

  self->gpu_id = g_strdup (device->id);
  self->gpu_name = g_strdup (device->name);
  self->bucket = (SpwBucket){
    .time_ms = spw_snapshot_get_time_ms (snapshot),
    .span_ms = snapshot->interval_s > 0 ? llround (MIN (snapshot->interval_s, 60) * 1000) : 1000,
    .samples = 1,
    .severity = verdict->severity,
    .capacity = device->capacity,
    .low = verdict->low,
    .critical = verdict->critical,
    .free_min = device->free,
    .spilled_max = device->spilled,
    .used = create_range (spw_device_sample_get_used (device)),
    .gtt = create_range (device->gtt_used),
    .busy = create_range (device->busy_percent >= 0 ? llround (device->busy_percent) : SPW_UNKNOWN),
  };
  take_holders (self, names, device);
  take_blame (self, names, device, verdict);

  return self;
}

SpwEntry *
spw_entry_new_for_remedy (const SpwRemedy *remedy)
{
  SpwEntry *self = g_atomic_rc_box_new0 (SpwEntry);

  self->gpu_id = g_strdup (remedy->device_id);
  self->bucket.time_ms = remedy->time_ms;
  self->remedy = spw_remedy_copy (remedy);
  return self;
}

/* Takes @fault. */
SpwEntry *
spw_entry_new_for_fault (const char *gpu_id, SpwFault *fault)
{
  SpwEntry *self = g_atomic_rc_box_new0 (SpwEntry);

  self->gpu_id = g_strdup (gpu_id);
  self->bucket.time_ms = fault->time_ms;
  self->fault = fault;
  return self;
}

SpwEntry *
spw_entry_new_for_job (const SpwJobRecord *record)
{
  SpwEntry *self = g_atomic_rc_box_new0 (SpwEntry);

  self->bucket.time_ms = record->end_ms;
  self->job = spw_job_record_copy (record);
  return self;
}

SpwEntry *
spw_entry_new_for_load (const SpwLoad *load, gint64 time_ms)
{
  SpwEntry *self = g_atomic_rc_box_new0 (SpwEntry);

  self->bucket.time_ms = time_ms;
  self->load = spw_load_copy (load);
  return self;
}

gboolean
spw_entry_is_sample (const SpwEntry *self)
{
  return self->remedy == NULL && self->load == NULL && self->fault == NULL && self->job == NULL;
}

static void
entry_clear (gpointer data)
{
  SpwEntry *self = data;

  g_free (self->gpu_id);
  g_free (self->gpu_name);
  for (guint i = 0; i < SPW_BUCKET_HOLDERS; i++)
    g_free ((char *) self->bucket.holders[i].label);
  g_free ((char *) self->culprit.label);
  g_free ((char *) self->spilled.label);
  g_clear_pointer (&self->renamings, g_array_unref);
  g_clear_pointer (&self->remedy, spw_remedy_free);
  g_clear_pointer (&self->load, spw_load_free);
  g_clear_pointer (&self->fault, spw_fault_free);
  g_clear_pointer (&self->job, spw_job_record_unref);
}

void
spw_entry_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, entry_clear);
}

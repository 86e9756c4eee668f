/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "history/spw-history.h"

#include <glib/gi18n.h>

#include "history/spw-flush-policy.h"
#include "history/store/spw-store-thread.h"

#define WRITE_EVERY_S 30

/* What a disk that is full or slow can make us keep. */
#define MAX_PENDING 4096

typedef struct
{
  SpwFlushPolicy flush_policy;
  SpwHolderNames *names;
  char *fault; /* the message of the one that it has; nullable */
} Gpu;

struct _SpwHistory
{
  GObject parent_instance;

  char *path;
  SpwStoreThread *thread; /* NULL once it is closed */
  gboolean is_on;
  GHashTable *gpus;   /* GPU's id → Gpu */
  GPtrArray *pending; /* of SpwEntry */
  char *gpu_at_risk;
  GStrv gone_gpus; /* since the last write; nullable */
  gboolean is_due;
  gboolean is_writing;
  double written_s;

  char *notice;
  char *failure;
};

enum
{
  SIGNAL_FROZEN,
  SIGNAL_CHANGED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];
static GParamSpec *problem_spec;

G_DEFINE_FINAL_TYPE (SpwHistory, spw_history, G_TYPE_OBJECT)

static void
gpu_free (gpointer gpu)
{
  g_hash_table_unref (((Gpu *) gpu)->names);
  g_free (((Gpu *) gpu)->fault);
  g_free (gpu);
}

static GPtrArray *
create_entries (void)
{
  return g_ptr_array_new_with_free_func (spw_entry_unref);
}

static gpointer
ref_entry (gconstpointer entry, gpointer user_data)
{
  return g_atomic_rc_box_acquire ((gpointer) entry);
}

/* Takes @text. */
static void
set_part_of_problem (SpwHistory *self, char **part, char *text)
{
  g_autofree char *before = *part;

  *part = text;
  if (g_strcmp0 (before, text) != 0)
    g_object_notify_by_pspec (G_OBJECT (self), problem_spec);
}

static gboolean
finish_request (SpwHistory *self, GAsyncResult *result, GError **error)
{
  SpwStoreRequest *request = g_task_get_task_data (G_TASK (result));

  if (request->notice != NULL)
    set_part_of_problem (self, &self->notice, g_steal_pointer (&request->notice));

  if (request->freeze.gpu_id != NULL)
    g_signal_emit (self, signals[SIGNAL_FROZEN], 0, request->freeze.gpu_id,
                   request->freeze.time_ms);

  return g_task_propagate_boolean (G_TASK (result), error);
}

/* Puts back what was not written, to be tried again with the next samples. */
static void
written_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwHistory) self = user_data;
  SpwStoreRequest *request = g_task_get_task_data (G_TASK (result));
  g_autoptr (GError) error = NULL;
  char *failure = NULL;

  self->is_writing = FALSE;
  if (!finish_request (self, result, &error) && self->is_on)
    {
      g_ptr_array_extend_and_steal (request->entries, self->pending);
      self->pending = g_steal_pointer (&request->entries);
    }

  if (error != NULL)
    /* Translators: a path and a reason */
    failure = g_strdup_printf (_ ("The history cannot be saved in %s: %s. Monitoring goes on."),
                               self->path, error->message);
  set_part_of_problem (self, &self->failure, failure);
}

static void
write_pending (SpwHistory *self)
{
  SpwStoreRequest request = { SPW_STORE_WRITE, self->pending, g_strdup (self->gpu_at_risk),
                              .gone_gpus = g_steal_pointer (&self->gone_gpus),
                              .lets_go = !self->is_on };

  self->pending = create_entries ();
  self->is_due = FALSE;
  self->is_writing = TRUE;
  spw_store_thread_add (self->thread, &request, written_cb, g_object_ref (self));
}

static void
forget_gone (SpwHistory *self, const SpwSnapshot *snapshot)
{
  GHashTableIter iter;
  gpointer id;

  for (g_hash_table_iter_init (&iter, self->gpus); g_hash_table_iter_next (&iter, &id, NULL);)
    if (!spw_snapshot_find_device (snapshot, id, NULL))
      {
        spw_words_add (&self->gone_gpus, id);
        g_hash_table_iter_remove (&iter);
        self->is_due = TRUE;
      }
}

static void
record_soon (SpwHistory *self, SpwEntry *entry)
{
  g_ptr_array_add (self->pending, entry);
  self->is_due = TRUE;
}

/* A GPU that is not active tells nothing of its health, so its fault is not over. */
static void
record_fault (SpwHistory *self,
              Gpu *gpu,
              const SpwSnapshot *snapshot,
              const SpwDeviceSample *device,
              gint64 time_ms)
{
  g_autoptr (SpwFault) fault = spw_fault_find (snapshot, device);

  if (fault == NULL && device->state == SPW_STATE_ACTIVE)
    g_clear_pointer (&gpu->fault, g_free);
  if (fault == NULL || g_strcmp0 (fault->message, gpu->fault) == 0)
    return;

  g_free (gpu->fault);
  gpu->fault = g_strdup (fault->message);
  fault->time_ms = time_ms;
  record_soon (self, spw_entry_new_for_fault (device->id, g_steal_pointer (&fault)));
}

static void
record_device (SpwHistory *self,
               const SpwSnapshot *snapshot,
               const SpwDeviceSample *device,
               const SpwDeviceVerdict *verdict)
{
  Gpu *gpu = g_hash_table_lookup (self->gpus, device->id);
  SpwEntry *entry;

  if (gpu == NULL)
    {
      gpu = g_new0 (Gpu, 1);
      gpu->names = spw_holder_names_new ();
      g_hash_table_insert (self->gpus, g_strdup (device->id), gpu);
    }

  entry = spw_entry_new (snapshot, device, verdict, gpu->names);
  self->is_due |= entry->renamings != NULL;
  g_ptr_array_add (self->pending, entry);
  record_fault (self, gpu, snapshot, device, entry->bucket.time_ms);
  self->is_due |=
      spw_flush_policy_update (&gpu->flush_policy, &entry->bucket, snapshot->boottime_s);
  if (self->gpu_at_risk == NULL &&
      spw_flush_policy_is_at_risk (&gpu->flush_policy, snapshot->boottime_s))
    self->gpu_at_risk = g_strdup (device->id);
}

void
spw_history_record (SpwHistory *self, const SpwSnapshot *snapshot, const SpwVerdict *verdict)
{
  g_autofree char *was_at_risk = g_steal_pointer (&self->gpu_at_risk);

  if (!self->is_on)
    return;

  forget_gone (self, snapshot);
  for (guint i = 0; i < snapshot->devices->len; i++)
    record_device (self, snapshot, snapshot->devices->pdata[i], &verdict->devices[i]);

  if (self->pending->len > MAX_PENDING)
    g_ptr_array_remove_range (self->pending, 0, self->pending->len - MAX_PENDING);

  self->is_due |= g_strcmp0 (was_at_risk, self->gpu_at_risk) != 0 ||
                  !(fabs (snapshot->boottime_s - self->written_s) < WRITE_EVERY_S);
  if (self->is_due && !self->is_writing)
    {
      self->written_s = snapshot->boottime_s;
      write_pending (self);
    }
}

/* Stores @remedy, which has its time and reason, with the next sample or at the close. */
void
spw_history_record_remedy (SpwHistory *self, const SpwRemedy *remedy)
{
  if (self->is_on)
    record_soon (self, spw_entry_new_for_remedy (remedy));
}

/* Likewise, in place of any earlier load of that file, with those options, on that GPU. */
void
spw_history_record_load (SpwHistory *self, const SpwLoad *load)
{
  if (self->is_on)
    record_soon (self, spw_entry_new_for_load (load, g_get_real_time () / 1000));
}

/* Stores how far a job has come. Unless that @is_urgent, it waits for the next write. */
void
spw_history_record_job (SpwHistory *self, const SpwJobRecord *record, gboolean is_urgent)
{
  if (!self->is_on)
    return;

  g_ptr_array_add (self->pending, spw_entry_new_for_job (record));
  self->is_due |= is_urgent;
}

/* While it is off, nothing is recorded and the file is left alone. */
void
spw_history_set_on (SpwHistory *self, gboolean is_on)
{
  if (self->is_on == is_on || self->thread == NULL)
    return;

  g_clear_pointer (&self->gpu_at_risk, g_free);
  self->is_on = is_on;
  if (!is_on && !isnan (self->written_s))
    write_pending (self);

  self->written_s = NAN;
  g_signal_emit (self, signals[SIGNAL_CHANGED], 0);
}

gboolean
spw_history_is_on (SpwHistory *self)
{
  return self->is_on;
}

/* Writes what is left, as a clean exit. */
void
spw_history_close (SpwHistory *self)
{
  spw_history_set_on (self, FALSE);
  g_clear_pointer (&self->thread, spw_store_thread_free);
}

static void
cleared_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwHistory) self = user_data;
  g_autoptr (GError) error = NULL;
  char *notice = NULL;

  if (!finish_request (self, result, &error))
    /* Translators: %s is the system's reason */
    notice = g_strdup_printf (_ ("The history could not be cleared: %s."), error->message);
  set_part_of_problem (self, &self->notice, notice);
  g_signal_emit (self, signals[SIGNAL_CHANGED], 0);
}

void
spw_history_clear (SpwHistory *self)
{
  g_ptr_array_set_size (self->pending, 0);
  spw_store_thread_add (self->thread,
                        &(SpwStoreRequest){ SPW_STORE_CLEAR, .lets_go = !self->is_on }, cleared_cb,
                        g_object_ref (self));
}

static void
read_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  GError *error = NULL;

  if (finish_request (g_task_get_source_object (task), result, &error))
    g_task_return_pointer (
        task,
        spw_history_range_ref (((SpwStoreRequest *) g_task_get_task_data (G_TASK (result)))->range),
        (GDestroyNotify) spw_history_range_unref);
  else
    g_task_return_error (task, error);
}

/* Takes a new @range and fills it in, with the samples that have yet to be written too. */
void
spw_history_read_async (SpwHistory *self,
                        SpwHistoryRange *range,
                        GCancellable *cancellable,
                        GAsyncReadyCallback callback,
                        gpointer user_data)
{
  SpwStoreRequest request = { SPW_STORE_READ, g_ptr_array_copy (self->pending, ref_entry, NULL),
                              .range = range };

  spw_store_thread_add (self->thread, &request, read_cb,
                        g_task_new (self, cancellable, callback, user_data));
}

SpwHistoryRange *
spw_history_read_finish (SpwHistory *self, GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

/* A sentence on why the history is incomplete, or NULL. */
const char *
spw_history_get_problem (SpwHistory *self)
{
  return self->failure != NULL ? self->failure : self->notice;
}

static void
spw_history_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_string (value, spw_history_get_problem (SPW_HISTORY (object)));
}

static void
spw_history_finalize (GObject *object)
{
  SpwHistory *self = SPW_HISTORY (object);

  g_clear_pointer (&self->thread, spw_store_thread_free);
  g_hash_table_unref (self->gpus);
  g_ptr_array_unref (self->pending);
  g_free (self->path);
  g_free (self->gpu_at_risk);
  g_strfreev (self->gone_gpus);
  g_free (self->notice);
  g_free (self->failure);

  G_OBJECT_CLASS (spw_history_parent_class)->finalize (object);
}

static void
spw_history_class_init (SpwHistoryClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = spw_history_get_property;
  object_class->finalize = spw_history_finalize;

  problem_spec =
      g_param_spec_string ("problem", NULL, NULL, NULL, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, 1, problem_spec);
  signals[SIGNAL_FROZEN] = g_signal_new ("frozen", SPW_TYPE_HISTORY, G_SIGNAL_RUN_LAST, 0, NULL,
                                         NULL, NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_INT64);
  signals[SIGNAL_CHANGED] = g_signal_new ("changed", SPW_TYPE_HISTORY, G_SIGNAL_RUN_LAST, 0, NULL,
                                          NULL, NULL, G_TYPE_NONE, 0);
}

static void
spw_history_init (SpwHistory *self)
{
  self->gpus = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, gpu_free);
  self->pending = create_entries ();
  self->written_s = NAN;
}

/* It is off at first. With NULL for @path it lasts only as long as the object. It @continues if
 * it takes over from another watcher without a gap, so that open episodes go on. */
SpwHistory *
spw_history_new (const char *path, gboolean continues)
{
  SpwHistory *self = g_object_new (SPW_TYPE_HISTORY, NULL);

  self->path = g_strdup (path != NULL ? path : "RAM");
  self->thread = spw_store_thread_new (path, continues);
  return self;
}

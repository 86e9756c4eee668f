/* SPDX-License-Identifier: GPL-3.0-or-later */

/* GLib locks with futexes of its own, which ThreadSanitizer cannot see. The linker sends our calls
 * here, to tell it what each of them orders. */

#include <gio/gio.h>
#include <sanitizer/tsan_interface.h>

/* clang-format off */
#define DECLARE(type, name, parameters) type __real_##name parameters; type __wrap_##name parameters

#define ACQUIRES(type, name, parameters, arguments, object) \
  DECLARE (type, name, parameters); \
  type __wrap_##name parameters { type result = __real_##name arguments; __tsan_acquire ((void *) (object)); return result; }

#define RELEASES(name, parameters, arguments, object) \
  DECLARE (void, name, parameters); \
  void __wrap_##name parameters { __tsan_release ((void *) (object)); __real_##name arguments; }

/* Whichever thread drops a container last frees its items, after all that the others did to them. */
#define DROPS(name, parameters, object) \
  DECLARE (void, name, parameters); \
  void __wrap_##name parameters { __tsan_release (object); __tsan_acquire (object); __real_##name (object); }

DROPS (g_array_unref, (GArray *a), a)
DROPS (g_hash_table_unref, (GHashTable *t), t)
DROPS (g_ptr_array_unref, (GPtrArray *a), a)

RELEASES (g_mutex_unlock, (GMutex *m), (m), m)
RELEASES (g_async_queue_push, (GAsyncQueue *q, gpointer item), (q, item), q)

RELEASES (g_task_return_boolean, (GTask *t, gboolean b), (t, b), t)
RELEASES (g_task_return_int, (GTask *t, gssize n), (t, n), t)
RELEASES (g_task_return_error, (GTask *t, GError *e), (t, e), t)
RELEASES (g_task_return_pointer, (GTask *t, gpointer p, GDestroyNotify d), (t, p, d), t)
ACQUIRES (gboolean, g_mutex_trylock, (GMutex *m), (m), m)
ACQUIRES (gpointer, g_async_queue_pop, (GAsyncQueue *q), (q), q)
ACQUIRES (gpointer, g_async_queue_timeout_pop, (GAsyncQueue *q, guint64 us), (q, us), q)

DECLARE (GTask *, g_task_new, (gpointer source, GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data));
DECLARE (void, g_task_run_in_thread, (GTask *task, GTaskThreadFunc function));
DECLARE (void, g_main_context_invoke, (GMainContext *context, GSourceFunc function, gpointer data));
DECLARE (void, g_mutex_lock, (GMutex *mutex));
DECLARE (void, g_cond_wait, (GCond *cond, GMutex *mutex));
DECLARE (gboolean, g_cond_wait_until, (GCond *cond, GMutex *mutex, gint64 end_us));
DECLARE (void, g_atomic_rc_box_release_full, (gpointer box, GDestroyNotify clear));
/* clang-format on */

void
__wrap_g_mutex_lock (GMutex *mutex)
{
  __real_g_mutex_lock (mutex);
  __tsan_acquire (mutex);
}

void
__wrap_g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  __real_g_cond_wait (cond, mutex);
  __tsan_acquire (mutex);
}

gboolean
__wrap_g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_us)
{
  gboolean result;

  __tsan_release (mutex);
  result = __real_g_cond_wait_until (cond, mutex, end_us);
  __tsan_acquire (mutex);
  return result;
}

static __thread GDestroyNotify real_clear;

static void
clear_cb (gpointer box)
{
  __tsan_acquire (box);
  real_clear (box);
}

void
__wrap_g_atomic_rc_box_release_full (gpointer box, GDestroyNotify clear)
{
  real_clear = clear;
  __tsan_release (box);
  __real_g_atomic_rc_box_release_full (box, clear_cb);
}

static void
ready_cb (GObject *source, GAsyncResult *task, gpointer data)
{
  GAsyncReadyCallback callback = g_object_get_data (G_OBJECT (task), "callback");

  __tsan_acquire (task);
  if (callback != NULL)
    callback (source, task, data);
  __tsan_release (task);
}

/* Whichever thread drops the task last frees its data. */
static void
dropped_cb (gpointer data, GObject *task)
{
  __tsan_acquire (task);
}

GTask *
__wrap_g_task_new (gpointer source,
                   GCancellable *cancellable,
                   GAsyncReadyCallback callback,
                   gpointer data)
{
  GTask *task = __real_g_task_new (source, cancellable, ready_cb, data);

  g_object_set_data (G_OBJECT (task), "callback", callback);
  g_object_weak_ref (G_OBJECT (task), dropped_cb, NULL);
  return task;
}

static void
run_cb (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  __tsan_acquire (task);
  ((GTaskThreadFunc) g_object_get_data (G_OBJECT (task), "function")) (task, source, data,
                                                                       cancellable);
}

void
__wrap_g_task_run_in_thread (GTask *task, GTaskThreadFunc function)
{
  g_object_set_data (G_OBJECT (task), "function", function);
  __tsan_release (task);
  __real_g_task_run_in_thread (task, run_cb);
}

typedef struct
{
  GSourceFunc function;
  gpointer data;
} Invocation;

static gboolean
invoked_cb (gpointer data)
{
  g_autofree Invocation *invocation = data;

  __tsan_acquire (invocation);
  return invocation->function (invocation->data);
}

void
__wrap_g_main_context_invoke (GMainContext *context, GSourceFunc function, gpointer data)
{
  Invocation *invocation = g_memdup2 (&(Invocation){ function, data }, sizeof (Invocation));

  __tsan_release (invocation);
  __real_g_main_context_invoke (context, invoked_cb, invocation);
}

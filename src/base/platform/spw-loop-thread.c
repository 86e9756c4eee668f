/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/platform/spw-loop-thread.h"

#include "base/platform/spw-loop.h"

struct _SpwLoopThread
{
  GMainContext *context;
  GThread *thread;
  gboolean is_stopping; /* the thread's own */
};

static gpointer
run (gpointer data)
{
  SpwLoopThread *self = data;

  g_main_context_push_thread_default (self->context);
  while (!self->is_stopping)
    g_main_context_iteration (self->context, TRUE);
  g_main_context_pop_thread_default (self->context);

  return NULL;
}

SpwLoopThread *
spw_loop_thread_new (const char *name)
{
  SpwLoopThread *self = g_new0 (SpwLoopThread, 1);

  self->context = g_main_context_new ();
  self->thread = g_thread_new (name, run, self);
  return self;
}

static void
stop (gpointer self)
{
  ((SpwLoopThread *) self)->is_stopping = TRUE;
}

/* Waits for the thread. Whatever is still attached to its context is never dispatched. */
void
spw_loop_thread_free (SpwLoopThread *self)
{
  spw_loop_call (self->context, stop, self);
  g_thread_join (self->thread);
  g_main_context_unref (self->context);
  g_free (self);
}

GMainContext *
spw_loop_thread_get_context (SpwLoopThread *self)
{
  return self->context;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/remote/spw-agent-calls.h"

#include <glib/gi18n.h>

#include "base/platform/spw-loop.h"

struct _SpwAgentCalls
{
  GPtrArray *calls; /* of Call */
  gint64 last_id;
};

typedef struct
{
  SpwAgentCalls *owner;
  gint64 id;
  GTask *task;
  guint timer_id;
} Call;

SpwAgentCalls *
spw_agent_calls_new (void)
{
  SpwAgentCalls *self = g_new0 (SpwAgentCalls, 1);

  self->calls = g_ptr_array_new ();
  return self;
}

void
spw_agent_calls_free (SpwAgentCalls *self)
{
  spw_agent_calls_abandon (self);
  g_ptr_array_unref (self->calls);
  g_free (self);
}

/* Takes @error, which is nullable. The task's callback may change the list, so it comes last. */
static void
finish (Call *call, SpwOutcome outcome, GError *error)
{
  g_autoptr (GTask) task = call->task;

  g_ptr_array_remove (call->owner->calls, call);
  g_clear_handle_id (&call->timer_id, spw_loop_remove);
  g_free (call);

  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_int (task, outcome);
}

static void
give_up (gpointer call)
{
  finish (call, SPW_OUTCOME_FAILED,
          g_error_new_literal (
              G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
              _ ("The machine did not answer, so it is not known whether this was done.")));
}

/* Returns the id to send with the action. @task gets a SpwOutcome. */
gint64
spw_agent_calls_add (SpwAgentCalls *self, guint deadline_s, GTask *task)
{
  Call *call = g_new (Call, 1);

  *call = (Call){ self, ++self->last_id, g_object_ref (task),
                  spw_loop_add_timeout_once (deadline_s * 1000, give_up, call) };
  g_ptr_array_add (self->calls, call);
  return call->id;
}

/* Takes @error, which is nullable. A reply that comes after its deadline is dropped. */
void
spw_agent_calls_finish (SpwAgentCalls *self, gint64 id, SpwOutcome outcome, GError *error)
{
  for (guint i = 0; i < self->calls->len; i++)
    if (((Call *) self->calls->pdata[i])->id == id)
      {
        finish (self->calls->pdata[i], outcome, error);
        return;
      }

  g_clear_error (&error);
}

/* Fails all of them, since no reply will come. */
void
spw_agent_calls_abandon (SpwAgentCalls *self)
{
  while (self->calls->len > 0)
    give_up (self->calls->pdata[0]);
}

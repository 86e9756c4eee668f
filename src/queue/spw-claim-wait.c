/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-claim-wait.h"

#include "probe/spw-claim-reader.h"

/* Shared with the thread that blocks on the claim's lock. That call cannot be cancelled, so the
 * thread may outlive the wait. */
typedef struct _SpwLockWait
{
  char *sysroot;
  char *claim_id;
  int is_over; /* atomic */
} LockWait;

static void
lock_wait_clear (gpointer lock_wait)
{
  g_free (((LockWait *) lock_wait)->sysroot);
  g_free (((LockWait *) lock_wait)->claim_id);
}

static gpointer
wait_for_lock (gpointer data)
{
  LockWait *self = data;
  SpwClaimReader *reader = spw_claim_reader_new (self->sysroot);

  spw_claim_reader_await (reader, self->claim_id);
  spw_claim_reader_free (reader);
  g_atomic_int_set (&self->is_over, TRUE);
  g_main_context_wakeup (NULL);
  g_atomic_rc_box_release_full (self, lock_wait_clear);
  return NULL;
}

void
spw_claim_wait_clear (SpwClaimWait *self)
{
  if (self->lock_wait != NULL)
    g_atomic_rc_box_release_full (g_steal_pointer (&self->lock_wait), lock_wait_clear);
}

static void
time_is_up_cb (gpointer timer_id)
{
  *(guint *) timer_id = 0;
}

/* Stops @source, and sleeps until the waiter @claim_id has started or gone, or for @at_most_s. Then
 * it starts @source again. */
void
spw_claim_wait_run (SpwClaimWait *self, SpwSource *source, const char *claim_id, double at_most_s)
{
  guint timer_id;

  if (self->lock_wait == NULL || !g_str_equal (self->lock_wait->claim_id, claim_id))
    {
      spw_claim_wait_clear (self);
      self->lock_wait = g_atomic_rc_box_new (LockWait);
      *self->lock_wait =
          (LockWait){ g_strdup (spw_source_get_place (source)), g_strdup (claim_id) };
      g_thread_unref (g_thread_new ("spw-claim-wait", wait_for_lock,
                                    g_atomic_rc_box_acquire (self->lock_wait)));
    }
  else if (g_atomic_int_get (&self->lock_wait->is_over))
    {
      /* Its file was made again, or is not locked. Waiting for a sample first avoids a spin. */
      spw_claim_wait_clear (self);
      return;
    }

  spw_source_stop (source);
  timer_id =
      g_timeout_add_once ((guint) ceil (fmax (at_most_s, 0) * 1000), time_is_up_cb, &timer_id);
  while (timer_id != 0 && !g_atomic_int_get (&self->lock_wait->is_over))
    g_main_context_iteration (NULL, TRUE);

  g_clear_handle_id (&timer_id, g_source_remove);
  spw_source_start (source, SPW_PACE_QUICK);
}

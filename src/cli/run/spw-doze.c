/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/run/spw-doze.h"

#include "probe/spw-claim-reader.h"

/* Shared with a thread that blocks on a lock, and that nothing can call back. */
typedef struct _SpwLookout
{
  char *sysroot;
  char *claim_id;
  int is_over; /* atomic */
} Lookout;

static void
lookout_clear (gpointer lookout)
{
  g_free (((Lookout *) lookout)->sysroot);
  g_free (((Lookout *) lookout)->claim_id);
}

static gpointer
look_out (gpointer data)
{
  Lookout *self = data;
  SpwClaimReader *reader = spw_claim_reader_new (self->sysroot);

  spw_claim_reader_await (reader, self->claim_id);
  spw_claim_reader_free (reader);
  g_atomic_int_set (&self->is_over, TRUE);
  g_main_context_wakeup (NULL);
  g_atomic_rc_box_release_full (self, lookout_clear);
  return NULL;
}

void
spw_doze_clear (SpwDoze *self)
{
  if (self->lookout != NULL)
    g_atomic_rc_box_release_full (g_steal_pointer (&self->lookout), lookout_clear);
}

static void
time_is_up_cb (gpointer timer_id)
{
  *(guint *) timer_id = 0;
}

/* Returns once the waiter @claim_id has started or gone, with a sample on its way. */
void
spw_doze_behind (SpwDoze *self, SpwCli *cli, const char *claim_id, double at_most_s)
{
  SpwSource *source = spw_monitor_get_source (cli->monitor);
  guint timer_id;

  if (self->lookout == NULL || !g_str_equal (self->lookout->claim_id, claim_id))
    {
      spw_doze_clear (self);
      self->lookout = g_atomic_rc_box_new (Lookout);
      *self->lookout = (Lookout){ g_strdup (cli->options.sysroot), g_strdup (claim_id) };
      g_thread_unref (g_thread_new ("lookout", look_out, g_atomic_rc_box_acquire (self->lookout)));
    }
  else if (g_atomic_int_get (&self->lookout->is_over))
    {
      /* Its file was made again, or is not locked. Waiting for a sample first avoids a spin. */
      spw_doze_clear (self);
      return;
    }

  spw_source_stop (source);
  timer_id =
      g_timeout_add_once ((guint) ceil (fmax (at_most_s, 0) * 1000), time_is_up_cb, &timer_id);
  while (timer_id != 0 && !g_atomic_int_get (&self->lookout->is_over))
    g_main_context_iteration (NULL, TRUE);

  g_clear_handle_id (&timer_id, g_source_remove);
  spw_source_start (source, SPW_PACE_QUICK);
}

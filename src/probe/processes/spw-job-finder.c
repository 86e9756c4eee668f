/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-job-finder.h"

#include "probe/clients/spw-holder.h"
#include "snapshot/spw-apps.h"

struct _SpwJobFinder
{
  SpwIdentifier *identifier;
  GArray *last_sharers; /* of SpwJobMember, from the last run */
};

/* @identifier must outlive it. */
SpwJobFinder *
spw_job_finder_new (SpwIdentifier *identifier)
{
  SpwJobFinder *self = g_new (SpwJobFinder, 1);

  *self = (SpwJobFinder){ identifier, g_array_new (FALSE, FALSE, sizeof (SpwJobMember)) };
  return self;
}

void
spw_job_finder_free (SpwJobFinder *self)
{
  g_array_unref (self->last_sharers);
  g_free (self);
}

static SpwProcessSample *
look_up (GHashTable *processes, gint64 pid)
{
  return g_hash_table_lookup (processes, GINT_TO_POINTER (pid));
}

/* A process that inherits a client stays in its job, so that the memory does not seem to be new. */
static void
keep_heirs (SpwJobFinder *self, GHashTable *holders)
{
  for (guint i = 0; i < self->last_sharers->len; i++)
    {
      const SpwJobMember *sharer = &g_array_index (self->last_sharers, SpwJobMember, i);
      const SpwProcessSample *heir = look_up (holders, sharer->pid);

      if (heir != NULL && heir->start_ticks == sharer->start_ticks &&
          look_up (holders, sharer->owner) == NULL)
        spw_identifier_set_leader (self->identifier, (int) sharer->pid, sharer->leader);
    }
}

static void
add_member (GArray *members, const SpwIdentity *identity, gint64 owner)
{
  SpwJobMember member = { .pid = identity->names->pid,
                          .start_ticks = identity->start_ticks,
                          .uid = identity->names->uid,
                          .leader = identity->descent.leader,
                          .slurm_job = identity->slurm_job,
                          .owner = owner };

  g_array_append_val (members, member);
}

/* A display server and the login manager hand descriptors to strangers. Both are nullable. */
static gboolean
work_together (const SpwIdentity *sharer, const SpwProcessSample *owner)
{
  return sharer != NULL && owner != NULL && sharer->names->name != NULL &&
         sharer->names->uid == owner->uid && !spw_name_is_compositor (owner->name) &&
         !spw_name_is_compositor (sharer->names->name) &&
         !spw_holder_only_keeps ((int) sharer->names->pid, sharer->names->name);
}

/* A process with a client of its own is no sharer: it may just have got a leaked descriptor from
 * the terminal or the launcher that started it. */
static void
add_sharers (SpwJobFinder *self, GArray *members, GHashTable *holders, const GArray *shares)
{
  g_autoptr (GHashTable) added = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < shares->len; i++)
    {
      const SpwShare *share = &g_array_index (shares, SpwShare, i);
      const SpwIdentity *identity = spw_identifier_read (self->identifier, share->pid);

      if (!g_hash_table_contains (holders, GINT_TO_POINTER (share->pid)) &&
          work_together (identity, look_up (holders, share->owner)) &&
          g_hash_table_add (added, GINT_TO_POINTER (share->pid)))
        add_member (members, identity, share->owner);
    }
}

/* Sets the job of the @holders, which map a PID to its SpwProcessSample or to NULL. @shares are of
 * SpwShare. Returns a SpwProcessSample for each process that only shares a client. */
GPtrArray *
spw_job_finder_run (SpwJobFinder *self, GHashTable *holders, const GArray *shares)
{
  g_autoptr (GArray) members = g_array_new (FALSE, FALSE, sizeof (SpwJobMember));
  GPtrArray *sharers = g_ptr_array_new_with_free_func ((GDestroyNotify) spw_process_sample_free);
  SpwProcessSample *process;
  GHashTableIter iter;

  keep_heirs (self, holders);
  g_hash_table_iter_init (&iter, holders);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (process != NULL)
      add_member (members, spw_identifier_read (self->identifier, (int) process->pid), 0);
  add_sharers (self, members, holders, shares);
  spw_job_rule_join ((SpwJobMember *) members->data, members->len);

  g_array_set_size (self->last_sharers, 0);
  for (guint i = 0; i < members->len; i++)
    {
      const SpwJobMember *member = &g_array_index (members, SpwJobMember, i);

      process = look_up (holders, member->pid);
      if (process == NULL)
        {
          process = spw_identity_create_sample (
              spw_identifier_read (self->identifier, (int) member->pid));
          g_ptr_array_add (sharers, process);
          g_array_append_vals (self->last_sharers, member, 1);
        }
      process->job = member->leader.pid;
    }

  return sharers;
}

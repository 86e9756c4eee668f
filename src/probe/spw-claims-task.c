/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/spw-claims-task.h"

#include <glib/gi18n.h>

#include "probe/processes/spw-user-names.h"
#include "probe/spw-claim-reader.h"
#include "snapshot/wording/spw-claim-phrases.h"

typedef struct
{
  SpwClaimReader *reader;
  SpwUserNames *users;
  gboolean has_warned;
} State;

typedef struct
{
  GPtrArray *claims;
  gboolean is_whole;
} Result;

static gpointer
run (gpointer state, gconstpointer input)
{
  State *self = state;
  Result *result = g_new (Result, 1);

  result->claims = spw_claims_new ();
  result->is_whole = spw_claim_reader_read (self->reader, result->claims);
  for (guint i = 0; i < result->claims->len; i++)
    {
      SpwClaim *claim = g_ptr_array_index (result->claims, i);

      claim->user = g_strdup (spw_user_names_find (self->users, (uid_t) claim->uid));
    }

  if (!result->is_whole && !self->has_warned)
    g_message ("%s", spw_describe_unread_claims ());
  self->has_warned |= !result->is_whole;

  return result;
}

static void
state_free (gpointer state)
{
  State *self = state;

  spw_claim_reader_free (self->reader);
  g_hash_table_unref (self->users);
  g_free (self);
}

static void
result_free (gpointer result)
{
  g_ptr_array_unref (((Result *) result)->claims);
  g_free (result);
}

SpwTask *
spw_claims_task_new (const char *sysroot)
{
  static const SpwTaskType type = {
    .name = "spw-claims",
    .run = run,
    .free_state = state_free,
    .free_result = result_free,
  };
  State *self = g_new0 (State, 1);

  self->reader = spw_claim_reader_new (sysroot);
  self->users = spw_user_names_new ();
  return spw_task_new (&type, self);
}

/* Waits for a run in flight, and adds the newest result to @snapshot. */
void
spw_claims_task_collect (SpwTask *task, SpwSnapshot *snapshot)
{
  const Result *result = spw_task_wait (task);

  if (result == NULL || spw_task_is_stalled (task, SPW_STALLED_AFTER_US))
    {
      spw_snapshot_add_problem (
          snapshot, SPW_PROBLEM_SLOW_CLAIMS, NULL, NULL,
          _ ("Reading the jobs’ claims is taking long, so they are not shown. Check /tmp, and the service that names this machine’s users."));
      return;
    }

  for (guint i = 0; i < result->claims->len; i++)
    spw_claims_add (snapshot->claims, result->claims->pdata[i]);
  if (!result->is_whole)
    spw_snapshot_add_problem (snapshot, SPW_PROBLEM_CUT_SHORT, NULL, NULL,
                              spw_describe_unread_claims ());
}

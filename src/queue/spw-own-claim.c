/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-own-claim.h"

#include <unistd.h>

#include "base/spw-text.h"
#include "probe/spw-host.h"
#include "queue/spw-claim-file.h"
#include "snapshot/commands/spw-program-name.h"
#include "snapshot/spw-slots.h"

struct _SpwOwnClaim
{
  const SpwRunOptions *options;
  char *label;
  gint64 since_us;
  GPtrArray *records; /* of SpwClaim */
  SpwClaimFile *file; /* nullable */
  gint64 restored_us; /* when the file was last found deleted; 0 for never */
  guint restore_id;
};

/* Also behind a launcher, such as torchrun or env. Nullable. */
static const char *
find_script (const char *const *command)
{
  const char *script = spw_arguments_find_script (command);

  for (guint i = 1; script == NULL && command[i] != NULL; i++)
    if (g_str_has_suffix (command[i], ".py") && strpbrk (command[i], "= ") == NULL)
      script = command[i];

  return script;
}

/* Returns the job's name in the queue. Every user can read it, so it says no more than `ps` would
 * show them. */
static char *
choose_label (const char *sysroot, const char *const *command)
{
  const char *script = find_script (command);
  g_autofree char *program = g_path_get_basename (script != NULL ? script : command[0]);

  if (spw_host_hides_pids (sysroot))
    return g_strdup ("");

  return spw_text_clean (program, SPW_LABEL_MAX);
}

/* Makes the claim's file again if it was deleted, however far apart the samples are. A failure is
 * tried again next time. */
static gboolean
restore_cb (gpointer self)
{
  spw_own_claim_restore (self, NULL);
  return G_SOURCE_CONTINUE;
}

/* Creates a claim whose place in the queue is that of this moment. @id is NULL, unless a claim is
 * taken over. */
SpwOwnClaim *
spw_own_claim_new (const SpwRunOptions *options,
                   const char *sysroot,
                   const char *const *command,
                   const char *id)
{
  SpwOwnClaim *self = g_new0 (SpwOwnClaim, 1);

  self->options = options;
  self->label = choose_label (sysroot, command);
  self->since_us = g_get_monotonic_time ();
  self->records = spw_claims_new ();
  if (options->gate.need.kind != SPW_SIZE_UNSET)
    {
      self->file = spw_claim_file_new (sysroot, id);
      self->restore_id = g_timeout_add_seconds (1, restore_cb, self);
    }

  return self;
}

void
spw_own_claim_free (SpwOwnClaim *self)
{
  spw_own_claim_release (self);
  g_ptr_array_unref (self->records);
  g_free (self->label);
  g_free (self);
}

/* NULL without a file. */
const char *
spw_own_claim_get_id (const SpwOwnClaim *self)
{
  return self->file != NULL ? spw_claim_file_get_id (self->file) : NULL;
}

/* The descriptor that keeps the claim alive, or -1. */
int
spw_own_claim_get_fd (const SpwOwnClaim *self)
{
  return self->file != NULL ? spw_claim_file_get_fd (self->file) : -1;
}

gint64
spw_own_claim_get_since_us (const SpwOwnClaim *self)
{
  return self->since_us;
}

gint64
spw_own_claim_get_restored_us (const SpwOwnClaim *self)
{
  return self->restored_us;
}

const GPtrArray *
spw_own_claim_get_records (const SpwOwnClaim *self)
{
  return self->records;
}

/* Returns the size to claim. The floor must be free at the start, but is not claimed. */
static gint64
choose_size (const SpwGate *gate, const SpwDeviceSample *device, const char *state)
{
  if (g_str_equal (state, SPW_CLAIM_RUNNING))
    return spw_gate_get_claim (gate, device);

  return spw_gate_get_need (gate, device);
}

/* Makes a record for each of @gpus that is large enough. @outer is nullable. */
void
spw_own_claim_set (SpwOwnClaim *self,
                   const SpwSnapshot *snapshot,
                   const char *outer,
                   const char *state,
                   GStrv gpus)
{
  const SpwGate *gate = &self->options->gate;
  SpwClaim record = {
    .id = (char *) (self->file != NULL ? spw_claim_file_get_id (self->file) : ""),
    .parent = (char *) outer,
    .state = (char *) state,
    .label = self->label,
    .uid = geteuid (),
    .pid = getpid (),
    .since_us = self->since_us,
    .n_gpus = self->options->n_gpus,
  };

  g_ptr_array_set_size (self->records, 0);
  for (guint i = 0; gpus[i] != NULL; i++)
    {
      const SpwDeviceSample *device = spw_slot_find (snapshot, gpus[i]);

      if (device == NULL ||
          (self->file != NULL && !spw_is_known (spw_gate_get_claim (gate, device))))
        continue;

      record.gpu = gpus[i];
      record.size = choose_size (gate, device, state);
      if (spw_slot_could_hold (device, record.size))
        spw_claims_add (self->records, &record);
    }
}

/* Fills in a claim that is taken over. It keeps what has been taken, and goes by the @pid of the
 * command, since the standby takes no signals. */
void
spw_own_claim_inherit (SpwOwnClaim *self, const SpwSnapshot *snapshot, GPid pid)
{
  for (guint i = 0; i < self->records->len; i++)
    {
      SpwClaim *record = g_ptr_array_index (self->records, i);
      const SpwClaim *before = spw_claims_find (snapshot->claims, record->id, record->gpu);

      record->pid = pid;
      if (before != NULL)
        record->taken = before->taken;
    }
}

/* Writes the records. */
gboolean
spw_own_claim_publish (SpwOwnClaim *self, GError **error)
{
  if (self->file == NULL)
    return TRUE;

  if (spw_claim_file_is_deleted (self->file))
    self->restored_us = g_get_monotonic_time ();

  return spw_claim_file_write (self->file, self->records, error);
}

/* Writes the file again if it has been deleted. */
gboolean
spw_own_claim_restore (SpwOwnClaim *self, GError **error)
{
  return self->file == NULL || !spw_claim_file_is_deleted (self->file) ||
         spw_own_claim_publish (self, error);
}

/* @held is what the job's processes hold of @gpu. If none is seen there, the whole claim goes on
 * counting, and the job is taken to hold the @growth of the GPU's use since its start. Once a job
 * has taken all that it claimed, the claim has done its work and never counts again. */
void
spw_own_claim_set_held (SpwOwnClaim *self, const char *gpu, gint64 held, gint64 growth)
{
  SpwClaim *record = spw_claims_find (self->records, spw_own_claim_get_id (self), gpu);
  SpwClaim before;

  if (record == NULL)
    return;

  before = *record;
  record->held = spw_is_known (held) ? held : CLAMP (growth, 0, record->size);
  if (record->taken < record->size)
    record->taken = CLAMP (held, 0, record->size);

  /* If that fails, the file claims too much rather than too little. */
  if (record->held != before.held || record->taken != before.taken)
    spw_own_claim_publish (self, NULL);
  else
    spw_own_claim_restore (self, NULL);
}

void
spw_own_claim_release (SpwOwnClaim *self)
{
  g_clear_handle_id (&self->restore_id, g_source_remove);
  g_clear_pointer (&self->file, spw_claim_file_free);
}

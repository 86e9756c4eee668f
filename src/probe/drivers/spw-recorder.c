/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-recorder.h"

static GPrivate selected;

/* Chooses what the calling thread's wrappers play; with NULL they call the library. Its functions
 * have no argument that could carry this. */
void
spw_recorder_select (const SpwAnswers *answers)
{
  g_private_set (&selected, (gpointer) answers);
}

/* Returns FALSE if nothing is played, so that the library must be called. */
gboolean
spw_recorder_play (SpwRecordedCall *call)
{
  const SpwAnswers *answers = g_private_get (&selected);

  if (answers != NULL)
    spw_answers_play (answers, call->part, call->question, &call->code, call->outputs);

  return answers != NULL;
}

/* Ends the call, and returns its code. */
int
spw_recorder_record (SpwRecordedCall *call)
{
  spw_answers_record (call->part, call->question, call->code, call->outputs);
  g_clear_pointer (&call->question, g_free);

  return call->code;
}

/* Both are tables of function pointers, @size bytes long. Clears each wrapper whose function the
 * library lacks. */
void
spw_recorder_drop_missing (gpointer wrappers, gconstpointer functions, gsize size)
{
  static void (*const none) (void) = NULL;

  for (gsize at = 0; at + sizeof none <= size; at += sizeof none)
    if (memcmp ((const char *) functions + at, &none, sizeof none) == 0)
      memcpy ((char *) wrappers + at, &none, sizeof none);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "snapshot/wording/spw-claim-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "snapshot/spw-jobs.h"
#include "snapshot/spw-slots.h"

#define MAX_LINES 8

/* "0, 2": the numbers of the GPUs that the claim @id has records for. */
static char *
list_gpus (const SpwSnapshot *snapshot, const char *id)
{
  GString *numbers = g_string_new (NULL);
  const SpwDeviceSample *last = NULL;

  for (guint i = 0; i < snapshot->slots->len; i++)
    {
      const SpwDeviceSample *slot = g_ptr_array_index (snapshot->slots, i);

      if (spw_slot_get_card (slot) == last ||
          spw_claims_find (snapshot->claims, id, slot->id) == NULL)
        continue;

      g_string_append_printf (numbers, "%s%u", last != NULL ? ", " : "",
                              spw_slot_get_gpu_index (slot, snapshot));
      last = spw_slot_get_card (slot);
    }

  return g_string_free (numbers, FALSE);
}

static gboolean
concerns (const SpwClaim *claim, const SpwSnapshot *snapshot, const char *gpu)
{
  const SpwDeviceSample *slot = spw_slot_find (snapshot, claim->gpu);

  return slot != NULL && (gpu == NULL || spw_slot_is_on (slot, gpu));
}

/* A job that is on a GPU goes by the name and the PID that it has in the list of processes. */
static char *
describe_claim (const SpwSnapshot *snapshot, const SpwClaim *claim)
{
  const SpwProcessSample *process =
      spw_claim_is (claim, SPW_CLAIM_RUNNING) ? spw_job_find (snapshot, claim->pid) : NULL;
  const char *label = process != NULL ? process->label : claim->label;
  g_autofree char *who = g_strdup_printf ("%s (%s, PID %d)", label != NULL ? label : SPW_DASH,
                                          claim->user != NULL ? claim->user : SPW_DASH,
                                          (int) (process != NULL ? process->pid : claim->pid));
  g_autofree char *size = spw_format_size (claim->size), *taken = spw_format_size (claim->taken);
  g_autofree char *gpus = list_gpus (snapshot, claim->id);

  if (spw_claim_is (claim, SPW_CLAIM_RUNNING))
    /* Translators: a job, a size, the numbers of GPUs, and a size */
    return g_strdup_printf (_ ("%s claims %s of GPU %s, and has taken %s."), who, size, gpus,
                            taken);
  if (claim->n_gpus > 1)
    /* Translators: a job, a size, and a number above 1 */
    return g_strdup_printf (_ ("%s waits for %s on each of %u GPUs."), who, size,
                            (guint) claim->n_gpus);

  /* Translators: a job and a size */
  return g_strdup_printf (_ ("%s waits for %s."), who, size);
}

/* A line for each that concerns @gpu, or with NULL any, apart from the claim @except, which is
 * nullable. Those that run come first. NULL if there is none. */
char *
spw_describe_claims (const SpwSnapshot *snapshot, const char *gpu, const char *except)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const char *last = NULL;
  guint count = 0, n = snapshot->claims->len;

  for (guint i = 0; i < 2 * n; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (snapshot->claims, i < n ? i : i - n);
      g_autofree char *line = NULL;

      if (spw_claim_is (claim, SPW_CLAIM_RUNNING) != (i < n) || !concerns (claim, snapshot, gpu) ||
          g_strcmp0 (claim->id, last) == 0 || g_strcmp0 (claim->id, except) == 0)
        continue;

      last = claim->id;
      line = ++count <= MAX_LINES ? describe_claim (snapshot, claim) : NULL;
      if (line != NULL)
        g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", line);
    }

  if (count > MAX_LINES)
    g_string_append_printf (g_string_append_c (text, '\n'),
                            ngettext ("%u more job.", "%u more jobs.", count - MAX_LINES),
                            count - MAX_LINES);

  return count > 0 ? g_strdup (text->str) : NULL;
}

const char *
spw_describe_unread_claims (void)
{
  return _ ("There are more claims than can be read, so the room of some jobs is not counted.");
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/run/spw-auto-need.h"

#include <glib/gi18n.h>

#include "cli/spw-fit-call.h"
#include "models/fit/spw-fit-phrases.h"
#include "queue/spw-placement.h"
#include "snapshot/spw-slots.h"

#define GPU_AT(gpus, index) (&g_array_index (gpus, SpwFitGpu, index))

typedef struct
{
  SpwCli *cli;
  SpwRunOptions *options;
  SpwFitQuestion question;
  GArray *seen; /* of SpwFitGpu: those that the job could have */
  GVariantBuilder shares;
} Sizer;

/* What other jobs have claimed and not taken yet is not to be planned with. @gpus is nullable. */
static void
leave_out_claims (GArray *gpus, const SpwSnapshot *snapshot)
{
  const char *outer = g_environ_getenv ((GStrv) spw_program_get_environment (), SPW_CLAIM_VARIABLE);

  for (guint i = 0; gpus != NULL && i < gpus->len; i++)
    {
      SpwFitGpu *gpu = GPU_AT (gpus, i);

      gpu->free = MAX (spw_slot_get_room (gpu->slot) -
                           spw_slot_get_owed (gpu->slot, snapshot->claims, outer),
                       0);
    }
}

/* What it takes only if that is free is claimed only so far. */
static void
add_share (Sizer *self, const SpwFit *fit, guint index, const SpwFitGpu *now)
{
  const SpwGpuShare *share = &fit->estimate.shares[index];
  gint64 claim =
      MAX (share->to_start, MIN (share->need + share->optional, now->free - now->margin));

  g_variant_builder_add (&self->shares, "{sx}", now->slot->id, claim);
  self->options->gate.need.value = fmax (self->options->gate.need.value, (double) claim);
}

/* Judges the model on @gpus, as if they were all that it saw. */
static void
judge_on (const Sizer *self, const GArray *gpus, SpwFit *fit)
{
  SpwFitQuestion question = self->question;

  question.named = gpus;
  spw_fit_judge (fit, &question);
  fit->question.named = NULL;
}

/* Judges it on @count GPUs: on @first, and on copies of @other. */
static void
judge_on_copies (const Sizer *self,
                 const SpwFitGpu *first,
                 const SpwFitGpu *other,
                 guint count,
                 SpwFit *fit)
{
  g_autoptr (GArray) copies = spw_fit_gpus_new ();

  for (guint i = 0; i < count; i++)
    g_array_append_vals (copies, i == 0 ? first : other, 1);

  judge_on (self, copies, fit);
}

/* Judges the model of @now on the same GPUs with all their memory free. It keeps its context,
 * unless the engine fills what it reserves. */
static void
judge_on_empty (const Sizer *self, const SpwFit *now, SpwFit *later)
{
  g_autoptr (GArray) empty =
      g_array_append_vals (spw_fit_gpus_new (), now->estimate.gpus, now->estimate.n_gpus);
  SpwLoadOptions options = *self->question.options;
  Sizer sizer = { .question = self->question };

  for (guint i = 0; i < empty->len; i++)
    {
      SpwFitGpu *gpu = GPU_AT (empty, i);

      gpu->free = gpu->capacity - (gpu->slot != NULL ? MAX (gpu->slot->vram_reserved, 0) : 0);
    }
  if (!now->estimate.engine->reserves)
    options.context = now->estimate.options.context;

  sizer.question.options = &options;
  judge_on (&sizer, empty, later);
  later->question.options = self->question.options;
}

/* Whether the engine would refuse the model however long it waited. */
static gboolean
is_hopeless (const Sizer *self, const SpwFit *now)
{
  g_auto (SpwFit) later = { 0 };

  if (now->estimate.refusal == SPW_REFUSAL_NONE)
    return FALSE;

  judge_on_empty (self, now, &later);
  return later.estimate.refusal != SPW_REFUSAL_NONE || now->estimate.lacks_gpu;
}

static void
tell (const Sizer *self, const SpwFit *fit, gboolean has_shares)
{
  g_autofree char *sentence = spw_describe_fit (fit);
  g_auto (SpwFitAdvice) advice = { 0 };
  g_auto (GStrv) notes = spw_fit_list_notes (fit, &advice);

  spw_cli_warn (self->cli, "%s", sentence);
  for (guint i = 0; has_shares && fit->gpus.length > 1 && i < fit->gpus.length; i++)
    {
      g_autofree char *share = spw_describe_share (fit, fit->gpus.indexes[i]);

      spw_cli_warn (self->cli, "%s", share);
    }

  for (guint i = 0; notes[i] != NULL; i++)
    spw_cli_warn (self->cli, "%s", notes[i]);
}

static void
refuse (Sizer *self)
{
  spw_cli_fail (
      self->cli, SPW_EXIT_FAILED,
      _ ("This command would not start, however much were free. To try it all the same, give a size, as in “--need 8G”."));
}

static int
compare_free (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const SpwFitGpu *) a)->free, second = ((const SpwFitGpu *) b)->free;

  return (first < second) - (first > second);
}

/* Offers the queue @gpu as one of @count. It may have to match the roomiest. Returns FALSE if it
 * will never do. */
static gboolean
offer (Sizer *self, const SpwFitGpu *gpu, guint count)
{
  g_auto (SpwFit) alike = { 0 }, mixed = { 0 };

  judge_on_copies (self, gpu, gpu, count, &alike);
  judge_on_copies (self, gpu, spw_fit_gpus_get_roomiest (self->seen), count, &mixed);
  if (is_hopeless (self, &alike))
    return FALSE;

  if (mixed.estimate.refusal == SPW_REFUSAL_IMBALANCE)
    add_share (self, &mixed, 0, gpu);
  else
    add_share (self, &alike, alike.tightest, gpu);
  return TRUE;
}

/* Lets the queue choose any @count of the GPUs, each of which has a need of its own. */
static void
ask_for_any (Sizer *self, guint count)
{
  g_autoptr (GArray) roomiest = g_array_copy (self->seen);
  g_auto (SpwFit) fit = { 0 };
  guint n_offered = 0;

  g_array_sort (roomiest, compare_free);
  judge_on (self, g_array_set_size (roomiest, count), &fit);
  tell (self, &fit, FALSE);

  self->options->n_gpus = count;
  for (guint i = 0; i < self->seen->len; i++)
    n_offered += offer (self, GPU_AT (self->seen, i), count);
  if (n_offered < count)
    refuse (self);
}

/* Asks for the GPUs that @fit has. One that gets nothing is left out, unless the options count on
 * its place among those that the job is pinned to. */
static void
ask_for_shares (Sizer *self, const SpwFit *fit)
{
  gboolean keeps_places = self->question.named != NULL && fit->estimate.names_gpus;

  self->options->n_gpus = 0;
  for (guint i = 0; i < fit->estimate.n_gpus; i++)
    if (fit->estimate.shares[i].need > 0 || keeps_places || (fit->total.need == 0 && i == 0))
      {
        add_share (self, fit, i,
                   spw_fit_gpus_find (self->question.machine, fit->estimate.gpus[i].slot->id));
        self->options->n_gpus++;
      }
}

/* A split by what is free now says nothing of the one after a wait, so that goes by the GPUs'
 * sizes. */
static void
ask_for_its_gpus (Sizer *self, const SpwFit *now)
{
  gboolean waits =
      now->verdict == SPW_FIT_NO && now->gpus.length > 1 && !now->estimate.engine->reserves;
  g_auto (SpwFit) later = { 0 };

  tell (self, now, TRUE);
  if (waits)
    judge_on_empty (self, now, &later);
  if (is_hopeless (self, now))
    refuse (self);
  else
    ask_for_shares (self, waits ? &later : now);
}

/* A model that one GPU will do for leaves the others to other jobs. It is spread only if that lets
 * it start now or with more context, or if no GPU is large enough. */
static gboolean
prefers_one_gpu (const Sizer *self, const SpwFit *spread)
{
  gboolean has_large_one = FALSE;

  for (guint i = 0; i < self->seen->len; i++)
    {
      const SpwFitGpu *gpu = GPU_AT (self->seen, i);
      g_auto (SpwFit) alone = { 0 };

      judge_on_copies (self, gpu, gpu, 1, &alone);
      if (alone.verdict != SPW_FIT_NO &&
          alone.estimate.options.context >= spread->estimate.options.context)
        return TRUE;

      has_large_one |= alone.total.need + gpu->margin <= gpu->capacity;
    }

  return self->seen->len == 1 || (has_large_one && spread->verdict == SPW_FIT_NO);
}

/* What an engine reserves is known whatever the model, unless its cache has a size of its own. It
 * is pinned to the GPUs that it gets. */
static gboolean
is_need_known (const SpwFit *fit, gboolean can_move)
{
  SpwDoubts harmless = can_move ? SPW_DOUBT_ORDER : 0;

  if (fit->estimate.engine->reserves && fit->estimate.options.pool_bytes <= 0)
    harmless |= SPW_DOUBT_OPTIONS | SPW_DOUBT_CACHE | SPW_DOUBT_WORK;

  return (fit->doubts & ~harmless) == 0 && fit->estimate.refusal != SPW_REFUSAL_FEW_GPUS;
}

static void
ask_for_room (Sizer *self)
{
  g_auto (SpwFit) fit = { 0 };
  gboolean places_itself, can_move;

  spw_fit_judge (&fit, &self->question);
  places_itself =
      self->question.named == NULL &&
      (fit.estimate.names_gpus || spw_has_mask ((const char *const *) self->cli->arguments));
  can_move = self->question.named == NULL && !places_itself && self->options->pin != SPW_PIN_NEVER;
  if (places_itself)
    self->options->pin = SPW_PIN_NEVER;

  /* Only a pin gives GPUs that were named their order, even if they are all there are. */
  if (self->question.named != NULL && fit.estimate.names_gpus && fit.estimate.n_gpus > 1 &&
      self->options->pin == SPW_PIN_DEFAULT)
    self->options->pin = SPW_PIN_ALWAYS;

  if (!is_need_known (&fit, can_move))
    {
      tell (self, &fit, FALSE);
      spw_cli_fail (
          self->cli, SPW_EXIT_FAILED,
          _ ("--need auto cannot tell what this command needs. Give a size, as in “--need 8G”."));
    }
  else if (can_move && fit.estimate.engine->reserves)
    ask_for_any (self, fit.estimate.taken.length);
  else if (can_move && prefers_one_gpu (self, &fit))
    ask_for_any (self, 1);
  else
    ask_for_its_gpus (self, &fit);
}

/* Whether a variable in the command would take it off the GPUs that it is judged and pinned on. */
static gboolean
defies_named (const Sizer *self)
{
  const GArray *named = self->question.named;
  const SpwCatalogEntry *entry = self->question.entry;
  g_auto (GStrv) ids = g_new0 (char *, 1);

  if (named == NULL || entry->unclear_mask != NULL ||
      !spw_has_mask ((const char *const *) self->cli->arguments))
    return FALSE;

  for (guint i = 0; i < named->len; i++)
    spw_words_add (&ids, GPU_AT (named, i)->slot->id);

  return entry->gpus == NULL ||
         !g_strv_equal ((const char *const *) ids, (const char *const *) entry->gpus);
}

/* Gives the gate of @options its shares, and sets how many GPUs the job takes. With --gpus, they
 * are those with the most room. It may finish the command. */
void
spw_auto_need_apply (SpwCli *cli, SpwRunOptions *options)
{
  g_auto (SpwQuery) query = { .arguments = g_strdupv (cli->arguments), .may_download = TRUE };
  g_auto (SpwFitCall) call = { NULL };
  g_autoptr (GArray) seen = NULL;
  Sizer self = { .cli = cli, .options = options };
  gboolean is_ordered;

  if (spw_fit_call_look_up (&call, cli, &query) && call.catalog->is_list)
    spw_cli_fail (cli, SPW_EXIT_USAGE,
                  _ ("--need auto: the command line names no model with -m or -hf."));
  if (cli->finished || !spw_fit_call_read_gpus (&call, cli))
    return;

  self.question = spw_fit_call_get_question (&call, cli, 0);
  leave_out_claims (call.machine, self.question.snapshot);
  leave_out_claims (call.named, self.question.snapshot);
  self.seen = seen = spw_fit_gpus_choose (call.machine, self.question.entry, &is_ordered);
  if (options->n_gpus > seen->len)
    {
      spw_cli_fail (cli, SPW_EXIT_USAGE,
                    /* Translators: two numbers of GPUs */
                    _ ("--gpus: the command asks for %u, but can have only %u."), options->n_gpus,
                    seen->len);
      return;
    }

  if (options->n_gpus > 1)
    {
      g_array_sort (seen, compare_free);
      self.question.named = g_array_set_size (seen, options->n_gpus);
    }

  if (defies_named (&self))
    {
      spw_cli_fail (
          cli, SPW_EXIT_USAGE,
          _ ("The command chooses other GPUs by a variable of its own, so leave out --gpu and --gpus."));
      return;
    }

  self.question.is_pinned = options->pin != SPW_PIN_NEVER;
  g_variant_builder_init (&self.shares, G_VARIANT_TYPE ("a{sx}"));
  ask_for_room (&self);
  options->gate.shares = g_variant_ref_sink (g_variant_builder_end (&self.shares));
}

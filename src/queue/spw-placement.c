/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "queue/spw-placement.h"

#include <glib/gi18n.h>
#include <unistd.h>

#include "base/platform/spw-program.h"
#include "queue/spw-default-pin.h"
#include "snapshot/spw-slots.h"

static char *
find_outer (const SpwSnapshot *snapshot)
{
  const SpwClaim *claim = spw_claims_find (
      snapshot->claims,
      g_environ_getenv ((GStrv) spw_program_get_environment (), SPW_CLAIM_VARIABLE), NULL);

  return claim != NULL && claim->uid == geteuid () ? g_strdup (claim->id) : NULL;
}

/* The slots that have a share, those of the GPU that --gpu names, or else those of the best rank.
 * @masks and @outer, which are nullable, narrow the choice; the outer claim must cover the need.
 * NULL if there is none. */
static GStrv
list_candidates (const SpwPlacement *self,
                 const SpwSnapshot *snapshot,
                 const SpwMasks *masks,
                 const char *outer,
                 const SpwGate *gate)
{
  GStrv ids = NULL;
  int best = 0;

  for (guint i = 0; i < snapshot->slots->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->slots, i);
      const SpwClaim *claim = spw_claims_find (snapshot->claims, outer, device->id);
      int rank = gate->shares != NULL ? 1 : spw_device_sample_get_rank (device);

      if (device->inaccessible || rank < best || !spw_slot_is_on (device, self->gpu_id) ||
          (gate->shares != NULL && !spw_is_known (spw_gate_get_claim (gate, device))) ||
          (masks != NULL && !spw_masks_leave (masks, device->id, self->gpu_id != NULL)) ||
          (outer != NULL && (claim == NULL || claim->size < spw_gate_get_claim (gate, device))))
        continue;

      if (rank > best)
        g_clear_pointer (&ids, g_strfreev);
      best = rank;
      spw_words_add (&ids, device->id);
    }

  return ids;
}

static guint
count (GStrv ids)
{
  return ids != NULL ? g_strv_length (ids) : 0;
}

/* Keeps the candidates if they are enough, or else looks for others. */
static void
widen (SpwPlacement *self,
       const SpwSnapshot *snapshot,
       const SpwGate *gate,
       guint n_gpus,
       const SpwMasks *masks)
{
  if (count (self->candidates) >= n_gpus)
    return;

  g_strfreev (self->candidates);
  self->candidates = list_candidates (self, snapshot, masks, NULL, gate);
}

static gboolean
should_pin (const SpwSnapshot *snapshot, const SpwRunOptions *options)
{
  guint n_usable = 0;

  if (options->pin != SPW_PIN_DEFAULT)
    return options->pin == SPW_PIN_ALWAYS;

  for (guint i = 0; i < snapshot->slots->len; i++)
    n_usable += !((SpwDeviceSample *) snapshot->slots->pdata[i])->inaccessible;

  return options->gate.need.kind != SPW_SIZE_UNSET && n_usable > options->n_gpus;
}

/* A job that is not pinned gets whichever instance of a card CUDA takes, which is the first. */
static void
keep_first_instances (SpwPlacement *self, const SpwSnapshot *snapshot)
{
  g_auto (GStrv) all = g_steal_pointer (&self->candidates);
  const SpwDeviceSample *last = NULL;

  for (guint i = 0; all != NULL && all[i] != NULL; i++)
    {
      const SpwDeviceSample *card = spw_slot_get_card (spw_slot_find (snapshot, all[i]));

      if (card != last)
        spw_words_add (&self->candidates, all[i]);
      last = card;
    }
}

/* Whether the options choose GPUs. If they do not, a job inside another stays where that one was
 * put. */
static gboolean
chooses_gpus (const SpwPlacement *self, const SpwRunOptions *options)
{
  return options->gate.need.kind != SPW_SIZE_UNSET || options->pin != SPW_PIN_DEFAULT ||
         options->n_gpus > 1 || self->gpu_id != NULL;
}

/* Lists the GPUs that the job could have. Fails if they are too few. @sysroot is nullable. */
gboolean
spw_placement_init (SpwPlacement *self,
                    const SpwSnapshot *snapshot,
                    const SpwRunOptions *options,
                    const char *sysroot,
                    GError **error)
{
  self->pins = should_pin (snapshot, options);
  self->environment = g_strdupv ((GStrv) spw_program_get_environment ());
  if (chooses_gpus (self, options))
    self->environment = spw_default_pin_undo (self->environment);
  if (self->pins || spw_has_mask ((const char *const *) self->environment))
    self->masks = spw_masks_new (sysroot, (const char *const *) self->environment);

  self->outer = find_outer (snapshot);
  self->candidates = list_candidates (self, snapshot, self->masks, self->outer, &options->gate);
  widen (self, snapshot, &options->gate, options->n_gpus, self->masks);

  /* A job that is not pinned may use a runtime that no mask concerns. */
  if (!self->pins)
    widen (self, snapshot, &options->gate, 1, NULL);
  if (!self->pins || !spw_masks_are_understood (self->masks))
    keep_first_instances (self, snapshot);

  if (self->candidates == NULL)
    g_set_error (
        error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
        _ ("A variable such as CUDA_VISIBLE_DEVICES hides every GPU that the command could have. Change it, or give --no-pin."));
  else if (count (self->candidates) < options->n_gpus)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                 /* Translators: two numbers of GPUs */
                 _ ("--gpus: the command asks for %u, but can have only %u."), options->n_gpus,
                 count (self->candidates));

  return count (self->candidates) >= options->n_gpus;
}

void
spw_placement_clear (SpwPlacement *self)
{
  g_clear_pointer (&self->environment, g_strfreev);
  g_clear_pointer (&self->masks, spw_masks_free);
  g_clear_pointer (&self->candidates, g_strfreev);
  g_clear_pointer (&self->outer, g_free);
}

/* The ids of the GPUs that the @slots are on, with commas. */
static char *
join_gpus (const SpwSnapshot *snapshot, GStrv slots)
{
  g_auto (GStrv) ids = NULL;

  for (guint i = 0; slots[i] != NULL; i++)
    {
      const SpwDeviceSample *slot = spw_slot_find (snapshot, slots[i]);

      spw_words_add (&ids, slot != NULL ? spw_slot_get_card (slot)->id : slots[i]);
    }

  return g_strjoinv (",", ids);
}

/* A model is split by the order of its GPUs, which is that of its shares. */
static GStrv
order_gpus (const SpwGate *gate, GStrv gpus)
{
  GStrv ordered = NULL;

  if (gate->shares == NULL)
    return g_strdupv (gpus);

  for (gsize i = 0; i < g_variant_n_children (gate->shares); i++)
    {
      const char *id;

      g_variant_get_child (gate->shares, i, "{&sx}", &id, NULL);
      spw_words_add (&ordered, g_strv_contains ((const char *const *) gpus, id) ? id : NULL);
    }

  return ordered;
}

/* @claim_id is nullable. @unpinned is set to the runtimes that cannot be pinned, if any. */
GStrv
spw_placement_get_environment (const SpwPlacement *self,
                               const SpwSnapshot *snapshot,
                               const SpwRunOptions *options,
                               GStrv gpus,
                               const char *claim_id,
                               GStrv *unpinned)
{
  g_auto (GStrv) ordered = order_gpus (&options->gate, gpus);
  g_autofree char *list = join_gpus (snapshot, ordered);
  GStrv environment = g_strdupv (self->environment);

  if (self->pins)
    environment =
        spw_pinning_apply (self->masks, (const char *const *) ordered, environment, unpinned);
  if (self->pins && options->pin == SPW_PIN_DEFAULT)
    environment = spw_default_pin_record (self->environment, environment);

  environment = g_environ_setenv (environment, "SPILLWAY_GPU", list, TRUE);
  if (claim_id != NULL)
    environment = g_environ_setenv (environment, SPW_CLAIM_VARIABLE, claim_id, TRUE);

  return environment;
}

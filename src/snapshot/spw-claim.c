/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-claim.h"

/* Of `run` inside `run`. It also ends a circle that somebody has made up. */
#define MAX_DEPTH 8

const SpwField spw_claim_fields[] = {
  SPW_FIELD (SpwClaim, id, TEXT),
  SPW_FIELD (SpwClaim, parent, TEXT),
  SPW_FIELD (SpwClaim, state, TEXT),
  SPW_FIELD (SpwClaim, label, TEXT),
  SPW_FIELD (SpwClaim, user, TEXT),
  SPW_FIELD (SpwClaim, uid, COUNT),
  SPW_FIELD (SpwClaim, pid, COUNT),
  SPW_FIELD (SpwClaim, since_us, COUNT),
  SPW_FIELD (SpwClaim, n_gpus, COUNT),
  SPW_FIELD (SpwClaim, gpu, TEXT),
  SPW_FIELD (SpwClaim, size, COUNT),
  SPW_FIELD (SpwClaim, taken, COUNT),
  { NULL },
};

static void
claim_free (gpointer claim)
{
  spw_fields_clear (spw_claim_fields, claim);
  g_free (claim);
}

GPtrArray *
spw_claims_new (void)
{
  return g_ptr_array_new_with_free_func (claim_free);
}

/* Adds a copy of @like, or with NULL an all-unknown record. */
SpwClaim *
spw_claims_add (GPtrArray *claims, const SpwClaim *like)
{
  SpwClaim *claim = g_new0 (SpwClaim, 1);

  spw_fields_init (spw_claim_fields, claim);
  if (like != NULL)
    spw_fields_merge (spw_claim_fields, claim, like);
  g_ptr_array_add (claims, claim);
  return claim;
}

/* @gpu is NULL for any record of the claim. Nullable. */
SpwClaim *
spw_claims_find (const GPtrArray *claims, const char *id, const char *gpu)
{
  for (guint i = 0; id != NULL && i < claims->len; i++)
    {
      SpwClaim *claim = g_ptr_array_index (claims, i);

      if (g_str_equal (claim->id, id) && (gpu == NULL || g_str_equal (claim->gpu, gpu)))
        return claim;
    }

  return NULL;
}

/* By arrival. */
int
spw_claim_compare (const SpwClaim *first, const SpwClaim *second)
{
  if (first->since_us != second->since_us)
    return first->since_us < second->since_us ? -1 : 1;

  return strcmp (first->id, second->id);
}

static int
compare_arrivals (gconstpointer a, gconstpointer b)
{
  return spw_claim_compare (*(SpwClaim **) a, *(SpwClaim **) b);
}

/* In order of arrival, which also brings the records of each claim together. */
void
spw_claims_sort (GPtrArray *claims)
{
  g_ptr_array_sort (claims, compare_arrivals);
}

gboolean
spw_claim_is (const SpwClaim *self, const char *state)
{
  return g_strcmp0 (self->state, state) == 0;
}

/* The claim that @self draws on for its GPU; NULL if it stands alone there. */
static const SpwClaim *
find_parent (const GPtrArray *claims, const SpwClaim *self)
{
  const SpwClaim *parent = spw_claims_find (claims, self->parent, self->gpu);

  return parent != NULL && parent->uid == self->uid && parent->since_us < self->since_us &&
                 !spw_claim_is (parent, SPW_CLAIM_WAITING)
             ? parent
             : NULL;
}

static gboolean
encloses (const GPtrArray *claims, const SpwClaim *self, const SpwClaim *inner)
{
  for (guint depth = 0; inner != NULL && depth < MAX_DEPTH;
       depth++, inner = find_parent (claims, inner))
    if (inner == self)
      return TRUE;

  return FALSE;
}

/* What the claims that draw on @parent, or with NULL on none, have yet to take. */
static gint64
sum_owed (const GPtrArray *claims,
          const char *gpu,
          const SpwClaim *parent,
          const SpwClaim *outer,
          guint depth)
{
  gint64 sum = 0;

  for (guint i = 0; i < claims->len && depth < MAX_DEPTH; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (claims, i);
      gint64 own, inner;

      if ((parent != NULL && g_strcmp0 (claim->parent, parent->id) != 0) ||
          spw_claim_is (claim, SPW_CLAIM_WAITING) || !g_str_equal (claim->gpu, gpu) ||
          find_parent (claims, claim) != parent)
        continue;

      own = encloses (claims, claim, outer) ? 0 : claim->size - MAX (claim->taken, 0);
      inner = sum_owed (claims, gpu, claim, outer, depth + 1);
      sum = spw_size_add (sum, MAX (own, inner));
    }

  return sum;
}

/* How much of what is free on @gpu is claimed and not yet taken. A job that runs inside the claim
 * @outer, which is nullable, may use that one's. */
gint64
spw_claims_get_owed (const GPtrArray *claims, const char *gpu, const char *outer)
{
  return sum_owed (claims, gpu, NULL, spw_claims_find (claims, outer, gpu), 0);
}

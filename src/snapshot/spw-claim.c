/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-claim.h"

/* Of `run` inside `run`. */
#define MAX_DEPTH 8

const SpwField spw_claim_fields[] = {
  SPW_FIELD (SpwClaim, id, TEXT),      SPW_FIELD (SpwClaim, parent, TEXT),
  SPW_FIELD (SpwClaim, state, TEXT),   SPW_FIELD (SpwClaim, label, TEXT),
  SPW_FIELD (SpwClaim, user, TEXT),    SPW_FIELD (SpwClaim, uid, COUNT),
  SPW_FIELD (SpwClaim, pid, COUNT),    SPW_FIELD (SpwClaim, since_us, COUNT),
  SPW_FIELD (SpwClaim, n_gpus, COUNT), SPW_FIELD (SpwClaim, gpu, TEXT),
  SPW_FIELD (SpwClaim, size, COUNT),   SPW_FIELD (SpwClaim, taken, COUNT),
  SPW_FIELD (SpwClaim, held, COUNT),   { NULL },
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

/* A record of the claim that the `run` with @pid has. Nullable. */
const SpwClaim *
spw_claims_find_by_pid (const GPtrArray *claims, gint64 pid)
{
  for (guint i = 0; i < claims->len; i++)
    if (((SpwClaim *) claims->pdata[i])->pid == pid)
      return claims->pdata[i];

  return NULL;
}

static guint
hash_record (gconstpointer data)
{
  const SpwClaim *claim = data;

  return g_str_hash (claim->id) * 31 + g_str_hash (claim->gpu);
}

static gboolean
is_same_record (gconstpointer a, gconstpointer b)
{
  const SpwClaim *first = a, *second = b;

  return g_str_equal (first->id, second->id) && g_str_equal (first->gpu, second->gpu);
}

/* For finding many records. It borrows them from @claims. */
GHashTable *
spw_claims_index (const GPtrArray *claims)
{
  GHashTable *index = g_hash_table_new (hash_record, is_same_record);

  for (guint i = claims->len; i > 0; i--)
    g_hash_table_add (index, claims->pdata[i - 1]);

  return index;
}

/* @id and the result are nullable. */
const SpwClaim *
spw_claims_look_up (GHashTable *index, const char *id, const char *gpu)
{
  const SpwClaim key = { .id = (char *) id, .gpu = (char *) gpu };

  return id != NULL ? g_hash_table_lookup (index, &key) : NULL;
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

/* One of the records of a GPU, in the tree of who draws on whom. */
typedef struct Holding
{
  const SpwClaim *claim;
  struct Holding *parent; /* the one that it draws on; NULL if it stands alone */
  struct Holding *first_child;
  struct Holding *next_sibling;
  gboolean is_lent; /* to the job that asks */
} Holding;

/* Since a parent came before its child, there is no circle. */
static Holding *
find_parent (GHashTable *by_id, const SpwClaim *claim)
{
  Holding *parent = claim->parent != NULL ? g_hash_table_lookup (by_id, claim->parent) : NULL;

  if (parent == NULL || parent->claim->uid != claim->uid ||
      parent->claim->since_us >= claim->since_us || spw_claim_is (parent->claim, SPW_CLAIM_WAITING))
    return NULL;

  return parent;
}

/* What @first and its siblings have yet to take. */
static gint64
sum_owed (const Holding *first, guint depth)
{
  gint64 sum = 0;

  for (const Holding *self = first; self != NULL && depth < MAX_DEPTH; self = self->next_sibling)
    {
      gint64 own = self->is_lent ? 0 : self->claim->size - MAX (self->claim->taken, 0);
      gint64 inner = sum_owed (self->first_child, depth + 1);

      sum = spw_size_add (sum, MAX (own, inner));
    }

  return sum;
}

/* How much of what is free on @gpu is claimed and not yet taken. A job that runs inside the claim
 * @outer, which is nullable, may use that one's. */
gint64
spw_claims_get_owed (const GPtrArray *claims, const char *gpu, const char *outer)
{
  g_autoptr (GHashTable) by_id = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree Holding *holdings = g_new (Holding, claims->len);
  Holding *first = NULL, *lender;
  guint count = 0;

  for (guint i = 0; i < claims->len; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (claims, i);

      if (!g_str_equal (claim->gpu, gpu))
        continue;

      holdings[count] = (Holding){ claim };
      if (!g_hash_table_contains (by_id, claim->id))
        g_hash_table_insert (by_id, claim->id, &holdings[count]);
      count++;
    }

  for (guint i = 0; i < count; i++)
    {
      Holding *self = &holdings[i], **head;

      self->parent = find_parent (by_id, self->claim);
      if (spw_claim_is (self->claim, SPW_CLAIM_WAITING))
        continue;

      head = self->parent != NULL ? &self->parent->first_child : &first;
      self->next_sibling = *head;
      *head = self;
    }

  lender = outer != NULL ? g_hash_table_lookup (by_id, outer) : NULL;
  for (guint depth = 0; lender != NULL && depth < MAX_DEPTH; depth++, lender = lender->parent)
    lender->is_lent = TRUE;

  return sum_owed (first, 0);
}

/* How much of @gpu would come free if all running jobs ended. An outer job holds what its inner
 * ones do. */
gint64
spw_claims_get_held (const GPtrArray *claims, const char *gpu)
{
  g_autoptr (GHashTable) index = spw_claims_index (claims);
  gint64 sum = 0;

  for (guint i = 0; i < claims->len; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (claims, i);

      if (g_str_equal (claim->gpu, gpu) && spw_claims_look_up (index, claim->parent, gpu) == NULL)
        sum = spw_size_add (sum, claim->held);
    }

  return sum;
}

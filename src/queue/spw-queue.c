/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "queue/spw-queue.h"
#include "snapshot/spw-slots.h"

/* One of the snapshot's slots, as the waiters so far leave it. */
typedef struct
{
  const SpwDeviceSample *device;
  gint64 room;
  gint64 best_room;    /* once all running jobs have ended */
  gboolean is_awaited; /* by one that does not fit yet, and that nobody may overtake */
} Place;

typedef struct
{
  const GPtrArray *claims;
  const GPtrArray *own;
  GArray *places;
  gboolean is_inside; /* another's claim, which is still there */
} Queue;

static Place *
find_place (const Queue *self, const char *gpu)
{
  for (guint i = 0; i < self->places->len; i++)
    if (g_str_equal (g_array_index (self->places, Place, i).device->id, gpu))
      return &g_array_index (self->places, Place, i);

  return NULL;
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  const Place *first = *(Place **) a, *second = *(Place **) b;
  int rank =
      spw_device_sample_get_rank (second->device) - spw_device_sample_get_rank (first->device);

  return rank != 0 ? rank : (second->room > first->room) - (second->room < first->room);
}

/* Whether @record could fit once the running jobs have ended. Unknown room may. */
static gboolean
could_fit (const Place *place, const SpwClaim *record)
{
  return place != NULL && (!spw_is_known (place->best_room) || place->best_room >= record->size);
}

/* Keeps later waiters off the GPUs that the waiter with these @records could get. If no job's end
 * would make room for it, it waits for something else, and holds up nobody. Returns how many of our
 * own GPUs it keeps. */
static guint
reserve (Queue *self, SpwClaim **records, guint n_records)
{
  const SpwClaim *me = g_ptr_array_index (self->own, 0);
  guint n_possible = 0, n_ours = 0;

  for (guint i = 0; i < n_records; i++)
    n_possible += could_fit (find_place (self, records[i]->gpu), records[i]);
  if (n_possible < MAX (records[0]->n_gpus, 1))
    return 0;

  for (guint i = 0; i < n_records; i++)
    {
      Place *place = find_place (self, records[i]->gpu);

      if (!could_fit (place, records[i]))
        continue;

      place->is_awaited = TRUE;
      n_ours += spw_claims_find (self->own, me->id, records[i]->gpu) != NULL;
    }

  return n_ours;
}

static void
take_room (Place *place, gint64 size)
{
  place->room = place->device->exclusive ? 0 : place->room - size;
}

/* Gives the waiter with these @records its GPUs and returns them; NULL if it does not fit. */
static GStrv
serve (Queue *self, SpwClaim **records, guint n_records)
{
  g_autoptr (GPtrArray) roomy = g_ptr_array_new ();
  gint64 n_wanted = MAX (records[0]->n_gpus, 1);
  GStrv gpus = NULL;

  for (guint i = 0; i < n_records; i++)
    {
      Place *place = find_place (self, records[i]->gpu);

      if (place != NULL && !place->is_awaited && place->room >= records[i]->size)
        g_ptr_array_add (roomy, place);
    }

  g_ptr_array_sort (roomy, compare_places);
  for (guint i = 0; roomy->len >= n_wanted && i < n_wanted; i++)
    spw_words_add (&gpus, ((Place *) roomy->pdata[i])->device->id);

  for (guint i = 0; gpus != NULL && i < n_records; i++)
    if (g_strv_contains ((const char *const *) gpus, records[i]->gpu))
      take_room (find_place (self, records[i]->gpu), records[i]->size);

  return gpus;
}

/* Whether the waiter with these @records fits wherever we do. */
static gboolean
is_smaller (const Queue *self, SpwClaim **records, guint n_records)
{
  const SpwClaim *me = g_ptr_array_index (self->own, 0);
  guint count = 0;

  for (guint i = 0; i < n_records; i++)
    {
      const SpwClaim *mine = spw_claims_find (self->own, me->id, records[i]->gpu);

      count += mine != NULL && records[i]->size <= mine->size;
    }

  return count >= self->own->len && records[0]->n_gpus <= me->n_gpus;
}

/* Whether that waiter comes first. A job inside another's claim waits only for its siblings, or it
 * would wait for those who wait for it. */
static gboolean
is_ahead (const Queue *self, const SpwClaim *other)
{
  const SpwClaim *me = g_ptr_array_index (self->own, 0);

  return spw_claim_is (other, SPW_CLAIM_WAITING) && spw_claim_compare (other, me) < 0 &&
         (!self->is_inside || g_strcmp0 (other->parent, me->parent) == 0);
}

static void
serve_one_ahead (Queue *self, SpwClaim **records, guint n_records, SpwQueueTurn *turn)
{
  g_auto (GStrv) gpus = serve (self, records, n_records);
  gboolean smaller;
  guint n_reserved;

  if (gpus != NULL)
    return;

  smaller = is_smaller (self, records, n_records);
  n_reserved = reserve (self, records, n_records);
  turn->n_ahead += smaller || n_reserved > 0;
  if (smaller || (n_reserved >= self->own->len && !turn->blocker_is_smaller))
    {
      g_free (turn->blocker);
      turn->blocker = g_strdup (records[0]->id);
      turn->blocker_is_smaller = smaller;
    }
}

static void
serve_those_ahead (Queue *self, SpwQueueTurn *turn)
{
  SpwClaim **all = (SpwClaim **) self->claims->pdata;

  for (guint first = 0, n; first < self->claims->len; first += n)
    {
      for (n = 1;
           first + n < self->claims->len && g_str_equal (all[first + n]->id, all[first]->id);)
        n++;
      if (is_ahead (self, all[first]))
        serve_one_ahead (self, all + first, n, turn);
    }
}

/* Jobs that each wait, inside their claim, for the room of the other's would wait for ever. So a
 * claim yields to @me if a later job waits inside it. Returns the set of their ids, which are
 * borrowed from @claims. */
GHashTable *
spw_queue_list_yielding (const GPtrArray *claims, const SpwClaim *me)
{
  GHashTable *ids = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) index = me->parent != NULL ? spw_claims_index (claims) : NULL;

  for (guint i = 0; index != NULL && i < claims->len; i++)
    {
      const SpwClaim *inner = g_ptr_array_index (claims, i);
      const SpwClaim *outer = spw_claims_look_up (index, inner->parent, inner->gpu);

      if (outer != NULL && !g_str_equal (outer->id, me->parent) && inner->size > outer->size &&
          spw_claim_is (inner, SPW_CLAIM_WAITING) && spw_claim_compare (inner, me) > 0)
        g_hash_table_add (ids, outer->id);
    }

  return ids;
}

/* Whether a job has been given an exclusive @slot, which it may not have opened yet. */
static gboolean
is_promised (const SpwDeviceSample *slot, const GPtrArray *claims, const char *outer)
{
  for (guint i = 0; slot->exclusive && outer == NULL && i < claims->len; i++)
    if (g_str_equal (((SpwClaim *) claims->pdata[i])->gpu, slot->id) &&
        !spw_claim_is (claims->pdata[i], SPW_CLAIM_WAITING))
      return TRUE;

  return FALSE;
}

static gint64
get_room (const SpwDeviceSample *slot, const GPtrArray *claims, const char *outer)
{
  if (is_promised (slot, claims, outer))
    return 0;

  return MAX (spw_slot_get_room (slot) - spw_slot_get_owed (slot, claims, outer), 0);
}

/* @claims are in order, and stand in for the snapshot's. @own has at least one record, and is
 * judged as waiting; among @claims it must not be anything else. */
void
spw_queue_decide (SpwQueueTurn *turn,
                  const SpwSnapshot *snapshot,
                  const GPtrArray *claims,
                  const GPtrArray *own)
{
  g_autoptr (GArray) places = g_array_new (FALSE, FALSE, sizeof (Place));
  const char *outer = ((SpwClaim *) own->pdata[0])->parent;
  Queue self = { claims, own, places, spw_claims_find (claims, outer, NULL) != NULL };

  for (guint i = 0; i < snapshot->slots->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->slots, i);
      Place place = { .device = device, .room = SPW_UNKNOWN, .best_room = SPW_UNKNOWN };

      if (spw_is_known (device->free))
        {
          place.room = get_room (device, claims, outer);
          place.best_room = spw_size_add (device->free, spw_claims_get_held (claims, device->id));
        }
      g_array_append_val (places, place);
    }

  serve_those_ahead (&self, turn);
  turn->gpus = serve (&self, (SpwClaim **) own->pdata, own->len);
}

void
spw_queue_turn_clear (SpwQueueTurn *self)
{
  g_strfreev (self->gpus);
  g_free (self->blocker);
  *self = (SpwQueueTurn){ NULL };
}

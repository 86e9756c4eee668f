/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-slots.h"

static void
borrow_processes (GPtrArray *to, const GPtrArray *from, const char *instance)
{
  for (guint i = 0; i < from->len; i++)
    if (g_strcmp0 (((SpwProcessSample *) from->pdata[i])->instance, instance) == 0)
      g_ptr_array_add (to, from->pdata[i]);
}

static void
complete_instance (SpwDeviceSample *instance, const SpwDeviceSample *card)
{
  if (instance->name == NULL)
    instance->name = g_strdup (card->name);
  instance->kind = g_strdup (card->kind);
  instance->inaccessible = card->inaccessible;
  instance->stale = card->stale;
  instance->state = card->state;
  borrow_processes (instance->processes, card->processes, instance->id);
  borrow_processes (instance->apps, card->apps, instance->id);
}

/* Part of sealing, for devices that have their apps. A card under MIG is no slot itself, even where
 * its instances are not known. */
void
spw_slots_list (SpwSnapshot *snapshot)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      SpwDeviceSample *card = g_ptr_array_index (snapshot->devices, i);

      if (card->instances == NULL && g_strcmp0 (card->partition_mode, SPW_PARTITION_MIG) != 0)
        g_ptr_array_add (snapshot->slots, card);

      for (guint j = 0; card->instances != NULL && j < card->instances->len; j++)
        {
          complete_instance (card->instances->pdata[j], card);
          g_ptr_array_add (snapshot->slots, card->instances->pdata[j]);
        }
    }
}

/* NULL if there is none. */
const SpwDeviceSample *
spw_slot_find (const SpwSnapshot *snapshot, const char *id)
{
  for (guint i = 0; i < snapshot->slots->len; i++)
    if (g_str_equal (((SpwDeviceSample *) snapshot->slots->pdata[i])->id, id))
      return snapshot->slots->pdata[i];

  return NULL;
}

const SpwDeviceSample *
spw_slot_get_card (const SpwDeviceSample *slot)
{
  return slot->card != NULL ? slot->card : slot;
}

/* A @gpu_id of NULL stands for any GPU. */
gboolean
spw_slot_is_on (const SpwDeviceSample *slot, const char *gpu_id)
{
  return gpu_id == NULL || g_str_equal (spw_slot_get_card (slot)->id, gpu_id);
}

guint
spw_slot_get_gpu_index (const SpwDeviceSample *slot, const SpwSnapshot *snapshot)
{
  guint index = 0;

  spw_snapshot_find_device (snapshot, spw_slot_get_card (slot)->id, &index);
  return index;
}

/* What a new process could take. */
gint64
spw_slot_get_room (const SpwDeviceSample *slot)
{
  return slot->occupied ? MIN (slot->free, 0) : slot->free;
}

/* Whether it would have room for @size with nothing on it. What the driver reserves never comes
 * free. */
gboolean
spw_slot_could_hold (const SpwDeviceSample *slot, gint64 size)
{
  return !spw_is_known (slot->capacity) || size <= slot->capacity - MAX (slot->vram_reserved, 0);
}

/* As spw_claims_get_owed(), with the claims on other instances of the same memory. */
gint64
spw_slot_get_owed (const SpwDeviceSample *slot, const GPtrArray *claims, const char *outer)
{
  gint64 owed = spw_claims_get_owed (claims, slot->id, outer);

  for (guint i = 0; slot->card != NULL && i < slot->card->instances->len; i++)
    {
      const SpwDeviceSample *other = g_ptr_array_index (slot->card->instances, i);

      if (other != slot && spw_is_known (slot->gpu_instance) &&
          other->gpu_instance == slot->gpu_instance)
        owed = spw_size_add (owed, spw_claims_get_owed (claims, other->id, outer));
    }

  return owed;
}

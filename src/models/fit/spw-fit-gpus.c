/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/fit/spw-fit-gpus.h"

#include "snapshot/spw-slots.h"

/* A load that is further off its estimate has another cause than the driver. */
#define MAX_SURPRISE (2 * SPW_GIB)

/* How the options of a load end if it had no projector and none of the rare ones. */
#define PLAIN_OPTIONS ",0,"

#define GPU_AT(gpus, index) (&g_array_index (gpus, SpwFitGpu, index))

GArray *
spw_fit_gpus_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (SpwFitGpu));
}

static int
compare_sizes (gconstpointer a, gconstpointer b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

/* The median of what the loads on the GPU @id took beyond their weights, cache and compute buffer.
 * Their estimates have the default overhead in them. Unknown if there are none. */
static gint64
learn_overhead (const GPtrArray *loads, const char *id)
{
  g_autoptr (GArray) surprises = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (guint i = 0; i < loads->len; i++)
    {
      const SpwLoad *load = g_ptr_array_index (loads, i);
      gint64 surprise;

      if (g_strcmp0 (load->gpu, id) != 0 || load->options == NULL ||
          !g_str_has_suffix (load->options, PLAIN_OPTIONS) || load->asked <= 0 ||
          load->estimate <= 0)
        continue;

      surprise = load->asked - load->estimate;
      if (surprise >= -SPW_DEFAULT_OVERHEAD && surprise <= MAX_SURPRISE)
        g_array_append_val (surprises, surprise);
    }

  if (surprises->len == 0)
    return SPW_UNKNOWN;

  g_array_sort (surprises, compare_sizes);
  return SPW_DEFAULT_OVERHEAD + g_array_index (surprises, gint64, surprises->len / 2);
}

/* With no margin. @loads are of SpwLoad. */
SpwFitGpu
spw_fit_gpu_describe (const SpwDeviceSample *slot, const GPtrArray *loads)
{
  return (SpwFitGpu){
    .slot = slot,
    .is_integrated = slot->integrated,
    .capacity = MAX (slot->capacity, slot->free),
    .free = slot->free,
    .overhead = SPW_UNKNOWN,
    .learned_overhead = learn_overhead (loads, spw_slot_get_card (slot)->id),
  };
}

/* All the slots of a machine whose free memory is known. Each one's margin is its critical
 * threshold. @loads are of SpwLoad. */
GArray *
spw_fit_gpus_list (const SpwSnapshot *snapshot, const SpwVerdict *verdict, const GPtrArray *loads)
{
  GArray *gpus = spw_fit_gpus_new ();

  for (guint i = 0; i < snapshot->slots->len; i++)
    {
      const SpwDeviceSample *slot = g_ptr_array_index (snapshot->slots, i);
      SpwFitGpu gpu = spw_fit_gpu_describe (slot, loads);

      gpu.margin = MAX (verdict->devices[spw_slot_get_gpu_index (slot, snapshot)].critical, 0);
      if (spw_is_known (slot->free))
        g_array_append_val (gpus, gpu);
    }

  return gpus;
}

const SpwFitGpu *
spw_fit_gpus_find (const GArray *gpus, const char *id)
{
  for (guint i = 0; i < gpus->len; i++)
    if (g_str_equal (GPU_AT (gpus, i)->slot->id, id))
      return GPU_AT (gpus, i);

  return NULL;
}

const SpwFitGpu *
spw_fit_gpus_get_roomiest (const GArray *gpus)
{
  const SpwFitGpu *best = NULL;

  for (guint i = 0; i < gpus->len; i++)
    if (best == NULL || GPU_AT (gpus, i)->free > best->free)
      best = GPU_AT (gpus, i);

  return best;
}

typedef gboolean (*Filter) (const SpwDeviceSample *slot, gconstpointer data);

/* Keeps the GPUs that pass @filter, unless that would leave none. */
static void
narrow (GArray *gpus, Filter filter, gconstpointer data)
{
  gboolean leaves_any = FALSE;

  for (guint i = 0; i < gpus->len; i++)
    leaves_any |= filter (GPU_AT (gpus, i)->slot, data);

  for (guint i = gpus->len; leaves_any && i > 0; i--)
    if (!filter (GPU_AT (gpus, i - 1)->slot, data))
      g_array_remove_index (gpus, i - 1);
}

static gboolean
has_rank (const SpwDeviceSample *slot, gconstpointer rank)
{
  return spw_device_sample_get_rank (slot) >= GPOINTER_TO_INT (rank);
}

static gboolean
has_driver (const SpwDeviceSample *slot, gconstpointer driver)
{
  return g_strcmp0 (spw_slot_get_card (slot)->driver, driver) == 0;
}

/* A process gets one MIG instance, or else whole cards. */
static gboolean
goes_with (const SpwDeviceSample *slot, gconstpointer best)
{
  return ((const SpwDeviceSample *) best)->card != NULL ? slot == best : slot->card == NULL;
}

static int
compare_ranks (gconstpointer a, gconstpointer b)
{
  return spw_device_sample_get_rank (((const SpwFitGpu *) b)->slot) -
         spw_device_sample_get_rank (((const SpwFitGpu *) a)->slot);
}

static int
compare_capacities (gconstpointer a, gconstpointer b)
{
  return compare_sizes (&((const SpwFitGpu *) b)->capacity, &((const SpwFitGpu *) a)->capacity);
}

/* Those that the masks of @entry leave, in their order, as long as they leave any. */
static GArray *
list_visible (const GArray *machine, const SpwCatalogEntry *entry)
{
  GArray *gpus = spw_fit_gpus_new ();

  for (guint i = 0; entry->gpus != NULL && entry->gpus[i] != NULL; i++)
    if (spw_fit_gpus_find (machine, entry->gpus[i]) != NULL)
      g_array_append_vals (gpus, spw_fit_gpus_find (machine, entry->gpus[i]), 1);

  return gpus->len > 0 ? gpus : g_array_append_vals (gpus, machine->data, machine->len);
}

/* Whether llama.cpp's options name a device of @backend, as in "CUDA1". */
static gboolean
names_backend (const SpwLoadOptions *options, const char *backend)
{
  return (options->devices != NULL && strstr (options->devices, backend) != NULL) ||
         (options->overrides != NULL && strstr (options->overrides, backend) != NULL);
}

/* A program is built for one vendor's GPUs. Where its options do not tell which, it is taken to be
 * the one whose GPUs have the most free. */
static void
keep_one_vendor (GArray *gpus, const SpwLoadOptions *options)
{
  static const char *const backends[][2] = {
    { "CUDA", "nvidia" }, { "ROCm", "amdgpu" }, { "SYCL", "xe" }, { "SYCL", "i915" }
  };
  const char *roomiest = NULL;
  gint64 most = SPW_UNKNOWN;

  for (guint i = 0; i < G_N_ELEMENTS (backends); i++)
    if (names_backend (options, backends[i][0]))
      narrow (gpus, has_driver, backends[i][1]);

  for (guint i = 0; i < gpus->len && compare_ranks (GPU_AT (gpus, 0), GPU_AT (gpus, i)) == 0; i++)
    {
      const char *driver = spw_slot_get_card (GPU_AT (gpus, i)->slot)->driver;
      gint64 sum = 0;

      for (guint j = 0; j < gpus->len; j++)
        if (has_driver (GPU_AT (gpus, j)->slot, driver) &&
            compare_ranks (GPU_AT (gpus, 0), GPU_AT (gpus, j)) == 0)
          sum = spw_size_add (sum, GPU_AT (gpus, j)->free);
      if (sum > most)
        {
          roomiest = driver;
          most = sum;
        }
    }

  narrow (gpus, has_driver, roomiest);
}

static gboolean
are_alike (const GArray *gpus)
{
  for (guint i = 1; i < gpus->len; i++)
    if (g_strcmp0 (GPU_AT (gpus, i)->slot->pci_id, GPU_AT (gpus, 0)->slot->pci_id) != 0)
      return FALSE;

  return TRUE;
}

/* The GPUs of @machine that the engine of @entry would see, in its order. @is_ordered is set to
 * whether that order is sure: of unlike cards, CUDA puts the fastest first, for which the largest
 * stands here, and Vulkan the one with the display. */
GArray *
spw_fit_gpus_choose (const GArray *machine, const SpwCatalogEntry *entry, gboolean *is_ordered)
{
  GArray *gpus = list_visible (machine, entry);
  gboolean is_vulkan = names_backend (&entry->options, "Vulkan"), is_cuda;

  *is_ordered = TRUE;
  if (gpus->len == 0)
    return gpus;

  g_array_sort (gpus, compare_ranks);
  narrow (gpus, has_rank,
          GINT_TO_POINTER (entry->options.devices != NULL
                               ? 2
                               : spw_device_sample_get_rank (GPU_AT (gpus, 0)->slot)));
  if (!is_vulkan)
    keep_one_vendor (gpus, &entry->options);
  narrow (gpus, goes_with, spw_fit_gpus_get_roomiest (gpus)->slot);

  is_cuda = !is_vulkan && has_driver (GPU_AT (gpus, 0)->slot, "nvidia") && entry->gpus == NULL;
  *is_ordered = are_alike (gpus) || !(is_vulkan || is_cuda);
  if (!*is_ordered && is_cuda)
    g_array_sort (gpus, compare_capacities);

  return gpus;
}

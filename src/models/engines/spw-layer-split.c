/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/engines/spw-layer-split.h"

#include "base/spw-reading.h"

/* Sets the GPU of each layer in @gpus. As llama.cpp does, it divides the count of layers and not
 * their bytes, in 32-bit floats. The proportions must not all be 0. */
void
spw_split_by_proportions (const float *proportions, guint n_gpus, guint n_layers, guint8 *gpus)
{
  float sum = 0, passed = proportions[0];
  guint gpu = 0;

  for (guint i = 0; i < n_gpus; i++)
    sum += proportions[i];

  for (guint i = 0; i < n_layers; i++)
    {
      while (gpu + 1 < n_gpus && !(passed / sum > (float) i / (float) n_layers))
        passed += proportions[++gpu];
      gpus[i] = gpu;
    }
}

/* Fills each GPU in turn until it has @spare left. Returns whether that places all layers. */
static gboolean
fill (const double *sizes,
      guint n_layers,
      const double *rooms,
      guint n_gpus,
      double spare,
      float *counts)
{
  guint layer = 0;

  for (guint i = 0; i < n_gpus; i++)
    {
      double left = rooms[i] - spare;
      guint first = layer;

      while (layer < n_layers && sizes[layer] <= left)
        left -= sizes[layer++];
      counts[i] = (float) (layer - first);
    }

  return layer == n_layers;
}

/* Sets the @counts of layers that leave the most to spare on the fullest GPU. */
void
spw_split_to_balance (const double *sizes,
                      guint n_layers,
                      const double *rooms,
                      guint n_gpus,
                      float *counts)
{
  double low = rooms[0] - SPW_MIB, high = rooms[0];

  for (guint i = 0; i < n_layers; i++)
    low -= sizes[i];
  for (guint i = 0; i < n_gpus; i++)
    high = fmax (high, rooms[i]);

  for (guint i = 0; i < 24; i++)
    {
      double middle = (low + high) / 2;

      if (fill (sizes, n_layers, rooms, n_gpus, middle, counts))
        low = middle;
      else
        high = middle;
    }

  fill (sizes, n_layers, rooms, n_gpus, low, counts);
}

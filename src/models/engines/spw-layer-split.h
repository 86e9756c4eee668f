/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives each of several GPUs a run of consecutive layers. Pure. */

#pragma once

#include <glib.h>

void
spw_split_by_proportions (const float *proportions, guint n_gpus, guint n_layers, guint8 *gpus);
void spw_split_to_balance (const double *sizes,
                           guint n_layers,
                           const double *rooms,
                           guint n_gpus,
                           float *counts);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells, without touching a card, that a program may be about to use one: it has just opened
 * NVIDIA's driver, or has it open and has begun to work. */

#pragma once

#include "probe/spw-gpu.h"

typedef struct _SpwNvidiaActivity SpwNvidiaActivity;

/* Returns: (transfer full) */
SpwNvidiaActivity *spw_nvidia_activity_new (const SpwGpu *gpu);
void spw_nvidia_activity_free (SpwNvidiaActivity *self);
gboolean spw_nvidia_activity_check (SpwNvidiaActivity *self);

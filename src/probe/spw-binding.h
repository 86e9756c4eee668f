/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Notices that a GPU is being unbound from its driver, as when it is passed to a virtual machine.
 * The kernel removes the device's driver link first, and may then wait until nobody has it open. */

#pragma once

#include "probe/spw-gpu.h"

typedef enum
{
  SPW_BINDING_BOUND,
  SPW_BINDING_UNBOUND, /* or on its way there */
  SPW_BINDING_HELD_UP, /* it is bound, but reading it would block the unbinding of another */
} SpwBinding;

GArray *spw_bindings_read (const GPtrArray *gpus, GHashTable *seen_bound);

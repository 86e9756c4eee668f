/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A library through which jobs reach GPUs, such as CUDA, and the variables that hide GPUs from it.
 */

#pragma once

#include "probe/spw-gpu.h"

/* One device as a runtime sees it. A partitioned GPU is several. */
typedef struct
{
  const SpwGpu *gpu;
  guint number;
  char *uuid;           /* what a mask can call it; nullable */
  gboolean is_instance; /* of MIG: a slot of its own, which has no number */
} SpwRuntimeDevice;

typedef struct
{
  const char *name;
  const char *mask;          /* its own variable */
  const char *second_mask;   /* another of its own; nullable */
  const char *borrowed_mask; /* another runtime's, which it obeys too; nullable */

  /* Adds its devices in its own order. @gpus are all that its drivers have and that can be opened,
   * by address. NULL if that is the order, and there are no other names. */
  void (*list) (const GPtrArray *gpus, GPtrArray *devices);

  /* Takes out of @devices what the user's variables hide. Returns FALSE if it cannot tell which. */
  gboolean (*apply_masks) (GPtrArray *devices, GStrv environment);

  /* Takes @environment and returns it, set so that only @devices are seen, which may be none.
   */
  GStrv (*pin) (const GPtrArray *devices, GStrv environment);
} SpwRuntime;

extern const SpwRuntime spw_cann_runtime;
extern const SpwRuntime spw_cuda_runtime;
extern const SpwRuntime spw_level_zero_runtime;
extern const SpwRuntime spw_mesa_runtime;
extern const SpwRuntime spw_rocm_runtime;

/* Returns: (transfer full): an empty array of SpwRuntimeDevice. */
GPtrArray *spw_runtime_devices_new (void);
SpwRuntimeDevice *spw_runtime_devices_add (GPtrArray *devices, const SpwGpu *gpu, const char *uuid);
const char *spw_runtime_device_get_slot (const SpwRuntimeDevice *device);
gboolean spw_runtime_devices_apply_mask (GPtrArray *devices, const char *mask);
GStrv spw_runtime_devices_set_mask (const GPtrArray *devices,
                                    gboolean by_uuid,
                                    GStrv environment,
                                    const char *variable);

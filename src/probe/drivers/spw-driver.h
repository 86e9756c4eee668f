/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The one table behind which every vendor sits. */

#pragma once

#include "core/spw-snapshot.h"
#include "probe/spw-gpu.h"
#include "probe/spw-sleep.h"

/* One call of a driver's read function. */
typedef struct
{
  const SpwGpu *gpu;
  gpointer
      state; /* state_size bytes, zeroed at first; the memory and sensor jobs each have their own */
  SpwAccess access;

  SpwDeviceSample *sample; /* all unknown, for the driver to fill in, with any processes it knows */
  gboolean held_back;      /* set it if figures were left out because of @access */
  char *problem;           /* set it to a sentence naming cause and remedy */
} SpwReading;

typedef struct
{
  const char *name;
  gboolean (*claims) (const SpwGpu *gpu);

  gsize state_size;
  void (*clear_state) (gpointer state); /* nullable */

  /* Identity and memory. Called for every sample, and must heed the access given. A driver that
   * can tell of spill sets `spilled` to 0. */
  void (*read_memory) (SpwReading *reading);

  /* Never called with SPW_ACCESS_NONE. */
  void (*read_sensors) (SpwReading *reading);

  /* Nullable. Derives what depends on the processes or the host. It must not block. */
  void (*complete) (SpwDeviceSample *device, const SpwHostSample *host);

  gboolean fdinfo_wakes;
} SpwDriver;

const SpwDriver *spw_driver_find (const SpwGpu *gpu);
void spw_driver_add_throttle (SpwDeviceSample *sample, const char *kind, const char *reason);

extern const SpwDriver spw_amdgpu_driver;
extern const SpwDriver spw_generic_driver;

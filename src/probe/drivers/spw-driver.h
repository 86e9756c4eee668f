/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The one table behind which every vendor sits. */

#pragma once

#include "probe/drivers/spw-allocator.h"
#include "probe/drivers/spw-runtime.h"
#include "probe/spw-gpu.h"
#include "probe/spw-host.h"
#include "probe/spw-sleep.h"
#include "snapshot/spw-snapshot.h"

/* While nobody is looking, processes are read again at once only if memory has moved by this much.
 */
#define SPW_NOTABLE_MOVE (64 * SPW_MIB)

/* One call of a driver's read function. */
typedef struct
{
  const SpwGpu *gpu;
  gpointer state; /* state_size bytes, zeroed at first; the memory and sensor tasks each have their
                     own */
  SpwAccess access;
  gboolean may_sleep; /* it is awake, and would suspend if it were left alone */
  gboolean is_lazy;   /* nobody is looking, so what is costly may be read less often */

  SpwDeviceSample *sample; /* all unknown, for the driver to fill in, with any processes it knows */
  gboolean held_back;      /* set it if figures were left out because of @access */
  char *problem;           /* set it to a sentence naming cause and remedy */
  SpwProblemCode problem_code;
  SpwSleepAbility sleep; /* set it with the memory figures, if the driver can tell */
  gboolean expects_work; /* set it then too, if a program seems about to use the GPU */
} SpwReading;

/* One call of a driver's list function. */
typedef struct
{
  const char *sysroot;
  gpointer state;         /* as in SpwReading */
  const GPtrArray *known; /* of SpwGpu: those that sysfs shows */
  GPtrArray *found;       /* add the others, each with its `driver` set */
  char *problem;
  SpwProblemCode problem_code; /* SPW_PROBLEM_LIBRARY at first */
} SpwGpuListing;

typedef struct
{
  const char *name;
  gboolean (*claims) (const SpwGpu *gpu);

  gsize state_size;
  void (*clear_state) (gpointer state); /* nullable */

  /* Nullable. Asks a vendor library for the GPUs that sysfs does not show. */
  void (*list) (SpwGpuListing *listing);

  /* Identity and memory. Called for every sample, and must heed the access given. A driver that
   * can tell of spill sets `spilled` to 0. */
  void (*read_memory) (SpwReading *reading);

  /* Never called with SPW_ACCESS_NONE. */
  void (*read_sensors) (SpwReading *reading);

  /* Nullable. Derives what depends on the processes or the host, and adds to @snapshot any problem
   * that only shows then. It must not block. */
  void (*complete) (SpwDeviceSample *device, SpwSnapshot *snapshot);

  /* Nullable. Wakes the GPU. Fails with G_IO_ERROR_NOT_SUPPORTED or G_IO_ERROR_PERMISSION_DENIED
   * where that is the cause, and leaves nothing half done. */
  gboolean (*pin_clocks) (const SpwGpu *gpu, gboolean pinned, GError **error);

  /* Nullable. Returns why no program here can open the GPU, as an errno; else 0. Wakes nothing. */
  int (*check_access) (const SpwGpu *gpu);

  /* Nullable. How the paths begin that a process has open if the vendor's library lists it, and
   * if it uses the compute runtime. In a container they stand in for the drivers' PIDs. */
  const char *const *library_nodes;
  const char *const *compute_nodes;

  const SpwAllocator *allocator; /* nullable */
  const SpwRuntime *runtimes[2]; /* through which jobs use its GPUs; each is nullable */

  gboolean library_holds_all;  /* while it is started, none of the driver's GPUs can be unbound */
  gboolean memory_is_harmless; /* reading it neither wakes the GPU nor keeps it awake */
  gboolean hides_spill;        /* it moves memory into RAM without telling */
  gboolean sensors_are_costly; /* reading them can make a game stutter */
  int fdinfo_since; /* the first kernel whose fdinfo tells memory; 0 if that is not known */
  gboolean fdinfo_wakes;
  gboolean fdinfo_is_blank; /* so its clients are not looked for */
} SpwDriver;

gpointer spw_driver_create_state (const SpwDriver *self);
void spw_driver_free_state (const SpwDriver *self, gpointer state);
const SpwDriver *spw_driver_get (guint index);
const SpwDriver *spw_driver_find (const SpwGpu *gpu);
void spw_driver_add_throttle (SpwDeviceSample *sample, const char *kind, const char *reason);
guint spw_gpu_listing_limit (SpwGpuListing *self, gint64 count, guint limit);
guint spw_reading_limit_parts (SpwReading *self, gint64 count, guint limit);
void spw_reading_refuse_processes (SpwReading *self, guint limit);

extern const SpwDriver spw_amdgpu_driver;
extern const SpwDriver spw_ascend_driver;
extern const SpwDriver spw_generic_driver;
extern const SpwDriver spw_i915_driver;
extern const SpwDriver spw_nvidia_driver;
extern const SpwDriver spw_tegra_driver;
extern const SpwDriver spw_xe_driver;

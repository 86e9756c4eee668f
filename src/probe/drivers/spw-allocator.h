/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A way to take GPU memory, for the self-test. It is used in a process of its own, and nothing is
 * given back until that ends. Errors are sentences without their full stop. */

#pragma once

#include <gio/gio.h>

#include "probe/spw-gpu.h"

/* What a vendor's own tool says. */
typedef struct
{
  gint64 free;
  gint64 held; /* by one process */
} SpwSecondOpinion;

typedef struct
{
  const char *name;

  /* Does all that comes before taking memory. Returns a descriptor or other number for take(), or
   * -1. What this costs of the GPU's memory is at most `overhead`. */
  int (*open) (const SpwGpu *gpu, GError **error);
  gint64 overhead;

  /* @in_ram chooses GTT over VRAM, where the driver has both. */
  gboolean (*take) (int fd, gint64 size, gboolean in_ram, GError **error);
  gboolean needs_bar; /* the CPU writes to the memory, so it must fit into the visible VRAM */

  /* Nullable. Runs the vendor's tool, and leaves unknown what that does not tell. It can block. */
  const char *tool;
  void (*ask_tool) (const char *gpu_id, gint64 pid, SpwSecondOpinion *opinion);
} SpwAllocator;

extern const SpwAllocator spw_amdgpu_allocator;
extern const SpwAllocator spw_cuda_allocator;
extern const SpwAllocator spw_dumb_allocator;
extern const SpwAllocator spw_i915_allocator;
extern const SpwAllocator spw_xe_allocator;

int spw_allocator_open_render_node (const SpwGpu *gpu, GError **error);
gboolean spw_allocator_ioctl (int fd, unsigned long request, gpointer argument, GError **error);
gboolean spw_allocator_fill (int fd, guint64 offset, gint64 size, GError **error);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* As much of xe's interface as Spillway uses, since the oldest libdrm that is supported has no
 * xe_drm.h. CI holds it against the kernel's own header. */

#pragma once

#include <drm.h>

enum
{
  SPW_XE_DEVICE_QUERY_MEM_REGIONS = 1,
  SPW_XE_MEM_REGION_CLASS_SYSMEM = 0,
  SPW_XE_MEM_REGION_CLASS_VRAM = 1,
  SPW_XE_GEM_CPU_CACHING_WB = 1,
  SPW_XE_GEM_CPU_CACHING_WC = 2,
};

typedef struct
{
  __u64 extensions;
  __u32 query;
  __u32 size;
  __u64 data;
  __u64 reserved[2];
} SpwXeQuery;

typedef struct
{
  __u16 mem_class;
  __u16 instance;
  __u32 min_page_size;
  __u64 total_size;
  __u64 used;
  __u64 cpu_visible_size;
  __u64 cpu_visible_used;
  __u64 reserved[6];
} SpwXeRegion;

typedef struct
{
  __u32 num_mem_regions;
  __u32 pad;
  SpwXeRegion mem_regions[];
} SpwXeRegions;

typedef struct
{
  __u64 extensions;
  __u64 size;
  __u32 placement;
  __u32 flags;
  __u32 vm_id;
  __u32 handle;
  __u16 cpu_caching;
  __u16 pad[3];
  __u64 reserved[2];
} SpwXeGemCreate;

#define SPW_IOCTL_XE_DEVICE_QUERY DRM_IOWR (DRM_COMMAND_BASE, SpwXeQuery)
#define SPW_IOCTL_XE_GEM_CREATE DRM_IOWR (DRM_COMMAND_BASE + 1, SpwXeGemCreate)

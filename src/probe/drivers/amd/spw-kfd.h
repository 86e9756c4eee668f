/* SPDX-License-Identifier: GPL-3.0-or-later */

/* ROCm's view of one GPU, in /sys/class/kfd. Every user's processes are readable there, and
 * nothing in it wakes the GPU. */

#pragma once

#include "probe/spw-gpu.h"
#include "snapshot/spw-snapshot.h"

typedef struct _SpwKfd SpwKfd;

char *spw_kfd_find_owner (const char *sysroot, const char *node_dir);
SpwKfd *spw_kfd_find (const SpwGpu *gpu);
void spw_kfd_free (SpwKfd *self);
guint spw_kfd_count_partitions (const SpwKfd *self);
GArray *spw_kfd_list_render_nodes (const SpwKfd *self);
void spw_kfd_read_memory (const SpwKfd *self, SpwDeviceSample *sample);
void spw_kfd_read_links (const SpwKfd *self, const char *sysroot, GArray **hops);
void spw_kfd_read_processes (const SpwKfd *self, SpwDeviceSample *sample);

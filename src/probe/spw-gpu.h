/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Where a GPU is and what it is, found without waking it. Immutable once found; ref-counted. */

#pragma once

#include <sys/types.h>

#include "base/spw-reading.h"

#define SPW_DRM_MAJOR 226
#define SPW_ACCEL_MAJOR 261

typedef struct
{
  char name[24]; /* "card0", "renderD128", "accel0" */
  dev_t number;  /* 0 if unknown */
} SpwNode;

typedef struct
{
  char *sysroot; /* NULL on the real machine */
  char *id;
  char *dir;      /* the device's sysfs folder; NULL if only a vendor library knows of it */
  char *card_dir; /* nullable */
  char *driver;   /* the kernel's; NULL if none is bound */
  char *of_name;  /* this and the next are from the device tree; nullable */
  char *of_compatible;
  gint64 vendor; /* PCI ids; unknown on other buses */
  gint64 product;
  gint64 revision;
  GArray *nodes;    /* of SpwNode */
  int access_error; /* why no program here can open it, as an errno; else 0 */
  int card;         /* the numbers that a vendor library knows it by, where it has to */
  int chip;
} SpwGpu;

SpwGpu *spw_gpu_new (const char *sysroot, const char *id);
SpwGpu *spw_gpu_new_from_sysfs (const char *sysroot, const char *dir);
SpwGpu *spw_gpu_new_for_address (const char *sysroot, const char *address);
SpwGpu *spw_gpu_ref (const SpwGpu *self);
void spw_gpu_unref (SpwGpu *self);
gboolean spw_gpu_equal (const SpwGpu *self, const SpwGpu *other);
gboolean spw_gpu_has_driver (const SpwGpu *self, const char *driver);
const SpwNode *spw_gpu_find_node (const SpwGpu *self, const char *prefix);

gboolean spw_nodes_contain (const GArray *nodes, const SpwNode *node);

GPtrArray *spw_gpu_list_new (void);
SpwGpu *spw_gpu_list_find (const GPtrArray *gpus, const char *id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwGpu, spw_gpu_unref)

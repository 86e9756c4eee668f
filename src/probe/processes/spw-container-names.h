/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The names of containers, as far as their engines tell this user. It can block for a second. */

#pragma once

#include "probe/processes/spw-cgroup.h"

typedef struct _SpwContainerNames SpwContainerNames;

/* @root is "/", or a sysroot. */
SpwContainerNames *spw_container_names_new (const char *root);
void spw_container_names_free (SpwContainerNames *self);

/* Returns: (transfer none) (nullable): valid until the next call. */
const char *spw_container_names_find (SpwContainerNames *self, const SpwCgroup *cgroup);

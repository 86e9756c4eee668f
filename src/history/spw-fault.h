/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A fault that a GPU has reported, as the history keeps it. */

#pragma once

#include "snapshot/spw-snapshot.h"

typedef struct
{
  gint64 time_ms; /* Unix time */
  char *health;   /* nullable */
  gint64 xid;
  char *message;
} SpwFault;

extern const SpwField spw_fault_fields[];

/* Each returns: (transfer full) */
SpwFault *spw_fault_new (void);
SpwFault *spw_fault_find (const SpwSnapshot *snapshot, const SpwDeviceSample *device);
void spw_fault_free (SpwFault *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwFault, spw_fault_free)

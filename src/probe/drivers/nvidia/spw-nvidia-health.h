/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A card's health, from its Xid events and from the counters of its memory. */

#pragma once

#include "probe/drivers/nvidia/spw-nvml.h"
#include "probe/drivers/spw-driver.h"

/* Starts zeroed. */
typedef struct
{
  SpwNvmlEventSet events; /* NULL unless it listens */
  gint64 xid;             /* the worst of late; 0 for none */
  gint64 xid_us;

  /* What the card has turned out not to support. */
  gboolean lacks_events;
  gboolean lacks_ecc;
  gboolean lacks_remapping;
  gboolean lacks_retirement;
} SpwNvidiaHealth;

void spw_nvidia_health_read (SpwNvidiaHealth *self, SpwNvml *nvml, SpwReading *reading);
void spw_nvidia_health_stop_listening (SpwNvidiaHealth *self, SpwNvml *nvml);

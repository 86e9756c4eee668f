/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One GPU, for as long as it is there. Each figure, flag and text of SpwDeviceSample is a property.
 * So are its "index" and the phrases that sum it up: "free-text", "used-text", "condition",
 * "trouble", "gtt-move", "instances-text", "claims" and "problems". ::updated follows the
 * notifications of each sample. */

#pragma once

#include <gio/gio.h>

#include "client/objects/spw-holders.h"
#include "client/objects/spw-series.h"
#include "snapshot/spw-verdict.h"

typedef enum
{
  SPW_GRAPH_BUSY,
  SPW_GRAPH_VRAM,
  SPW_GRAPH_GTT,
  SPW_GRAPH_POWER,
  SPW_GRAPH_TEMPERATURE,
  SPW_N_GRAPHS
} SpwGraph;

#define SPW_TYPE_GRAPH (spw_graph_get_type ())
GType spw_graph_get_type (void);

#define SPW_TYPE_DEVICE (spw_device_get_type ())
G_DECLARE_FINAL_TYPE (SpwDevice, spw_device, SPW, DEVICE, GObject)

SpwDevice *spw_device_new (void);
void spw_device_update (SpwDevice *self, SpwSnapshot *snapshot, guint index, SpwVerdict *verdict);
SpwDevice *spw_device_freeze (SpwDevice *self);

const char *spw_device_get_id (SpwDevice *self);
const SpwSnapshot *spw_device_get_snapshot (SpwDevice *self);
const SpwDeviceSample *spw_device_get_sample (SpwDevice *self);
const SpwDeviceVerdict *spw_device_get_verdict (SpwDevice *self);
const SpwVerdict *spw_device_get_whole_verdict (SpwDevice *self);
const SpwHolders *spw_device_get_holders (SpwDevice *self);
SpwSeries *spw_device_get_series (SpwDevice *self, SpwGraph graph);
guint spw_device_get_index (SpwDevice *self);

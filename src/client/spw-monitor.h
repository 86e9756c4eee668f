/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Listens to one source, sets its pace and its servers, and applies the rules to each sample.
 *
 * ::updated follows each sample, and ::configured each change of the settings. ::ended (GError *)
 * is the source's. */

#pragma once

#include "client/objects/spw-device.h"
#include "client/spw-options.h"
#include "settings/spw-config.h"
#include "snapshot/spw-verdict.h"
#include "snapshot/wording/spw-process-columns.h"

#define SPW_TYPE_MONITOR (spw_monitor_get_type ())
G_DECLARE_FINAL_TYPE (SpwMonitor, spw_monitor, SPW, MONITOR, GObject)

/* Returns: (transfer full) */
SpwMonitor *spw_monitor_new (SpwSource *source, GSettings *settings);
void spw_monitor_set_source (SpwMonitor *self, SpwSource *source);
void spw_monitor_override (SpwMonitor *self, const SpwSubscription *wishes);
void spw_monitor_prefer_watcher (SpwMonitor *self);
void spw_monitor_prime (SpwMonitor *self, SpwSnapshot *snapshot);
double spw_monitor_scale_interval (SpwMonitor *self, double factor);
void spw_monitor_reset_interval (SpwMonitor *self);
void spw_monitor_forget_notices (SpwMonitor *self, const char *device_id);
void spw_monitor_set_need (SpwMonitor *self, gint64 pid, gint64 need);
gboolean spw_monitor_has_notable_change (SpwMonitor *self);
gboolean spw_monitor_is_demo (SpwMonitor *self);

/* Returns: (transfer full) */
SpwSeries *spw_monitor_recall (SpwMonitor *self, const SpwRow *row);

/* Each returns: (transfer none) */
SpwSource *spw_monitor_get_source (SpwMonitor *self);
const SpwConfig *spw_monitor_get_config (SpwMonitor *self);
SpwSnapshot *spw_monitor_get_snapshot (SpwMonitor *self);
SpwVerdict *spw_monitor_get_verdict (SpwMonitor *self);
GListModel *spw_monitor_get_devices (SpwMonitor *self);
GPtrArray *spw_monitor_list_devices (SpwMonitor *self, const char *id);
SpwDevice *spw_monitor_find_device (SpwMonitor *self, const char *id);

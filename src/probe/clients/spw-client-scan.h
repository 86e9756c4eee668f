/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Runs the scans for clients as a task, and goes on without a client whose fdinfo hangs. */

#pragma once

#include "probe/clients/spw-client-counter.h"
#include "probe/spw-task.h"

typedef struct _SpwClientScanner SpwClientScanner;

SpwClientScanner *spw_client_scanner_new (const char *sysroot, const char *const *names);
void spw_client_scanner_free (SpwClientScanner *self);
void spw_client_scanner_start (SpwClientScanner *self, GArray *targets, gint64 patience_us);
const SpwClientScan *spw_client_scanner_wait (SpwClientScanner *self);
gboolean spw_client_scanner_is_stalled (SpwClientScanner *self);
void spw_client_scanner_set_still (SpwClientScanner *self, gboolean is_still);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* An event with the readings that go with it, as a session's listeners get it. */

#pragma once

#include "client/spw-monitor.h"
#include "history/spw-job-record.h"

/* All of it is borrowed, for the length of the call that it is passed to. */
typedef struct
{
  SpwEventKind kind;
  const char *device_id;
  const SpwModelSample *model; /* only of an offload */
  const SpwRemedy *remedy;     /* only of the guard's events */
  const SpwJobRecord *job;     /* only of an exit or an idle job */
  const char *source;          /* its key */
  const SpwSnapshot *snapshot;
  const SpwDeviceSample *device; /* all unknown for one that has gone */
  const SpwDeviceVerdict *verdict;
} SpwEvent;

void spw_event_fill_in (SpwEvent *self, SpwMonitor *monitor);

/* Each returns: (transfer full) */
char *spw_event_to_json (const SpwEvent *self);
char *spw_event_to_sentence (const SpwEvent *self);
GStrv spw_event_to_variables (const SpwEvent *self);

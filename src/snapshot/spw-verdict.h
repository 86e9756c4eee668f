/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the rules make of a snapshot. It is kept apart from the snapshot because it depends on
 * the reader's settings and on the samples that came before. */

#pragma once

#include "snapshot/spw-snapshot.h"

typedef enum
{
  SPW_LEVEL_UNKNOWN,
  SPW_LEVEL_OK,
  SPW_LEVEL_LOW,
  SPW_LEVEL_CRITICAL,
} SpwLevel;

typedef enum
{
  SPW_SPILL_UNKNOWN, /* the driver gives no signal, or processes that cannot be read may hide it */
  SPW_SPILL_NONE,
  SPW_SPILL_SUSPECTED, /* not spilling yet, but it will be if nothing changes */
  SPW_SPILL_SPILLING,
} SpwSpill;

/* Level and spill on one scale, from harmless to worst. */
typedef enum
{
  SPW_SEVERITY_NONE,
  SPW_SEVERITY_LOW,
  SPW_SEVERITY_CRITICAL,
  SPW_SEVERITY_SPILL,
} SpwSeverity;

/* A spill that has been over for this long is past, even if its episode goes on: its notification
 * is taken down, and the next one is news. */
#define SPW_SPILL_PAST_AFTER_S 30

typedef struct
{
  gint64 pid; /* unknown if no process stands out */
  gint64 growth;
} SpwGrower;

typedef struct
{
  SpwLevel level;
  SpwSpill spill;
  gint64 low; /* the thresholds in force, in free bytes */
  gint64 critical;
  gboolean hardly_used; /* an integrated GPU that can be short of room only because of others */

  /* An episode lasts while this is not NONE. It rides out a few unknown readings. */
  SpwSeverity severity;
  SpwSeverity alert; /* as much of it as the user wants to hear of */
  gboolean notify;   /* they should be told now, for the first time or because it got worse */

  double full_in_s; /* NAN unless use climbs steadily */
  SpwGrower grower; /* behind that climb, or behind the spill */
  GArray *changes;  /* of double: each process's over the last minute, in bytes; NAN if unknown */
  double gtt_moved; /* since the top holder loaded, or else since watching began */
  gboolean saw_holder_load;
} SpwDeviceVerdict;

/* For each device, a beginning and an end always alternate. */
typedef enum
{
  SPW_EVENT_BEGIN,
  SPW_EVENT_WORSEN,
  SPW_EVENT_END,
  SPW_N_EVENT_KINDS
} SpwEventKind;

typedef struct
{
  char *device_id;
  SpwEventKind kind;
} SpwEpisodeEvent;

/* Immutable once made; ref-counted. */
typedef struct
{
  GArray *events; /* of SpwEpisodeEvent; an end can concern a device that has gone */
  guint n_devices;
  SpwDeviceVerdict devices[]; /* in the order of the snapshot's */
} SpwVerdict;

const char *spw_level_to_string (SpwLevel level);
const char *spw_event_kind_to_string (SpwEventKind kind);
gboolean spw_event_kind_parse (const char *name, SpwEventKind *kind);

SpwVerdict *spw_verdict_new (guint n_devices);
SpwVerdict *spw_verdict_ref (SpwVerdict *self);
void spw_verdict_unref (SpwVerdict *self);
void spw_verdict_add_event (SpwVerdict *self, const char *device_id, SpwEventKind kind);
double spw_device_verdict_get_change (const SpwDeviceVerdict *self,
                                      const SpwProcessSample *process);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwVerdict, spw_verdict_unref)

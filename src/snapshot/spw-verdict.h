/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the rules make of a snapshot. It is kept apart from the snapshot because it depends on
 * the reader's settings and on the samples that came before. */

#pragma once

#include "snapshot/spw-remedy.h"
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

/* Less growth than this makes no culprit. */
#define SPW_NOTABLE_GROWTH (256 * SPW_MIB)

/* How a job's VRAM plus GTT has grown on one GPU. */
typedef struct
{
  const SpwProcessSample *process; /* the one that grew most; NULL if none did, or it is not seen */
  gint64 grew;                     /* in the last minute; 0 if there is none */
  gint64 grew_lately;              /* in the last 10 s */
  gint64 grew_now;                 /* in the last 2 s, or since the sample before */
} SpwCulprit;

/* A remedy that the user can take. */
typedef struct
{
  SpwRemedyKind kind;
  const SpwProcessSample *process; /* can be the sum of an app */
  const SpwModelSample *model;     /* only to unload */
  gint64 size;                     /* what it holds of this GPU */
} SpwOffer;

/* What there is to tell of a game that has spilled, once it is over. It owns its texts. */
typedef struct
{
  char *label;    /* NULL if there is nothing to tell */
  gint64 spilled; /* at the most */
  gboolean is_estimate;
  SpwRemedyKind remedy; /* what was on offer, if that was half of the spill or more */
  char *rival;          /* the model or the program that it was for */
} SpwGameReport;

/* Its pointers to samples are into the snapshot that was judged. */
typedef struct
{
  SpwLevel level;
  SpwSpill spill;
  gint64 low; /* the thresholds in force, in free bytes */
  gint64 critical;
  gboolean low_was_raised; /* it was set below critical */
  gboolean hardly_used;    /* an integrated GPU that can be short of room only because of others */

  /* An episode lasts while this is not NONE. It rides out a few unknown readings. */
  SpwSeverity severity;
  gboolean is_expected;    /* whoever fills memory does so on purpose */
  gboolean is_benign;      /* memory is short, but nothing can spill and nothing grows unplanned */
  gboolean is_ram_at_risk; /* the GPU has left little RAM, or soon will */
  SpwSeverity alert;       /* as much of it as the user wants to hear of */
  gboolean notify;         /* they should be told now, for the first time or because it got worse */

  double full_in_s; /* NAN unless use climbs steadily */
  GArray *changes;  /* of double: each process's VRAM plus GTT in the last minute; NAN if unknown */
  GArray *held_changes; /* the same of what each is ranked by */
  double gtt_moved;     /* since the top holder loaded, or else since watching began */
  gboolean saw_holder_load;

  SpwCulprit culprit;
  SpwCulprit recent_culprit; /* the same for the last 10 s alone, however little it grew */
  GArray *growers; /* of SpwCulprit: each job that grew at all, and what is not seen; nullable */
  GArray *ram_growers; /* the same, as far as the growth took RAM */
  gint64 loading_need; /* all that it will hold, if it is a known model that is loading */
  gint64 spill_growth; /* in the last 10 s */
  GArray *idle_models; /* of SpwOffer: those that can be unloaded; nullable */
  GArray *idle_s;      /* of gint64: how long each process has been seen idle; nullable */
  SpwOffer offer;

  const SpwProcessSample *game; /* the app that is the culprit or the top holder, if it is one */
  SpwGameReport game_report;

  gboolean is_filling;    /* a climb will soon fill it */
  gboolean tells_filling; /* and the user wants to hear of that */
  gboolean is_restless;   /* it should be sampled faster */

  const SpwModelSample *offloaded; /* a model that its server put partly on the CPU; nullable */
  gboolean tells_offload;          /* and the user wants to hear of that */
} SpwDeviceVerdict;

/* For each device, a beginning and an end always alternate. The rest need no episode. */
typedef enum
{
  SPW_EVENT_BEGIN,
  SPW_EVENT_WORSEN,
  SPW_EVENT_END,
  SPW_EVENT_FORECAST,
  SPW_EVENT_OFFLOAD,
  SPW_EVENT_REMEDY, /* this and the next come from the guard, and are in no verdict */
  SPW_EVENT_GUARD,  /* it has held back, given up or failed */
  SPW_EVENT_EXIT,   /* this and the next come from the records of jobs, likewise */
  SPW_EVENT_IDLE,
  SPW_N_EVENT_KINDS
} SpwEventKind;

typedef struct
{
  char *device_id;
  SpwEventKind kind;
  const SpwModelSample *model; /* of an offload */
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

void spw_game_report_clear (SpwGameReport *self);

SpwVerdict *spw_verdict_new (guint n_devices);
SpwVerdict *spw_verdict_ref (SpwVerdict *self);
void spw_verdict_unref (SpwVerdict *self);
void spw_verdict_add_event (SpwVerdict *self,
                            const char *device_id,
                            SpwEventKind kind,
                            const SpwModelSample *model);

gboolean spw_device_verdict_is_troubled (const SpwDeviceVerdict *self);
gboolean spw_device_verdict_is_grave (const SpwDeviceVerdict *self);
gboolean spw_device_verdict_is_urgent (const SpwDeviceVerdict *self);
gboolean spw_device_verdict_is_only_game (const SpwDeviceVerdict *self);
gboolean spw_device_verdict_is_harmless_game (const SpwDeviceVerdict *self);
const SpwCulprit *spw_device_verdict_get_current_culprit (const SpwDeviceVerdict *self);
double spw_device_verdict_get_pressure (const SpwDeviceVerdict *self,
                                        const SpwDeviceSample *device);
gint64 spw_device_verdict_get_idle_s (const SpwDeviceVerdict *self,
                                      const SpwProcessSample *process);
double spw_device_verdict_get_change (const SpwDeviceVerdict *self,
                                      const SpwProcessSample *process);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwVerdict, spw_verdict_unref)

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Where snapshots come from. All functions and signals are for the main thread, which never
 * waits.
 *
 * ::snapshot (SpwSnapshot *, SpwVerdict *) is emitted for each sample. The verdict is the
 * watcher's, or NULL if the sample is not from there.
 * ::ended (GError *) is emitted when no more will come; the error is NULL if nothing went wrong. */

#pragma once

#include <gio/gio.h>

#include "actions/spw-action.h"
#include "probe/servers/spw-server-config.h"
#include "snapshot/spw-verdict.h"

#define SPW_INTERVAL_MIN_S 0.1
#define SPW_INTERVAL_MAX_S 60.0

/* From the most real to the least. */
typedef enum
{
  SPW_SOURCE_MACHINE, /* this one */
  SPW_SOURCE_SYSROOT,
  SPW_SOURCE_REMOTE,
  SPW_SOURCE_RECORDING,
  SPW_SOURCE_DEMO,
} SpwSourceKind;

typedef enum
{
  SPW_PACE_STEADY,
  SPW_PACE_QUICK, /* for a caller that wants one answer: no pauses, and no half-read sample */
  SPW_PACE_RUSH,  /* for a recording: every snapshot, without pauses */
} SpwPace;

/* The level of detail that a listener wants in each sample. A source may always give more. */
typedef enum
{
  SPW_DETAIL_ALL,
  SPW_DETAIL_ALERTS, /* nobody is looking at the processes */
  SPW_DETAIL_FREE,   /* only free memory, even of a GPU that must be woken for it */
  SPW_DETAIL_AWAKE,  /* all, even of such a GPU */
  SPW_N_DETAILS
} SpwDetail;

/* One listener's request for a level. A source reads enough for all of them. */
typedef struct _SpwDetailHandle SpwDetailHandle;

#define SPW_TYPE_SOURCE (spw_source_get_type ())
G_DECLARE_DERIVABLE_TYPE (SpwSource, spw_source, SPW, SOURCE, GObject)

struct _SpwSourceClass
{
  GObjectClass parent_class;

  void (*start) (SpwSource *self, SpwPace pace);
  void (*stop) (SpwSource *self);

  /* The rest are nullable. act() returns a SpwOutcome through the task, and refresh() any int. */
  void (*pace_changed) (SpwSource *self); /* the interval or the level of detail */
  void (*set_servers) (SpwSource *self, SpwServerConfig *config);
  gboolean (*can_act) (SpwSource *self, SpwActionKind kind);
  void (*act) (SpwSource *self, const SpwAction *action, GTask *task);
  void (*refresh) (SpwSource *self, GTask *task);
};

void spw_source_start (SpwSource *self, SpwPace pace);
void spw_source_stop (SpwSource *self);
SpwSourceKind spw_source_get_kind (SpwSource *self);
gboolean spw_source_is_live (SpwSource *self);
const char *spw_source_get_key (SpwSource *self);
const char *spw_source_get_title (SpwSource *self);
const char *spw_source_get_place (SpwSource *self);
const char *spw_source_get_sysroot (SpwSource *self);
const char *spw_source_get_host (SpwSource *self);
double spw_source_get_interval (SpwSource *self);
void spw_source_set_interval (SpwSource *self, double interval_s);
void spw_source_set_hurried (SpwSource *self, gboolean is_hurried);
gboolean spw_source_is_hurried (SpwSource *self);
double spw_source_get_period (SpwSource *self);
void spw_source_set_guard_problem (SpwSource *self, const char *message);
SpwDetail spw_source_get_detail (SpwSource *self);
void spw_source_set_servers (SpwSource *self, SpwServerConfig *config);
gboolean spw_source_can_act (SpwSource *self, SpwActionKind kind);
void spw_source_act_async (SpwSource *self,
                           const SpwAction *action,
                           GAsyncReadyCallback callback,
                           gpointer user_data);
SpwOutcome spw_source_act_finish (SpwSource *self, GAsyncResult *result, GError **error);
void spw_source_refresh_async (SpwSource *self, GAsyncReadyCallback callback, gpointer user_data);

/* Returns: (transfer full): a handle, which keeps @self alive. */
SpwDetailHandle *spw_source_request_detail (SpwSource *self, SpwDetail detail);
void spw_detail_handle_change (SpwDetailHandle *self, SpwDetail detail);
void spw_detail_handle_free (SpwDetailHandle *self);

/* For subclasses. */
void spw_source_describe (SpwSource *self, SpwSourceKind kind, const char *place);
void spw_source_emit_snapshot (SpwSource *self, SpwSnapshot *snapshot, SpwVerdict *verdict);
void spw_source_emit_warning (SpwSource *self, const char *message);
void spw_source_emit_ended (SpwSource *self, const GError *error);

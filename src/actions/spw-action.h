/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The one table of what can be done to a process or a model. The window, the tray, notifications,
 * D-Bus, the command line and the agent all go through it. */

#pragma once

#include <gio/gio.h>

#include "probe/processes/spw-procfs.h"
#include "probe/servers/spw-servers.h"
#include "snapshot/spw-remedy.h"
#include "snapshot/spw-snapshot.h"

typedef enum
{
  SPW_ACTION_END,
  SPW_ACTION_UNLOAD,
  SPW_ACTION_PAUSE,
  SPW_ACTION_RESUME, /* undoes a pause */
  SPW_N_ACTIONS
} SpwActionKind;

/* Its texts and its list are borrowed. */
typedef struct
{
  SpwActionKind kind;

  gint64 pid;
  gint64 start_ticks; /* unknown to take the start that the process has in the newest sample */
  gboolean force;
  GArray *jobs; /* of gint64: all their processes are meant. NULL for that PID alone */

  const char *server; /* its URL */
  const char *model;
  gboolean stays_unloaded; /* only the wording of the outcome goes by this and the next */
  gint64 held;             /* by the model; not above 0 if that is not known */

  gboolean is_confirmed; /* the user has been told what follows from it, or has waived that */
} SpwAction;

typedef enum
{
  SPW_OUTCOME_FAILED, /* with an error */
  SPW_OUTCOME_DONE,
  SPW_OUTCOME_STILL_RUNNING, /* the process has the signal, but has not ended */
  SPW_OUTCOME_RELOADED,      /* the model went, and a client brought it back */
  SPW_N_OUTCOMES
} SpwOutcome;

/* What an action works on. All of it is borrowed. */
typedef struct
{
  const SpwProcfs *procfs;
  SpwServers *servers;
  const SpwSnapshot *newest; /* nullable */
} SpwActionScope;

typedef struct
{
  const char *name;
  gboolean signals_process; /* so it needs the machine's real /proc */
  guint deadline_s;         /* by when a machine that works has an outcome */

  gboolean (*has_target) (const SpwAction *action);

  /* Nullable. Whether it must not happen unless it is confirmed. */
  gboolean (*is_dangerous) (const GPtrArray *processes);

  /* NULL where nothing is lost, so that nobody is asked. Returns: (transfer full) */
  char *(*describe_consequences) (const SpwSnapshot *snapshot, const GPtrArray *processes);

  /* Returns a SpwOutcome through @task, which it does not take. */
  void (*run) (const SpwAction *action, const SpwActionScope *scope, GTask *task);

  /* For any outcome but failure. Returns: (transfer full) */
  char *(*describe_outcome) (const SpwAction *action, const char *label, SpwOutcome outcome);
} SpwActionType;

extern const SpwActionType spw_end_action;
extern const SpwActionType spw_unload_action;
extern const SpwActionType spw_pause_action;
extern const SpwActionType spw_resume_action;

const SpwActionType *spw_action_kind_get_type (SpwActionKind kind);
gboolean spw_action_kind_parse (const char *name, SpwActionKind *kind);

SpwAction
spw_action_for_unloading (const SpwSnapshot *snapshot, const char *server, const char *model);
SpwActionKind spw_action_kind_for_remedy (SpwRemedyKind kind);
gboolean spw_action_has_process (const SpwAction *self);
gboolean spw_processes_have_compositor (const GPtrArray *processes);
gboolean spw_action_check (const SpwAction *self, const SpwSnapshot *newest, GError **error);

/* Each returns: (transfer full) */
GPtrArray *spw_action_list_processes (const SpwAction *self, const SpwSnapshot *snapshot);
char *spw_describe_consequences (const SpwAction *action, const SpwSnapshot *snapshot);
char *spw_describe_outcome (const SpwAction *action, const char *label, SpwOutcome outcome);

const char *spw_outcome_to_string (SpwOutcome outcome);
SpwOutcome spw_outcome_propagate (GAsyncResult *result, GError **error);

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/spw-source.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"

#define HURRIED_INTERVAL_S 0.2

typedef struct
{
  SpwSourceKind kind;
  char *key;
  char *place;
  char *title;
  guint n_held[SPW_N_DETAILS];
  SpwDetail detail; /* the least that meets those */
  double interval_s;
  gboolean is_hurried;
  char *guard_problem; /* nullable */
  SpwSnapshot *newest; /* nullable */
} SpwSourcePrivate;

struct _SpwDetailHandle
{
  SpwSource *source;
  SpwDetail detail;
};

enum
{
  SIGNAL_SNAPSHOT,
  SIGNAL_ENDED,
  SIGNAL_WARNING,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (SpwSource, spw_source, G_TYPE_OBJECT)

static SpwSourcePrivate *
get_private (SpwSource *self)
{
  return spw_source_get_instance_private (self);
}

static void
spw_source_finalize (GObject *object)
{
  SpwSourcePrivate *priv = get_private (SPW_SOURCE (object));

  g_free (priv->key);
  g_free (priv->place);
  g_free (priv->title);
  g_free (priv->guard_problem);
  g_clear_pointer (&priv->newest, spw_snapshot_unref);

  G_OBJECT_CLASS (spw_source_parent_class)->finalize (object);
}

static void
spw_source_class_init (SpwSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_source_finalize;

  signals[SIGNAL_SNAPSHOT] =
      g_signal_new ("snapshot", SPW_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                    G_TYPE_NONE, 2, SPW_TYPE_SNAPSHOT, G_TYPE_POINTER);
  signals[SIGNAL_ENDED] = g_signal_new ("ended", SPW_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                        NULL, G_TYPE_NONE, 1, G_TYPE_ERROR);
  signals[SIGNAL_WARNING] = g_signal_new ("warning", SPW_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL,
                                          NULL, NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
spw_source_init (SpwSource *self)
{
  get_private (self)->interval_s = NAN;
  get_private (self)->detail = SPW_DETAIL_ALERTS;
}

/* A source that was running, or has ended, begins again. */
void
spw_source_start (SpwSource *self, SpwPace pace)
{
  spw_source_stop (self);
  SPW_SOURCE_GET_CLASS (self)->start (self, pace);
}

/* No signal is emitted afterwards. A running source must be stopped before it can be freed. */
void
spw_source_stop (SpwSource *self)
{
  g_return_if_fail (SPW_IS_SOURCE (self));

  SPW_SOURCE_GET_CLASS (self)->stop (self);
}

SpwSourceKind
spw_source_get_kind (SpwSource *self)
{
  return get_private (self)->kind;
}

gboolean
spw_source_is_live (SpwSource *self)
{
  return get_private (self)->kind != SPW_SOURCE_RECORDING &&
         get_private (self)->kind != SPW_SOURCE_DEMO;
}

/* Equal for sources that show the same thing: "local", "demo", "ssh:host", "sysroot:/path",
 * "replay:/path". */
const char *
spw_source_get_key (SpwSource *self)
{
  return get_private (self)->key;
}

/* Tells people that this is not their own machine; NULL if it is. */
const char *
spw_source_get_title (SpwSource *self)
{
  return get_private (self)->title;
}

/* The sysroot, the host or the recording, as it was named; NULL for this machine and the demo. */
const char *
spw_source_get_place (SpwSource *self)
{
  return get_private (self)->place;
}

/* NULL unless it is a sysroot. */
const char *
spw_source_get_sysroot (SpwSource *self)
{
  return get_private (self)->kind == SPW_SOURCE_SYSROOT ? get_private (self)->place : NULL;
}

/* NULL unless it is another machine. */
const char *
spw_source_get_host (SpwSource *self)
{
  return get_private (self)->kind == SPW_SOURCE_REMOTE ? get_private (self)->place : NULL;
}

/* NAN if the source keeps its own pace. */
double
spw_source_get_interval (SpwSource *self)
{
  return get_private (self)->interval_s;
}

static void
tell_pace (SpwSource *self)
{
  if (SPW_SOURCE_GET_CLASS (self)->pace_changed != NULL)
    SPW_SOURCE_GET_CLASS (self)->pace_changed (self);
}

void
spw_source_set_interval (SpwSource *self, double interval_s)
{
  g_return_if_fail (interval_s >= SPW_INTERVAL_MIN_S && interval_s <= SPW_INTERVAL_MAX_S);

  if (get_private (self)->interval_s == interval_s)
    return;

  get_private (self)->interval_s = interval_s;
  tell_pace (self);
}

/* While it is hurried, a live source samples several times a second, whatever its interval. */
void
spw_source_set_hurried (SpwSource *self, gboolean is_hurried)
{
  if (get_private (self)->is_hurried == is_hurried)
    return;

  get_private (self)->is_hurried = is_hurried;
  tell_pace (self);
}

gboolean
spw_source_is_hurried (SpwSource *self)
{
  return get_private (self)->is_hurried;
}

/* The time between the samples of a live source, as things stand. */
double
spw_source_get_period (SpwSource *self)
{
  const SpwSourcePrivate *priv = get_private (self);

  return priv->is_hurried ? fmin (priv->interval_s, HURRIED_INTERVAL_S) : priv->interval_s;
}

/* A problem for every snapshot from now on; NULL for none. */
void
spw_source_set_guard_problem (SpwSource *self, const char *message)
{
  g_free (get_private (self)->guard_problem);
  get_private (self)->guard_problem = g_strdup (message);
}

SpwDetail
spw_source_get_detail (SpwSource *self)
{
  return get_private (self)->detail;
}

static SpwDetail
combine_details (const guint n_held[SPW_N_DETAILS])
{
  gboolean needs_processes = n_held[SPW_DETAIL_ALL] + n_held[SPW_DETAIL_ALERTS] > 0;

  if (n_held[SPW_DETAIL_AWAKE] > 0)
    return SPW_DETAIL_AWAKE;
  if (n_held[SPW_DETAIL_FREE] > 0)
    return needs_processes ? SPW_DETAIL_AWAKE : SPW_DETAIL_FREE;

  return n_held[SPW_DETAIL_ALL] > 0 ? SPW_DETAIL_ALL : SPW_DETAIL_ALERTS;
}

static void
update_detail (SpwSource *self)
{
  SpwDetail detail = combine_details (get_private (self)->n_held);

  if (get_private (self)->detail == detail)
    return;

  get_private (self)->detail = detail;
  tell_pace (self);
}

SpwDetailHandle *
spw_source_request_detail (SpwSource *self, SpwDetail detail)
{
  SpwDetailHandle *handle = g_new (SpwDetailHandle, 1);

  *handle = (SpwDetailHandle){ g_object_ref (self), detail };
  get_private (self)->n_held[detail]++;
  update_detail (self);

  return handle;
}

void
spw_detail_handle_change (SpwDetailHandle *self, SpwDetail detail)
{
  get_private (self->source)->n_held[self->detail]--;
  get_private (self->source)->n_held[detail]++;
  self->detail = detail;
  update_detail (self->source);
}

void
spw_detail_handle_free (SpwDetailHandle *self)
{
  get_private (self->source)->n_held[self->detail]--;
  update_detail (self->source);
  g_object_unref (self->source);
  g_free (self);
}

/* Names the model servers to ask, besides those that the source finds. */
void
spw_source_set_servers (SpwSource *self, SpwServerConfig *config)
{
  if (SPW_SOURCE_GET_CLASS (self)->set_servers != NULL)
    SPW_SOURCE_GET_CLASS (self)->set_servers (self, config);
}

gboolean
spw_source_can_act (SpwSource *self, SpwActionKind kind)
{
  return SPW_SOURCE_GET_CLASS (self)->can_act != NULL &&
         SPW_SOURCE_GET_CLASS (self)->can_act (self, kind);
}

/* Acts on the source's own machine. It cannot be cancelled, since it cannot be taken back. */
void
spw_source_act_async (SpwSource *self,
                      const SpwAction *action,
                      GAsyncReadyCallback callback,
                      gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (self, NULL, callback, user_data);
  GError *error = NULL;

  g_task_set_source_tag (task, spw_source_act_async);
  if (!spw_source_can_act (self, action->kind))
    g_task_return_new_error (
        task, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
        _ ("Nothing can be ended, paused or unloaded in a recording or on a made-up machine."));
  else if (!spw_action_check (action, get_private (self)->newest, &error))
    g_task_return_error (task, error);
  else
    SPW_SOURCE_GET_CLASS (self)->act (self, action, task);
}

/* An error's message is a whole sentence. */
SpwOutcome
spw_source_act_finish (SpwSource *self, GAsyncResult *result, GError **error)
{
  return spw_outcome_propagate (result, error);
}

/* Asks for a sample now. @callback comes once one has been emitted that was begun after this call,
 * or at once where that cannot be had. There is nothing to finish. */
void
spw_source_refresh_async (SpwSource *self, GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (self, NULL, callback, user_data);

  g_task_set_source_tag (task, spw_source_refresh_async);
  if (SPW_SOURCE_GET_CLASS (self)->refresh != NULL)
    SPW_SOURCE_GET_CLASS (self)->refresh (self, task);
  else
    g_task_return_int (task, 0);
}

/* @place is the absolute path of a sysroot or a recording, or a host. */
void
spw_source_describe (SpwSource *self, SpwSourceKind kind, const char *place)
{
  SpwSourcePrivate *priv = get_private (self);
  g_autofree char *shown = spw_text_clean (place, SPW_TEXT_MAX);
  g_autofree char *name = place != NULL ? g_path_get_basename (shown) : NULL;

  priv->kind = kind;
  priv->place = g_strdup (place);
  switch (kind)
    {
    case SPW_SOURCE_MACHINE:
      priv->key = g_strdup ("local");
      break;

    case SPW_SOURCE_SYSROOT:
      priv->key = g_strconcat ("sysroot:", shown, NULL);
      /* Translators: %s is the name of a folder that stands in for a machine */
      priv->title = g_strdup_printf (_ ("Sysroot “%s”"), name);
      break;

    case SPW_SOURCE_REMOTE:
      priv->key = g_strconcat ("ssh:", shown, NULL);
      priv->title = g_strdup (shown);
      break;
    case SPW_SOURCE_RECORDING:
      priv->key = g_strconcat ("replay:", shown, NULL);
      /* Translators: %s is a file name */
      priv->title = g_strdup_printf (_ ("Recording “%s”"), name);
      break;

    case SPW_SOURCE_DEMO:
      priv->key = g_strdup ("demo");
      priv->title = g_strdup (_ ("Demo"));
      break;
    }
}

void
spw_source_emit_snapshot (SpwSource *self, SpwSnapshot *snapshot, SpwVerdict *verdict)
{
  SpwSourcePrivate *priv = get_private (self);
  g_autoptr (SpwSnapshot) before = priv->newest;
  g_autoptr (SpwSnapshot) told =
      priv->guard_problem != NULL
          ? spw_snapshot_copy_with_problem (snapshot, SPW_PROBLEM_GUARD, priv->guard_problem)
          : spw_snapshot_ref (snapshot);

  priv->newest = spw_snapshot_ref (told);
  g_signal_emit (self, signals[SIGNAL_SNAPSHOT], 0, told, verdict);
}

void
spw_source_emit_ended (SpwSource *self, const GError *error)
{
  g_signal_emit (self, signals[SIGNAL_ENDED], 0, error);
}

/* For a flaw that does not end the source. It goes to standard error if nobody listens. */
void
spw_source_emit_warning (SpwSource *self, const char *message)
{
  g_autofree char *shown = spw_text_clean (message, SPW_TEXT_MAX);

  if (g_signal_has_handler_pending (self, signals[SIGNAL_WARNING], 0, FALSE))
    g_signal_emit (self, signals[SIGNAL_WARNING], 0, shown);
  else
    g_printerr ("%s: %s\n", g_get_prgname (), shown);
}

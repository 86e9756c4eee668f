/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/guard/spw-guard.h"

#include <glib/gi18n.h>
#include <time.h>
#include <unistd.h>

#include "base/spw-text.h"
#include "history/spw-bucket.h"
#include "rules/spw-guard-rule.h"
#include "snapshot/spw-jobs.h"
#include "snapshot/wording/spw-remedy-phrases.h"
#include "watcher/guard/spw-sentinel-client.h"

/* A sample that took longer than this to arrive lists the processes of another time. */
#define MAX_AGE_S 3

struct _SpwGuard
{
  GObject parent_instance;

  SpwMonitor *monitor;
  SpwSource *source; /* the monitor's */
  gboolean is_dry_run;
  gboolean is_acting_out;

  SpwGuardMode mode;        /* the strongest of the next */
  GHashTable *device_modes; /* as in SpwGuardPolicy */
  GStrv protected_names;
  char *complaint; /* why it is off, or less than was asked for; nullable */

  SpwGuardRule *rule;
  SpwSentinelClient *sentinel; /* NULL unless it may pause */
  SpwRemedy *unloading;        /* that has no outcome yet; nullable */
};

static guint acted_signal;

G_DEFINE_FINAL_TYPE (SpwGuard, spw_guard, G_TYPE_OBJECT)

static void
tell (SpwGuard *self, const SpwRemedy *remedy)
{
  g_autoptr (SpwRemedy) told = spw_remedy_copy (remedy);

  if (!spw_is_known (told->time_ms))
    told->time_ms = g_get_real_time () / 1000;
  if (told->reason == NULL)
    told->reason = spw_explain_remedy (told);
  told->is_dry_run &= !self->is_acting_out;

  g_signal_emit (self, acted_signal, 0, told);
}

static void
happened_cb (const SpwRemedy *remedy, gpointer self)
{
  spw_guard_rule_note (SPW_GUARD (self)->rule, remedy);
  tell (self, remedy);
}

static void
noted_cb (const SpwRemedy *remedy, gpointer self)
{
  spw_guard_rule_note (SPW_GUARD (self)->rule, remedy);
}

static void
stranded_cb (const SpwRemedy *pause, gpointer self)
{
  g_autoptr (SpwRemedy) remedy = spw_remedy_copy (pause);
  const SpwProcessSample *row =
      spw_job_find (spw_monitor_get_snapshot (SPW_GUARD (self)->monitor), pause->pid);
  g_autoptr (GArray) jobs = row != NULL ? spw_app_list_jobs (row) : NULL;

  spw_source_act_async (
      SPW_GUARD (self)->source,
      &(SpwAction){ SPW_ACTION_RESUME, pause->pid, pause->start_ticks, .jobs = jobs }, NULL, NULL);
  remedy->kind = SPW_REMEDY_RESUME;
  remedy->cause = SPW_CAUSE_STOPPING;
  happened_cb (remedy, self);
}

static void
unloaded_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (SpwGuard) self = user_data;
  g_autoptr (SpwRemedy) remedy = g_steal_pointer (&self->unloading);
  g_autoptr (GError) error = NULL;
  SpwOutcome outcome = spw_source_act_finish (SPW_SOURCE (source), result, &error);

  if (outcome == SPW_OUTCOME_DONE)
    return;

  remedy->kind = SPW_REMEDY_NONE;
  remedy->time_ms = SPW_UNKNOWN;
  remedy->reason = error != NULL ? g_strdup (error->message)
                                 : spw_describe_outcome (&(SpwAction){ SPW_ACTION_UNLOAD },
                                                         remedy->model, outcome);
  tell (self, remedy);
}

/* A pause is told once the sentinel has reported it. */
static void
carry_out (SpwGuard *self, SpwRemedy *remedy)
{
  gboolean is_signal = remedy->kind == SPW_REMEDY_PAUSE || remedy->kind == SPW_REMEDY_RESUME;

  if (is_signal && !remedy->is_dry_run && self->sentinel == NULL)
    return;

  if (remedy->kind == SPW_REMEDY_PAUSE && !remedy->is_dry_run)
    {
      spw_sentinel_client_pause (self->sentinel, remedy);
      return;
    }

  if (remedy->kind == SPW_REMEDY_RESUME && !remedy->is_dry_run)
    spw_sentinel_client_resume (self->sentinel, remedy);

  remedy->time_ms = spw_snapshot_get_time_ms (spw_monitor_get_snapshot (self->monitor));
  if (remedy->kind == SPW_REMEDY_UNLOAD && !remedy->is_dry_run)
    {
      self->unloading = spw_remedy_copy (remedy);
      spw_source_act_async (
          self->source,
          &(SpwAction){ SPW_ACTION_UNLOAD, .server = remedy->server, .model = remedy->model },
          unloaded_cb, g_object_ref (self));
    }
  tell (self, remedy);
}

/* Starts or stops the sentinel as the mode calls for, and publishes what keeps the guard from
 * working. */
static void
update_sentinel (SpwGuard *self)
{
  static const SpwSentinelClientCallbacks callbacks = { .happened = happened_cb,
                                                        .noted = noted_cb,
                                                        .stranded = stranded_cb };
  const char *problem = self->mode == SPW_GUARD_OFF ? self->complaint : NULL;

  if (self->is_dry_run || self->mode < SPW_GUARD_PAUSE ||
      !spw_source_can_act (self->source, SPW_ACTION_PAUSE))
    g_clear_pointer (&self->sentinel, spw_sentinel_client_free);
  else if (self->sentinel == NULL)
    self->sentinel = spw_sentinel_client_new (
        &callbacks, spw_source_get_kind (self->source) == SPW_SOURCE_MACHINE, self);

  if (problem == NULL && self->sentinel != NULL)
    problem = spw_sentinel_client_get_problem (self->sentinel);
  spw_source_set_guard_problem (self->source, problem);
}

static gboolean
is_outdated (SpwGuard *self, const SpwSnapshot *snapshot)
{
  struct timespec now;

  clock_gettime (CLOCK_BOOTTIME, &now);
  return !self->is_dry_run && (double) now.tv_sec - snapshot->boottime_s > MAX_AGE_S;
}

/* Acts on the monitor's newest sample. Returns whether the next ones should come faster. */
gboolean
spw_guard_judge (SpwGuard *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);
  g_auto (SpwGuardDecision) decision = { NULL };
  SpwGuardPolicy policy = {
    .mode = self->mode,
    .device_modes = self->device_modes,
    .protected_names = (const char *const *) self->protected_names,
    .is_dry_run = self->is_dry_run,
  };

  if (self->mode == SPW_GUARD_OFF || is_outdated (self, snapshot))
    return FALSE;

  update_sentinel (self);
  if (self->sentinel != NULL)
    spw_sentinel_client_drain (self->sentinel);
  policy.can_signal = self->sentinel != NULL && spw_sentinel_client_works (self->sentinel);
  policy.is_root = !self->is_dry_run && geteuid () == 0;
  policy.is_unloading = self->unloading != NULL;
  spw_guard_rule_judge (self->rule, snapshot, spw_monitor_get_verdict (self->monitor), &policy,
                        &decision);
  for (guint i = 0; i < decision.remedies->len; i++)
    carry_out (self, decision.remedies->pdata[i]);
  if (self->sentinel != NULL)
    spw_sentinel_client_arm (self->sentinel, &decision, snapshot);

  return decision.is_restless;
}

/* The mode that a client gets for its @option, which is NULL for the setting. The setting is about
 * this machine alone. If it is off against the client's wish, @complaint is set. */
static SpwGuardMode
choose_mode (SpwGuard *self, const char *option, char **complaint)
{
  const SpwConfig *config = spw_monitor_get_config (self->monitor);
  SpwSourceKind kind = spw_source_get_kind (self->source);
  g_autofree char *shown = spw_text_clean (option, 80);
  SpwGuardMode mode = SPW_GUARD_OFF;

  if (self->is_acting_out)
    return SPW_GUARD_PAUSE;

  if (option == NULL && (kind == SPW_SOURCE_MACHINE || kind == SPW_SOURCE_SYSROOT))
    {
      mode = config->guard;
      *complaint = g_strdup (config->guard_complaint);
    }
  else if (option != NULL && !spw_guard_mode_parse (option, &mode))
    *complaint = g_strdup_printf (
        _ ("The guard is off, since “%s” is none of off, unload, pause and end."), shown);
  else if (mode != SPW_GUARD_OFF && config->lacks_protections)
    *complaint = g_strdup (config->guard_complaint);
  else if (mode != SPW_GUARD_OFF && kind == SPW_SOURCE_REMOTE && !self->is_dry_run)
    *complaint = g_strdup (_ (
        "The guard is off, since it cannot work through a connection. Run “spillwayctl serve” with it on that machine."));

  return *complaint == NULL ? mode : SPW_GUARD_OFF;
}

/* @names is nullable. A label can hold a comma, but people also write lists that way. */
static void
protect (SpwGuard *self, GStrv names, gboolean splits)
{
  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit (names[i], ",", -1);

      spw_words_add (&self->protected_names, names[i]);
      for (guint j = 0; splits && parts[j] != NULL; j++)
        spw_words_add (&self->protected_names, g_strstrip (parts[j]));
    }
}

/* Each GPU gets the strongest mode that anybody asks for, and every protected name counts. */
static void
add_request (SpwGuard *self, const SpwSubscription *subscription)
{
  const char *gpu = subscription->gpu != NULL ? subscription->gpu : "";
  g_autofree char *complaint = NULL;
  SpwGuardMode mode = choose_mode (self, subscription->guard, &complaint);

  if (mode > GPOINTER_TO_UINT (g_hash_table_lookup (self->device_modes, gpu)))
    g_hash_table_insert (self->device_modes, g_strdup (gpu), GUINT_TO_POINTER (mode));
  self->mode = MAX (self->mode, mode);
  if (self->complaint == NULL)
    self->complaint = g_steal_pointer (&complaint);
  protect (self, subscription->protected_names, TRUE);
}

/* Whether the guard may now do less than before, or must spare more. @names is nullable. */
static gboolean
has_narrowed (SpwGuard *self, GHashTable *modes, GStrv names)
{
  GHashTableIter iter;
  gpointer gpu, mode;

  for (g_hash_table_iter_init (&iter, modes); g_hash_table_iter_next (&iter, &gpu, &mode);)
    if (GPOINTER_TO_UINT (g_hash_table_lookup (self->device_modes, gpu)) < GPOINTER_TO_UINT (mode))
      return TRUE;

  for (guint i = 0; self->protected_names != NULL && self->protected_names[i] != NULL; i++)
    if (names == NULL || !g_strv_contains ((const char *const *) names, self->protected_names[i]))
      return TRUE;

  return FALSE;
}

/* Goes by the monitor's settings and by a list of SpwSubscription from now on. */
void
spw_guard_configure (SpwGuard *self, const GPtrArray *subscriptions)
{
  g_autoptr (GHashTable) modes_before = self->device_modes;
  g_auto (GStrv) names_before = g_steal_pointer (&self->protected_names);

  self->mode = SPW_GUARD_OFF;
  self->device_modes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_clear_pointer (&self->complaint, g_free);
  for (guint i = 0; i < subscriptions->len; i++)
    if (((SpwSubscription *) subscriptions->pdata[i])->role != SPW_ROLE_VIEWER)
      add_request (self, subscriptions->pdata[i]);
  if (!self->is_acting_out)
    protect (self, spw_monitor_get_config (self->monitor)->guard_protected, FALSE);

  /* The sentinel stays armed through any other change, since a machine that thrashes may give no
   * fresh sample to arm it again. */
  if (has_narrowed (self, modes_before, names_before))
    {
      spw_guard_rule_disarm (self->rule);
      if (self->sentinel != NULL)
        spw_sentinel_client_disarm (self->sentinel);
    }
  update_sentinel (self);
}

/* The strongest that any GPU has. */
SpwGuardMode
spw_guard_get_mode (SpwGuard *self)
{
  return self->mode;
}

/* Resumes what it has paused, and does nothing more. */
void
spw_guard_close (SpwGuard *self)
{
  self->mode = SPW_GUARD_OFF;
  g_clear_pointer (&self->sentinel, spw_sentinel_client_free);
}

static void
spw_guard_finalize (GObject *object)
{
  SpwGuard *self = SPW_GUARD (object);

  spw_guard_rule_free (self->rule);
  g_object_unref (self->monitor);
  g_hash_table_unref (self->device_modes);
  g_strfreev (self->protected_names);
  g_free (self->complaint);

  G_OBJECT_CLASS (spw_guard_parent_class)->finalize (object);
}

static void
spw_guard_class_init (SpwGuardClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_guard_finalize;

  acted_signal = g_signal_new ("acted", SPW_TYPE_GUARD, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                               G_TYPE_NONE, 1, G_TYPE_POINTER);
}

static void
spw_guard_init (SpwGuard *self)
{
  self->rule = spw_guard_rule_new ();
  self->device_modes = g_hash_table_new (g_str_hash, g_str_equal);
}

/* It is off until it is configured, and must be closed before it is dropped. */
SpwGuard *
spw_guard_new (SpwMonitor *monitor, SpwGuardRun run)
{
  SpwGuard *self = g_object_new (SPW_TYPE_GUARD, NULL);

  self->monitor = g_object_ref (monitor);
  self->source = spw_monitor_get_source (monitor);
  self->is_dry_run = run != SPW_GUARD_RUN_REAL;
  self->is_acting_out = run == SPW_GUARD_RUN_DEMO;

  return self;
}

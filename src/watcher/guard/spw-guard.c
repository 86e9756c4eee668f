/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "watcher/guard/spw-guard.h"

#include <glib/gi18n.h>
#include <time.h>
#include <unistd.h>

#include "base/spw-text.h"
#include "history/spw-bucket.h"
#include "rules/spw-guard-rule.h"
#include "snapshot/wording/spw-remedy-phrases.h"
#include "watcher/guard/spw-brake.h"
#include "watcher/spw-guard-turn.h"

/* A sample that took longer than this to arrive lists the processes of another time. */
#define MAX_AGE_S 3

struct _SpwGuard
{
  GObject parent_instance;

  SpwMonitor *monitor;
  SpwSource *source; /* the monitor's */
  char *mode_option;
  GStrv protected_option;
  gboolean is_dry_run;
  gboolean is_acting_out;

  SpwGuardMode mode;
  GStrv protected_names;
  char *complaint; /* why it is off, or less than was asked for; nullable */

  SpwGuardRule *rule;
  SpwGuardTurn *turn;   /* NULL while it is off or dry */
  SpwBrake *brake;      /* NULL unless it may pause */
  SpwRemedy *unloading; /* that has no outcome yet; nullable */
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
obeyed_cb (const SpwRemedy *remedy, gpointer self)
{
  tell (self, remedy);
}

static void
stranded_cb (const SpwRemedy *pause, gpointer self)
{
  g_autoptr (SpwRemedy) remedy = spw_remedy_copy (pause);

  spw_source_act_async (SPW_GUARD (self)->source,
                        &(SpwAction){ SPW_ACTION_RESUME, pause->pid, pause->start_ticks }, NULL,
                        NULL);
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

static void
carry_out (SpwGuard *self, SpwRemedy *remedy)
{
  if (remedy->kind == SPW_REMEDY_PAUSE && !remedy->is_dry_run)
    {
      spw_brake_pause (self->brake, remedy);
      return;
    }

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

/* Starts or stops the sentinel as the mode and the turn call for. Returns whether we may act. */
static gboolean
take_post (SpwGuard *self)
{
  static const SpwBrakeCallbacks callbacks = { happened_cb, obeyed_cb, stranded_cb };
  gboolean has_turn = self->turn != NULL && spw_guard_turn_take (self->turn);
  const char *problem = self->complaint;

  if (!has_turn || self->mode < SPW_GUARD_PAUSE ||
      !spw_source_can_act (self->source, SPW_ACTION_PAUSE))
    g_clear_pointer (&self->brake, spw_brake_free);
  else if (self->brake == NULL)
    self->brake = spw_brake_new (&callbacks, self);

  if (self->brake != NULL)
    problem = spw_brake_get_problem (self->brake);
  else if (self->turn != NULL && !has_turn && self->mode_option != NULL)
    problem = _ (
        "Another Spillway is guarding this machine, by its own options. This guard takes over when that one goes.");
  spw_source_set_guard_problem (self->source, problem);

  return has_turn || (self->is_dry_run && self->mode != SPW_GUARD_OFF);
}

static gboolean
is_outdated (SpwGuard *self, const SpwSnapshot *snapshot)
{
  struct timespec now;

  clock_gettime (CLOCK_BOOTTIME, &now);
  return !self->is_dry_run && (double) now.tv_sec - snapshot->boottime_s > MAX_AGE_S;
}

/* Acts on the monitor's newest sample. @only_device is an id, or NULL for all. */
void
spw_guard_judge (SpwGuard *self, const char *only_device)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);
  g_auto (SpwGuardDecision) decision = { NULL };
  SpwGuardPolicy policy = { self->mode, (const char *const *) self->protected_names, only_device,
                            self->is_dry_run };

  if (self->mode == SPW_GUARD_OFF || !take_post (self) || is_outdated (self, snapshot))
    return;

  policy.can_signal = self->brake != NULL && spw_brake_works (self->brake);
  policy.is_root = !self->is_dry_run && geteuid () == 0;
  policy.is_unloading = self->unloading != NULL;

  if (spw_guard_rule_judge (self->rule, snapshot, spw_monitor_get_verdict (self->monitor), &policy,
                            &decision) &&
      self->brake != NULL)
    spw_brake_arm (self->brake, decision.target, snapshot, self->mode == SPW_GUARD_END);
  if (decision.remedy != NULL)
    carry_out (self, decision.remedy);
}

/* Sets the mode and the complaint. The setting is about this machine, and about no other source. */
static void
choose_mode (SpwGuard *self, const SpwConfig *config)
{
  SpwSourceKind kind = spw_source_get_kind (self->source);
  g_autofree char *shown = spw_text_clean (self->mode_option, 80);

  g_clear_pointer (&self->complaint, g_free);
  self->mode = SPW_GUARD_OFF;

  if (self->is_acting_out)
    self->mode = SPW_GUARD_PAUSE;
  else if (self->mode_option == NULL && (kind == SPW_SOURCE_MACHINE || kind == SPW_SOURCE_SYSROOT))
    {
      self->mode = config->guard;
      self->complaint = g_strdup (config->guard_complaint);
    }
  else if (self->mode_option != NULL && !spw_guard_mode_parse (self->mode_option, &self->mode))
    self->complaint = g_strdup_printf (
        _ ("The guard is off, since “%s” is none of off, unload, pause and end."), shown);
  else if (self->mode != SPW_GUARD_OFF && config->lacks_protections)
    self->complaint = g_strdup (config->guard_complaint);
  else if (self->mode != SPW_GUARD_OFF && kind == SPW_SOURCE_REMOTE && !self->is_dry_run)
    self->complaint = g_strdup (_ (
        "The guard is off, since it cannot work through a connection. Run “spillwayctl serve” with it on that machine."));

  if (self->complaint != NULL)
    self->mode = SPW_GUARD_OFF;
}

/* Both are nullable. */
static gboolean
are_same_names (GStrv a, GStrv b)
{
  if (a == NULL || b == NULL)
    return a == b;

  return g_strv_equal ((const char *const *) a, (const char *const *) b);
}

/* Goes by the monitor's settings from now on. */
void
spw_guard_configure (SpwGuard *self)
{
  const SpwConfig *config = spw_monitor_get_config (self->monitor);
  SpwGuardMode before = self->mode;
  g_auto (GStrv) names_before = self->protected_names;

  choose_mode (self, config);

  self->protected_names = g_strdupv (self->protected_option);
  for (guint i = 0; !self->is_acting_out && config->guard_protected != NULL &&
                    config->guard_protected[i] != NULL;
       i++)
    spw_words_add (&self->protected_names, config->guard_protected[i]);

  if (self->mode != before)
    g_clear_pointer (&self->turn, spw_guard_turn_free);
  if (self->mode != SPW_GUARD_OFF && !self->is_dry_run && self->turn == NULL)
    self->turn = spw_guard_turn_new (spw_source_get_key (self->source), self->mode);

  /* The sentinel's target may just have been protected. It stays armed through any other change,
   * since a machine that thrashes may give no fresh sample to arm it again. */
  if (self->brake != NULL &&
      (self->mode != before || !are_same_names (names_before, self->protected_names)))
    spw_brake_arm (self->brake, NULL, NULL, FALSE);
  take_post (self);
}

/* Resumes what it has paused, and does nothing more. */
void
spw_guard_close (SpwGuard *self)
{
  self->mode = SPW_GUARD_OFF;
  g_clear_pointer (&self->brake, spw_brake_free);
  g_clear_pointer (&self->turn, spw_guard_turn_free);
}

static void
spw_guard_finalize (GObject *object)
{
  SpwGuard *self = SPW_GUARD (object);

  spw_guard_rule_free (self->rule);
  g_object_unref (self->monitor);
  g_free (self->mode_option);
  g_strfreev (self->protected_option);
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
}

/* It is off until it is configured, and must be closed before it is dropped. */
SpwGuard *
spw_guard_new (SpwMonitor *monitor, const SpwGuardOptions *options)
{
  SpwGuard *self = g_object_new (SPW_TYPE_GUARD, NULL);

  self->monitor = g_object_ref (monitor);
  self->source = spw_monitor_get_source (monitor);
  self->mode_option = g_strdup (options->mode);
  self->is_dry_run = options->is_dry_run || !spw_source_is_live (self->source);
  self->is_acting_out =
      options->acts_out_demo && spw_source_get_kind (self->source) == SPW_SOURCE_DEMO;

  /* A label can hold a comma, but people also write lists that way. */
  for (guint i = 0; options->protected_names != NULL && options->protected_names[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit (options->protected_names[i], ",", -1);

      spw_words_add (&self->protected_option, options->protected_names[i]);
      for (guint j = 0; parts[j] != NULL; j++)
        spw_words_add (&self->protected_option, g_strstrip (parts[j]));
    }

  return self;
}

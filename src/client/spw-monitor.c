/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/spw-monitor.h"

#include "client/objects/spw-device-list.h"
#include "rules/spw-change-filter.h"
#include "rules/spw-rules.h"

struct _SpwMonitor
{
  GObject parent_instance;

  SpwSource *source;
  GSettings *settings; /* nullable */
  SpwConfig *config;
  gboolean prefers_watcher;
  SpwThresholds thresholds;
  double interval_s; /* like the thresholds, from the command line; 0 to follow the settings */

  double passing_interval_s;      /* goes before both; 0 for none */
  SpwServerConfig *named_servers; /* on the command line or in the environment */

  SpwRules *rules;
  GHashTable *needs; /* as in SpwPolicy */
  SpwSnapshot *snapshot;
  SpwVerdict *verdict;
  SpwChangeFilter change_filter;
  gboolean has_notable_change;
  GListStore *devices; /* NULL until somebody asks for it */
};

enum
{
  SIGNAL_UPDATED,
  SIGNAL_CONFIGURED,
  SIGNAL_ENDED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE (SpwMonitor, spw_monitor, G_TYPE_OBJECT)

/* Only the watcher follows the models that load, so their needs are taken from its verdict. */
static void
copy_needs (SpwMonitor *self, const SpwVerdict *verdict)
{
  g_hash_table_remove_all (self->needs);
  for (guint i = 0; i < verdict->n_devices; i++)
    if (verdict->devices[i].recent_culprit.process != NULL)
      spw_monitor_set_need (self, verdict->devices[i].recent_culprit.process->pid,
                            verdict->devices[i].loading_need);
}

static gboolean
have_same_thresholds (const SpwVerdict *a, const SpwVerdict *b)
{
  for (guint i = 0; i < a->n_devices; i++)
    if (a->devices[i].low != b->devices[i].low || a->devices[i].critical != b->devices[i].critical)
      return FALSE;

  return TRUE;
}

static void
snapshot_cb (SpwMonitor *self, SpwSnapshot *snapshot, SpwVerdict *from_watcher)
{
  SpwPolicy policy = *self->config->policy;

  /* The rules themselves know no wall clock. */
  policy.muted = g_get_real_time () / G_USEC_PER_SEC < self->config->muted_until;
  policy.override = self->thresholds;
  policy.needs = self->needs;

  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
  g_clear_pointer (&self->verdict, spw_verdict_unref);
  self->snapshot = spw_snapshot_ref (snapshot);
  if (from_watcher != NULL)
    copy_needs (self, from_watcher);
  self->verdict = spw_rules_judge (self->rules, snapshot, &policy);
  if (self->prefers_watcher && from_watcher != NULL &&
      have_same_thresholds (self->verdict, from_watcher))
    {
      spw_verdict_unref (self->verdict);
      self->verdict = spw_verdict_ref (from_watcher);
    }

  /* While somebody is looking, every sample is passed on. */
  if (spw_source_get_detail (self->source) != SPW_DETAIL_ALERTS)
    spw_change_filter_clear (&self->change_filter);
  self->has_notable_change =
      spw_change_filter_update (&self->change_filter, snapshot, self->verdict);

  if (self->devices != NULL)
    spw_device_list_update (self->devices, self->snapshot, self->verdict);

  g_signal_emit (self, signals[SIGNAL_UPDATED], 0);
}

static void
ended_cb (SpwMonitor *self, const GError *error)
{
  g_signal_emit (self, signals[SIGNAL_ENDED], 0, error);
}

static void
apply_interval (SpwMonitor *self)
{
  if (self->passing_interval_s > 0)
    spw_source_set_interval (self->source, self->passing_interval_s);
  else if (self->interval_s > 0)
    spw_source_set_interval (self->source, self->interval_s);
  else if (self->config->interval_s > 0 && spw_source_is_live (self->source))
    spw_source_set_interval (self->source, self->config->interval_s);
}

static void
apply_servers (SpwMonitor *self)
{
  g_autoptr (SpwServerConfig) config = spw_server_config_new ();
  /* The stored addresses are as this machine sees them. */
  GStrv stored =
      spw_source_get_kind (self->source) != SPW_SOURCE_REMOTE ? self->config->servers : NULL;

  spw_server_config_merge (config, self->named_servers);
  for (guint i = 0; stored != NULL && stored[i] != NULL; i++)
    {
      g_autofree char *url = spw_server_url_parse (stored[i], NULL);

      spw_words_add (&config->urls, url);
    }

  spw_source_set_servers (self->source, config);
}

static void
spw_monitor_dispose (GObject *object)
{
  SpwMonitor *self = SPW_MONITOR (object);

  if (self->source != NULL)
    spw_source_stop (self->source);
  g_clear_object (&self->source);
  g_clear_object (&self->devices);
  g_clear_object (&self->settings);

  G_OBJECT_CLASS (spw_monitor_parent_class)->dispose (object);
}

static void
spw_monitor_finalize (GObject *object)
{
  SpwMonitor *self = SPW_MONITOR (object);

  spw_config_unref (self->config);
  g_clear_pointer (&self->rules, spw_rules_free);
  spw_server_config_unref (self->named_servers);
  g_hash_table_unref (self->needs);
  spw_change_filter_clear (&self->change_filter);
  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
  g_clear_pointer (&self->verdict, spw_verdict_unref);

  G_OBJECT_CLASS (spw_monitor_parent_class)->finalize (object);
}

static void
spw_monitor_class_init (SpwMonitorClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->dispose = spw_monitor_dispose;
  object_class->finalize = spw_monitor_finalize;

  signals[SIGNAL_UPDATED] = g_signal_new ("updated", SPW_TYPE_MONITOR, G_SIGNAL_RUN_LAST, 0, NULL,
                                          NULL, NULL, G_TYPE_NONE, 0);
  signals[SIGNAL_CONFIGURED] = g_signal_new ("configured", SPW_TYPE_MONITOR, G_SIGNAL_RUN_LAST, 0,
                                             NULL, NULL, NULL, G_TYPE_NONE, 0);
  signals[SIGNAL_ENDED] = g_signal_new ("ended", SPW_TYPE_MONITOR, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                        NULL, G_TYPE_NONE, 1, G_TYPE_ERROR);
}

static void
spw_monitor_init (SpwMonitor *self)
{
  self->rules = spw_rules_new ();
  self->needs = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->named_servers = spw_server_config_new ();
}

/* Tells the rules what the process @pid will hold when it has loaded. An unknown @need takes that
 * back. */
void
spw_monitor_set_need (SpwMonitor *self, gint64 pid, gint64 need)
{
  if (spw_is_known (need))
    g_hash_table_insert (self->needs, GINT_TO_POINTER (pid), g_memdup2 (&need, sizeof need));
  else
    g_hash_table_remove (self->needs, GINT_TO_POINTER (pid));
}

static void
settings_changed_cb (SpwMonitor *self, const char *key)
{
  g_autoptr (SpwConfig) before = self->config;

  self->config = spw_config_read (self->settings, spw_source_get_key (self->source));
  if (g_str_equal (key, "refresh-interval"))
    spw_monitor_reset_interval (self);
  else if (g_str_equal (key, "servers"))
    apply_servers (self);

  g_signal_emit (self, signals[SIGNAL_CONFIGURED], 0);
}

/* Listens to another source of the same machine from now on, and stops the old one. */
void
spw_monitor_set_source (SpwMonitor *self, SpwSource *source)
{
  g_return_if_fail (SPW_IS_SOURCE (source));

  if (self->source != NULL)
    {
      spw_source_stop (self->source);
      g_signal_handlers_disconnect_by_data (self->source, self);
    }

  g_set_object (&self->source, source);
  g_signal_connect_object (source, "snapshot", G_CALLBACK (snapshot_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (source, "ended", G_CALLBACK (ended_cb), self, G_CONNECT_SWAPPED);
  apply_interval (self);
  apply_servers (self);
}

/* The caller starts @source, and the monitor stops it when it goes. It follows @settings, or with
 * NULL the defaults. */
SpwMonitor *
spw_monitor_new (SpwSource *source, GSettings *settings)
{
  SpwMonitor *self = g_object_new (SPW_TYPE_MONITOR, NULL);

  if (g_set_object (&self->settings, settings))
    g_signal_connect_object (settings, "changed", G_CALLBACK (settings_changed_cb), self,
                             G_CONNECT_SWAPPED);
  self->config = spw_config_read (settings, spw_source_get_key (source));
  spw_monitor_set_source (self, source);

  return self;
}

static gboolean
names_servers (const SpwServerConfig *config)
{
  return config != NULL && (config->urls[0] != NULL || g_hash_table_size (config->keys) > 0);
}

/* The thresholds, the interval and the servers of @wishes go before the settings, in place of any
 * earlier ones. */
void
spw_monitor_override (SpwMonitor *self, const SpwSubscription *wishes)
{
  g_return_if_fail (SPW_IS_MONITOR (self));

  self->thresholds = wishes->thresholds;
  self->interval_s = wishes->interval_s;
  apply_interval (self);
  if (!names_servers (self->named_servers) && !names_servers (wishes->servers))
    return;

  spw_server_config_unref (self->named_servers);
  self->named_servers = spw_server_config_new ();
  spw_server_config_merge (self->named_servers, wishes->servers);
  apply_servers (self);
}

/* Has it take the watcher's verdict, which remembers the minutes before we connected, wherever that
 * goes by the same thresholds. Such a verdict has no events and no notices. */
void
spw_monitor_prefer_watcher (SpwMonitor *self)
{
  self->prefers_watcher = TRUE;
}

/* Has the rules learn from a @snapshot that another watcher has just taken of the same machine. It
 * is passed on to nobody. */
void
spw_monitor_prime (SpwMonitor *self, SpwSnapshot *snapshot)
{
  spw_verdict_unref (spw_rules_judge (self->rules, snapshot, self->config->policy));
}

/* Multiplies the interval by @factor for now, within its limits, and returns it. */
double
spw_monitor_scale_interval (SpwMonitor *self, double factor)
{
  double interval_s = spw_source_get_interval (self->source);

  if (isnan (interval_s))
    interval_s =
        self->snapshot != NULL && self->snapshot->interval_s > 0 ? self->snapshot->interval_s : 1;

  self->passing_interval_s = CLAMP (interval_s * factor, SPW_INTERVAL_MIN_S, SPW_INTERVAL_MAX_S);
  apply_interval (self);
  return self->passing_interval_s;
}

void
spw_monitor_reset_interval (SpwMonitor *self)
{
  self->passing_interval_s = 0;
  apply_interval (self);
}

/* As spw_rules_forget_notices(). */
void
spw_monitor_forget_notices (SpwMonitor *self, const char *device_id)
{
  spw_rules_forget_notices (self->rules, device_id);
}

/* A new series of what the process or app of @row has held over the last two minutes. */
SpwSeries *
spw_monitor_recall (SpwMonitor *self, const SpwRow *row)
{
  SpwSeries *series = spw_series_new ();

  for (int age_s = SPW_SERIES_SPAN_S; age_s >= 0; age_s--)
    {
      double time_s = self->snapshot->boottime_s - age_s;

      spw_series_add (series,
                      (SpwPoint){ time_s,
                                  spw_size_to_double (spw_rules_recall_held (
                                      self->rules, self->snapshot, row->process, time_s)),
                                  TRUE },
                      NAN);
    }

  return series;
}

SpwSource *
spw_monitor_get_source (SpwMonitor *self)
{
  return self->source;
}

const SpwConfig *
spw_monitor_get_config (SpwMonitor *self)
{
  return self->config;
}

/* The newest; NULL before the first. */
SpwSnapshot *
spw_monitor_get_snapshot (SpwMonitor *self)
{
  return self->snapshot;
}

/* On the newest snapshot. */
SpwVerdict *
spw_monitor_get_verdict (SpwMonitor *self)
{
  return self->verdict;
}

/* A list of SpwDevice. It is kept up only from the first call on, since most listeners need none.
 */
GListModel *
spw_monitor_get_devices (SpwMonitor *self)
{
  if (self->devices == NULL)
    {
      self->devices = g_list_store_new (SPW_TYPE_DEVICE);
      if (self->snapshot != NULL)
        spw_device_list_update (self->devices, self->snapshot, self->verdict);
    }

  return G_LIST_MODEL (self->devices);
}

/* NULL if there is no such device. */
SpwDevice *
spw_monitor_find_device (SpwMonitor *self, const char *id)
{
  return spw_device_list_find (spw_monitor_get_devices (self), id);
}

/* Also true of a recording that was made of the demo. */
gboolean
spw_monitor_is_demo (SpwMonitor *self)
{
  return spw_source_get_kind (self->source) == SPW_SOURCE_DEMO ||
         (self->snapshot != NULL && self->snapshot->demo);
}

/* Whether the last sample is worth waking another thread or process for. */
gboolean
spw_monitor_has_notable_change (SpwMonitor *self)
{
  return self->has_notable_change;
}

/* Returns a new array of the SpwDevice with @id, or with NULL of all. */
GPtrArray *
spw_monitor_list_devices (SpwMonitor *self, const char *id)
{
  GListModel *all = spw_monitor_get_devices (self);
  GPtrArray *devices = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < g_list_model_get_n_items (all); i++)
    {
      g_autoptr (SpwDevice) device = g_list_model_get_item (all, i);

      if (id == NULL || g_str_equal (id, spw_device_get_id (device)))
        g_ptr_array_add (devices, g_steal_pointer (&device));
    }

  return devices;
}

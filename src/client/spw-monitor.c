/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/spw-monitor.h"

#include "client/objects/spw-device-list.h"
#include "rules/spw-news-rule.h"
#include "rules/spw-rules.h"

struct _SpwMonitor
{
  GObject parent_instance;

  SpwSource *source;
  SpwConfig *config;
  SpwThresholds thresholds;
  double interval_s; /* like the thresholds, from the command line; 0 to follow the settings */

  double passing_interval_s;      /* goes before both; 0 for none */
  SpwServerConfig *named_servers; /* on the command line or in the environment */

  SpwRules *rules;
  GHashTable *needs; /* as in SpwPolicy */
  SpwSnapshot *snapshot;
  SpwVerdict *verdict;
  SpwNewsRule news_rule;
  gboolean has_news;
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

static void
snapshot_cb (SpwMonitor *self, SpwSnapshot *snapshot)
{
  SpwPolicy policy = *self->config->policy;

  /* The rules themselves know no wall clock. */
  policy.muted = g_get_real_time () / G_USEC_PER_SEC < self->config->muted_until;
  policy.override = self->thresholds;
  policy.needs = self->needs;

  g_clear_pointer (&self->snapshot, spw_snapshot_unref);
  g_clear_pointer (&self->verdict, spw_verdict_unref);
  self->snapshot = spw_snapshot_ref (snapshot);
  self->verdict = spw_rules_judge (self->rules, snapshot, &policy);

  /* While somebody is looking, every sample is news. */
  if (spw_source_get_need (self->source) != SPW_NEED_ALERTS)
    spw_news_rule_clear (&self->news_rule);
  self->has_news = spw_news_rule_update (&self->news_rule, snapshot, self->verdict);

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

  for (guint i = 0; self->named_servers->urls[i] != NULL; i++)
    spw_words_add (&config->urls, self->named_servers->urls[i]);

  for (guint i = 0; stored != NULL && stored[i] != NULL; i++)
    {
      g_autofree char *url = spw_server_url_parse (stored[i], NULL);

      spw_words_add (&config->urls, url);
    }

  g_hash_table_unref (config->keys);
  config->keys = g_hash_table_ref (self->named_servers->keys);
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
  spw_news_rule_clear (&self->news_rule);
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

/* The caller starts @source, and the monitor stops it when it goes. */
SpwMonitor *
spw_monitor_new (SpwSource *source, SpwConfig *config, const SpwOptions *options)
{
  SpwMonitor *self = g_object_new (SPW_TYPE_MONITOR, NULL);

  self->source = g_object_ref (source);
  g_signal_connect_object (source, "snapshot", G_CALLBACK (snapshot_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (source, "ended", G_CALLBACK (ended_cb), self, G_CONNECT_SWAPPED);
  self->config = spw_config_ref (config);
  spw_monitor_apply_options (self, options);

  return self;
}

/* Goes by @config from now on, which was read after the setting @changed_key had changed. */
void
spw_monitor_configure (SpwMonitor *self, SpwConfig *config, const char *changed_key)
{
  g_autoptr (SpwConfig) before = self->config;

  self->config = spw_config_ref (config);
  if (g_str_equal (changed_key, "refresh-interval"))
    spw_monitor_reset_interval (self);
  else if (g_str_equal (changed_key, "servers"))
    apply_servers (self);

  g_signal_emit (self, signals[SIGNAL_CONFIGURED], 0);
}

/* The thresholds and the interval that @options give go before the settings from now on. */
void
spw_monitor_apply_options (SpwMonitor *self, const SpwOptions *options)
{
  g_return_if_fail (SPW_IS_MONITOR (self));

  if (options->thresholds.low.kind != SPW_SIZE_UNSET)
    self->thresholds.low = options->thresholds.low;
  if (options->thresholds.critical.kind != SPW_SIZE_UNSET)
    self->thresholds.critical = options->thresholds.critical;
  if (options->interval_s > 0)
    self->interval_s = options->interval_s;
  for (guint i = 0; options->servers != NULL && options->servers[i] != NULL; i++)
    spw_words_add (&self->named_servers->urls, options->servers[i]);
  if (options->servers != NULL && options->api_key != NULL)
    g_hash_table_insert (self->named_servers->keys,
                         spw_server_url_get_key_name (options->servers[0]),
                         g_strdup (options->api_key));

  apply_interval (self);
  apply_servers (self);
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
                                      self->rules, row->device->id, row->process, time_s)),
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
spw_monitor_has_news (SpwMonitor *self)
{
  return self->has_news;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/remote/spw-fallback-source.h"

#include <glib/gi18n.h>

#include "client/remote/spw-stream-source.h"
#include "client/spw-local-source.h"

/* Beyond the interval. Alerts must not wait for a host side that hangs to be given up. */
#define STEADY_PATIENCE_S 0.8
#define QUICK_PATIENCE_S 5

struct _SpwFallbackSource
{
  SpwSource parent_instance;

  SpwSource *host;
  SpwSource *sandbox;
  SpwDetailHandle *details[2]; /* ours, passed on to those two */
  SpwPace pace;
  gboolean is_falling_back;
  double newest_s;
  guint timer_id;
};

G_DEFINE_FINAL_TYPE (SpwFallbackSource, spw_fallback_source, SPW_TYPE_SOURCE)

static void
fall_back (SpwFallbackSource *self, const char *reason)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  spw_local_source_set_caveat (SPW_LOCAL_SOURCE (self->sandbox), reason);
  if (!self->is_falling_back)
    spw_source_start (self->sandbox, self->pace);
  self->is_falling_back = TRUE;
}

static void
late_cb (gpointer user_data)
{
  SpwFallbackSource *self = user_data;

  self->timer_id = 0;
  fall_back (
      self,
      _ ("The host’s processes cannot be shown yet, since Spillway’s helper there is slow to answer."));
}

static void
expect_host (SpwFallbackSource *self, double after_s)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  self->timer_id = g_timeout_add_once (
      (guint) (1000 *
               (self->pace == SPW_PACE_QUICK ? QUICK_PATIENCE_S : after_s + STEADY_PATIENCE_S)),
      late_cb, self);
}

/* Both go by one clock, and a late sample must not turn it back. */
static void
pass_on (SpwFallbackSource *self, SpwSnapshot *snapshot)
{
  if (snapshot->boottime_s < self->newest_s)
    return;

  self->newest_s = snapshot->boottime_s;
  spw_source_emit_snapshot (SPW_SOURCE (self), snapshot, NULL);
}

static void
host_snapshot_cb (SpwFallbackSource *self, SpwSnapshot *snapshot)
{
  if (spw_snapshot_get_loss (snapshot) != NULL)
    {
      fall_back (self, spw_snapshot_get_loss (snapshot));
      return;
    }

  spw_source_stop (self->sandbox);
  self->is_falling_back = FALSE;
  expect_host (self, spw_source_get_interval (SPW_SOURCE (self)));
  pass_on (self, snapshot);
}

static void
spw_fallback_source_start (SpwSource *source, SpwPace pace)
{
  SpwFallbackSource *self = SPW_FALLBACK_SOURCE (source);

  self->pace = pace;
  spw_source_start (self->host, pace);
  expect_host (self, 1);
}

static void
spw_fallback_source_stop (SpwSource *source)
{
  SpwFallbackSource *self = SPW_FALLBACK_SOURCE (source);

  g_clear_handle_id (&self->timer_id, g_source_remove);
  spw_source_stop (self->host);
  spw_source_stop (self->sandbox);
  self->is_falling_back = FALSE;
}

static void
spw_fallback_source_pace_changed (SpwSource *source)
{
  SpwFallbackSource *self = SPW_FALLBACK_SOURCE (source);
  SpwSource *parts[] = { self->host, self->sandbox };

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      spw_source_set_interval (parts[i], spw_source_get_period (source));
      spw_detail_handle_change (self->details[i], spw_source_get_detail (source));
    }

  if (self->timer_id != 0)
    expect_host (self, MAX (spw_source_get_interval (source), 1));
}

/* The host side cannot read the sandbox's key files. The sandbox has no network to ask with. */
static void
spw_fallback_source_set_servers (SpwSource *source, SpwServerConfig *config)
{
  g_autoptr (SpwServerConfig) whole = spw_server_config_with_key_files (config);

  spw_source_set_servers (SPW_FALLBACK_SOURCE (source)->host, whole);
}

static gboolean
spw_fallback_source_can_act (SpwSource *source, SpwActionKind kind)
{
  return TRUE;
}

static void
spw_fallback_source_act (SpwSource *source, const SpwAction *action, GTask *task)
{
  SpwSource *host = SPW_FALLBACK_SOURCE (source)->host;

  SPW_SOURCE_GET_CLASS (host)->act (host, action, task);
}

static void
spw_fallback_source_refresh (SpwSource *source, GTask *task)
{
  SpwFallbackSource *self = SPW_FALLBACK_SOURCE (source);
  SpwSource *part = self->is_falling_back ? self->sandbox : self->host;

  SPW_SOURCE_GET_CLASS (part)->refresh (part, task);
}

static void
spw_fallback_source_finalize (GObject *object)
{
  SpwFallbackSource *self = SPW_FALLBACK_SOURCE (object);

  for (guint i = 0; i < G_N_ELEMENTS (self->details); i++)
    spw_detail_handle_free (self->details[i]);
  g_object_unref (self->host);
  g_object_unref (self->sandbox);

  G_OBJECT_CLASS (spw_fallback_source_parent_class)->finalize (object);
}

static void
spw_fallback_source_class_init (SpwFallbackSourceClass *klass)
{
  SpwSourceClass *source_class = SPW_SOURCE_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_fallback_source_finalize;
  source_class->start = spw_fallback_source_start;
  source_class->stop = spw_fallback_source_stop;
  source_class->pace_changed = spw_fallback_source_pace_changed;
  source_class->set_servers = spw_fallback_source_set_servers;
  source_class->can_act = spw_fallback_source_can_act;
  source_class->act = spw_fallback_source_act;
  source_class->refresh = spw_fallback_source_refresh;
}

static void
spw_fallback_source_init (SpwFallbackSource *self)
{
  self->host = spw_stream_source_new_for_agent (&(SpwAgentLauncher){ NULL }, TRUE);
  self->sandbox = spw_local_source_new (NULL, &spw_system_clock);
  self->details[0] = spw_source_request_detail (self->host, SPW_DETAIL_ALERTS);
  self->details[1] = spw_source_request_detail (self->sandbox, SPW_DETAIL_ALERTS);
  g_signal_connect_object (self->host, "snapshot", G_CALLBACK (host_snapshot_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->sandbox, "snapshot", G_CALLBACK (pass_on), self,
                           G_CONNECT_SWAPPED);
  spw_source_describe (SPW_SOURCE (self), SPW_SOURCE_MACHINE, NULL);
  spw_source_set_interval (SPW_SOURCE (self), spw_source_get_interval (self->host));
}

SpwSource *
spw_fallback_source_new (void)
{
  return g_object_new (SPW_TYPE_FALLBACK_SOURCE, NULL);
}

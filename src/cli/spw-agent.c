/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/spw-agent.h"

#include "base/platform/spw-loop.h"
#include "client/remote/spw-stream-source.h"
#include "watcher/spw-requests.h"

#define WATCHER_PATIENCE_MS 1000

typedef struct
{
  SpwCli *cli;
  SpwSession *session;
  gboolean has_asked_watcher;
} Agent;

static SpwSession *
find_session_cb (const SpwSubscription *subscription, gpointer agent)
{
  return ((Agent *) agent)->session;
}

static void
gone_cb (SpwPeer *peer, gboolean has_left, gpointer agent)
{
  spw_peer_close (peer);
  spw_cli_finish (((Agent *) agent)->cli, SPW_EXIT_DONE);
}

static gboolean
stop_cb (gpointer cli)
{
  spw_cli_finish (cli, SPW_EXIT_DONE);
  return G_SOURCE_CONTINUE;
}

static gboolean
give_up_cb (gpointer agent)
{
  ((Agent *) agent)->has_asked_watcher = TRUE;
  return G_SOURCE_CONTINUE;
}

static void
watchers_snapshot_cb (Agent *self, SpwSnapshot *snapshot)
{
  spw_monitor_prime (self->cli->monitor, snapshot);
  self->has_asked_watcher = TRUE;
}

/* Takes one sample from this machine's watcher, if one runs. Only that knows for how long each
 * process has been idle. */
static void
ask_watcher (Agent *self)
{
  g_autoptr (SpwSource) watcher = spw_stream_source_new_for_watcher (
      self->cli->options.sysroot, spw_subscription_new (SPW_ROLE_VIEWER));
  guint timer_id = g_timeout_add (WATCHER_PATIENCE_MS, give_up_cb, self);

  g_signal_connect_swapped (watcher, "snapshot", G_CALLBACK (watchers_snapshot_cb), self);
  g_signal_connect_swapped (watcher, "vacant", G_CALLBACK (give_up_cb), self);
  spw_source_start (watcher, SPW_PACE_QUICK);
  while (!self->has_asked_watcher)
    g_main_context_iteration (NULL, TRUE);

  spw_source_stop (watcher);
  g_source_remove (timer_id);
}

/* The client has the settings, and judges the samples. */
void
spw_agent_run (SpwCli *cli)
{
  static const SpwPeerCallbacks callbacks = { .find_session = find_session_cb, .gone = gone_cb };
  g_autoptr (SpwSession) session = NULL;
  g_autoptr (SpwPeer) peer = NULL;
  g_autoptr (SpwSubscription) own = spw_options_to_subscription (&cli->options, SPW_ROLE_VIEWER);
  Agent self = { .cli = cli };

  cli->ignores_settings = TRUE;
  if (!spw_cli_open (cli))
    return;

  if (spw_options_is_this_machine (&cli->options))
    ask_watcher (&self);
  g_clear_pointer (&cli->detail_handle, spw_detail_handle_free);
  spw_requests_set_helper_sysroot (cli->options.sysroot);
  self.session = session = spw_session_new (
      cli->monitor, &(SpwSessionOptions){ .kind = SPW_SESSION_AGENT, .servers = own->servers });
  peer = spw_peer_new_for_agent (fileno (cli->out), &callbacks, &self);

  spw_loop_add_stop_signals (stop_cb, cli);
  spw_cli_wait (cli);
  spw_peer_close (peer);
  spw_session_close (session, TRUE);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli/spw-agent.h"

#include "base/platform/spw-loop.h"
#include "watcher/spw-requests.h"

typedef struct
{
  SpwCli *cli;
  SpwSession *session;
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

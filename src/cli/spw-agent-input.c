/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-agent-input.h"

#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>

#include "base/json/spw-json-values.h"

static GDataInputStream *input;
static gboolean has_replies;

/* Waits for the first line, and sets @cli up by it. Returns FALSE if the command has finished. */
gboolean
spw_agent_input_read_first (SpwCli *cli, SpwAgentRequest *request)
{
  g_autoptr (GInputStream) stream = g_unix_input_stream_new (STDIN_FILENO, FALSE);
  g_autoptr (GError) error = NULL;
  g_autofree char *line = NULL;

  input = g_data_input_stream_new (stream);
  line = g_data_input_stream_read_line (input, NULL, NULL, NULL);
  if (!spw_agent_request_parse (request, line != NULL ? line : "", &error))
    {
      spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("Standard input: %s"), error->message);
      return FALSE;
    }

  cli->ignores_settings = TRUE;
  cli->need = request->need;
  if (!isnan (request->interval_s))
    cli->options.interval_s = request->interval_s;
  if (request->servers->urls[0] != NULL || g_hash_table_size (request->servers->keys) > 0)
    cli->servers = spw_server_config_ref (request->servers);

  return TRUE;
}

typedef struct
{
  SpwCli *cli;
  gint64 id;
} Call;

static void
reply (SpwCli *cli, gint64 id, SpwOutcome outcome, const GError *error)
{
  g_autofree char *line = spw_agent_reply_format (id, outcome, error);

  spw_cli_write (cli, line);
}

static void
acted_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autofree Call *call = user_data;
  g_autoptr (GError) error = NULL;
  SpwOutcome outcome = spw_source_act_finish (SPW_SOURCE (source), result, &error);

  reply (call->cli, call->id, outcome, error);
}

static void
act (SpwCli *cli, const SpwAgentRequest *request)
{
  Call call = { cli, request->id };
  g_autoptr (GError) error = NULL;

  if (request->has_action)
    {
      spw_source_act_async (spw_monitor_get_source (cli->monitor), &request->action, acted_cb,
                            g_memdup2 (&call, sizeof call));
      return;
    }

  error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                               _ ("Standard input names no whole action"));
  reply (cli, request->id, SPW_OUTCOME_FAILED, error);
}

static void
configure (SpwCli *cli, const SpwAgentRequest *request)
{
  SpwSource *source = spw_monitor_get_source (cli->monitor);

  if (!isnan (request->interval_s))
    spw_source_set_interval (source, request->interval_s);
  spw_need_handle_change (cli->need_handle, request->need);
  if (spw_json_get_member (request->json, "servers") != NULL)
    spw_source_set_servers (source, request->servers);
}

static void
line_cb (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  SpwCli *cli = user_data;
  g_autofree char *line = g_data_input_stream_read_line_finish (input, result, NULL, NULL);
  g_auto (SpwAgentRequest) request = { 0 };

  if (line == NULL)
    {
      spw_cli_finish (cli, SPW_EXIT_DONE);
      return;
    }

  if (!spw_agent_request_parse (&request, line, NULL))
    g_debug ("Ignoring a request that is not JSON");
  else if (has_replies && spw_is_known (request.id))
    act (cli, &request);
  else
    configure (cli, &request);

  g_data_input_stream_read_line_async (input, G_PRIORITY_DEFAULT, NULL, line_cb, cli);
}

/* Applies each line after @first to the running source, and finishes when the parent has gone.
 * Only a parent that asks for replies ever gets a line that is no snapshot. */
void
spw_agent_input_follow (SpwCli *cli, const SpwAgentRequest *first)
{
  has_replies = first->wants_replies;
  if (has_replies)
    reply (cli, SPW_AGENT_GREETING_ID, SPW_OUTCOME_DONE, NULL);

  g_data_input_stream_read_line_async (input, G_PRIORITY_DEFAULT, NULL, line_cb, cli);
}

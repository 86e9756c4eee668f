/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-agent-input.h"

#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>

#include "util/spw-json-values.h"

static GDataInputStream *input;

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

static void
line_cb (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  SpwCli *cli = user_data;
  SpwSource *source = spw_monitor_get_source (cli->monitor);
  g_autofree char *line = g_data_input_stream_read_line_finish (input, result, NULL, NULL);
  g_auto (SpwAgentRequest) request = { 0 };

  if (line == NULL)
    {
      spw_cli_finish (cli, SPW_EXIT_DONE);
      return;
    }

  if (spw_agent_request_parse (&request, line, NULL))
    {
      if (!isnan (request.interval_s))
        spw_source_set_interval (source, request.interval_s);
      spw_source_set_need (source, request.need);
      if (spw_json_get_member (request.json, "servers") != NULL)
        spw_source_set_servers (source, request.servers);
    }

  spw_agent_input_follow (cli);
}

/* Applies each later line to the running source, and finishes when the parent has gone. */
void
spw_agent_input_follow (SpwCli *cli)
{
  g_data_input_stream_read_line_async (input, G_PRIORITY_DEFAULT, NULL, line_cb, cli);
}

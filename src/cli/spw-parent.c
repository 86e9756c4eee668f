/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-parent.h"

#include <gio/gunixinputstream.h>
#include <glib/gi18n.h>

#include "util/spw-json-values.h"

static GDataInputStream *input;

/* Waits for the first line, and sets @cli up by it. Returns FALSE if the command has finished. */
gboolean
spw_parent_read_first (SpwCli *cli, SpwOrders *orders)
{
  g_autoptr (GInputStream) stream = g_unix_input_stream_new (STDIN_FILENO, FALSE);
  g_autoptr (GError) error = NULL;
  g_autofree char *line = NULL;

  input = g_data_input_stream_new (stream);
  line = g_data_input_stream_read_line (input, NULL, NULL, NULL);
  if (!spw_orders_parse (orders, line != NULL ? line : "", &error))
    {
      spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("Standard input: %s"), error->message);
      return FALSE;
    }

  cli->ignores_settings = TRUE;
  cli->need = orders->need;
  if (!isnan (orders->interval_s))
    cli->options.interval_s = orders->interval_s;
  if (orders->servers->urls[0] != NULL || g_hash_table_size (orders->servers->keys) > 0)
    cli->servers = spw_server_config_ref (orders->servers);

  return TRUE;
}

static void
line_cb (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  SpwCli *cli = user_data;
  SpwSource *source = spw_monitor_get_source (cli->monitor);
  g_autofree char *line = g_data_input_stream_read_line_finish (input, result, NULL, NULL);
  g_auto (SpwOrders) orders = { 0 };

  if (line == NULL)
    {
      spw_cli_finish (cli, SPW_EXIT_DONE);
      return;
    }

  if (spw_orders_parse (&orders, line, NULL))
    {
      if (!isnan (orders.interval_s))
        spw_source_set_interval (source, orders.interval_s);
      spw_source_set_need (source, orders.need);
      if (spw_json_get_member (orders.json, "servers") != NULL)
        spw_source_set_servers (source, orders.servers);
    }

  spw_parent_follow (cli);
}

/* Applies each later line to the running source, and finishes when the parent has gone. */
void
spw_parent_follow (SpwCli *cli)
{
  g_data_input_stream_read_line_async (input, G_PRIORITY_DEFAULT, NULL, line_cb, cli);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/hosts/spw-hosts-command.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-put.h"
#include "base/platform/spw-loop.h"
#include "cli/hosts/spw-hosts.h"
#include "cli/spw-remote-command.h"
#include "client/remote/spw-helper.h"

#define JSON_START "{\"format\":1"

static void
print_answer (SpwCli *cli, const char *host, const char *answer)
{
  g_autoptr (GString) out = g_string_new (cli->json ? JSON_START : host);

  if (cli->json)
    {
      spw_json_put_text (out, "connect", host);
      spw_json_put_text (out, "error", NULL);
    }

  g_string_append (out, cli->json ? answer + strlen (JSON_START) : ":\n");
  if (!cli->json)
    g_string_append_printf (out, "%s\n", answer);
  spw_remote_command_print_text (cli, out->str, out->len);
}

static void
print_trouble (SpwCli *cli, const char *host, const char *sentence)
{
  if (cli->json)
    spw_host_write_trouble (cli, host, sentence);
  else
    spw_cli_print (cli, _ ("%s: %s"), host, sentence);
}

/* Returns whether @result is an answer. */
static gboolean
print_result (SpwCli *cli, const char *host, GAsyncResult *result)
{
  g_autoptr (GError) error = NULL;
  const SpwHelperResult *helper = spw_helper_run_finish (result, &error);

  if (helper != NULL && helper->status == SPW_EXIT_DONE &&
      (!cli->json || g_str_has_prefix (helper->output->str, JSON_START)))
    {
      print_answer (cli, host, helper->output->str);
      return TRUE;
    }

  if (helper != NULL)
    error = spw_helper_result_to_error (helper);
  print_trouble (cli, host, error->message);
  return FALSE;
}

static void
expire_cb (gpointer timer_id)
{
  *(guint *) timer_id = 0;
}

/* Prints the @results that have come, and frees them. Returns how many are answers. */
static guint
print_new (SpwCli *cli, GAsyncResult **results, gboolean *is_printed, guint *n_left)
{
  guint n_answers = 0;

  for (guint i = 0; cli->options.hosts[i] != NULL; i++)
    if (results[i] != NULL)
      {
        n_answers += print_result (cli, cli->options.hosts[i], results[i]);
        g_clear_object (&results[i]);
        is_printed[i] = TRUE;
        (*n_left)--;
      }

  return n_answers;
}

/* It fails only if no host has answered. The results outlive it, since a late one is still kept. */
void
spw_hosts_run_command (SpwCli *cli, GStrv arguments)
{
  static GAsyncResult *results[SPW_MAX_HOSTS];
  g_autofree char *command = spw_options_get_remote_command (&cli->options);
  SpwHelperCall call = { .arguments = (const char *const *) arguments };
  gboolean is_printed[SPW_MAX_HOSTS] = { FALSE };
  guint n_left = g_strv_length (cli->options.hosts), n_answers = 0;
  guint timer_id = g_timeout_add_once (SPW_HOST_PATIENCE_MS, expire_cb, &timer_id);

  for (guint i = 0; cli->options.hosts[i] != NULL; i++)
    spw_helper_run_async (&(SpwAgentLauncher){ cli->options.hosts[i], command }, &call, NULL,
                          spw_loop_keep_result, &results[i]);

  while (n_left > 0 && timer_id != 0 && !cli->finished)
    {
      g_main_context_iteration (NULL, TRUE);
      n_answers += print_new (cli, results, is_printed, &n_left);
    }

  g_clear_handle_id (&timer_id, g_source_remove);
  for (guint i = 0; cli->options.hosts[i] != NULL; i++)
    if (!is_printed[i])
      print_trouble (cli, cli->options.hosts[i], _ ("It has not answered yet."));

  spw_cli_finish (cli, n_answers > 0 ? SPW_EXIT_DONE : SPW_EXIT_FAILED);
}

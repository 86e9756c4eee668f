/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/hosts/spw-hosts-command.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "cli/hosts/spw-hosts.h"
#include "cli/spw-remote-command.h"
#include "client/remote/spw-helper.h"

#define JSON_START "{\"format\":1"

typedef struct
{
  SpwCli *cli;
  GCancellable *cancellable;
  GPtrArray *collected; /* of JsonNode; NULL if the answers are printed */
  guint n_left;
  guint n_answers;
} Round;

typedef struct
{
  Round *round;
  const char *host;
} Call;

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
print_trouble (const Round *self, const char *host, const char *sentence)
{
  SpwCli *cli = self->cli;

  if (self->collected != NULL)
    spw_cli_warn (cli, _ ("%s: %s"), host, sentence);
  else if (cli->json)
    spw_host_write_trouble (cli, host, sentence);
  else
    spw_cli_print (cli, _ ("%s: %s"), host, sentence);
}

/* Returns FALSE if @output is no answer. */
static gboolean
take_answer (Round *self, const char *host, const GString *output)
{
  JsonNode *answer;

  if ((self->cli->json || self->collected != NULL) && !g_str_has_prefix (output->str, JSON_START))
    return FALSE;
  if (self->collected == NULL)
    {
      print_answer (self->cli, host, output->str);
      return TRUE;
    }

  answer = spw_json_parse (output->str, output->len, NULL);
  if (answer != NULL)
    g_ptr_array_add (self->collected, answer);

  return answer != NULL;
}

static void
answered_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autofree Call *call = user_data;
  Round *self = call->round;
  g_autoptr (GError) error = NULL;
  const SpwHelperResult *helper = spw_helper_run_finish (result, &error);

  self->n_left--;
  if (helper != NULL && helper->status == SPW_EXIT_DONE &&
      take_answer (self, call->host, helper->output))
    {
      self->n_answers++;
      return;
    }

  if (helper != NULL)
    error = spw_helper_result_to_error (helper);
  print_trouble (self, call->host,
                 g_cancellable_is_cancelled (self->cancellable) ? _ ("It has not answered yet.")
                                                                : error->message);
}

static gboolean
give_up_cb (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return G_SOURCE_CONTINUE;
}

/* Returns whether any host has answered. */
static gboolean
ask_all (SpwCli *cli, GStrv arguments, GPtrArray *collected)
{
  g_autofree char *command = spw_options_get_remote_command (&cli->options);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Round self = { cli, cancellable, collected, g_strv_length (cli->options.hosts) };
  guint timer_id = g_timeout_add (SPW_HOST_PATIENCE_MS, give_up_cb, cancellable);

  for (guint i = 0; cli->options.hosts[i] != NULL; i++)
    spw_helper_run_async (&(SpwAgentLauncher){ cli->options.hosts[i], command },
                          &(SpwHelperCall){ .arguments = (const char *const *) arguments },
                          cancellable, answered_cb,
                          g_memdup2 (&(Call){ &self, cli->options.hosts[i] }, sizeof (Call)));

  while (self.n_left > 0)
    g_main_context_iteration (NULL, TRUE);

  g_source_remove (timer_id);
  return self.n_answers > 0;
}

/* It fails only if no host has answered. */
void
spw_hosts_run_command (SpwCli *cli, GStrv arguments)
{
  spw_cli_finish (cli, ask_all (cli, arguments, NULL) ? SPW_EXIT_DONE : SPW_EXIT_FAILED);
}

GPtrArray *
spw_hosts_collect_json (SpwCli *cli, GStrv arguments)
{
  GPtrArray *answers = g_ptr_array_new_with_free_func ((GDestroyNotify) json_node_unref);

  ask_all (cli, arguments, answers);
  return answers;
}

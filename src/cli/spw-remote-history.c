/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-remote-history.h"

#include <glib/gi18n.h>

#include "sources/remote/spw-agent-launcher.h"
#include "util/spw-loop.h"
#include "util/spw-text.h"

/* The time goes as an age, which means the same under that machine's clock and zone. */
static void
add_time (GString *arguments, const char *option, gint64 time_ms)
{
  double age_minutes = ((double) g_get_real_time () / 1000 - (double) time_ms) / 60000;
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (spw_is_known (time_ms))
    g_string_append_printf (
        arguments, " %s %sm", option,
        g_ascii_formatd (number, sizeof number, "%.2f", CLAMP (age_minutes, 0, 9999999)));
}

static char *
format_arguments (const SpwCli *cli, gint64 since_ms, gint64 until_ms, gboolean csv)
{
  GString *arguments = g_string_new ("history");

  add_time (arguments, "--since", since_ms);
  add_time (arguments, "--until", until_ms);
  if (cli->json || csv)
    g_string_append (arguments, csv ? " --csv" : " --json");
  if (cli->ascii)
    g_string_append (arguments, " --ascii");
  if (cli->options.gpu != NULL)
    {
      g_autofree char *quoted = spw_text_quote (cli->options.gpu);

      g_string_append_printf (arguments, " --gpu=%s", quoted);
    }

  return g_string_free (arguments, FALSE);
}

/* Leaves out what a login script has printed first. NULL if @start begins no line. */
static const char *
skip_noise (const char *text, const char *start)
{
  g_autofree char *later = g_strconcat ("\n", start, NULL);
  const char *found = strstr (text, later);

  if (g_str_has_prefix (text, start))
    return text;

  return found != NULL ? found + 1 : NULL;
}

/* What that machine sends is text, whatever it holds, and must not steer the terminal. */
static void
print_text (SpwCli *cli, const char *text)
{
  g_autoptr (GRegex) controls = g_regex_new ("[^\\P{Cc}\\r\\n]", 0, 0, NULL);
  g_autofree char *clean = g_regex_replace_literal (controls, text, -1, 0, "\uFFFD", 0, NULL);

  spw_cli_write (cli, clean);
}

static void
print_output (SpwCli *cli, const char *output, gboolean csv)
{
  const char *text = output;

  if (cli->json || csv)
    text = skip_noise (output, csv ? "time," : "{\"format\":");

  if (text != NULL)
    print_text (cli, text);
  else
    /* Translators: %s is a host's name */
    spw_cli_fail (cli, SPW_EXIT_FAILED, _ ("What %s sent is no history. Check the remote command."),
                  cli->options.connect);
}

static void
explain_failure (SpwCli *cli, const SpwAgentLauncher *launcher, int status, const char *complaint)
{
  const char *own = skip_noise (complaint, "spillwayctl: ");
  g_autofree char *reason = NULL;

  if ((status == SPW_EXIT_USAGE || status == SPW_EXIT_FAILED) && own != NULL)
    {
      reason = spw_text_clean (own + strlen ("spillwayctl: "), SPW_TEXT_MAX);
      spw_cli_fail (cli, status, "%s: %s", launcher->host, reason);
      return;
    }

  reason = spw_agent_launcher_explain (launcher, status, complaint);
  spw_cli_fail (cli, SPW_EXIT_FAILED, "%s", reason);
}

static void
collect (SpwCli *cli, const SpwAgentLauncher *launcher, GSubprocess *process, gboolean csv)
{
  g_autoptr (GBytes) nothing = g_bytes_new_static ("", 0);
  g_auto (SpwAgentOutput) output = { 0 };
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (GError) error = NULL;
  GAsyncResult *place = NULL;

  g_subprocess_communicate_async (process, nothing, NULL, spw_loop_keep_result, &place);
  result = spw_loop_wait_for_result (&place);
  if (!spw_agent_output_finish (&output, process, result, &error))
    explain_failure (cli, launcher, -1, error->message);
  else if (output.status == 0)
    print_output (cli, output.answer, csv);
  else
    explain_failure (cli, launcher, output.status, output.complaint);
}

/* Each time is unknown for its default. */
void
spw_remote_history_print (SpwCli *cli, gint64 since_ms, gint64 until_ms, gboolean csv)
{
  g_autofree char *command = spw_options_get_remote_command (&cli->options);
  g_autofree char *arguments = format_arguments (cli, since_ms, until_ms, csv);
  SpwAgentLauncher launcher = { cli->options.connect, command };
  g_autoptr (GSubprocess) process = NULL;
  g_autoptr (GError) error = NULL;

  if (!spw_agent_launcher_check_host (launcher.host, &error))
    spw_cli_fail (cli, SPW_EXIT_USAGE, "%s", error->message);
  else if ((process = spw_agent_launcher_spawn (&launcher, arguments, &error)) == NULL)
    explain_failure (cli, &launcher, -1, error->message);
  else
    collect (cli, &launcher, process, csv);
}

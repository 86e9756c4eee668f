/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-remote-history.h"

#include <glib/gi18n.h>

#include "base/platform/spw-loop.h"
#include "base/spw-text.h"
#include "client/remote/spw-agent-launcher.h"

#define CHUNK_BYTES 65536
#define MAX_NOISE_BYTES (1u << 20)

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

/* The answer, on its way from that machine to our output. */
typedef struct
{
  SpwCli *cli;
  const char *start; /* of its first line; NULL once that has come */
  GString *pending;  /* what may be noise, or the first bytes of a character */
} Answer;

/* What that machine sends is text, whatever it holds, and must not steer the terminal. */
static void
print_text (SpwCli *cli, const char *text, gsize length)
{
  g_autofree char *valid = g_utf8_make_valid (text, (gssize) length);
  g_autoptr (GString) clean = g_string_sized_new (length);

  for (const char *p = valid; *p != '\0'; p = g_utf8_next_char (p))
    {
      gunichar c = g_utf8_get_char (p);

      g_string_append_unichar (clean, g_unichar_iscntrl (c) && c != '\r' && c != '\n' ? 0xFFFD : c);
    }

  spw_cli_write (cli, clean->str);
}

/* Prints what has come of the answer, up to its last ASCII byte. A login script may print first. */
static void
print_pending (Answer *self)
{
  const char *text =
      self->start != NULL ? skip_noise (self->pending->str, self->start) : self->pending->str;
  gsize length = self->pending->len;

  if (text == NULL)
    return;

  self->start = NULL;
  while (self->pending->str + length > text && (guchar) self->pending->str[length - 1] >= 0x80)
    length--;
  print_text (self->cli, text, self->pending->str + length - text);
  g_string_erase (self->pending, 0, (gssize) length);
}

/* Passes the answer on as it comes. Returns FALSE if that has ended before the stream has. */
static gboolean
relay_answer (Answer *self, GInputStream *stream)
{
  while (!self->cli->finished && self->pending->len <= MAX_NOISE_BYTES)
    {
      g_autoptr (GAsyncResult) result = NULL;
      g_autoptr (GBytes) bytes = NULL;

      g_input_stream_read_bytes_async (stream, CHUNK_BYTES, G_PRIORITY_DEFAULT, NULL,
                                       spw_loop_keep_result, &result);
      bytes = g_input_stream_read_bytes_finish (stream, spw_loop_wait_for_result (&result), NULL);
      if (bytes == NULL || g_bytes_get_size (bytes) == 0)
        return TRUE;

      g_string_append_len (self->pending, g_bytes_get_data (bytes, NULL),
                           (gssize) g_bytes_get_size (bytes));
      print_pending (self);
    }

  return FALSE;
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

static const char *
get_start (const SpwCli *cli, gboolean csv)
{
  if (csv)
    return "time,";

  return cli->json ? "{\"format\":" : NULL;
}

/* Returns the exit status of @process, or -1. @errors is the result of reading its complaints. */
static int
wait_for_end (GSubprocess *process, GAsyncResult **errors)
{
  spw_loop_wait_for_result (errors);
  g_subprocess_wait (process, NULL, NULL);
  return g_subprocess_get_if_exited (process) ? g_subprocess_get_exit_status (process) : -1;
}

static void
collect (SpwCli *cli, const SpwAgentLauncher *launcher, GSubprocess *process, gboolean csv)
{
  g_autoptr (GOutputStream) errors = g_memory_output_stream_new_resizable ();
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (GString) pending = g_string_new (NULL);
  g_autofree char *complaint = NULL;
  Answer answer = { .cli = cli, .start = get_start (cli, csv), .pending = pending };
  gboolean is_whole;
  int status;

  g_output_stream_close (g_subprocess_get_stdin_pipe (process), NULL, NULL);
  g_output_stream_splice_async (errors, g_subprocess_get_stderr_pipe (process),
                                G_OUTPUT_STREAM_SPLICE_NONE, G_PRIORITY_DEFAULT, NULL,
                                spw_loop_keep_result, &result);
  is_whole = relay_answer (&answer, g_subprocess_get_stdout_pipe (process));
  g_input_stream_close (g_subprocess_get_stdout_pipe (process), NULL, NULL);
  if (!is_whole)
    g_subprocess_force_exit (process);

  status = wait_for_end (process, &result);
  g_output_stream_write_all (errors, "", 1, NULL, NULL, NULL);
  complaint =
      g_utf8_make_valid (g_memory_output_stream_get_data (G_MEMORY_OUTPUT_STREAM (errors)), -1);
  if (is_whole && status != 0)
    explain_failure (cli, launcher, status, complaint);
  else if (!cli->finished && (!is_whole || answer.start != NULL))
    /* Translators: %s is a host's name */
    spw_cli_fail (cli, SPW_EXIT_FAILED, _ ("What %s sent is no history. Check the remote command."),
                  launcher->host);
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

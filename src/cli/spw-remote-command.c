/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/spw-remote-command.h"

#include "base/platform/spw-loop.h"
#include "client/remote/spw-helper.h"

/* The answer, on its way from that machine to our output. */
typedef struct
{
  SpwCli *cli;
  GCancellable *cancellable;
  GString *pending; /* the first bytes of a character */
} Answer;

/* The time goes as an age, which means the same under that machine's clock and zone. */
static void
add_time (GStrvBuilder *arguments, const char *option, gint64 time_ms)
{
  double age_minutes = ((double) g_get_real_time () / 1000 - (double) time_ms) / 60000;
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  g_autofree char *age = g_strconcat (
      g_ascii_formatd (number, sizeof number, "%.2f", CLAMP (age_minutes, 0, 9999999)), "m", NULL);

  if (spw_is_known (time_ms))
    g_strv_builder_add_many (arguments, option, age, NULL);
}

/* Adds the shared options to @words, which are the command's name and its own. Each time is unknown
 * for its default. */
GStrv
spw_remote_command_complete (const SpwCli *cli,
                             GStrvBuilder *words,
                             gint64 since_ms,
                             gint64 until_ms,
                             gboolean csv)
{
  add_time (words, "--since", since_ms);
  add_time (words, "--until", until_ms);
  if (cli->json || csv)
    g_strv_builder_add (words, csv ? "--csv" : "--json");
  if (cli->ascii)
    g_strv_builder_add (words, "--ascii");
  if (cli->options.gpu != NULL)
    g_strv_builder_add_many (words, "--gpu", cli->options.gpu, NULL);

  return g_strv_builder_end (words);
}

/* What that machine sends is text, whatever it holds, and must not steer the terminal. */
void
spw_remote_command_print_text (SpwCli *cli, const char *text, gsize length)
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

/* Prints what has come, but for a last character that may be cut in two. */
static void
output_cb (const char *bytes, gsize length, gpointer user_data)
{
  Answer *self = user_data;
  GString *text = g_string_append_len (self->pending, bytes, (gssize) length);
  const char *last = g_utf8_find_prev_char (text->str, text->str + text->len);
  gsize n_whole = text->len;

  if (last != NULL &&
      g_utf8_get_char_validated (last, text->str + text->len - last) == (gunichar) -2)
    n_whole = last - text->str;

  spw_remote_command_print_text (self->cli, text->str, n_whole);
  g_string_erase (text, 0, (gssize) n_whole);
  if (self->cli->finished)
    g_cancellable_cancel (self->cancellable);
}

/* Prints the answer as it comes. */
void
spw_remote_command_run (SpwCli *cli, GStrv arguments)
{
  g_autofree char *command = spw_options_get_remote_command (&cli->options);
  SpwAgentLauncher launcher = { .host = cli->options.connect, .command = command };
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GString) pending = g_string_new (NULL);
  Answer answer = { .cli = cli, .cancellable = cancellable, .pending = pending };
  SpwHelperCall call = { .arguments = (const char *const *) arguments,
                         .output_func = output_cb,
                         .output_data = &answer };
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (GError) error = NULL;
  const SpwHelperResult *helper;

  if (!spw_agent_launcher_check_host (launcher.host, &error))
    {
      spw_cli_fail (cli, SPW_EXIT_USAGE, "%s", error->message);
      return;
    }

  spw_helper_run_async (&launcher, &call, cancellable, spw_loop_keep_result, &result);
  helper = spw_helper_run_finish (spw_loop_wait_for_result (&result), &error);
  if (helper == NULL && !cli->finished)
    spw_cli_fail (cli, SPW_EXIT_FAILED, "%s", error->message);
  if (helper == NULL || helper->status == SPW_EXIT_DONE)
    return;

  error = spw_helper_result_to_error (helper);
  spw_cli_fail (cli, helper->status == SPW_EXIT_USAGE ? SPW_EXIT_USAGE : SPW_EXIT_FAILED, "%s: %s",
                launcher.host, error->message);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl doctor */

#include "config.h"

#include <glib/gi18n.h>

#include "base/platform/spw-loop.h"
#include "cli/doctor/spw-self-test.h"
#include "cli/doctor/spw-test-child.h"
#include "cli/terminal/spw-print.h"
#include "client/remote/spw-agent-launcher.h"
#include "client/remote/spw-helper.h"
#include "doctor/spw-check-runner.h"
#include "settings/spw-settings.h"

#define INDENT 11
#define MAX_HELD_MIB (1 << 20)

static gboolean test;
static int held_mib;
static int held_gtt_mib;

static void
draw_check (const SpwCheck *check, SpwScreen *screen)
{
  static const SpwStyle styles[] = { SPW_STYLE_GOOD, SPW_STYLE_ACCENT, SPW_STYLE_WARNING,
                                     SPW_STYLE_BAD };
  const char *subject = spw_check_get_subject (check);
  g_autofree char *text = subject != NULL ? g_strdup_printf ("%s: %s", subject, check->message)
                                          : g_strdup (check->message);

  spw_screen_begin_line (screen);
  spw_screen_move_to (screen, 2);
  spw_screen_add (screen, styles[check->severity], spw_check_get_severity_title (check));
  spw_screen_move_to (screen, INDENT);
  spw_screen_add_words (screen, SPW_STYLE_PLAIN, INDENT, text);
  if (check->remedy != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, INDENT, check->remedy);
}

static void
draw_topic (const GPtrArray *checks, SpwTopic topic, SpwScreen *screen)
{
  guint count = 0;

  for (guint i = 0; i < checks->len; i++)
    {
      if (((SpwCheck *) checks->pdata[i])->topic != topic)
        continue;

      if (count++ == 0)
        {
          spw_screen_begin_line (screen);
          spw_screen_add (screen, SPW_STYLE_STRONG, spw_topic_get_title (topic));
        }
      draw_check (checks->pdata[i], screen);
    }

  if (count > 0)
    spw_screen_begin_line (screen);
}

static void
print (SpwCli *cli, const GPtrArray *checks)
{
  g_autoptr (SpwScreen) screen = spw_screen_new (spw_cli_get_width (cli), cli->ascii, NULL);
  g_autofree char *text = cli->json ? spw_checks_to_json (checks) : spw_checks_summarize (checks);

  if (cli->json)
    {
      spw_cli_write (cli, text);
      spw_cli_write (cli, "\n");
      return;
    }

  for (SpwTopic topic = 0; topic < SPW_N_TOPICS; topic++)
    draw_topic (checks, topic, screen);
  spw_screen_begin_line (screen);
  spw_screen_add (screen, SPW_STYLE_PLAIN, text);
  spw_print_screen (cli, screen);
}

/* From another machine, or from a Flatpak's host. */
static GPtrArray *
fetch (SpwCli *cli, GError **error)
{
  g_autofree char *command = spw_options_get_remote_command (&cli->options);
  SpwAgentLauncher launcher = { .host = cli->options.connect, .command = command };
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_auto (GStrv) arguments = NULL;
  g_autoptr (GAsyncResult) result = NULL;

  if (launcher.host != NULL && !spw_agent_launcher_check_host (launcher.host, error))
    return NULL;

  g_strv_builder_add_many (words, "doctor", "--json", test ? "--test" : NULL, NULL);
  if (cli->options.gpu != NULL)
    g_strv_builder_add_many (words, "--gpu", cli->options.gpu, NULL);
  arguments = g_strv_builder_end (words);

  spw_helper_run_async (&launcher, &(SpwHelperCall){ .arguments = (const char *const *) arguments },
                        NULL, spw_loop_keep_result, &result);
  return spw_checks_from_helper (spw_loop_wait_for_result (&result), error);
}

/* The check which says that the guard is off; nullable. */
static SpwCheck *
find_guard_note (const GPtrArray *checks)
{
  for (guint i = 0; i < checks->len; i++)
    {
      SpwCheck *check = g_ptr_array_index (checks, i);

      if (g_strcmp0 (check->code, "guard") == 0 && check->severity == SPW_CHECK_NOTE)
        return check;
    }

  return NULL;
}

/* A Flatpak's settings, store and desktop are known only inside it. What a guard could do for the
 * GPUs is known only on the host. */
static void
replace_watching (GPtrArray *checks)
{
  g_autoptr (GSettings) settings = spw_settings_open ();
  SpwCheck *note = find_guard_note (checks);
  g_autofree char *message = note != NULL ? g_steal_pointer (&note->message) : NULL;
  g_autofree char *remedy = note != NULL ? g_steal_pointer (&note->remedy) : NULL;

  for (guint i = checks->len; i > 0; i--)
    if (((SpwCheck *) checks->pdata[i - 1])->topic == SPW_TOPIC_WATCH)
      g_ptr_array_remove_index (checks, i - 1);

  spw_examine_watching (NULL, NULL, settings, checks);
  note = find_guard_note (checks);
  if (note == NULL || message == NULL)
    return;

  g_free (note->message);
  g_free (note->remedy);
  note->message = g_steal_pointer (&message);
  note->remedy = g_steal_pointer (&remedy);
}

static GPtrArray *
examine_elsewhere (SpwCli *cli)
{
  g_autoptr (GError) error = NULL;
  GPtrArray *checks = fetch (cli, &error);

  if (checks == NULL)
    spw_cli_fail (cli,
                  g_error_matches (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT)
                      ? SPW_EXIT_USAGE
                      : SPW_EXIT_FAILED,
                  "%s", error->message);
  else if (cli->options.connect == NULL && !test)
    replace_watching (checks);

  return checks;
}

static void
test_gpus (SpwCli *cli, const char *sysroot, GPtrArray *checks)
{
  g_autoptr (SpwSnapshot) first = spw_snapshot_ref (spw_monitor_get_snapshot (cli->monitor));

  for (guint i = 0; i < first->devices->len && !cli->finished; i++)
    {
      const char *id = ((SpwDeviceSample *) first->devices->pdata[i])->id;

      if (cli->gpu_id != NULL ? g_str_equal (cli->gpu_id, id)
                              : !spw_check_runner_is_left_out (first, id))
        spw_self_test_run (cli, sysroot, id, checks);
    }

  for (guint i = 0; first->devices->len == 0 && i < first->problems->len; i++)
    spw_checks_add_problem (checks, first->problems->pdata[i]);

  spw_checks_name_gpus (checks, first);
}

static GPtrArray *
examine_here (SpwCli *cli)
{
  g_autofree char *sysroot =
      cli->options.sysroot != NULL ? g_canonicalize_filename (cli->options.sysroot, NULL) : NULL;
  GPtrArray *checks = spw_checks_new ();

  cli->detail = test ? SPW_DETAIL_AWAKE : SPW_DETAIL_ALL;
  if (!spw_cli_wait_for_sample (cli))
    return checks;

  if (test)
    test_gpus (cli, sysroot, checks);
  else
    {
      spw_examine_machine (sysroot, spw_monitor_get_snapshot (cli->monitor), cli->gpu_id, checks);
      spw_examine_watching (sysroot, spw_monitor_get_snapshot (cli->monitor), cli->settings,
                            checks);
    }

  return checks;
}

static void
run_doctor (SpwCli *cli)
{
  g_autoptr (GPtrArray) checks = NULL;

  if (held_mib > 0 || held_gtt_mib > 0)
    spw_test_child_run (cli, MIN (MAX (held_mib, held_gtt_mib), MAX_HELD_MIB) * SPW_MIB,
                        held_gtt_mib > 0);
  else if (cli->options.replay != NULL || cli->options.demo)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("A recording cannot be examined, only a machine"));
  else if (cli->options.connect != NULL || spw_program_is_sandboxed ())
    checks = examine_elsewhere (cli);
  else
    checks = examine_here (cli);

  if (checks == NULL || cli->finished)
    return;

  print (cli, checks);
  spw_cli_finish (cli,
                  spw_checks_count (checks, SPW_CHECK_ERROR) > 0 ? SPW_EXIT_UNMET : SPW_EXIT_DONE);
}

static const GOptionEntry entries[] = {
  { "test", 0, 0, G_OPTION_ARG_NONE, &test,
    N_ ("Take some GPU memory, and check that Spillway sees it come and go"), NULL },
  { "hold", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_INT, &held_mib, NULL, NULL },
  { "hold-gtt", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_INT, &held_gtt_mib, NULL, NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_doctor_command = {
  .name = "doctor",
  .summary = N_ ("Say what cannot be seen here, and what invites a freeze"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_SERVER | SPW_OPTIONS_CONNECT,
  .has_json = TRUE,
  .run = run_doctor,
};

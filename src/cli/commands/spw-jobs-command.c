/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl jobs */

#include <glib/gi18n.h>

#include "base/json/spw-json-fields.h"
#include "base/spw-since.h"
#include "base/spw-text.h"
#include "cli/hosts/spw-hosts-command.h"
#include "cli/spw-job-list.h"
#include "cli/spw-remote-command.h"
#include "cli/terminal/spw-print.h"
#include "cli/terminal/spw-view-jobs.h"
#include "history/spw-bucket.h"
#include "history/spw-job-export.h"
#include "history/spw-job-phrases.h"
#include "history/store/spw-store-path.h"

/* In a pipe, each job has one line. */
#define PIPE_WIDTH 1000

typedef struct
{
  SpwCli *cli;
  SpwJobList list;
  SpwJobQuery query;
} Jobs;

static gboolean csv;
static gboolean only_idle;
static char *since;
static char *until;
static char *grouping;

/* Sets the span of @query, with ages that count from @now. Returns FALSE if the command has
 * finished. */
static gboolean
parse_span (SpwCli *cli, GDateTime *now, SpwJobQuery *query)
{
  g_autoptr (GDateTime) local =
      now != NULL ? g_date_time_to_local (now) : g_date_time_new_now_local ();
  g_autoptr (GError) error = NULL;

  query->from_ms = SPW_UNKNOWN;
  query->to_ms = G_MAXINT64;
  if (since != NULL && !spw_parse_since (since, local, &query->from_ms, &error))
    spw_cli_fail (cli, SPW_EXIT_USAGE, "--since: %s", error->message);
  else if (until != NULL && !spw_parse_until (until, local, query->from_ms, &query->to_ms, &error))
    spw_cli_fail (cli, SPW_EXIT_USAGE, "--until: %s", error->message);
  else if (since == NULL)
    query->from_ms = MAX (MIN (query->to_ms, g_date_time_to_unix (local) * 1000) - SPW_DAY_MS, 0);

  return error == NULL;
}

static void
keep_idle (GPtrArray *records)
{
  for (guint i = records->len; i > 0; i--)
    if (!spw_job_record_is (records->pdata[i - 1], SPW_JOB_RUNNING) ||
        ((SpwJobRecord *) records->pdata[i - 1])->idle_ms < SPW_MINUTE_MS)
      g_ptr_array_remove_index (records, i - 1);
}

/* Here and below, @totals is NULL unless they are asked for. */
static void
print_json (Jobs *self, const GPtrArray *totals)
{
  g_autoptr (GString) out = g_string_new ("{\"format\":1");

  if (totals != NULL)
    spw_json_put_records (out, "users", spw_user_total_fields, totals);
  else
    {
      spw_json_open (out, "jobs", '[');
      for (guint i = 0; i < self->list.records->len; i++)
        {
          spw_json_open (out, NULL, '{');
          spw_job_record_put_members (self->list.records->pdata[i], out);
          g_string_append_c (out, '}');
        }
      g_string_append_c (out, ']');
    }

  spw_json_put_count (out, "dropped", self->list.dropped.count);
  spw_cli_write (self->cli, g_string_append (out, "}\n")->str);
}

static void
print_csv (Jobs *self, const GPtrArray *totals)
{
  g_autoptr (GString) out =
      g_string_new (totals != NULL ? SPW_USER_CSV_TITLES : SPW_JOB_CSV_TITLES);

  for (guint i = 0; totals != NULL && i < totals->len; i++)
    spw_user_total_write_csv (totals->pdata[i], out);
  for (guint i = 0; totals == NULL && i < self->list.records->len; i++)
    spw_job_record_write_csv (self->list.records->pdata[i], out);

  spw_cli_write (self->cli, out->str);
}

static void
print_text (Jobs *self, const GPtrArray *totals)
{
  guint width = spw_cli_is_terminal (self->cli) ? spw_cli_get_width (self->cli) : PIPE_WIDTH;
  g_autoptr (SpwScreen) screen = spw_screen_new (width, self->cli->ascii, NULL);

  if (totals != NULL)
    spw_view_draw_user_totals (totals, screen);
  else
    spw_view_draw_jobs (self->list.records, screen);

  if (screen->lines->len > 0)
    spw_print_screen (self->cli, screen);
  else if (only_idle)
    spw_cli_print (self->cli, "%s", _ ("No job has been seen idle for a minute or more."));
  else
    spw_cli_print (
        self->cli, "%s",
        _ ("No such job was found. Jobs are recorded while the app runs, or “spillwayctl serve”."));
}

static void
answer (Jobs *self)
{
  SpwCli *cli = self->cli;
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (cli->monitor);
  gboolean is_live = spw_source_is_live (spw_monitor_get_source (cli->monitor));
  g_autoptr (GPtrArray) totals = NULL;
  g_autofree char *dropped =
      self->list.dropped.count > 0 ? spw_describe_dropped_jobs (&self->list.dropped) : NULL;

  if (cli->finished || (!is_live && !parse_span (cli, snapshot->time, &self->query)))
    return;

  self->query.gpu_id = cli->gpu_id;
  spw_job_list_finish (&self->list, snapshot, is_live, &self->query);
  if (only_idle)
    keep_idle (self->list.records);
  if (grouping != NULL)
    totals = spw_job_totals_by_user (self->list.records, &self->query);

  if (cli->json)
    print_json (self, totals);
  else if (csv)
    print_csv (self, totals);
  else
    print_text (self, totals);

  if (dropped != NULL)
    spw_cli_warn (cli, "%s", dropped);
  spw_cli_finish (cli, SPW_EXIT_DONE);
}

/* Only this machine has one. Returns FALSE if the command has finished. */
static gboolean
read_store (Jobs *self, const SpwSnapshot *snapshot)
{
  g_autofree char *path =
      spw_options_count_sources (&self->cli->options) == 0 ? spw_store_path_adopt () : NULL;
  g_autoptr (GError) error = NULL;

  if (path != NULL && !spw_job_list_read_store (&self->list, path, snapshot, &self->query, &error))
    spw_cli_fail (self->cli, SPW_EXIT_FAILED, _ ("Cannot read the history in %s: %s"), path,
                  error->message);

  return error == NULL;
}

static void
updated_cb (Jobs *self, SpwMonitor *monitor)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);

  if (self->cli->finished || spw_snapshot_is_starting (snapshot) || !read_store (self, snapshot))
    return;

  spw_job_tracker_update (self->list.tracker, snapshot);
  if (spw_source_is_live (spw_monitor_get_source (monitor)))
    answer (self);
}

static void
ended_cb (Jobs *self, const GError *error)
{
  if (error == NULL && spw_monitor_get_snapshot (self->cli->monitor) != NULL)
    answer (self);
}

static void
list_jobs (Jobs *self)
{
  SpwCli *cli = self->cli;

  spw_cli_ask_watcher (cli);
  spw_cli_start (cli,
                 cli->options.replay != NULL || cli->options.demo ? SPW_PACE_RUSH : SPW_PACE_QUICK,
                 G_CALLBACK (updated_cb), self);
  if (cli->finished)
    return;

  g_signal_connect_swapped (cli->monitor, "ended", G_CALLBACK (ended_cb), self);
  spw_cli_wait (cli);
  g_signal_handlers_disconnect_by_data (cli->monitor, self);
}

/* The JSON keeps each host apart, as every command's does. */
static gboolean
adds_up_hosts (const SpwCli *cli)
{
  return grouping != NULL && !cli->json && spw_options_has_several_hosts (&cli->options);
}

static void
add_up_hosts (Jobs *self, GStrv arguments)
{
  g_autoptr (GPtrArray) answers = spw_hosts_collect_json (self->cli, arguments);
  g_autoptr (GPtrArray) totals = spw_user_totals_new ();
  gint64 n_dropped = 0;

  for (guint i = 0; i < answers->len; i++)
    {
      spw_user_totals_add_json (totals, spw_json_get_member (answers->pdata[i], "users"));
      n_dropped = spw_size_add (
          n_dropped, spw_json_read_count (spw_json_get_member (answers->pdata[i], "dropped")));
    }

  if (answers->len > 0)
    (csv ? print_csv : print_text) (self, totals);
  if (n_dropped > 0)
    spw_cli_warn (self->cli, _ ("A full history has dropped some jobs, which are not counted."));
  spw_cli_finish (self->cli, answers->len > 0 ? SPW_EXIT_DONE : SPW_EXIT_FAILED);
}

static void
ask_hosts (Jobs *self)
{
  SpwCli *cli = self->cli;
  const SpwJobQuery *query = &self->query;
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_auto (GStrv) arguments = NULL;

  g_strv_builder_add (words, "jobs");
  if (only_idle)
    g_strv_builder_add (words, "--idle");
  if (grouping != NULL)
    g_strv_builder_add_many (words, "--by", grouping, NULL);
  if (adds_up_hosts (cli))
    g_strv_builder_add (words, "--json");
  if (query->search != NULL)
    g_strv_builder_add (words, query->search);

  arguments = spw_remote_command_complete (cli, words, query->from_ms,
                                           until != NULL ? query->to_ms : SPW_UNKNOWN,
                                           csv && !adds_up_hosts (cli));
  if (adds_up_hosts (cli))
    add_up_hosts (self, arguments);
  else if (spw_options_has_several_hosts (&cli->options))
    spw_hosts_run_command (cli, arguments);
  else
    spw_remote_command_run (cli, arguments);
}

static void
run_jobs (SpwCli *cli)
{
  g_autofree char *search =
      cli->arguments[0] != NULL ? spw_text_clean (cli->arguments[0], SPW_LABEL_MAX) : NULL;
  Jobs self = { .cli = cli, .query = { .search = search } };

  if (cli->json && csv)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("Give only one of --json and --csv"));
  else if (csv && grouping == NULL && spw_options_has_several_hosts (&cli->options))
    spw_cli_fail (cli, SPW_EXIT_USAGE,
                  _ ("--csv tells of one machine, so give only one --connect with it"));
  else if (g_strv_length (cli->arguments) > 1)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("jobs takes one name, or a part of one"));
  else if (grouping != NULL && !g_str_equal (grouping, "user"))
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("--by takes only “user”"));
  if (cli->finished || !parse_span (cli, NULL, &self.query))
    return;

  spw_job_list_init (&self.list);
  if (cli->options.connect != NULL)
    ask_hosts (&self);
  else
    list_jobs (&self);
  spw_job_list_clear (&self.list);
}

static const GOptionEntry entries[] = {
  { "since", 0, 0, G_OPTION_ARG_STRING, &since,
    N_ ("Begin at 7d, 22:00, yesterday or a date, in place of a day ago"), N_ ("WHEN") },
  { "until", 0, 0, G_OPTION_ARG_STRING, &until, N_ ("End at such a time, in place of now"),
    N_ ("WHEN") },
  { "idle", 0, 0, G_OPTION_ARG_NONE, &only_idle,
    N_ ("List only the jobs that hold memory without working"), NULL },
  { "by", 0, 0, G_OPTION_ARG_STRING, &grouping, N_ ("Add the jobs up for each user"), "user" },
  { "csv", 0, 0, G_OPTION_ARG_NONE, &csv, N_ ("Print CSV"), NULL },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_jobs_command = {
  .name = "jobs",
  .parameters = "[NAME]",
  .summary = N_ ("List the jobs that wait, run or have ended, and who took their room"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_SERVER | SPW_OPTIONS_CONNECT | SPW_OPTIONS_REPLAY,
  .has_json = TRUE,
  .takes_hosts = TRUE,
  .run = run_jobs,
};

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl free */

#include <glib/gi18n.h>

#include "base/json/spw-json-put.h"
#include "base/spw-format.h"
#include "cli/hosts/spw-hosts-gate.h"

static gboolean in_bytes;
static SpwGate gate = { .details = SPW_DETAIL_FREE };

static gboolean
parse_least (const char *option, const char *value, gpointer data, GError **error)
{
  return spw_gate_parse_size (option, value, &gate.need, error);
}

static gboolean
parse_timeout (const char *option, const char *value, gpointer data, GError **error)
{
  return spw_gate_parse_timeout (value, &gate.timeout_s, error);
}

static char *
format_json (SpwCli *cli, const char *host, const SpwDeviceSample *slot)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (cli->monitor);
  SpwLevel level = spw_monitor_get_verdict (cli->monitor)
                       ->devices[spw_slot_get_gpu_index (slot, snapshot)]
                       .level;
  gint64 claimed = spw_slot_get_owed (slot, snapshot->claims, NULL);
  GString *out = g_string_new ("{");

  if (spw_snapshot_find_problem (snapshot, SPW_PROBLEM_SLOW_CLAIMS) != NULL)
    claimed = SPW_UNKNOWN;

  if (host != NULL)
    spw_json_put_text (out, "connect", host);
  spw_json_put_text (out, "gpu", spw_slot_get_card (slot)->id);
  spw_json_put_text (out, "instance", slot->card != NULL ? slot->id : NULL);
  spw_json_put_text (out, "name", slot->name);
  spw_json_put_count (out, "free", slot->free);
  spw_json_put_count (out, "capacity", slot->capacity);
  spw_json_put_text (out, "level", spw_level_to_string (level));
  spw_json_put_count (out, "claimed", claimed);
  return g_string_free (g_string_append (out, "}\n"), FALSE);
}

/* Prints the answer and finishes. @host is named before the figure, unless it is NULL. */
static void
answer (SpwCli *cli, const char *host, SpwGateResult result)
{
  const SpwDeviceSample *slot = spw_gate_pick (cli);
  g_autofree char *text = cli->json ? format_json (cli, host, slot) : spw_format_size (slot->free);
  g_autofree char *prefix = host != NULL ? g_strconcat (host, " ", NULL) : g_strdup ("");

  if (cli->json)
    spw_cli_write (cli, text);
  else if (in_bytes)
    spw_cli_print (cli, "%s%" G_GINT64_FORMAT, prefix, slot->free);
  else
    spw_cli_print (cli, "%s%s", prefix, text);

  spw_cli_finish (cli, result == SPW_GATE_OPEN ? SPW_EXIT_DONE : SPW_EXIT_UNMET);
}

static void
ask_one (SpwCli *cli)
{
  SpwGateResult result = spw_gate_wait (&gate, cli);

  if (result != SPW_GATE_FAILED)
    answer (cli, NULL, result);
}

/* A wait can be long, so its samples come at the usual pace. */
static void
ask_hosts (SpwCli *cli)
{
  g_autoptr (SpwHosts) hosts =
      spw_hosts_start (cli, gate.timeout_s > 0 ? SPW_PACE_STEADY : SPW_PACE_QUICK, gate.details);
  const SpwHost *best = NULL;
  SpwGateResult result = spw_hosts_wait_for_room (hosts, &gate, &best);

  if (result == SPW_GATE_FAILED)
    return;

  g_set_object (&cli->monitor, best->monitor);
  answer (cli, best->name, result);
}

static void
run_free (SpwCli *cli)
{
  if (gate.timeout_s > 0 && gate.need.kind == SPW_SIZE_UNSET)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("--timeout needs a size to wait for"));
  else if (spw_options_has_several_hosts (&cli->options))
    ask_hosts (cli);
  else
    ask_one (cli);
}

static const GOptionEntry entries[] = {
  { "bytes", 0, 0, G_OPTION_ARG_NONE, &in_bytes, N_ ("Print a plain number of bytes"), NULL },
  { "at-least", 0, 0, G_OPTION_ARG_CALLBACK, parse_least,
    N_ ("Exit with 1 unless this much is free"), N_ ("SIZE") },
  { "timeout", 0, 0, G_OPTION_ARG_CALLBACK, parse_timeout, N_ ("Wait at most this long for it"),
    N_ ("DURATION") },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_free_command = {
  .name = "free",
  .summary = N_ ("Print free memory, test it, or wait for it"),
  .entries = entries,
  .shared_options = SPW_OPTIONS_GPU | SPW_OPTIONS_THRESHOLDS | SPW_OPTIONS_INTERVAL |
                    SPW_OPTIONS_CONNECT | SPW_OPTIONS_REPLAY,
  .has_json = TRUE,
  .heeds_masks = TRUE,
  .takes_hosts = TRUE,
  .run = run_free,
};

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

/* spillwayctl free */

#include <glib/gi18n.h>

#include "cli/spw-gate.h"
#include "util/spw-format.h"

static gboolean in_bytes;
static SpwGate gate = { .details = SPW_NEED_FREE };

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

static void
run_free (SpwCli *cli)
{
  g_autofree char *text = NULL;
  SpwGateResult result;
  gint64 free_bytes;

  if (gate.timeout_s > 0 && gate.need.kind == SPW_SIZE_UNSET)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("--timeout needs a size to wait for"));
  if (cli->finished || (result = spw_gate_wait (&gate, cli)) == SPW_GATE_FAILED)
    return;

  free_bytes = spw_device_get_sample (spw_gate_pick (cli))->free;
  text =
      in_bytes ? g_strdup_printf ("%" G_GINT64_FORMAT, free_bytes) : spw_format_size (free_bytes);
  spw_cli_print (cli, "%s", text);
  spw_cli_finish (cli, result == SPW_GATE_OPEN ? SPW_EXIT_DONE : SPW_EXIT_UNMET);
}

static const GOptionEntry entries[] = {
  { "bytes", 0, 0, G_OPTION_ARG_NONE, &in_bytes, N_ ("Print a plain number of bytes"), NULL },
  { "at-least", 0, 0, G_OPTION_ARG_CALLBACK, parse_least,
    N_ ("Exit with 1 unless this much is free"), N_ ("SIZE") },
  { "timeout", 0, 0, G_OPTION_ARG_CALLBACK, parse_timeout, N_ ("Wait at most this long for it"),
    N_ ("SECONDS") },
  G_OPTION_ENTRY_NULL,
};

const SpwCommand spw_free_command = {
  .name = "free",
  .summary = N_ ("Print free memory, test it, or wait for it"),
  .entries = entries,
  .run = run_free,
};

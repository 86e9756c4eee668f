/* SPDX-License-Identifier: GPL-3.0-or-later */

/* spillwayctl clocks */

#include "config.h"

#include "probe/spw-clocks.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"
#include "cli/spw-cli.h"

static char *
format_command (const SpwCli *cli, const char *mode)
{
  g_autofree char *program = spw_program_get_ctl_command ();
  g_autofree char *gpu = cli->gpu_id != NULL ? spw_text_quote (cli->gpu_id) : NULL;
  g_autofree char *sysroot =
      cli->options.sysroot != NULL ? spw_text_quote (cli->options.sysroot) : NULL;
  GString *command = g_string_new (NULL);

  g_string_printf (command, "sudo %s clocks %s", program, mode);
  if (gpu != NULL)
    g_string_append_printf (command, " --gpu %s", gpu);
  if (sysroot != NULL)
    g_string_append_printf (command, " --sysroot %s", sysroot);

  return g_string_free (command, FALSE);
}

/* Returns FALSE if it failed. Sets @has_changed if it did anything. */
static gboolean
pin_device (SpwCli *cli, const SpwDeviceSample *device, gboolean pinned, gboolean *has_changed)
{
  g_autofree char *command = format_command (cli, cli->arguments[0]);
  g_autoptr (GError) error = NULL;

  if (spw_clocks_pin (cli->options.sysroot, device->id, pinned, &error))
    {
      if (pinned)
        /* Translators: a GPU's name and address */
        spw_cli_print (cli, _ ("%s (%s): clocks pinned at their highest"), device->name,
                       device->id);
      else
        /* Translators: a GPU's name and address */
        spw_cli_print (cli, _ ("%s (%s): clocks back to their defaults"), device->name, device->id);
      *has_changed = TRUE;
      return TRUE;
    }

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED))
    spw_cli_warn (cli,
                  /* Translators: a GPU's name and address */
                  _ ("%s (%s): setting clocks is not supported, so nothing was changed"),
                  device->name, device->id);
  else if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED))
    spw_cli_warn (cli,
                  /* Translators: a GPU's name and address, and a command */
                  _ ("%s (%s): no permission to set clocks. Run:\n  %s"), device->name, device->id,
                  command);
  else
    spw_cli_warn (cli,
                  /* Translators: a GPU's name and address, and a reason */
                  _ ("%s (%s): cannot set clocks: %s"), device->name, device->id, error->message);

  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED);
}

static void
sample_cb (SpwCli *cli)
{
  const GPtrArray *devices = spw_monitor_get_snapshot (cli->monitor)->devices;
  gboolean pinned = g_str_equal (cli->arguments[0], "max");
  g_autofree char *undo = format_command (cli, "default");
  gboolean has_changed = FALSE, has_failed = FALSE;

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (devices, i);

      if (cli->gpu_id == NULL || g_str_equal (cli->gpu_id, device->id))
        has_failed |= !pin_device (cli, device, pinned, &has_changed);
    }

  if (devices->len == 0)
    spw_cli_print (cli, "%s", _ ("No GPU found."));
  if (pinned && has_changed)
    spw_cli_print (cli, _ ("They stay pinned until a restart, or until you run:\n  %s"), undo);

  spw_cli_finish (cli, has_failed ? SPW_EXIT_FAILED : SPW_EXIT_DONE);
}

static void
run_clocks (SpwCli *cli)
{
  const char *const modes[] = { "max", "default", NULL };

  if (g_strv_length (cli->arguments) != 1 || !g_strv_contains (modes, cli->arguments[0]))
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("clocks takes one word: “max” or “default”"));
  else if (cli->options.connect != NULL)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("Set the clocks on that machine itself"));
  else if (cli->options.demo || cli->options.replay != NULL)
    spw_cli_fail (cli, SPW_EXIT_USAGE, _ ("The clocks of a recording cannot be set"));
  else
    spw_cli_run_once (cli, sample_cb);
}

const SpwCommand spw_clocks_command = {
  .name = "clocks",
  .parameters = "max|default",
  .summary = N_ ("Pin the clocks at their highest for a benchmark, or let them go"),
  .shared_options = SPW_OPTIONS_GPU,
  .needs_host = TRUE,
  .run = run_clocks,
};

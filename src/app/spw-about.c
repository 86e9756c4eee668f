/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/spw-about.h"

#include <adwaita.h>
#include <glib/gi18n.h>
#include <sys/utsname.h>

#include "base/platform/spw-program.h"
#include "base/spw-format.h"

/* No host, user or process is named: this is meant to be pasted in public. */
static void
describe_gpus (GString *text, const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);
      g_autofree char *used =
          spw_format_size_of (spw_device_sample_get_used (device), device->capacity);

      g_string_append_printf (text, "GPU %u: %s [%s], %s %s, %s, %s, %u processes\n", i,
                              device->name, device->pci_id != NULL ? device->pci_id : device->id,
                              device->driver != NULL ? device->driver : "no driver",
                              device->driver_version != NULL ? device->driver_version : "",
                              spw_state_to_string (device->state), used, device->processes->len);
    }

  for (guint i = 0; i < snapshot->servers->len; i++)
    {
      const SpwServerSample *server = g_ptr_array_index (snapshot->servers, i);

      g_string_append_printf (text, "Server: %s, %s\n",
                              server->kind != NULL ? server->kind : "unknown",
                              server->answering ? "answering" : "not answering");
    }

  for (guint i = 0; i < snapshot->problems->len; i++)
    if (((SpwProblem *) snapshot->problems->pdata[i])->source != NULL)
      g_string_append_printf (text, "Problem: %s\n",
                              ((SpwProblem *) snapshot->problems->pdata[i])->source);
}

static char *
collect_debug_info (const SpwSnapshot *snapshot)
{
  g_autofree char *system = g_get_os_info (G_OS_INFO_KEY_PRETTY_NAME);
  const char *desktop = g_getenv ("XDG_CURRENT_DESKTOP");
  GString *text = g_string_new ("Spillway " VERSION);
  struct utsname kernel = { 0 };

  uname (&kernel);
  g_string_append_printf (text, "%s\nGTK %u.%u.%u, libadwaita %u.%u.%u, GLib %u.%u.%u\n",
                          spw_program_is_sandboxed () ? " (Flatpak)" : "", gtk_get_major_version (),
                          gtk_get_minor_version (), gtk_get_micro_version (),
                          adw_get_major_version (), adw_get_minor_version (),
                          adw_get_micro_version (), glib_major_version, glib_minor_version,
                          glib_micro_version);
  g_string_append_printf (
      text, "%s, Linux %s %s\nDesktop: %s, %s, language %s\n", system != NULL ? system : "unknown",
      kernel.release, kernel.machine, desktop != NULL ? desktop : "unknown",
      G_OBJECT_TYPE_NAME (gdk_display_get_default ()), g_get_language_names ()[0]);
  if (snapshot != NULL)
    describe_gpus (text, snapshot);

  return g_string_free (text, FALSE);
}

/* Both arguments may be NULL. */
void
spw_about_show (GtkWindow *parent, const SpwSnapshot *snapshot)
{
  g_autofree char *debug_info = collect_debug_info (snapshot);

  /* clang-format off */
  adw_show_about_window (parent,
                         "application-name", _("Spillway"),
                         "application-icon", APP_ID,
                         "developer-name", _("The Spillway contributors"),
                         /* Translators: put your names here, a line each */
                         "translator-credits", _("translator-credits"),
                         "version", VERSION,
                         "license-type", GTK_LICENSE_GPL_3_0,
                         "debug-info", debug_info,
                         "debug-info-filename", "spillway-debug-info.txt",
                         NULL);
  /* clang-format on */
}

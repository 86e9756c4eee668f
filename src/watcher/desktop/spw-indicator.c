/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/desktop/spw-indicator.h"

#include "base/platform/spw-program.h"
#include "base/platform/spw-sandbox.h"
#include "base/spw-text.h"

#define ZIP SPW_INDICATOR_UUID ".shell-extension.zip"

/* Whether the desktop is GNOME. */
gboolean
spw_indicator_is_supported (void)
{
  const char *names = g_getenv ("XDG_CURRENT_DESKTOP");
  g_auto (GStrv) desktops = g_strsplit (names != NULL ? names : "", ":", -1);

  return g_strv_contains ((const char *const *) desktops, "GNOME");
}

/* NULL if Spillway is installed, and the extension with it. The Shell does not look into a Flatpak
 * or a build folder. */
char *
spw_indicator_get_install_command (void)
{
  g_autofree char *path = spw_program_is_sandboxed ()
                              ? spw_sandbox_get_host_path ("/app/share/spillway/" ZIP)
                              : spw_program_get_sibling ("../data/gnome-shell/" ZIP);
  g_autofree char *quoted = spw_text_quote (path);

  if (!spw_program_is_sandboxed () && !g_file_test (path, G_FILE_TEST_EXISTS))
    return NULL;

  return g_strconcat ("gnome-extensions install --force ", quoted, NULL);
}

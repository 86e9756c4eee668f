/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/spw-test.h"

#include <glib/gstdio.h>

#include "probe/spw-file.h"

static void
check_capture (const char *path, const char *suffix, CaptureCheck check)
{
  g_autofree char *json_path =
      g_strdup_printf ("%.*s.json", (int) (strlen (path) - strlen (suffix)), path);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autofree char *data = NULL;
  gsize length;

  g_test_message ("%s", path);
  g_assert_true (g_file_get_contents (path, &data, &length, NULL));
  g_assert_true (json_parser_load_from_file (parser, json_path, NULL));
  check (data, length, json_node_get_object (json_parser_get_root (parser)));
}

/* Checks each real capture in @folder of the corpus, or skips the test where that is absent. */
void
check_corpus (const char *folder, const char *suffix, CaptureCheck check)
{
  const char *corpus = g_getenv ("SPILLWAY_CORPUS");
  g_autofree char *dir = corpus != NULL ? g_build_filename (corpus, folder, NULL) : NULL;
  g_auto (GStrv) names = spw_file_list (dir, "");
  guint n_checked = 0;

  if (names[0] == NULL)
    {
      g_test_skip ("SPILLWAY_CORPUS does not name the corpus of real captures");
      return;
    }

  for (guint i = 0; names[i] != NULL; i++)
    if (g_str_has_suffix (names[i], suffix))
      {
        g_autofree char *path = g_build_filename (dir, names[i], NULL);

        check_capture (path, suffix, check);
        n_checked++;
      }
  g_assert_cmpuint (n_checked, >, 0);
}

/* For files, not for further folders. G_TEST_OPTION_ISOLATE_DIRS would do, but leaks in GLib 2.74.
 */
ScratchFolder *
scratch_folder_new (void)
{
  char *path = g_dir_make_tmp ("spillway-XXXXXX", NULL);

  g_assert_nonnull (path);
  return path;
}

void
scratch_folder_free (ScratchFolder *path)
{
  g_autoptr (GDir) dir = g_dir_open (path, 0, NULL);
  const char *name;

  while ((name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *file = g_build_filename (path, name, NULL);

      g_unlink (file);
    }

  g_rmdir (path);
  g_free (path);
}

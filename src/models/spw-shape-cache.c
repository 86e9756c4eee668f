/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "models/spw-shape-cache.h"

#include <glib/gstdio.h>

#include "models/formats/spw-model-file.h"
#include "models/spw-catalog.h"
#include "models/spw-launch.h"
#include "probe/spw-file.h"

/* @stamp is NULL for the folder. */
static char *
get_path (const char *stamp)
{
  return g_build_filename (g_get_user_cache_dir (), "spillway", "shapes", stamp, NULL);
}

/* Reads the header of @path, unless its shape is remembered. Only GGUF has megabytes to walk, so
 * nothing else is. */
SpwShape *
spw_shape_cache_read (const char *path, const char *stamp, GError **error)
{
  g_autofree char *folder = get_path (NULL), *file = get_path (stamp);
  g_autofree char *remembered = spw_read_small_file (file, NULL);
  g_autofree char *text = NULL;
  SpwShape *shape = spw_shape_from_string (remembered);

  if (shape != NULL)
    return shape;

  shape = spw_model_file_read (&spw_disk, path, &(SpwGgufChanges){ NULL }, error);
  text = shape != NULL && shape->format == SPW_FORMAT_GGUF ? spw_shape_to_string (shape) : NULL;
  if (text != NULL && g_mkdir_with_parents (folder, 0700) == 0)
    g_file_set_contents_full (file, text, -1,
                              G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                              0600, NULL);

  return shape;
}

/* Files that have changed or gone leave their shapes behind. When there are too many, all go. */
void
spw_shape_cache_prune (void)
{
  g_autofree char *folder = get_path (NULL);
  g_auto (GStrv) stamps = spw_file_list (folder, "");
  gboolean is_full = g_strv_length (stamps) > 3 * SPW_MAX_MODELS;

  for (guint i = 0; is_full && stamps[i] != NULL; i++)
    {
      g_autofree char *file = get_path (stamps[i]);

      g_unlink (file);
    }
}

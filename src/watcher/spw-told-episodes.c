/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/spw-told-episodes.h"

#include <glib/gstdio.h>

/* The file holds a GVariant's text: each GPU's id, with its severity and events. */
#define FILE_TYPE "a{s(uu)}"

#define PAUSE_US (10 * G_TIME_SPAN_MILLISECOND)

struct _SpwToldEpisodes
{
  char *path;
  char *offer_path;     /* of the file while it waits for the next watcher, who renames it back */
  GHashTable *episodes; /* GPU's id → SpwToldEpisode */
};

static void
load (SpwToldEpisodes *self)
{
  SpwToldEpisode episode = { .is_inherited = TRUE };
  g_autofree char *text = NULL;
  g_autoptr (GVariant) all = NULL;
  GVariantIter iter;
  char *id;

  if (!g_file_get_contents (self->path, &text, NULL, NULL) ||
      (all = g_variant_parse (G_VARIANT_TYPE (FILE_TYPE), text, NULL, NULL, NULL)) == NULL)
    return;

  g_variant_iter_init (&iter, all);
  while (g_variant_iter_next (&iter, "{s(uu)}", &id, &episode.severity, &episode.events))
    g_hash_table_insert (self->episodes, id, g_memdup2 (&episode, sizeof episode));
}

/* Writes the file. If that fails, the next watcher tells a beginning again, which is the lesser
 * harm. */
static void
save (SpwToldEpisodes *self)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE (FILE_TYPE));
  g_autoptr (GVariant) all = NULL;
  g_autofree char *text = NULL;
  const SpwToldEpisode *episode;
  GHashTableIter iter;
  const char *id;

  g_hash_table_iter_init (&iter, self->episodes);
  while (g_hash_table_iter_next (&iter, (gpointer *) &id, (gpointer *) &episode))
    g_variant_builder_add (&builder, "{s(uu)}", id, episode->severity, episode->events);

  all = g_variant_ref_sink (g_variant_builder_end (&builder));
  text = g_variant_print (all, FALSE);
  if (g_hash_table_size (self->episodes) == 0 ||
      !g_file_set_contents_full (self->path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
    g_unlink (self->path);
}

/* With NULL for @path they are kept only in memory. */
SpwToldEpisodes *
spw_told_episodes_new (const char *path)
{
  SpwToldEpisodes *self = g_new0 (SpwToldEpisodes, 1);

  self->path = g_strdup (path);
  self->episodes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (path == NULL)
    return self;

  self->offer_path = g_strconcat (path, ".offered", NULL);
  g_rename (self->offer_path, path);
  load (self);

  return self;
}

void
spw_told_episodes_free (SpwToldEpisodes *self)
{
  g_hash_table_unref (self->episodes);
  g_free (self->path);
  g_free (self->offer_path);
  g_free (self);
}

/* The ids of their GPUs. */
GStrv
spw_told_episodes_list (SpwToldEpisodes *self)
{
  g_autofree gpointer *ids = g_hash_table_get_keys_as_array (self->episodes, NULL);

  return g_strdupv ((GStrv) ids);
}

SpwToldEpisode
spw_told_episodes_get (SpwToldEpisodes *self, const char *gpu_id)
{
  const SpwToldEpisode *episode = g_hash_table_lookup (self->episodes, gpu_id);

  return episode != NULL ? *episode : (SpwToldEpisode){ .severity = SPW_SEVERITY_NONE };
}

/* With NULL for @episode, it has ended. */
void
spw_told_episodes_set (SpwToldEpisodes *self, const char *gpu_id, const SpwToldEpisode *episode)
{
  if (episode != NULL)
    g_hash_table_insert (self->episodes, g_strdup (gpu_id), g_memdup2 (episode, sizeof *episode));
  else
    g_hash_table_remove (self->episodes, gpu_id);

  if (self->path != NULL)
    save (self);
}

/* Offers them to the next watcher. Returns FALSE if there are none. */
gboolean
spw_told_episodes_offer (SpwToldEpisodes *self)
{
  if (self->offer_path != NULL && g_rename (self->path, self->offer_path) != 0)
    g_clear_pointer (&self->offer_path, g_free);

  return g_hash_table_size (self->episodes) > 0;
}

/* Waits for the offer to be taken until @deadline_us. Returns TRUE if they are ours again. */
gboolean
spw_told_episodes_take_back (SpwToldEpisodes *self, gint64 deadline_us)
{
  if (self->offer_path == NULL)
    return TRUE;

  while (g_file_test (self->offer_path, G_FILE_TEST_EXISTS) &&
         g_get_monotonic_time () < deadline_us)
    g_usleep (PAUSE_US);

  return g_rename (self->offer_path, self->path) == 0;
}

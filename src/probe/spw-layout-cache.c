/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-layout-cache.h"

#define ROUNDS_KEPT 10

struct _SpwLayoutCache
{
  GHashTable *absent;   /* a set of paths */
  GHashTable *listings; /* path → GStrv */
  guint round;
  gboolean is_enabled;
};

static GPrivate in_use;

SpwLayoutCache *
spw_layout_cache_new (void)
{
  SpwLayoutCache *self = g_new0 (SpwLayoutCache, 1);

  self->absent = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->listings =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_strfreev);
  return self;
}

void
spw_layout_cache_free (SpwLayoutCache *self)
{
  g_hash_table_unref (self->absent);
  g_hash_table_unref (self->listings);
  g_free (self);
}

static void
clear (SpwLayoutCache *self)
{
  g_hash_table_remove_all (self->absent);
  g_hash_table_remove_all (self->listings);
}

/* Makes @self the calling thread's until the round ends. */
void
spw_layout_cache_begin_round (SpwLayoutCache *self)
{
  if (++self->round % ROUNDS_KEPT == 0)
    clear (self);
  g_private_set (&in_use, self);
}

void
spw_layout_cache_end_round (void)
{
  g_private_set (&in_use, NULL);
}

/* Tells whether the calling job's next files hardly come and go. */
void
spw_layout_cache_set_enabled (gboolean is_enabled)
{
  SpwLayoutCache *self = g_private_get (&in_use);

  if (self != NULL)
    self->is_enabled = is_enabled;
}

/* Nullable. */
static SpwLayoutCache *
get_enabled (void)
{
  SpwLayoutCache *self = g_private_get (&in_use);

  return self != NULL && self->is_enabled ? self : NULL;
}

gboolean
spw_layout_cache_is_enabled (void)
{
  return get_enabled () != NULL;
}

void
spw_layout_cache_clear (void)
{
  SpwLayoutCache *self = get_enabled ();

  if (self != NULL)
    clear (self);
}

gboolean
spw_layout_cache_is_absent (const char *path)
{
  SpwLayoutCache *self = get_enabled ();

  return self != NULL && g_hash_table_contains (self->absent, path);
}

void
spw_layout_cache_remember_absent (const char *path)
{
  SpwLayoutCache *self = get_enabled ();

  if (self != NULL)
    g_hash_table_add (self->absent, g_strdup (path));
}

/* Returns a copy of the names that were remembered for @path, or NULL. */
GStrv
spw_layout_cache_recall_listing (const char *path)
{
  SpwLayoutCache *self = get_enabled ();

  return self != NULL ? g_strdupv (g_hash_table_lookup (self->listings, path)) : NULL;
}

void
spw_layout_cache_remember_listing (const char *path, GStrv names)
{
  SpwLayoutCache *self = get_enabled ();

  if (self != NULL)
    g_hash_table_insert (self->listings, g_strdup (path), g_strdupv (names));
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The episodes whose beginning an alert command has been told, and whose end it is owed. A watcher
 * keeps them in a file beside its socket, for the watcher that follows it. */

#pragma once

#include "snapshot/spw-verdict.h"

typedef struct
{
  SpwSeverity severity; /* none if there is no episode */
  guint events;         /* that the command was wanted for, as SPW_EVENT_BIT() */
  gboolean is_inherited;
} SpwToldEpisode;

typedef struct _SpwToldEpisodes SpwToldEpisodes;

/* Each returns: (transfer full) */
SpwToldEpisodes *spw_told_episodes_new (const char *path);
GStrv spw_told_episodes_list (SpwToldEpisodes *self);
void spw_told_episodes_free (SpwToldEpisodes *self);

SpwToldEpisode spw_told_episodes_get (SpwToldEpisodes *self, const char *gpu_id);
void
spw_told_episodes_set (SpwToldEpisodes *self, const char *gpu_id, const SpwToldEpisode *episode);

gboolean spw_told_episodes_offer (SpwToldEpisodes *self);
gboolean spw_told_episodes_take_back (SpwToldEpisodes *self, gint64 deadline_us);

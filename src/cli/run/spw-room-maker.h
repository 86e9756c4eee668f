/* SPDX-License-Identifier: GPL-3.0-or-later */

/* `run --make-room`: unloads idle models for the job whose turn it is, one for each sample. */

#pragma once

#include "cli/spw-cli.h"

/* Starts zeroed. */
typedef struct
{
  GArray *tried; /* as in SpwUnloadPlan; NULL before the first sample */
  double first_s;

  /* Of the last unload. */
  char *gpu; /* nullable */
  gint64 awaited_free;
  gint64 unloaded_us;
} SpwRoomMaker;

void spw_room_maker_clear (SpwRoomMaker *self);
gboolean spw_room_maker_work (SpwRoomMaker *self, SpwCli *cli, const GPtrArray *own);

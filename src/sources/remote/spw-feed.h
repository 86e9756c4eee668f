/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One run of `spillwayctl watch --json` behind a link. ::snapshot (SpwSnapshot *) is emitted for
 * each line, and then once ::ended (int status, const char *complaint), with -1 if it was not its
 * own end. */

#pragma once

#include "sources/remote/spw-link.h"

#define SPW_TYPE_FEED (spw_feed_get_type ())
G_DECLARE_FINAL_TYPE (SpwFeed, spw_feed, SPW, FEED, GObject)

void spw_feed_stop (SpwFeed *self);
void spw_feed_abort (SpwFeed *self, const char *reason);
void spw_feed_send (SpwFeed *self, const char *orders);
SpwFeed *spw_feed_new (const SpwLink *link, GError **error);

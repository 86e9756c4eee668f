/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A GPU's past as words for people. */

#pragma once

#include "history/spw-history-range.h"

char *spw_format_day (GDateTime *time);
char *spw_format_moment (gint64 time_ms, gint64 span_ms);
char *spw_format_period (gint64 from_ms, gint64 to_ms);
char *spw_describe_episode (const SpwEpisode *episode);
char *spw_describe_episode_course (const SpwEpisode *episode);
char *spw_describe_freeze (gint64 time_ms);

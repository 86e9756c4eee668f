/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A GPU's past as words for people, and as CSV and JSON for programs. */

#pragma once

#include "history/spw-history-range.h"

char *spw_format_day (gint64 time_ms);
char *spw_format_moment (gint64 time_ms, gint64 span_ms);
char *spw_describe_episode (const SpwEpisode *episode);
char *spw_describe_episode_course (const SpwEpisode *episode);
void spw_history_range_write_csv_titles (GString *out);
void spw_history_range_write_csv (const SpwHistoryRange *range, GString *out);
void spw_history_range_write_json (const SpwHistoryRange *range, GString *out);
char *spw_describe_bucket (const SpwBucket *bucket);
char *spw_describe_holders (const SpwBucket *bucket);
char *spw_describe_freeze (gint64 time_ms);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Treats the processes of one job, app, model, service or container as one holder. */

#pragma once

#include "snapshot/spw-snapshot.h"

GPtrArray *spw_apps_sum (SpwDeviceSample *device);
void spw_apps_sum_spans (SpwSnapshot *snapshot);
void spw_apps_free (GPtrArray *apps);

gboolean spw_app_equal (const SpwProcessSample *a, const SpwProcessSample *b);
guint spw_app_hash (const SpwProcessSample *process);
guint spw_app_count_processes (const SpwProcessSample *app);
guint spw_app_count_members (const SpwProcessSample *app);
const SpwProcessSample *spw_app_get_member (const SpwProcessSample *app, guint index);
const char *spw_app_get_program (const SpwProcessSample *app);
const char *spw_app_get_own_name (const SpwProcessSample *app);
gboolean spw_app_reserves_by_plan (const SpwProcessSample *app);
gboolean spw_app_is_unattended (const SpwProcessSample *app);
gboolean spw_app_is_own (const SpwProcessSample *app, const SpwHostSample *host);
gboolean spw_app_is_within_reach (const SpwProcessSample *app, const SpwHostSample *host);
gboolean spw_name_is_compositor (const char *name);
gboolean spw_name_serves_games (const char *name);
gboolean spw_app_is_compositor (const SpwProcessSample *app);
const SpwModelSample *spw_app_find_model (const SpwProcessSample *app, const SpwSnapshot *snapshot);
const SpwModelSample *spw_app_find_model_to_give_up (const SpwProcessSample *app,
                                                     const SpwSnapshot *snapshot);

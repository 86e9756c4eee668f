/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Runs the user's command when an episode begins or ends. docs/settings.md lists its variables. */

#pragma once

#include "monitor/spw-monitor.h"

void spw_alert_command_run (GSettings *settings, SpwMonitor *monitor);
void spw_alert_command_finish (GSettings *settings, SpwMonitor *monitor);

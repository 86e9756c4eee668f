/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Words the notification of an episode, which several GPUs may share. */

#pragma once

#include "client/spw-monitor.h"
#include "watcher/desktop/spw-notification.h"

/* Returns: (transfer full) */
SpwNotification *spw_episode_notification_new (SpwMonitor *monitor, const GArray *indexes);

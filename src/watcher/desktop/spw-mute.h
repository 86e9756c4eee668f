/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The "mute" action: its state is whether alerts are muted, and turning it on lasts an hour. */

#pragma once

#include <gio/gio.h>

GAction *spw_mute_action_new (GSettings *settings);

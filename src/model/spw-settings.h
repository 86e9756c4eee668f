/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The stored settings, which docs/settings.md lists. */

#pragma once

#include <gio/gio.h>

#include "core/spw-policy.h"

GSettings *spw_settings_open (void);
SpwPolicy *spw_settings_read_policy (GSettings *settings);

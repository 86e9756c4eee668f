/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The extension for GNOME Shell's top bar, as the Shell reports it. Emits ::changed. */

#pragma once

#include <gio/gio.h>

typedef enum
{
  SPW_INDICATOR_UNKNOWN, /* until the Shell has answered */
  SPW_INDICATOR_OFF,
  SPW_INDICATOR_ON,
  SPW_INDICATOR_NO_ANSWER,
  SPW_INDICATOR_NOT_FOUND, /* the Shell looks for extensions only at login */
  SPW_INDICATOR_BLOCKED,   /* extensions are turned off as a whole */
  SPW_INDICATOR_BROKEN,    /* it failed, or is for other versions of the Shell */
} SpwIndicatorState;

#define SPW_TYPE_INDICATOR (spw_indicator_get_type ())
G_DECLARE_FINAL_TYPE (SpwIndicator, spw_indicator, SPW, INDICATOR, GObject)

gboolean spw_indicator_is_supported (void);

/* Returns: (transfer full) (nullable) */
char *spw_indicator_get_install_command (void);

SpwIndicator *spw_indicator_new (GDBusConnection *connection);
SpwIndicatorState spw_indicator_get_state (SpwIndicator *self);
void spw_indicator_set_enabled (SpwIndicator *self, gboolean enabled);

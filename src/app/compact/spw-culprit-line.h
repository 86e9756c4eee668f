/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Names who is behind a GPU's trouble, or else its top holder, beside a button for the remedy. Its
 * size does not depend on either. The button acts as a notification's does. */

#pragma once

#include "app/widgets/spw-device-bin.h"
#include "client/spw-monitor.h"

#define SPW_TYPE_CULPRIT_LINE (spw_culprit_line_get_type ())
G_DECLARE_FINAL_TYPE (SpwCulpritLine, spw_culprit_line, SPW, CULPRIT_LINE, SpwDeviceBin)

void spw_culprit_line_set_monitor (SpwCulpritLine *self, SpwMonitor *monitor);
void spw_culprit_line_show_note (SpwCulpritLine *self, const char *note);

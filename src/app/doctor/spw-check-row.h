/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One of the doctor's checks: its severity, what was found, and the remedy. Where the app can
 * carry that out, it is a button for the action "doctor.fix", whose target is the SpwFix. */

#pragma once

#include <gtk/gtk.h>

#include "doctor/spw-check.h"

#define SPW_TYPE_CHECK_ROW (spw_check_row_get_type ())
G_DECLARE_FINAL_TYPE (SpwCheckRow, spw_check_row, SPW, CHECK_ROW, GtkListBoxRow)

GtkWidget *spw_check_row_new (const SpwCheck *check, gboolean can_fix);

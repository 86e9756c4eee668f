/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Passes signals on to the command, so that each reaches it once. The command shares our process
 * group, and so already has what was sent to the group. */

#pragma once

#include <glib.h>

void spw_relay_remember_dispositions (void);
void spw_relay_restore_dispositions (void);

void spw_relay_start (void);
void spw_relay_pass_on (GPid pid, gboolean is_new);
void spw_relay_stop (void);
gboolean spw_relay_has_caught (int number);
void spw_relay_forget (void);

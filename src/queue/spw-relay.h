/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Passes signals on to the command, apart from those that the terminal has sent to both of us. */

#pragma once

#include <glib.h>

void spw_relay_remember_dispositions (void);
void spw_relay_restore_dispositions (void);

void spw_relay_start (void);
void spw_relay_pass_on (GPid pid, gboolean is_new);
gboolean spw_relay_has_caught (int number);
void spw_relay_forget (void);

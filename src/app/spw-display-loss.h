/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives the app a last word when its display goes away, as at logout. */

#pragma once

#include <glib.h>

void spw_display_loss_watch (GSourceOnceFunc callback, gpointer user_data);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The About window, with what a bug report needs under Troubleshooting. */

#pragma once

#include <gtk/gtk.h>

#include "snapshot/spw-snapshot.h"

void spw_about_show (GtkWindow *parent, const SpwSnapshot *snapshot);

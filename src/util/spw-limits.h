/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Lives within the limits of `ulimit`, or says that it cannot. */

#pragma once

#include <glib.h>

void spw_limits_fit_in (int failure_status);
guint spw_limits_get_open_files (void);

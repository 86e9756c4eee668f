/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The variables that systemd gives a service of the system. */

#pragma once

#include "models/spw-search.h"

/* Returns: (transfer full) (nullable) */
GStrv spw_search_read_unit (SpwSearch *self, const char *name);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Parses spillwayctl's command line, and runs the command. */

#pragma once

#include "base/platform/spw-clock.h"

int spw_dispatch (char **argv, const SpwClock *clock);

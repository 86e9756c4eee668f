/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A `run` inside another has a claim of its own, and may go to any GPU that the user's variables
 * allow. So the variables that the outer one has set unasked must be told from the user's. */

#pragma once

#include <glib.h>

/* Each takes @environment and returns it. */
GStrv spw_default_pin_record (GStrv before, GStrv environment);
GStrv spw_default_pin_undo (GStrv environment);

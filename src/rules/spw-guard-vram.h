/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The part of the guard's rule that answers a squeeze and a runaway. */

#pragma once

#include "rules/spw-guard-context.h"

void spw_guard_judge_vram (SpwGuardContext *context, guint gpu);

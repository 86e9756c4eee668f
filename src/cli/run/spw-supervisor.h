/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Watches a job that has started: keeps its floor and its limit, and reports its peak. */

#pragma once

#include "cli/run/spw-waiter.h"

int spw_supervise (SpwCli *cli, const SpwRunOptions *options, SpwWaiter *waiter, GStrv gpus);

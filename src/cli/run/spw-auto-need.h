/* SPDX-License-Identifier: GPL-3.0-or-later */

/* `run --need auto`: works out what a model server's command line needs of which GPUs. */

#pragma once

#include "cli/spw-cli.h"
#include "queue/spw-run-options.h"

void spw_auto_need_apply (SpwCli *cli, SpwRunOptions *options);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Has a child take a known amount of a GPU's memory, and checks that Spillway sees it come and go.
 */

#pragma once

#include "cli/spw-cli.h"

/* @cli has a sample of a local machine. Adds SpwCheck to @checks. */
void spw_self_test_run (SpwCli *cli, const char *sysroot, const char *gpu_id, GPtrArray *checks);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The self-test's child, `spillwayctl doctor --hold`, from both sides. It says a line when it is
 * ready and takes its memory when it is sent one. It says another, and holds the memory until its
 * input ends, its parent dies or two minutes have passed. */

#pragma once

#include "cli/spw-cli.h"
#include "probe/drivers/spw-allocator.h"

#define SPW_TEST_CHILD_DEADLINE_S 120

/* Starts zeroed. */
typedef struct
{
  GSubprocess *process;
  GDataInputStream *output;
  gint64 pid;
} SpwTestChild;

/* Returns: (transfer full) (nullable) */
SpwGpu *spw_test_find_gpu (const char *sysroot, const char *id);

gboolean spw_test_child_start (SpwTestChild *self,
                               const SpwGpu *gpu,
                               gint64 size,
                               gboolean in_ram,
                               GError **error);
gboolean spw_test_child_take (SpwTestChild *self, GError **error);
gboolean spw_test_child_end (SpwTestChild *self);
void spw_test_child_clear (SpwTestChild *self);

void spw_test_child_run (SpwCli *cli, gint64 size, gboolean in_ram);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwTestChild, spw_test_child_clear)

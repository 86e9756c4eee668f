/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Makes a sysroot of what the probe has read, without what could tell whose machine it is. */

#pragma once

#include "snapshot/spw-verdict.h"

/* @notes are from spw_read_log_finish(). @sysroot is NULL for the real machine. Returns a tar
 * archive.
 */
GString *spw_capture_create (GHashTable *notes,
                             const char *answers,
                             const char *sysroot,
                             const SpwSnapshot *snapshot,
                             const SpwVerdict *verdict);

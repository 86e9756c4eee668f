/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Where this machine's history is. Each machine has its own, since several can share a home. */

#pragma once

#include <glib.h>

/* Where the system unit keeps its state. */
#define SPW_SYSTEM_STATE_DIR "/var/lib/spillway"

/* Each returns: (transfer full) */
char *spw_store_path_get_state_dir (void);
char *spw_store_path_get_machine_dir (const char *state_dir);
char *spw_store_path_find (void);
char *spw_store_path_adopt (void);

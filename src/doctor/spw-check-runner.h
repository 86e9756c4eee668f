/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Examines a machine. It only reads, and leaves a sleeping GPU asleep. */

#pragma once

#include "doctor/spw-check.h"
#include "probe/processes/spw-procfs.h"
#include "probe/spw-gpu.h"
#include "settings/spw-config.h"

/* What each group of checks goes by. */
typedef struct
{
  char *sysroot;         /* nullable */
  SpwSnapshot *snapshot; /* sealed; NULL for the checks of watching */
  SpwConfig *config;     /* NULL for the others */
  gboolean wants_login;  /* by the setting, which in a Flatpak is all there is to go by */
  char *gpu_id;          /* the only one of interest; nullable */

  GPtrArray *gpus; /* of SpwGpu: those that sysfs shows */
  SpwProcfs procfs;
  GPtrArray *checks;
} SpwCheckRunner;

/* Each adds to @checks, and blocks for some seconds at most. */
void spw_examine_machine (const char *sysroot,
                          SpwSnapshot *snapshot,
                          const char *gpu_id,
                          GPtrArray *checks);
void spw_examine_watching (const char *sysroot,
                           SpwSnapshot *snapshot,
                           GSettings *settings,
                           GPtrArray *checks);

/* For the files beside this one. */
gboolean spw_check_runner_covers (const SpwCheckRunner *self, const char *gpu_id);
GStrv spw_check_runner_read_list (const SpwCheckRunner *self, gint64 pid, const char *name);
GArray *spw_check_runner_find_processes (const SpwCheckRunner *self, const char *const *prefixes);

void spw_check_sight (SpwCheckRunner *runner);
void spw_check_freeze (SpwCheckRunner *runner);
void spw_check_servers (SpwCheckRunner *runner);
void spw_check_watching (SpwCheckRunner *runner);
void spw_check_desktop (SpwCheckRunner *runner);
gboolean spw_check_runner_is_left_out (const SpwSnapshot *snapshot, const char *gpu_id);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* How a server is started, or would be: its arguments, its environment and its folder. */

#pragma once

#include "models/engines/spw-engine.h"
#include "models/engines/spw-preset.h"
#include "models/spw-query.h"

/* Starts zeroed. */
typedef struct
{
  char *program;   /* without its folder; NULL if there are only options */
  GStrv arguments; /* after the program */
  GStrv variables;
  char *cwd;       /* NULL for ours */
  gboolean is_cut; /* a process has more arguments or variables than were read */
  const char
      *gpu_option; /* by which a program before it, such as docker, chooses its GPUs; nullable */
} SpwLaunch;

gboolean spw_launch_init (SpwLaunch *self, const SpwQuery *query, GError **error);
gboolean spw_launch_init_from_process (SpwLaunch *self, const char *sysroot, const char *pid);
void spw_launch_clear (SpwLaunch *self);
const SpwEngine *spw_launch_get_engine (const SpwLaunch *self);

gboolean spw_launch_read_defaults (const SpwLaunch *self,
                                   const char *sysroot,
                                   SpwLoadOptions *options,
                                   GError **error);
gboolean spw_launch_read_arguments (const SpwLaunch *self, SpwLoadOptions *options, GError **error);
gboolean spw_launch_read_options (const SpwLaunch *self,
                                  const char *sysroot,
                                  SpwLoadOptions *options,
                                  GError **error);

/* Each returns: (transfer full) (nullable) */
GStrv spw_variables_assign (GStrv variables, const char *assignment);
char *spw_read_small_file (const char *path, GError **error);
SpwPreset *spw_read_preset (const char *path, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwLaunch, spw_launch_clear)

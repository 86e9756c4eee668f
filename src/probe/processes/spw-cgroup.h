/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a process's control group tells of where it belongs. */

#pragma once

#include <glib.h>

typedef struct
{
  char *unit; /* the innermost systemd service, unless it only hosts a login; nullable like all */
  char *app_id;
  gint64 first_pid;      /* of the app, where its launcher put that into the name; else unknown */
  gboolean is_sandboxed; /* the app is a Flatpak or a Snap */
  char *container;       /* "docker 0123456789ab" */
  char *container_id;    /* in full, where its engine has one */
  gboolean is_session_part; /* the unit is one of the desktop's own */
} SpwCgroup;

void spw_cgroup_parse (SpwCgroup *self, const char *text);
void spw_cgroup_clear (SpwCgroup *self);
char *spw_cgroup_find_slurm_job (const char *text);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwCgroup, spw_cgroup_clear)

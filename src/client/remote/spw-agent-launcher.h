/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A way to a spillwayctl outside this process: on another machine through ssh, or on this one,
 * which for a Flatpak is its host. */

#pragma once

#include <gio/gio.h>

typedef struct
{
  char *host;        /* NULL for this machine */
  char *command;     /* for the remote shell; it starts spillwayctl there */
  GStrv environment; /* for ssh; NULL for our own */
} SpwAgentLauncher;

void spw_agent_launcher_copy (SpwAgentLauncher *self, const SpwAgentLauncher *other);
void spw_agent_launcher_clear (SpwAgentLauncher *self);
gboolean spw_agent_launcher_check_host (const char *host, GError **error);
gboolean spw_agent_launcher_was_refused (const char *complaint);

/* Each returns: (transfer full) */
GSubprocess *spw_agent_launcher_spawn (const SpwAgentLauncher *self, GError **error);
char *spw_agent_launcher_explain (const SpwAgentLauncher *self, int status, const char *complaint);
char *spw_agent_launcher_explain_helper (int status, const char *complaint);

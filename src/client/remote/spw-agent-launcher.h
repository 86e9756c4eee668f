/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A way to a spillwayctl outside this process: on another machine through ssh, or on this one,
 * which for a Flatpak is its host. */

#pragma once

#include <gio/gio.h>

typedef struct
{
  char *host;    /* NULL for this machine */
  char *command; /* for the remote shell; it starts spillwayctl there */
} SpwAgentLauncher;

/* All that an agent has written by its end, as valid UTF-8. Starts zeroed. */
typedef struct
{
  char *answer;
  char *complaint;
  int status; /* -1 if a signal has ended it */
} SpwAgentOutput;

gboolean spw_agent_output_finish (SpwAgentOutput *self,
                                  GSubprocess *process,
                                  GAsyncResult *result,
                                  GError **error);
void spw_agent_output_clear (SpwAgentOutput *self);

gboolean spw_agent_launcher_check_host (const char *host, GError **error);
GSubprocess *
spw_agent_launcher_spawn (const SpwAgentLauncher *self, const char *arguments, GError **error);
gboolean spw_agent_launcher_was_refused (const char *complaint);
char *spw_agent_launcher_explain (const SpwAgentLauncher *self, int status, const char *complaint);
void
spw_agent_launcher_act (SpwAgentLauncher *self, const char *request, guint deadline_s, GTask *task);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwAgentOutput, spw_agent_output_clear)

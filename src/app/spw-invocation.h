/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The app's command line. It is parsed twice: where it was typed, to answer there, and in the
 * running instance, to act on it. */

#pragma once

#include "client/spw-options.h"

/* Starts zeroed. */
typedef struct
{
  SpwOptions options;
  gboolean background;
  gboolean is_service; /* the bus has started it, and will say what for */
  char *action;        /* one of the app's, as the watcher forwards it; nullable */
  SpwSource *source;
} SpwInvocation;

gboolean spw_invocation_parse (SpwInvocation *self,
                               char **arguments,
                               const char *cwd,
                               const char *const *environment,
                               GError **error);
void spw_invocation_clear (SpwInvocation *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwInvocation, spw_invocation_clear)

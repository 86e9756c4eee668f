/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Runs `spillwayctl history`, `fit` or `doctor` in a process of its own, here or on another
 * machine. So no disk or driver can hold up the one who asks. */

#pragma once

#include "client/remote/spw-agent-launcher.h"

typedef void (*SpwOutputFunc) (const char *bytes, gsize length, gpointer user_data);

/* All of it is borrowed, for the length of the call. */
typedef struct
{
  const char *const *arguments;
  const char *input;         /* nullable */
  gboolean stays_in_sandbox; /* in place of going to a Flatpak's host */
  SpwOutputFunc output_func; /* gets the output as it comes; NULL to collect it */
  gpointer output_data;
} SpwHelperCall;

typedef struct
{
  GString *output;
  char *complaint; /* valid UTF-8 */
  int status;
} SpwHelperResult;

void spw_helper_run_async (const SpwAgentLauncher *launcher,
                           const SpwHelperCall *call,
                           GCancellable *cancellable,
                           GAsyncReadyCallback callback,
                           gpointer user_data);

/* Returns: (transfer none) (nullable): it lasts as long as @result. */
const SpwHelperResult *spw_helper_run_finish (GAsyncResult *result, GError **error);

/* Returns: (transfer full) */
GError *spw_helper_result_to_error (const SpwHelperResult *self);

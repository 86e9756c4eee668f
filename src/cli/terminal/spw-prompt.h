/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The question that the full-screen view asks before it acts, and the word on how that came out. */

#pragma once

#include "client/spw-monitor.h"

typedef struct _SpwPrompt SpwPrompt;

/* @changed_cb is called when an action has come out. Returns: (transfer full) */
SpwPrompt *spw_prompt_new (SpwMonitor *monitor, GHookFunc changed_cb, gpointer user_data);
void spw_prompt_free (SpwPrompt *self);

void
spw_prompt_ask_about_process (SpwPrompt *self, SpwActionKind kind, const SpwProcessSample *process);
void spw_prompt_ask_about_model (SpwPrompt *self, const SpwModelSample *model);
gboolean spw_prompt_take_key (SpwPrompt *self, int key);
gboolean spw_prompt_is_asking (const SpwPrompt *self);
const char *spw_prompt_get_text (const SpwPrompt *self);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The actions that an agent has been sent and has yet to answer. Each ends by its reply, by its
 * deadline, or with the connection. */

#pragma once

#include "actions/spw-action.h"

typedef struct _SpwAgentCalls SpwAgentCalls;

/* Returns: (transfer full) */
SpwAgentCalls *spw_agent_calls_new (void);
void spw_agent_calls_free (SpwAgentCalls *self);
gint64 spw_agent_calls_add (SpwAgentCalls *self, guint deadline_s, GTask *task);
void spw_agent_calls_finish (SpwAgentCalls *self, gint64 id, SpwOutcome outcome, GError *error);
void spw_agent_calls_abandon (SpwAgentCalls *self);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The words for model servers and their models, shared by window and terminal. Plain text. */

#pragma once

#include "snapshot/spw-snapshot.h"

char *spw_describe_server (const SpwServerSample *server);
const char *spw_describe_server_state (const SpwServerSample *server);
char *spw_describe_model (const SpwSnapshot *snapshot, const SpwModelSample *model);
gboolean spw_model_is_on (const SpwModelSample *model, const SpwServerSample *server);
char *spw_describe_unloading (const SpwModelSample *model);

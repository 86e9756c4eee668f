/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Which GPUs llama.cpp takes, and what it puts on each. */

#pragma once

#include "models/engines/spw-estimate.h"

void spw_llama_take_gpus (SpwEstimate *estimate);
void spw_llama_place (SpwEstimate *estimate);
gboolean spw_llama_has_projector (const SpwEstimate *estimate);
gboolean spw_llama_balances_itself (const SpwEstimate *estimate);

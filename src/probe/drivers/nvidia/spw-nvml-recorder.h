/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Records NVML's answers for a capture, and plays them back. */

#pragma once

#include "probe/drivers/nvidia/spw-nvml.h"
#include "probe/drivers/spw-answers.h"

#define SPW_NVML_PART "nvml"

void spw_nvml_recorder_record (SpwNvmlFunctions *functions);
void spw_nvml_recorder_play (SpwNvmlFunctions *functions, const SpwAnswers *answers);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Records DCMI's answers for a capture, and plays them back. */

#pragma once

#include "probe/drivers/ascend/spw-dcmi.h"

#define SPW_DCMI_PART "dcmi"

void spw_dcmi_recorder_record (SpwDcmi *functions);
void spw_dcmi_recorder_play (SpwDcmi *functions);

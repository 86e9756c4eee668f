/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The sentences on what is wrong with a GPU, who is behind it, and the remedy. Plain text. */

#pragma once

#include "snapshot/spw-verdict.h"

/* Each returns: (transfer full) */
char *spw_describe_process (const SpwSnapshot *snapshot, const SpwProcessSample *process);
char *spw_describe_severity (const char *gpu_name, SpwSeverity severity, gboolean is_benign);
char *spw_describe_offload (const SpwModelSample *model);
char *spw_describe_situation (const SpwSnapshot *snapshot,
                              const SpwDeviceSample *device,
                              const SpwDeviceVerdict *verdict);

/* Each returns: (transfer full) (nullable) */
char *spw_describe_top_holder (const SpwSnapshot *snapshot, const SpwDeviceSample *device);
char *spw_describe_culprit (const SpwSnapshot *snapshot,
                            const SpwDeviceSample *device,
                            const SpwDeviceVerdict *verdict);
char *spw_describe_trouble (const SpwSnapshot *snapshot,
                            const SpwDeviceSample *device,
                            const SpwDeviceVerdict *verdict);
char *spw_describe_offer (const SpwSnapshot *snapshot, const SpwOffer *offer);
char *spw_describe_forecast (const SpwSnapshot *snapshot,
                             double full_in_s,
                             const SpwProcessSample *recent_culprit);
char *spw_label_offer_briefly (const SpwSnapshot *snapshot, const SpwOffer *offer);
char *spw_label_offer (const SpwSnapshot *snapshot, const SpwOffer *offer);

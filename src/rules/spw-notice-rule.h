/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Decides when an episode is worth a notification. */

#pragma once

#include "snapshot/spw-verdict.h"

typedef struct _SpwNoticeRule SpwNoticeRule;

SpwNoticeRule *spw_notice_rule_new (void);
void spw_notice_rule_free (SpwNoticeRule *self);
void spw_notice_rule_forget (SpwNoticeRule *self);
void spw_notice_rule_end_episode (SpwNoticeRule *self);
gboolean spw_notice_rule_judge (SpwNoticeRule *self,
                                SpwSeverity severity,
                                const char *program,
                                gboolean has_climbed,
                                double now_s);

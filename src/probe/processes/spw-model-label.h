/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Names the model that a command line loads. */

#pragma once

#include "probe/processes/spw-label.h"

char *spw_model_label_find (const SpwLabelFacts *facts, const char *name);

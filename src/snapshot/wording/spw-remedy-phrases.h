/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The sentences on what the guard has done, and why. Plain text. */

#pragma once

#include "snapshot/spw-remedy.h"

/* Each returns: (transfer full) */
char *spw_describe_remedy (const SpwRemedy *remedy);
char *spw_explain_remedy (const SpwRemedy *remedy);

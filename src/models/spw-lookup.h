/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Answers a query from this machine's files. It blocks, for as long as a disk does. */

#pragma once

#include "models/spw-catalog.h"
#include "models/spw-query.h"

/* Returns: (transfer full) (nullable) */
SpwCatalog *spw_look_up (const SpwQuery *query, GError **error);

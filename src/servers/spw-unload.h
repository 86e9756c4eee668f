/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Unloads a model, and watches until the server confirms that it has gone and stays away. */

#pragma once

#include "servers/spw-server.h"

void spw_unload_model (SpwServer *server, const char *name, GTask *task);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A subscription in a file beside the watcher's socket, which counts for as long as its process
 * holds a lock on it. So what a `serve` asks of the guard stays in force while that is stopped, and
 * while it has yet to connect to a new watcher. */

#pragma once

#include "client/protocol/spw-subscription.h"

typedef struct
{
  char *path;
  int fd;
  gboolean is_own;
  SpwSubscription *subscription; /* NULL for our own */
} SpwRegistration;

/* Each returns: (transfer full) (nullable) */
SpwRegistration *spw_registration_new (const char *folder, const SpwSubscription *subscription);
SpwRegistration *spw_registration_open (const char *path);

gboolean spw_registration_is_alive (const SpwRegistration *self);
void spw_registration_free (SpwRegistration *self);

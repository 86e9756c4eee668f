/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Work in a thread for an object that belongs to the main thread. */

#pragma once

#include <gio/gio.h>

GTask *
spw_worker_task_new (gpointer owner, GCancellable *cancellable, GAsyncReadyCallback callback);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The watcher's socket. Whoever's socket is at the path is the watcher, and there is no other
 * election. A path is for one user, and for this machine or one sysroot. */

#pragma once

#include <gio/gio.h>
#include <sys/types.h>

/* Tells a socket from another that has taken its path. */
typedef struct
{
  dev_t device;
  ino_t inode;
} SpwSocketId;

typedef struct
{
  int fd;
  char *path;
  char *link; /* that leads to it from the state folder; nullable */
  SpwSocketId id;
  gboolean is_takeover; /* a client of the last watcher is still there */
} SpwSocket;

/* @sysroot is an absolute path, or NULL for this machine. */
int spw_socket_connect (const char *sysroot, SpwSocketId *id);
void spw_socket_evict (const char *sysroot, const SpwSocketId *id);
int spw_socket_register_client (const char *sysroot);
char *spw_socket_get_registry (const char *sysroot);
gboolean spw_socket_is_own_user (int fd);

/* Returns: (transfer full) (nullable) */
SpwSocket *spw_socket_listen (const char *sysroot, GError **error);
void spw_socket_free (SpwSocket *self);
gboolean spw_socket_is_current (const SpwSocket *self);

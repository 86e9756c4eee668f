/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The serving end of the protocol, for one client. It never waits for a client on the socket, and
 * drops one that is slow, silent, of another version or sends junk. */

#pragma once

#include "watcher/spw-session.h"

#define SPW_TYPE_PEER (spw_peer_get_type ())
G_DECLARE_FINAL_TYPE (SpwPeer, spw_peer, SPW, PEER, GObject)

typedef struct
{
  /* For its first subscription. Returns: (transfer none): NULL to turn the client away. */
  SpwSession *(*find_session) (const SpwSubscription *subscription, gpointer user_data);
  /* It has gone, or is dropped. It has said goodbye if it @has_left. The callee closes the peer. */
  void (*gone) (SpwPeer *peer, gboolean has_left, gpointer user_data);
  /* These two are nullable. */
  void (*subscribed) (SpwPeer *peer, gpointer user_data);
  void (*quit) (gpointer user_data);
} SpwPeerCallbacks;

/* Each returns: (transfer full) */
SpwPeer *spw_peer_new_for_socket (int fd, const SpwPeerCallbacks *callbacks, gpointer user_data);
SpwPeer *spw_peer_new_for_agent (int out_fd, const SpwPeerCallbacks *callbacks, gpointer user_data);
SpwSubscription *spw_peer_steal_subscription (SpwPeer *self);

void spw_peer_send (SpwPeer *self, GString *message);
void spw_peer_send_sample (SpwPeer *self);
void spw_peer_close (SpwPeer *self);

/* Each returns: (transfer none). The first two are NULL until it has subscribed. */
SpwSession *spw_peer_get_session (SpwPeer *self);
const SpwSubscription *spw_peer_get_subscription (SpwPeer *self);
GCancellable *spw_peer_get_cancellable (SpwPeer *self);

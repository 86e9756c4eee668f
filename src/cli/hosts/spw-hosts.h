/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The machines of a repeated --connect. Each has a connection and a monitor of its own, so that
 * none waits for another, and is tried again for as long as it is lost. */

#pragma once

#include "cli/spw-cli.h"

/* How long the first answer is waited for. */
#define SPW_HOST_PATIENCE_MS 10000

typedef struct _SpwHosts SpwHosts;

typedef struct
{
  const char *name; /* as it was typed */
  SpwMonitor *monitor;

  /* Private. */
  SpwHosts *hosts;
  SpwDetailHandle *detail;
  gint64 heard_us; /* when its last sample came */
  double first_s;  /* for spw_cli_is_settled() */
  gboolean is_settled;
} SpwHost;

typedef void (*SpwHostFunc) (const SpwHost *host, gpointer user_data);

struct _SpwHosts
{
  SpwCli *cli;
  SpwHost *all; /* in the order of the command line */
  guint n_hosts;

  /* Private, for the wait. */
  guint n_settled;
  guint patience_id;
  SpwHostFunc settled_cb;
  gpointer user_data;
};

/* Returns: (transfer full) */
SpwHosts *spw_hosts_start (SpwCli *cli, SpwPace pace, SpwDetail detail);

void spw_host_write_trouble (SpwCli *cli, const char *host, const char *sentence);
void spw_hosts_free (SpwHosts *self);
void spw_hosts_wait (SpwHosts *self, SpwHostFunc settled_cb, gpointer user_data);
guint spw_hosts_count_answering (const SpwHosts *self);
double spw_hosts_get_interval (const SpwHosts *self);
const char *spw_host_get_trouble (const SpwHost *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwHosts, spw_hosts_free)

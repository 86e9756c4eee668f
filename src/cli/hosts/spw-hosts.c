/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/hosts/spw-hosts.h"

#include <glib/gi18n.h>
#include <signal.h>

#include "base/json/spw-json-put.h"
#include "settings/spw-settings.h"

/* How long each further answer is waited for. Logins are as slow as the network, so a host counts
 * as slow only beside the others. */
#define NEXT_PATIENCE_MS 3000

/* A sample that is this much overdue leaves the one before it too old to show. */
#define OVERDUE_S 3

/* Why there are no figures of the host to show, in a sentence; NULL if there are. */
const char *
spw_host_get_trouble (const SpwHost *self)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->monitor);
  double age_s = (double) (g_get_monotonic_time () - self->heard_us) / G_USEC_PER_SEC;

  if (snapshot == NULL)
    /* Translators: “it” is another machine */
    return _ ("It has not answered yet.");
  if (spw_snapshot_get_loss (snapshot) != NULL)
    return spw_snapshot_get_loss (snapshot);
  if (age_s > spw_hosts_get_interval (self->hosts) + OVERDUE_S)
    /* Translators: “it” is another machine */
    return _ ("It has stopped answering.");

  return NULL;
}

/* Prints the line of JSON for a @host that has not answered. */
void
spw_host_write_trouble (SpwCli *cli, const char *host, const char *sentence)
{
  g_autoptr (GString) out = g_string_new ("{\"format\":1");

  spw_json_put_text (out, "connect", host);
  spw_json_put_text (out, "error", sentence);
  spw_cli_write (cli, g_string_append (out, "}\n")->str);
}

guint
spw_hosts_count_answering (const SpwHosts *self)
{
  guint count = 0;

  for (guint i = 0; i < self->n_hosts; i++)
    count += spw_host_get_trouble (&self->all[i]) == NULL;

  return count;
}

/* In seconds. It is the same for all. */
double
spw_hosts_get_interval (const SpwHosts *self)
{
  return spw_source_get_interval (spw_monitor_get_source (self->all[0].monitor));
}

static void
settle (SpwHost *host)
{
  SpwHosts *self = host->hosts;

  host->is_settled = TRUE;
  self->n_settled++;
  if (self->settled_cb != NULL && !self->cli->finished)
    self->settled_cb (host, self->user_data);
}

static void
give_up_cb (gpointer user_data)
{
  SpwHosts *self = user_data;

  self->patience_id = 0;
  for (guint i = 0; i < self->n_hosts; i++)
    if (!self->all[i].is_settled)
      settle (&self->all[i]);
}

static void
set_patience (SpwHosts *self, guint patience_ms)
{
  g_clear_handle_id (&self->patience_id, g_source_remove);
  self->patience_id = g_timeout_add_once (patience_ms, give_up_cb, self);
}

static void
updated_cb (SpwHost *host)
{
  host->heard_us = g_get_monotonic_time ();
  if (host->is_settled || !spw_cli_is_settled (host->monitor, &host->first_s))
    return;

  if (spw_host_get_trouble (host) == NULL)
    set_patience (host->hosts, NEXT_PATIENCE_MS);
  settle (host);
}

/* Waits until each host has answered, has failed or is too slow, and calls @settled_cb, which is
 * nullable, for each as that happens. Call it once, right after the start. */
void
spw_hosts_wait (SpwHosts *self, SpwHostFunc settled_cb, gpointer user_data)
{
  self->settled_cb = settled_cb;
  self->user_data = user_data;
  set_patience (self, SPW_HOST_PATIENCE_MS);

  while (!self->cli->finished && self->n_settled < self->n_hosts)
    g_main_context_iteration (NULL, TRUE);

  g_clear_handle_id (&self->patience_id, g_source_remove);
}

static void
start_host (SpwHosts *self, guint index, SpwPace pace, SpwDetail detail)
{
  SpwCli *cli = self->cli;
  SpwOptions options = spw_options_for_host (&cli->options, cli->options.hosts[index]);
  g_autoptr (SpwSubscription) wishes = spw_options_to_subscription (&options, SPW_ROLE_VIEWER);
  g_autoptr (SpwSource) source = spw_source_new_live (NULL, &wishes->launcher, NULL);
  SpwHost *host = &self->all[index];

  *host = (SpwHost){ .name = options.connect,
                     .monitor = spw_monitor_new (source, cli->settings),
                     .hosts = self,
                     .detail = spw_source_request_detail (source, detail),
                     .first_s = NAN };
  spw_monitor_override (host->monitor, wishes);
  g_signal_connect_swapped (host->monitor, "updated", G_CALLBACK (updated_cb), host);
  spw_source_start (source, pace);
}

/* Connects to the hosts that the options of @cli name. */
SpwHosts *
spw_hosts_start (SpwCli *cli, SpwPace pace, SpwDetail detail)
{
  SpwHosts *self = g_new0 (SpwHosts, 1);

  signal (SIGPIPE, SIG_IGN);
  cli->settings = spw_settings_open ();
  self->cli = cli;
  self->n_hosts = g_strv_length (cli->options.hosts);
  self->all = g_new0 (SpwHost, self->n_hosts);
  for (guint i = 0; i < self->n_hosts; i++)
    start_host (self, i, pace, detail);

  return self;
}

void
spw_hosts_free (SpwHosts *self)
{
  for (guint i = 0; i < self->n_hosts; i++)
    {
      spw_source_stop (spw_monitor_get_source (self->all[i].monitor));
      spw_detail_handle_free (self->all[i].detail);
      g_object_unref (self->all[i].monitor);
    }

  g_free (self->all);
  g_free (self);
}

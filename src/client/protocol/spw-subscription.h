/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What one client asks of a watcher. The watcher meets all subscriptions together, and each lasts
 * as long as its client. */

#pragma once

#include <json-glib/json-glib.h>

#include "client/remote/spw-agent-launcher.h"
#include "client/spw-source.h"
#include "rules/spw-policy.h"

typedef enum
{
  SPW_ROLE_VIEWER,     /* only looks, as `status` does */
  SPW_ROLE_SERVE,      /* from this role on, it keeps the machine watched */
  SPW_ROLE_APP,        /* from this role on, it wants notifications and the tray */
  SPW_ROLE_BACKGROUND, /* the same with no app, until the user quits */
  SPW_N_ROLES
} SpwRole;

/* It owns what it points at, and each pointer is nullable. */
typedef struct
{
  SpwRole role;
  SpwAgentLauncher launcher; /* the machine, and the client's environment */
  char *bus_address;
  char *audience; /* of a viewer, who is turned away if the watcher's is another */

  double interval_s;         /* 0 for the setting */
  double lasting_interval_s; /* the same, for when the client has no connection any more */
  SpwDetail detail;
  SpwServerConfig *servers;
  SpwThresholds thresholds; /* the watcher takes its own process's, the desktop's and a guard's */
  gboolean is_own;          /* it is that of the watcher's own process; never sent */

  char *gpu;   /* an id or an index, to which the next four are limited */
  char *guard; /* a mode as it was typed, in place of the setting */
  GStrv protected_names;
  gboolean has_own_command; /* so the settings' alert command is not run for it */
  guint alert_events;       /* of SPW_EVENT_BIT(); 0 for the setting */

  gboolean has_window;
  gboolean stays; /* in the background once the app has gone */
} SpwSubscription;

/* Each returns: (transfer full) */
SpwSubscription *spw_subscription_new (SpwRole role);
SpwSubscription *spw_subscription_copy (const SpwSubscription *self);
SpwSubscription *spw_subscription_from_json (JsonNode *message);
GString *spw_subscription_to_message (const SpwSubscription *self);
char *spw_subscription_get_own_audience (void);
void spw_subscription_free (SpwSubscription *self);

void spw_subscription_join_desktop (SpwSubscription *self, gboolean has_bus);
gboolean spw_subscription_asks_for_guard (const SpwSubscription *self);
gboolean spw_subscription_covers (const SpwSubscription *self, const char *gpu_id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwSubscription, spw_subscription_free)

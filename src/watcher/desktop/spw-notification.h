/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a notification says and offers. Its texts are plain, and show as typed. */

#pragma once

#include <glib.h>

typedef struct
{
  char *label;      /* NULL for a click on the notification itself */
  char *action;     /* one of the application's, without "app." */
  GVariant *target; /* nullable */
} SpwNotificationAction;

typedef struct
{
  char *title;
  char *body;
  gboolean is_urgent;
  GArray *actions; /* of SpwNotificationAction */
} SpwNotification;

/* Each returns: (transfer full) */
SpwNotification *spw_notification_new (const char *title, const char *body);
SpwNotification *
spw_notification_new_from (const char *origin, const char *headline, const char *body);
void spw_notification_free (SpwNotification *self);
void spw_notification_add_action (SpwNotification *self,
                                  const char *label,
                                  const char *action,
                                  GVariant *target);

/* Each returns: (transfer floating): the arguments of a call. */
GVariant *spw_notification_format_for_daemon (const SpwNotification *self,
                                              guint32 replaced_id,
                                              gboolean body_is_markup);
GVariant *spw_notification_format_for_portal (const SpwNotification *self, const char *id);

/* Returns: (transfer none) (nullable) */
const SpwNotificationAction *spw_notification_find_action (const SpwNotification *self,
                                                           const char *key);

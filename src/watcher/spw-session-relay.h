/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Carries what a session has to tell from its thread to the main thread, in order. */

#pragma once

#include "watcher/spw-session.h"

typedef enum
{
  SPW_NEWS_SAMPLE,
  SPW_NEWS_ENDED,
  SPW_NEWS_FROZEN,
  SPW_NEWS_HISTORY_CHANGED,
  SPW_NEWS_HISTORY_PROBLEM,
} SpwNewsKind;

/* The members that do not go with its kind are zero. */
typedef struct
{
  SpwNewsKind kind;
  SpwSnapshot *snapshot;
  SpwVerdict *verdict;
  GError *error;
  char *text; /* the history's problem, or the id of the GPU that froze */
  gint64 time_ms;
  gboolean history_is_on;
} SpwNews;

/* @news is borrowed. */
typedef void (*SpwNewsFunc) (const SpwNews *news, gpointer user_data);

typedef struct _SpwSessionRelay SpwSessionRelay;

/* Returns: (transfer full) */
SpwSessionRelay *spw_session_relay_new (SpwNewsFunc callback, gpointer user_data);
void spw_session_relay_free (SpwSessionRelay *self);

/* These two are for the session's thread. */
void spw_session_relay_connect (SpwSessionRelay *self, SpwSession *session);
void spw_session_relay_flush (SpwSessionRelay *self);
void spw_session_relay_disconnect (SpwSessionRelay *self, SpwSession *session);

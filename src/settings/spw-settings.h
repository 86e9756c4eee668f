/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The stored settings, which docs/settings.md lists. */

#pragma once

#include <gio/gio.h>

/* Returns: (transfer full) (nullable) */
GSettings *spw_settings_open (void);

/* Returns: (transfer full) */
char *spw_settings_name_gpu (const char *source, const char *id);
char *spw_settings_get_remote_command (GSettings *settings, const char *host);

void spw_settings_watch_host (GSettings *settings, const char *host, const char *command);
void spw_settings_keep_watching (GSettings *settings, gboolean keeps);
void spw_settings_set_muted (GSettings *settings, gboolean muted);
gboolean spw_settings_is_unreadable (GSettings *settings, const char *key);
gboolean spw_settings_is_listed (GSettings *settings, const char *key, const char *word);
void
spw_settings_set_listed (GSettings *settings, const char *key, const char *word, gboolean listed);
void spw_settings_get_thresholds (GSettings *settings, const char *id, char **low, char **critical);
void spw_settings_set_thresholds (GSettings *settings,
                                  const char *id,
                                  const char *low,
                                  const char *critical);

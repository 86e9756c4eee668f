/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The model servers that the user has named, and their API keys. */

#pragma once

#include <glib.h>

typedef struct
{
  GStrv urls;       /* each as spw_server_url_parse() gives it */
  GHashTable *keys; /* "host:port" → key; these go before the key files */
} SpwServerConfig;

SpwServerConfig *spw_server_config_new (void);
SpwServerConfig *spw_server_config_ref (SpwServerConfig *self);
void spw_server_config_unref (SpwServerConfig *self);
void spw_server_config_merge (SpwServerConfig *self, const SpwServerConfig *other);
char *spw_server_url_parse (const char *text, GError **error);
const char *spw_server_url_get_socket (const char *url);
gint64 spw_server_url_get_local_port (const char *url);
char *spw_server_url_mask (const char *url);
char *spw_server_url_get_key_name (const char *url);
char *spw_server_url_get_key_path (const char *url);
char *spw_server_key_parse (const char *text);
char *spw_server_config_find_key (const SpwServerConfig *self, const char *url);
gboolean spw_server_url_store_key (const char *url, const char *key, GError **error);
SpwServerConfig *spw_server_config_with_key_files (const SpwServerConfig *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwServerConfig, spw_server_config_unref)

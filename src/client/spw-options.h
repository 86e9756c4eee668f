/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The command-line options that both programs take. */

#pragma once

#include "base/platform/spw-clock.h"
#include "client/protocol/spw-subscription.h"
#include "rules/spw-policy.h"

#define SPW_MAX_HOSTS 64

/* Which options a --help lists. The others are accepted all the same. */
typedef enum
{
  SPW_OPTIONS_NONE = 0,
  SPW_OPTIONS_GPU = 1 << 0,
  SPW_OPTIONS_THRESHOLDS = 1 << 1,
  SPW_OPTIONS_INTERVAL = 1 << 2,
  SPW_OPTIONS_SERVER = 1 << 3,
  SPW_OPTIONS_CONNECT = 1 << 4,
  SPW_OPTIONS_REPLAY = 1 << 5,
  SPW_OPTIONS_VERSION = 1 << 6,
  SPW_OPTIONS_ALL = (1 << 7) - 1,
} SpwOptionSet;

/* Starts zeroed. */
typedef struct
{
  char *sysroot;
  char *replay;
  char *connect; /* the first of the hosts */
  GStrv hosts;   /* all that --connect names, each once; nullable */
  gboolean demo;
  gboolean version;
  char *gpu;
  GStrv servers;        /* nullable */
  char *api_key;        /* of the first of those; nullable */
  char *remote_command; /* NULL for the stored one */
  SpwThresholds thresholds;
  double interval_s;     /* 0 if not given */
  const SpwClock *clock; /* NULL for the system's */
} SpwOptions;

void spw_options_clear (SpwOptions *self);
void spw_options_update_subscription (const SpwOptions *self, SpwSubscription *subscription);
guint spw_options_count_sources (const SpwOptions *self);
gboolean spw_options_is_this_machine (const SpwOptions *self);
gboolean spw_options_has_several_hosts (const SpwOptions *self);
SpwOptions spw_options_for_host (const SpwOptions *self, char *host);

/* Each returns: (transfer full), and those with an @error NULL when they fail. */
char *spw_options_get_remote_command (const SpwOptions *self);
GArray *spw_options_list_entries (SpwOptions *self, SpwOptionSet listed);
GOptionGroup *spw_options_create_group_for (SpwOptions *self, const GArray *entries);
GOptionGroup *spw_options_create_group (SpwOptions *self);
SpwSource *spw_options_create_source (const SpwOptions *self, const char *cwd, GError **error);
SpwSource *
spw_source_new_live (const char *sysroot, const SpwAgentLauncher *launcher, const SpwClock *clock);
SpwSubscription *spw_options_to_subscription (const SpwOptions *self, SpwRole role);
char *spw_find_gpu (const SpwSnapshot *snapshot, const char *id_or_index, GError **error);

gboolean spw_parse_seconds (const char *text, double *seconds);
gboolean
spw_options_read_environment (SpwOptions *self, const char *const *environment, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwOptions, spw_options_clear)

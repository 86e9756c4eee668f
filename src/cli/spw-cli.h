/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the commands of spillwayctl share. */

#pragma once

#include <stdio.h>

#include "base/platform/spw-program.h"
#include "client/spw-monitor.h"
#include "probe/spw-masks.h"

typedef struct
{
  SpwOptions options;
  gboolean json;
  gboolean full_commands;
  gboolean ascii;
  GStrv arguments; /* what is left after the command and the options */

  FILE *out; /* standard output; see spw_cli_init() */
  SpwDetail detail;
  gboolean ignores_settings;
  SpwSubscription *subscription; /* set it before opening, to be a client of the watcher */
  SpwSource *own_source;         /* of a viewer, for when there is no watcher; nullable */
  SpwPace pace;
  GSettings *settings; /* nullable */
  SpwMonitor *monitor;
  SpwDetailHandle *detail_handle;
  char *gpu_id;    /* what --gpu names, from the first sample on */
  SpwMasks *masks; /* those of the environment, once a gate has looked; nullable */
  gboolean has_told_raised_low;
  gboolean has_lost_output;
  gboolean finished;
  int status;
  gboolean has_failed; /* the status is our own complaint, not a command's */
} SpwCli;

typedef struct
{
  const char *name;
  const char *parameters; /* for the usage line; NULL if it takes no arguments */
  const char *summary;
  const GOptionEntry *entries; /* nullable */
  SpwOptionSet shared_options; /* those that it uses */
  gboolean has_json;
  gboolean has_format;
  gboolean takes_hosts;      /* --connect can be repeated */
  gboolean prints_snapshots; /* as its JSON */
  gboolean runs_command;     /* its arguments are a command, and its own failures are 125 */
  gboolean needs_host;       /* in a Flatpak it is run outside the sandbox */
  gboolean heeds_masks;      /* so it is run there too if CUDA_VISIBLE_DEVICES or the like is set */
  gboolean (*stays_in_sandbox) (void); /* even with --sysroot; nullable */
  void (*run) (SpwCli *cli);
} SpwCommand;

extern const SpwCommand spw_capture_command;
extern const SpwCommand spw_clocks_command;
extern const SpwCommand spw_doctor_command;
extern const SpwCommand spw_end_command;
extern const SpwCommand spw_fit_command;
extern const SpwCommand spw_free_command;
extern const SpwCommand spw_history_command;
extern const SpwCommand spw_jobs_command;
extern const SpwCommand spw_metrics_command;
extern const SpwCommand spw_pause_command;
extern const SpwCommand spw_resume_command;
extern const SpwCommand spw_run_command;
extern const SpwCommand spw_serve_command;
extern const SpwCommand spw_status_command;
extern const SpwCommand spw_topology_command;
extern const SpwCommand spw_unload_command;
extern const SpwCommand spw_watch_command;

void spw_cli_init (SpwCli *self);
void spw_cli_clear (SpwCli *self);
void spw_cli_finish (SpwCli *self, int status);
void spw_cli_fail (SpwCli *self, int status, const char *format, ...) G_GNUC_PRINTF (3, 4);

gboolean spw_cli_check_output (SpwCli *self, const char *path);

void spw_cli_protect_output (SpwCli *self);
void spw_cli_ask_watcher (SpwCli *self);
gboolean spw_cli_open (SpwCli *self);
void spw_cli_start (SpwCli *self, SpwPace pace, GCallback updated_cb, gpointer user_data);
void spw_cli_wait (SpwCli *self);
gboolean spw_cli_is_settled (SpwMonitor *monitor, double *first_s);
void spw_cli_run_once (SpwCli *self, void (*use_sample) (SpwCli *self));

gboolean spw_cli_is_terminal (const SpwCli *self);
gboolean spw_cli_wants_color (const SpwCli *self);
guint spw_cli_get_width (const SpwCli *self);
void spw_cli_write (SpwCli *self, const char *text);
void spw_cli_print (SpwCli *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
void spw_cli_warn (SpwCli *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
void spw_cli_write_json (SpwCli *self);
gboolean spw_cli_wait_for_sample (SpwCli *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwCli, spw_cli_clear)

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Plays a scripted GPU to the rules, by default a sample a second. Set the members, then let time
 * pass. */

#pragma once

#include "rules/spw-rules.h"
#include "support/spw-test.h"

#define N_ACTORS 6
#define FIRST_PID 100

typedef struct
{
  const char *name; /* NULL while the process is not there */
  const char *label;
  gint64 vram;
  gint64 gtt; /* asked for as GTT */
  gint64 spilled;
  double busy_percent;
  gboolean busy_is_partial;
  gboolean hides_request;
  const char *kind;        /* of its label; nullable */
  const char *model_state; /* with one, it runs a model that is named as its label */
  gint64 model_size;
  gint64 uid; /* the user who looks has 0 */
  gint64 start_ticks;
  gboolean is_paused;
  gboolean is_game;
} Actor;

typedef struct
{
  gint64 vram_total;
  gint64 free;
  gint64 gtt_total;
  gint64 hidden_gtt;    /* GTT that no actor explains */
  gint64 ram_available; /* of 64 GiB */
  double busy_percent;
  gboolean integrated;
  gboolean gives_no_signal;
  gboolean is_unplugged;
  gboolean is_stale;
  gboolean is_seen_by_root;
  SpwState state;
  Actor actors[N_ACTORS];

  SpwRules *rules;
  SpwPolicy *policy;
  double now_s;
  double interval_s;

  SpwSnapshot *snapshot;
  SpwVerdict *whole_verdict;
  SpwDeviceVerdict verdict;
  guint n_notices;
  guint n_spilling; /* samples */
  guint n_forecasts;
  guint n_game_reports;
} Timeline;

void timeline_init (Timeline *self);
void timeline_clear (Timeline *self);
void timeline_add_test (const char *path, void (*test) (Timeline *t, gconstpointer data));
void timeline_pass (Timeline *self, guint n_samples);
void timeline_grow (Timeline *self, guint actor, gint64 bytes, guint n_samples);
void timeline_hold (Timeline *self, gint64 free_bytes, guint seconds);

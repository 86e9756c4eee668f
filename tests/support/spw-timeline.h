/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Plays a scripted GPU to the rules, a sample a second. Set the members, then let time pass. */

#pragma once

#include "rules/spw-rules.h"
#include "support/spw-test.h"

#define N_ACTORS 4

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
} Actor;

typedef struct
{
  gint64 vram_total;
  gint64 free;
  gint64 gtt_total;
  gint64 hidden_gtt; /* GTT that no actor explains */
  gint64 ram_available;
  double busy_percent;
  gboolean integrated;
  gboolean gives_no_signal;
  gboolean is_unplugged;
  SpwState state;
  Actor actors[N_ACTORS];

  SpwRules *rules;
  SpwPolicy *policy;
  double now_s;

  SpwSnapshot *snapshot;
  SpwVerdict *whole_verdict;
  SpwDeviceVerdict verdict;
  guint n_notices;
  guint n_spilling; /* samples */
} Timeline;

void timeline_add_test (const char *path, void (*test) (Timeline *t, gconstpointer data));
void timeline_pass (Timeline *self, guint seconds);
void timeline_hold (Timeline *self, gint64 free_bytes, guint seconds);

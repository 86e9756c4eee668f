/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A machine for the guard's rule: two GPUs, trees of processes, and a sentinel that takes the real
 * one's steps ten times a second. It keeps the truth that the guard's decisions are checked
 * against. */

#pragma once

#include "rules/spw-guard-rule.h"
#include "rules/spw-rules.h"
#include "support/spw-test.h"

#define N_GPUS 2
#define N_JOBS 6
#define MAX_PROCESSES 4
#define TICKS_PER_S 10
#define N_TICKS (150 * TICKS_PER_S)

#define VRAM GIB (16)
#define RAM GIB (64)
#define SHORT GIB (2)

typedef enum
{
  SHAPE_ALONE,
  SHAPE_RANKS,   /* under torchrun, on all GPUs */
  SHAPE_WORKERS, /* forked, each with a client of its own */
  SHAPE_SHARERS, /* forked, and the children allocate through the idle parent's client */
  N_SHAPES
} Shape;

typedef struct
{
  const char *name; /* NULL while there is no such job */
  const char *label;
  const char *kind;
  gint64 uid;
} Role;

typedef struct
{
  gint64 pid;
  guint gpu;
  gint64 vram;
  gint64 gtt;
  gboolean is_paused;
} Process;

typedef struct
{
  Role role;
  Shape shape;
  gint64 first_pid;
  gint64 shell;
  int born; /* the tick */
  Process processes[MAX_PROCESSES];
  guint n_processes;
  guint n_wanted; /* it forks until it has that many */

  gint64 appetite; /* in a second */
  gboolean is_busy;
  gboolean can_freeze;
  guint n_restarts; /* that its supervisor has left */
  guint n_next;     /* the commands that its shell has yet to run */

  /* What it held at each tick in which it ran. */
  gint64 sizes[N_TICKS + 1];
  guint n_sizes;

  /* As the sentinel has it. */
  SpwRemedy *order; /* nullable */
  SpwTarget target;
  gboolean is_armed;
  SpwCause pause_cause;
  gint64 pause_room;
  guint n_danger_pauses;
} Job;

typedef struct _World World;

struct _World
{
  GRand *chance;
  SpwGuardPolicy policy;
  gboolean is_integrated; /* the last GPU */
  gboolean is_stale;
  gint64 others_ram; /* what programs without a GPU hold */
  Job jobs[N_JOBS];
  int tick;

  /* Called before each remedy takes effect. */
  void (*check) (World *self, const SpwRemedy *remedy, const Job *job);
  gint64 spills[N_GPUS][N_TICKS];
  int ended_ticks[N_TICKS]; /* of each unload and end */
  guint n_ended;

  SpwRules *rules;
  SpwPolicy *thresholds;
  SpwGuardRule *rule;
  SpwRamWatch watch;
  Job *armed[SPW_MAX_TARGETS];
  guint n_armed;
  gboolean is_restless;
  gint64 last_pid;
};

World *world_new (guint seed, SpwGuardPolicy policy);
void world_free (World *self);
guint world_pick (World *self, guint n);
Job *world_start (World *self, const Role *role, Shape shape);
void world_end (World *self, Job *job);
void world_take (World *self, Process *process, gint64 size);
gint64 world_get_room (const World *self);
void world_pass_tick (World *self);

gint64 job_get_size (const Job *self);
gboolean job_is_paused (const Job *self);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a session and its sentinel say to each other, through the sentinel's standard input and
 * output. Each message is one struct, which is small enough for a pipe to deliver it whole. */

#pragma once

#include <stdint.h>

/* A running Spillway may start the sentinel of the release that has replaced it. */
#define SPW_ORDERS_VERSION "1"

typedef enum
{
  SPW_ORDER_ARM,    /* pause the process if room runs out, in place of any other */
  SPW_ORDER_DISARM, /* it needs no other member */
  SPW_ORDER_PAUSE,  /* pause it now */
  SPW_ORDER_ADOPT,  /* hold what a sentinel that was killed had paused or marked */
} SpwOrderKind;

/* In place of an OOM score, for a process whose own has not been changed. */
#define SPW_OOM_SCORE_UNCHANGED INT32_MAX

typedef struct
{
  int32_t kind;
  int32_t pid;
  int64_t start_ticks;
  int64_t limit;     /* to arm: room under this is short */
  int32_t may_end;   /* to arm: end the process if pausing is not enough */
  int32_t valid_s;   /* to arm: the order lapses after this long */
  int32_t oom_score; /* to adopt: the one to put back */
  int32_t is_paused; /* to adopt: by the guard, and not by its user */
} SpwSentinelOrder;

typedef enum
{
  SPW_REPORT_READY,  /* the error tells why it could not lock itself in memory */
  SPW_REPORT_PAUSED, /* as ordered */
  SPW_REPORT_DANGER, /* paused because room ran out */
  SPW_REPORT_MARKED, /* only its OOM score was raised, since it was paused already */
  SPW_REPORT_ENDED,
  SPW_REPORT_RESUMED,  /* by somebody else */
  SPW_REPORT_RELEASED, /* resumed because the session has gone */
  SPW_REPORT_GONE,
  SPW_REPORT_FAILED,
} SpwReportKind;

typedef struct
{
  int32_t kind;
  int32_t pid;
  int32_t error;     /* an errno, or 0 */
  int32_t oom_score; /* the process's own */
  int64_t room;
} SpwSentinelReport;

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the guard and its sentinel say to each other, through the sentinel's standard input and
 * output. Each message is small enough for a pipe to deliver it whole. */

#pragma once

#include "rules/spw-step.h"

/* A running Spillway may start the sentinel of the release that has replaced it. */
#define SPW_ORDERS_VERSION "2"

/* The most processes of one job that an order can name. */
#define SPW_MAX_JOB_PROCESSES 250

typedef enum
{
  SPW_ORDER_TARGET, /* add the job to the next list of targets */
  SPW_ORDER_ARM,    /* go by that list, in place of the last; it is about no job */
  SPW_ORDER_PAUSE,
  SPW_ORDER_RESUME,
} SpwOrderKind;

typedef struct
{
  int64_t pid;
  int64_t start_ticks;
} SpwOrderProcess;

/* Its processes follow it. */
typedef struct
{
  int32_t kind;
  int32_t serial; /* of the job */
  int32_t n_processes;
  int32_t may_freeze;
  SpwPermit permit; /* of a target */

  /* To arm. */
  int64_t ram;
  double valid_s; /* the list lapses after this long */
  double rest_s;  /* nothing is ended for this long */
} SpwSentinelOrder;

typedef enum
{
  SPW_REPORT_ADOPTED, /* from a sentinel that has died; these come first, and have a negative serial
                       */
  SPW_REPORT_READY,   /* the error tells why it could not lock itself in memory */
  SPW_REPORT_PAUSED,  /* as ordered */
  SPW_REPORT_DANGER,  /* paused because room ran out */
  SPW_REPORT_ENDED,
  SPW_REPORT_ENDED_THRASHING,
  SPW_REPORT_RESUMED,    /* by somebody else */
  SPW_REPORT_TAKEN_OVER, /* paused by hand, so that it is no longer the guard's */
  SPW_REPORT_RELEASED,   /* resumed because the guard has gone */
  SPW_REPORT_GONE,
  SPW_REPORT_FAILED,
} SpwReportKind;

typedef struct
{
  int32_t kind;
  int32_t serial;
  int32_t error; /* an errno, or 0 */
  int32_t is_frozen;
  int64_t room; /* now; of an adopted job, when it was paused for a danger, or else -1 */
} SpwSentinelReport;

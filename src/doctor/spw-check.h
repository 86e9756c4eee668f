/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One finding of the doctor, and the JSON of a list of them. All text in it is clean. */

#pragma once

#include <gio/gio.h>

#include "snapshot/spw-problem.h"
#include "snapshot/spw-snapshot.h"

/* docs/dev/doctor.md lists their names, which are public. A problem's code can be a check's too. */
typedef enum
{
  SPW_CHECK_GPU,
  SPW_CHECK_NO_DRIVER,
  SPW_CHECK_NODE_ACCESS,
  SPW_CHECK_PROCESS_MEMORY,
  SPW_CHECK_HIDEPID,
  SPW_CHECK_CONTAINER,
  SPW_CHECK_WSL,
  SPW_CHECK_UNFINISHED,
  SPW_CHECK_GTT_LIMIT,
  SPW_CHECK_SMALL_GTT,
  SPW_CHECK_CARVE_OUT,
  SPW_CHECK_SMALL_BAR,
  SPW_CHECK_NARROW_LINK,
  SPW_CHECK_OVERFLOW_VARIABLE,
  SPW_CHECK_MODEL_ON_CPU,
  SPW_CHECK_NOTIFICATIONS,
  SPW_CHECK_TRAY,
  SPW_CHECK_WATCHING,
  SPW_CHECK_AT_LOGIN,
  SPW_CHECK_GUARD,
  SPW_CHECK_STORE,
  SPW_CHECK_TEST_TAKE,
  SPW_CHECK_TEST_FREE,
  SPW_CHECK_TEST_PROCESS,
  SPW_CHECK_TEST_TOOL,
  SPW_CHECK_TEST_RELEASE,
} SpwCheckCode;

typedef enum
{
  SPW_CHECK_OK,
  SPW_CHECK_NOTE,
  SPW_CHECK_WARNING,
  SPW_CHECK_ERROR,
} SpwCheckSeverity;

typedef enum
{
  SPW_TOPIC_SIGHT,
  SPW_TOPIC_FREEZE,
  SPW_TOPIC_WATCH,
  SPW_TOPIC_TEST,
  SPW_N_TOPICS
} SpwTopic;

/* A remedy that the app can carry out itself. */
typedef enum
{
  SPW_FIX_NONE,
  SPW_FIX_UNMUTE,
  SPW_FIX_INDICATOR,
  SPW_FIX_START_AT_LOGIN,
  SPW_FIX_GUARD,
  SPW_FIX_KEEP_HISTORY,
} SpwFix;

typedef struct
{
  char *code; /* as text, since a newer release may have sent it */
  SpwCheckSeverity severity;
  SpwTopic topic;
  char *device;      /* NULL if it concerns the whole machine */
  char *message;     /* what was found, and why it matters */
  char *remedy;      /* nullable */
  char *device_name; /* nullable */
  SpwFix fix;
} SpwCheck;

const char *spw_topic_get_title (SpwTopic topic);
const char *spw_check_get_severity_title (const SpwCheck *self);
const char *spw_check_get_subject (const SpwCheck *self);
void spw_check_advise (SpwCheck *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Each returns: (transfer full). The lists are of SpwCheck. */
GPtrArray *spw_checks_new (void);
GPtrArray *spw_checks_from_json (const char *text);
GPtrArray *spw_checks_from_helper (GAsyncResult *result, GError **error);
char *spw_checks_to_json (const GPtrArray *checks);
char *spw_checks_summarize (const GPtrArray *checks);

/* Returns: (transfer none) */
SpwCheck *spw_checks_add (GPtrArray *checks,
                          SpwCheckCode code,
                          SpwCheckSeverity severity,
                          const char *device,
                          const char *format,
                          ...) G_GNUC_PRINTF (5, 6);
void spw_checks_add_problem (GPtrArray *checks, const SpwProblem *problem);
void spw_checks_name_gpus (GPtrArray *checks, const SpwSnapshot *snapshot);
guint spw_checks_count (const GPtrArray *checks, SpwCheckSeverity severity);

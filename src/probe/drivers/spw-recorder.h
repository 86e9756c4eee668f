/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Stands between a driver and its vendor's library, to record the library's answers or to play
 * them. A wrapper with the signature of each function is put in that one's place. */

#pragma once

#include "probe/drivers/spw-answers.h"

/* One call. The macro below is the only user of its members. */
typedef struct
{
  const char *part;
  char *question;
  const SpwOutputBuffer *outputs;
  int code;
} SpwRecordedCall;

void spw_recorder_select (const SpwAnswers *answers);
gboolean spw_recorder_play (SpwRecordedCall *call);
int spw_recorder_record (SpwRecordedCall *call);
void spw_recorder_drop_missing (gpointer wrappers, gconstpointer functions, gsize size);

/* The body of a wrapper. @real_call is made unless answers are played. @missing is the code for a
 * question that was never asked. The rest is a format and its values, which name the question. */
#define SPW_RECORDER_RETURN(part, missing, real_call, outputs, ...)                                \
  SpwRecordedCall recorded_call = { part, g_strdup_printf (__VA_ARGS__), outputs, missing };       \
                                                                                                   \
  if (!spw_recorder_play (&recorded_call))                                                         \
    recorded_call.code = (real_call);                                                              \
                                                                                                   \
  return spw_recorder_record (&recorded_call)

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
} SpwTapeCall;

void spw_tape_select (const SpwAnswers *answers);
gboolean spw_tape_play (SpwTapeCall *call);
int spw_tape_record (SpwTapeCall *call);
void spw_tape_drop_missing (gpointer wrappers, gconstpointer functions, gsize size);

/* The body of a wrapper. @real_call is made unless answers are played. @missing is the code for a
 * question that was never asked. The rest is a format and its values, which name the question. */
#define SPW_TAPE_RETURN(part, missing, real_call, outputs, ...)                                    \
  SpwTapeCall tape_call = { part, g_strdup_printf (__VA_ARGS__), outputs, missing };               \
                                                                                                   \
  if (!spw_tape_play (&tape_call))                                                                 \
    tape_call.code = (real_call);                                                                  \
                                                                                                   \
  return spw_tape_record (&tape_call)

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What vendors' libraries and ioctls answered. A capture records it, and a sysroot that has it
 * plays it back in their place. It is only ever data: a return code, and the bytes that a call
 * wrote. Safe from any thread. */

#pragma once

#include <glib.h>

/* The name of the file at the top of a capture. It is a key file with a group for each part that
 * was asked, and a key for each question. */
#define SPW_ANSWERS_FILE "answers.ini"

/* Memory that a call writes to. A list of them ends with a zeroed one. */
typedef struct
{
  gpointer data;
  gsize size;
} SpwOutputBuffer;

/* Immutable, and kept for the life of the program. */
typedef struct _SpwAnswers SpwAnswers;

void spw_answers_start_recording (void);
gboolean spw_answers_are_recorded (void);
void spw_answers_record (const char *part,
                         const char *question,
                         int code,
                         const SpwOutputBuffer *outputs);

/* Returns: (transfer full): the file's text, which is empty if nothing was asked. */
char *spw_answers_finish_recording (void);

/* Returns: (transfer none) (nullable) */
const SpwAnswers *spw_answers_find (const char *sysroot, const char *part);
gboolean spw_answers_play (const SpwAnswers *self,
                           const char *part,
                           const char *question,
                           int *code,
                           const SpwOutputBuffer *outputs);

/* clang-format off */
#define SPW_OUTPUTS(...) ((const SpwOutputBuffer[]){ __VA_ARGS__, { NULL } })
#define SPW_OUTPUT(pointer) { pointer, sizeof *(pointer) }
#define SPW_NO_OUTPUTS (&(const SpwOutputBuffer){ NULL })
/* clang-format on */

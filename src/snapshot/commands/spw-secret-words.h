/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Judges one word: whether it names a secret, and whether it looks like one. */

#pragma once

#include <glib.h>

typedef enum
{
  SPW_NAME_PLAIN,
  SPW_NAME_SECRET,
  SPW_NAME_HEADER, /* of a secret that can have spaces in it */
  SPW_NAME_HASH,   /* of something that looks random and is no secret */
} SpwNameKind;

SpwNameKind spw_word_judge_name (const char *word, gsize length);
gboolean spw_word_is_issued_key (const char *word, gsize length, gboolean is_in_path);
gboolean spw_word_is_random (const char *word, gsize length);

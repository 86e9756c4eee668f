/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What the unit tests share. */

#pragma once

#include <json-glib/json-glib.h>

#include "snapshot/spw-snapshot.h"

#define GIB(n) ((gint64) ((n) * (double) SPW_GIB))
#define MIB(n) ((gint64) ((n) * (double) SPW_MIB))

/* Takes the string that is compared. */
#define assert_text(expression, expected)                                                          \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autofree char *actual_text = (expression);                                                   \
    g_assert_cmpstr (actual_text, ==, expected);                                                   \
  }                                                                                                \
  G_STMT_END

typedef void (*CaptureCheck) (const char *data, gsize length, JsonObject *expected);

void check_corpus (const char *folder, const char *suffix, CaptureCheck check);

/* The path of a folder that goes when it is freed. */
typedef char ScratchFolder;

ScratchFolder *scratch_folder_new (void);
void scratch_folder_free (ScratchFolder *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScratchFolder, scratch_folder_free)

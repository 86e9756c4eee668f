/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Loads a vendor's library. It is never unloaded, since it may have threads of its own. */

#pragma once

#include <gio/gio.h>

#include "probe/drivers/spw-answers.h"

#define SPW_MAX_SYMBOL_NAMES 3

/* A function pointer in a struct, and the names to try for it, best first. */
typedef struct
{
  gsize offset;
  const char *names[SPW_MAX_SYMBOL_NAMES];
} SpwSymbol;

gpointer spw_library_open (const char *sysroot,
                           const char *variable,
                           const char *const *names,
                           GError **error);
void
spw_library_bind (gpointer library, const SpwSymbol *symbols, gsize n_symbols, gpointer functions);
const SpwAnswers *
spw_library_find_answers (const char *sysroot, const char *variable, const char *part);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Completes the entries that a search has found: their options, their shapes and their GPUs. It
 * blocks. */

#pragma once

#include "models/spw-search.h"

typedef struct _SpwEntryReader SpwEntryReader;

/* Returns: (transfer full) */
SpwEntryReader *spw_entry_reader_new (SpwSearch *search, const SpwStorage *storage);
void spw_entry_reader_free (SpwEntryReader *self);
gboolean spw_entry_reader_read (SpwEntryReader *self, SpwCatalogEntry *entry, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwEntryReader, spw_entry_reader_free)

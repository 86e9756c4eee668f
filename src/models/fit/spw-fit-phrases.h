/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A fit in words, for the terminal and the window. */

#pragma once

#include "models/fit/spw-fit-advice.h"

const char *spw_describe_origin (const SpwCatalogEntry *entry);
const char *spw_introduce_way (const SpwFitAdvice *advice, guint index);

/* Each returns: (transfer full) */
char *spw_describe_entry (const SpwCatalogEntry *entry);
char *spw_format_tokens (gint64 tokens);
char *spw_format_fit_context (const SpwFit *fit);
char *spw_format_fit_need (const SpwFit *fit);
char *spw_label_fit (const SpwFit *fit);
char *spw_label_listed_fit (const SpwFit *fit);
char *spw_describe_fit (const SpwFit *fit);
char *spw_describe_fit_parts (const SpwFit *fit);
char *spw_describe_fit_gpu (const SpwFit *fit, guint index);
char *spw_describe_share (const SpwFit *fit, guint index);
char *spw_describe_headroom (const SpwFit *fit, const SpwFitAdvice *advice);
char *spw_describe_way (const SpwWay *way);
GStrv spw_way_spell_options (const SpwWay *way);
GStrv spw_way_spell (const SpwWay *way, const char *host);

/* In spw-fit-notes.c. */
GStrv spw_fit_list_doubts (const SpwFit *fit);
GStrv spw_fit_list_notes (const SpwFit *fit, const SpwFitAdvice *advice);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads an engine's options by a table. Failures are G_IO_ERROR_INVALID_ARGUMENT. */

#pragma once

#include "models/engines/spw-load-options.h"

#define SPW_OPTION_AT(member) offsetof (SpwLoadOptions, member)

/* One option as it was given. */
typedef struct
{
  SpwLoadOptions *options;
  gpointer member; /* the one that its row names */
  const char *key; /* clean */
  const char *value;
} SpwSetting;

/* Stores a value. Returns NULL, or a phrase for what the value should have been. */
typedef const char *(*SpwOptionFunc) (const SpwSetting *setting);

typedef enum
{
  SPW_OPTION_FLAG = 1 << 0,   /* on a command line it takes no value */
  SPW_OPTION_SWITCH = 1 << 1, /* there it may take one */
  SPW_OPTION_RARE = 1 << 2,   /* it goes into the digest */
} SpwOptionFlags;

typedef struct
{
  const char *names[7]; /* without dashes, and the variable's without its prefix */
  SpwOptionFunc set;    /* NULL ends a table */
  gsize offset;
  SpwOptionFlags flags;
} SpwOption;

typedef struct
{
  const SpwOption *options;
  const char *variable_prefix; /* NULL if no variable stands for an option */
  gboolean is_argparse; /* a name may be cut short, and the word after "serve" is the model */
} SpwSyntax;

gboolean spw_syntax_set (const SpwSyntax *self,
                         SpwLoadOptions *options,
                         const char *key,
                         const char *value,
                         GError **error);
gboolean spw_syntax_read_variables (const SpwSyntax *self,
                                    SpwLoadOptions *options,
                                    const char *const *variables,
                                    GError **error);
gboolean spw_syntax_read_arguments (const SpwSyntax *self,
                                    SpwLoadOptions *options,
                                    const char *const *arguments,
                                    GError **error);

/* In spw-option-values.c. All but the first two are a SpwOptionFunc. */
gboolean spw_option_is_any (const char *value, const char *const *words);
gboolean spw_option_parse_number (const char *value, gint64 min, gint64 max, gint64 *count);
const char *spw_option_set_flag (const SpwSetting *setting);
const char *spw_option_set_negation (const SpwSetting *setting);
const char *spw_option_set_number (const SpwSetting *setting);
const char *spw_option_set_count (const SpwSetting *setting);
const char *spw_option_set_text (const SpwSetting *setting);
const char *spw_option_set_float_type (const SpwSetting *setting);
const char *spw_option_set_uncovered (const SpwSetting *setting);

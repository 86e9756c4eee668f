/* SPDX-License-Identifier: GPL-3.0-or-later */

/* An engine is a program that loads a model. Each has one of these, listed in spw-engine.c. */

#pragma once

#include "models/engines/spw-estimate.h"
#include "models/engines/spw-option.h"

struct _SpwEngine
{
  const char *name; /* as in the JSON */
  const char *title;
  const char *program; /* a pattern for the name of its program or module; NULL for a library */
  const SpwSyntax *syntax;
  SpwModelFormat format;
  gboolean reserves; /* it takes a part of the GPU whatever the model, and fills that with cache */

  /* Gives the options their defaults, and sets what spw-estimate.h leaves to it. */
  void (*prepare) (SpwEstimate *estimate);

  /* Adds to the shares, which start at 0. A need that it leaves at 0 becomes their sum. */
  void (*estimate) (SpwEstimate *estimate);

  /* Adds lines to paste, which make the @changes that @estimate has. */
  void (*spell) (const SpwEstimate *estimate, SpwChanges changes, GStrv *lines);

  /* Adds sentences on what it assumes, and on what it would do. */
  void (*add_notes) (const SpwEstimate *estimate, GStrv *notes);
};

extern const SpwEngine spw_llama_cpp_engine;
extern const SpwEngine spw_sglang_engine;
extern const SpwEngine spw_transformers_engine;
extern const SpwEngine spw_vllm_engine;

/* Each returns: (transfer none) */
const SpwEngine *spw_engine_get (const SpwLoadOptions *options);
const SpwEngine *spw_engine_find_by_program (const char *path);

void spw_add_note (GStrv *notes, const char *format, ...) G_GNUC_PRINTF (2, 3);
void spw_spell_option (GString *line, const char *option, gint64 value);

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The options of llama.cpp that bear on its memory. Each is unknown until it is set, and a later
 * setting replaces an earlier one. Flags are 0 or 1. Failures are G_IO_ERROR_INVALID_ARGUMENT. */

#pragma once

#include "base/spw-fields.h"

/* For a number of layers. */
#define SPW_ALL_LAYERS 9999

typedef struct
{
  gint64 context; /* of all slots together */
  gint64 batch;
  gint64 ubatch;
  gint64 slots;
  gint64 is_unified;
  gint64 k_type; /* a tensor type's id */
  gint64 v_type;
  gint64 flash;
  gint64 gpu_layers;
  gint64 cpu_moe;
  gint64 swa_full;
  gint64 offloads_cache;
  gint64 offloads_projector;
  gint64 uses_projector;
  gint64 all_logits;
  gint64 fit;
  gint64 fit_target_mib;
  gint64 fit_context;

  char *model;
  char *projector;
  char *repository;
  char *repository_file;
  char *alias;
  char *models_dir;
  char *models_preset;

  GStrv uncovered; /* the names of options that bear on memory in a way that is not estimated */
  char *uncovered_values; /* a digest of them, with their values */
  GStrv ignored;          /* the names of all other options */
} SpwLoadOptions;

extern const SpwField spw_load_options_fields[];

void spw_load_options_init (SpwLoadOptions *self);
void spw_load_options_copy (SpwLoadOptions *self, const SpwLoadOptions *other);
void spw_load_options_clear (SpwLoadOptions *self);
gboolean
spw_load_options_set (SpwLoadOptions *self, const char *key, const char *value, GError **error);
gboolean spw_load_options_read_variables (SpwLoadOptions *self,
                                          const char *const *variables,
                                          GError **error);
gboolean spw_load_options_read_arguments (SpwLoadOptions *self,
                                          const char *const *arguments,
                                          GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpwLoadOptions, spw_load_options_clear)

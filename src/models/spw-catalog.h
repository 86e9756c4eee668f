/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Models that a machine could load, each with the options that its server would use. */

#pragma once

#include "history/spw-load.h"
#include "models/engines/spw-load-options.h"
#include "models/formats/spw-shape.h"

#define SPW_MAX_MODELS 2000

#define SPW_ORIGIN_FILE "file"
#define SPW_ORIGIN_HUGGING_FACE "hugging-face"
#define SPW_ORIGIN_LLAMA_CPP "llama.cpp"
#define SPW_ORIGIN_LM_STUDIO "lm-studio"
#define SPW_ORIGIN_OLLAMA "ollama"

/* Its texts are clean once the catalog is complete. */
typedef struct
{
  char *name;
  char *origin;
  char *path;           /* nullable */
  char *repository;     /* ORG/REPO; nullable */
  char *problem;        /* a sentence; NULL if it has a shape */
  char *stamp;          /* NULL unless it is GGUF on a disk */
  gint64 projector;     /* the size of one in a file of its own; unknown for none */
  GStrv gpus;           /* the slots that its masks leave, in their order; NULL if it has none */
  char *unclear_mask;   /* the name of one whose meaning is not known; nullable */
  gboolean sees_no_gpu; /* its masks hide them all */
  gboolean has_saved_options; /* in LM Studio */

  SpwShape *shape;
  SpwShape *draft; /* nullable */
  SpwLoadOptions options;
} SpwCatalogEntry;

/* Ref-counted. */
typedef struct
{
  gboolean is_list;   /* else it has one entry, with a shape */
  GPtrArray *entries; /* of SpwCatalogEntry */
  GPtrArray *loads;   /* of SpwLoad */
  GStrv problems;     /* why it may lack some models; nullable */
} SpwCatalog;

/* Each returns: (transfer full) */
SpwCatalogEntry *spw_catalog_entry_new (void);
SpwCatalog *spw_catalog_new (void);
SpwCatalog *spw_catalog_ref (SpwCatalog *self);
SpwCatalog *spw_catalog_from_json (const char *text, GError **error);
char *spw_catalog_to_json (const SpwCatalog *self, const GError *error);

void spw_catalog_entry_free (SpwCatalogEntry *self);
gboolean spw_catalog_entry_is_from (const SpwCatalogEntry *self, const char *origin);
gboolean spw_catalog_entry_is_same (const SpwCatalogEntry *a, const SpwCatalogEntry *b);
void spw_catalog_unref (SpwCatalog *self);
void spw_catalog_add_problem (SpwCatalog *self, const char *sentence);
void spw_catalog_tell_of_cut (SpwCatalog *self);
gboolean spw_catalog_error_is_misuse (const GError *error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwCatalogEntry, spw_catalog_entry_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpwCatalog, spw_catalog_unref)

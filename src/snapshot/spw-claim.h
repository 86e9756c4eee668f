/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Room that a `spillwayctl run` holds for its job, or waits for. A claim has a record for each GPU
 * that it holds, or while it waits for each that it could take. */

#pragma once

#include "base/spw-fields.h"
#include "base/spw-reading.h"

#define SPW_CLAIM_WAITING "waiting"
/* It has chosen, and is checking that nobody else just did. */
#define SPW_CLAIM_STARTING "starting"
#define SPW_CLAIM_RUNNING "running"

#define SPW_MAX_CLAIM_RECORDS 8192

typedef struct
{
  char *id;
  char *parent; /* the claim that it draws on; nullable */
  char *state;
  char *label; /* nullable */
  char *user;
  gint64 uid;
  gint64 pid;
  gint64 since_us; /* on the monotonic clock */
  gint64 n_gpus;   /* that it wants */

  char *gpu;
  gint64 size;
  gint64 taken;
  gint64 held; /* what the job's end would free, which can be more than it claimed */
} SpwClaim;

extern const SpwField spw_claim_fields[];

/* Returns: (transfer full): an empty array of SpwClaim. */
GPtrArray *spw_claims_new (void);

/* Returns: (transfer full) */
GHashTable *spw_claims_index (const GPtrArray *claims);

/* Each returns: (transfer none) */
SpwClaim *spw_claims_add (GPtrArray *claims, const SpwClaim *like);
SpwClaim *spw_claims_find (const GPtrArray *claims, const char *id, const char *gpu);
const SpwClaim *spw_claims_find_by_pid (const GPtrArray *claims, gint64 pid);
const SpwClaim *spw_claims_look_up (GHashTable *index, const char *id, const char *gpu);

void spw_claims_sort (GPtrArray *claims);
gint64 spw_claims_get_owed (const GPtrArray *claims, const char *gpu, const char *outer);
gint64 spw_claims_get_held (const GPtrArray *claims, const char *gpu);
gboolean spw_claim_is (const SpwClaim *self, const char *state);
int spw_claim_compare (const SpwClaim *first, const SpwClaim *second);

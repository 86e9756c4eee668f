/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Where claims are kept, and what a claim's file is. All users can write claims, so only a file's
 * owner and its locks are trusted. docs/dev/queue.md has the format. */

#pragma once

#include <glib.h>
#include <sys/stat.h>

#define SPW_CLAIM_PREFIX "claim-"

/* The folder for all users, and the parent and name of each user's own, which ends in the uid. */
#define SPW_SHARED_CLAIMS "run/spillway-claims"
#define SPW_USER_CLAIMS_PARENT "tmp"
#define SPW_USER_CLAIMS_PREFIX "spillway-claims-"

/* The holder has a write lock on the first for life, and on the second until its job starts. */
#define SPW_CLAIM_ALIVE_BYTE 0
#define SPW_CLAIM_WAITING_BYTE 1

char *spw_claim_folder_get_own_path (const char *sysroot);
int spw_claim_folder_open (const char *path);
int spw_claim_folder_open_claim (int folder_fd, const char *name, struct stat *status);
gboolean spw_claim_fd_is_alive (int fd);

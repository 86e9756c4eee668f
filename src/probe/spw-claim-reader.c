/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-claim-reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/spw-text.h"
#include "probe/spw-claim-folder.h"
#include "probe/spw-file.h"
#include "probe/spw-listing.h"

#define MAX_BYTES 16384
#define MAX_NAMES 65536
#define MAX_TRIES 4

enum
{
  COLUMN_STATE,
  COLUMN_SINCE,
  COLUMN_PID,
  COLUMN_N_GPUS,
  COLUMN_SIZE,
  COLUMN_TAKEN,
  COLUMN_GPU,
  COLUMN_PARENT,
  COLUMN_LABEL,
  COLUMN_HELD, /* optional */
  N_COLUMNS
};

struct _SpwClaimReader
{
  char *shared;
  char *own;
  char *parent;        /* of the users' folders */
  SpwListing users;    /* the other users' folders */
  GHashTable *folders; /* path → SpwListing of the claims that were alive */
  gboolean is_whole;   /* the read in progress has missed nothing */
};

static void
listing_free (gpointer listing)
{
  spw_listing_clear (listing);
  g_free (listing);
}

SpwClaimReader *
spw_claim_reader_new (const char *sysroot)
{
  SpwClaimReader *self = g_new0 (SpwClaimReader, 1);

  self->shared = spw_file_path (sysroot, SPW_SHARED_CLAIMS);
  self->own = spw_claim_folder_get_own_path (sysroot);
  self->parent = spw_file_path (sysroot, SPW_USER_CLAIMS_PARENT);
  self->folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, listing_free);
  return self;
}

void
spw_claim_reader_free (SpwClaimReader *self)
{
  g_free (self->shared);
  g_free (self->own);
  g_free (self->parent);
  spw_listing_clear (&self->users);
  g_hash_table_unref (self->folders);
  g_free (self);
}

/* Whether an open has failed for lack of resources, so that there may have been a claim. */
static gboolean
lacks_resources (void)
{
  return errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EIO;
}

/* Returns @fd, the result of an open. */
static int
check_open (SpwClaimReader *self, int fd)
{
  if (fd < 0 && lacks_resources ())
    self->is_whole = FALSE;

  return fd;
}

/* Reads a claim until it is the same twice, since its holder writes in place. Nullable. */
static char *
read_steady (SpwClaimReader *self, int fd)
{
  char first[MAX_BYTES + 1], second[MAX_BYTES + 1];

  for (guint i = 0; i < MAX_TRIES; i++)
    {
      gssize length = pread (fd, first, sizeof first, 0);

      if (length > MAX_BYTES)
        self->is_whole = FALSE;
      if (length > 0 && pread (fd, second, sizeof second, 0) == length &&
          memcmp (first, second, length) == 0)
        return g_strndup (first, MIN (length, MAX_BYTES));
    }

  return NULL;
}

static gint64
parse_size (const char *cell)
{
  return MIN (spw_parse_count (cell, 10, NULL), SPW_SIZE_MAX);
}

/* Returns the record that it has added; NULL if @line is none. */
static SpwClaim *
add_record (SpwClaimReader *self, const char *line, GPtrArray *claims)
{
  g_auto (GStrv) cells = g_strsplit (line, "\t", N_COLUMNS + 1);
  SpwClaim *claim;

  if (g_strv_length (cells) < COLUMN_HELD || !spw_is_known (parse_size (cells[COLUMN_SIZE])))
    return NULL;

  if (claims->len >= SPW_MAX_CLAIM_RECORDS)
    {
      self->is_whole = FALSE;
      return NULL;
    }

  claim = spw_claims_add (claims, NULL);
  claim->state = spw_text_clean (cells[COLUMN_STATE], SPW_LABEL_MAX);
  claim->since_us = spw_parse_count (cells[COLUMN_SINCE], 10, NULL);
  claim->pid = spw_parse_count (cells[COLUMN_PID], 10, NULL);
  claim->n_gpus = spw_parse_count (cells[COLUMN_N_GPUS], 10, NULL);
  claim->size = parse_size (cells[COLUMN_SIZE]);
  claim->taken = CLAMP (parse_size (cells[COLUMN_TAKEN]), 0, claim->size);
  claim->gpu = spw_text_clean (cells[COLUMN_GPU], SPW_LABEL_MAX);
  if (*cells[COLUMN_PARENT] != '\0')
    claim->parent = spw_text_clean (cells[COLUMN_PARENT], SPW_LABEL_MAX);
  if (*cells[COLUMN_LABEL] != '\0')
    claim->label = spw_text_clean (cells[COLUMN_LABEL], SPW_LABEL_MAX);
  claim->held = cells[COLUMN_HELD] != NULL ? parse_size (cells[COLUMN_HELD]) : claim->taken;
  return claim;
}

static void
read_claim (SpwClaimReader *self, int fd, const char *name, GPtrArray *claims)
{
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;
  struct stat status;

  if (fstat (fd, &status) != 0 || !S_ISREG (status.st_mode) || !spw_claim_fd_is_alive (fd) ||
      (text = read_steady (self, fd)) == NULL)
    return;

  /* The first line is its name, so a hard link under another name is not a second claim. */
  lines = g_strsplit (text, "\n", -1);
  if (g_strcmp0 (lines[0], name) != 0)
    return;

  for (guint i = 1; lines[i] != NULL && *lines[i] != '\0'; i++)
    {
      SpwClaim *claim = add_record (self, lines[i], claims);

      if (claim == NULL)
        continue;

      claim->id = spw_text_clean (name, SPW_LABEL_MAX);
      claim->uid = status.st_uid;
    }
}

/* Whether the claim is worth opening. A claim is locked before it gets its name, so one that is
 * dead stays dead. */
static gboolean
may_be_alive (int folder_fd, const char *name)
{
  struct stat status;
  int fd = spw_claim_folder_open_claim (folder_fd, name, &status);
  gboolean is_alive;

  if (fd < 0)
    return lacks_resources ();

  is_alive = spw_claim_fd_is_alive (fd);
  close (fd);
  return is_alive;
}

static void
read_folder (SpwClaimReader *self, const char *path, GPtrArray *claims)
{
  int folder_fd = check_open (self, spw_claim_folder_open (path));
  SpwListing *listing = g_hash_table_lookup (self->folders, path);

  if (folder_fd < 0)
    return;

  if (listing == NULL)
    {
      listing = g_new0 (SpwListing, 1);
      g_hash_table_insert (self->folders, g_strdup (path), listing);
    }

  spw_listing_update (listing, folder_fd, may_be_alive, MAX_NAMES);
  self->is_whole &= !listing->is_cut;
  for (guint i = 0; i < listing->names->len; i++)
    {
      const char *name = g_ptr_array_index (listing->names, i);
      struct stat status;
      int fd = check_open (self, spw_claim_folder_open_claim (folder_fd, name, &status));

      if (fd < 0)
        continue;

      read_claim (self, fd, name, claims);
      close (fd);
    }

  close (folder_fd);
}

/* Whether this is another user's folder of claims. It must be named after its owner, so each user
 * has one at most. */
static gboolean
is_another_users_folder (int parent_fd, const char *name)
{
  g_autofree char *expected = NULL;
  struct stat status;

  if (!g_str_has_prefix (name, SPW_USER_CLAIMS_PREFIX) ||
      fstatat (parent_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
    return FALSE;

  expected = g_strdup_printf (SPW_USER_CLAIMS_PREFIX "%u", status.st_uid);
  return status.st_uid != geteuid () && g_str_equal (name, expected);
}

/* The paths of all folders that can hold claims. The shared one may have been made while jobs ran.
 */
static GStrv
list_folders (SpwClaimReader *self)
{
  int parent_fd = check_open (self, open (self->parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  GStrv paths = NULL;

  spw_words_add (&paths, self->shared);
  spw_words_add (&paths, self->own);
  if (parent_fd < 0)
    return paths;

  spw_listing_update (&self->users, parent_fd, is_another_users_folder, G_MAXUINT);
  self->is_whole &= !self->users.is_cut;
  close (parent_fd);
  for (guint i = 0; i < self->users.names->len; i++)
    {
      g_autofree char *path = g_build_filename (self->parent, self->users.names->pdata[i], NULL);

      spw_words_add (&paths, path);
    }

  return paths;
}

/* Adds those that are alive, in order and without their users' names. Returns FALSE if some may be
 * missing. A reader's first read is exact; later ones can lag where a folder is crowded. */
gboolean
spw_claim_reader_read (SpwClaimReader *self, GPtrArray *claims)
{
  g_auto (GStrv) folders = NULL;

  self->is_whole = TRUE;
  folders = list_folders (self);
  for (guint i = 0; folders[i] != NULL; i++)
    read_folder (self, folders[i], claims);

  spw_claims_sort (claims);
  return self->is_whole;
}

/* Blocks until the waiter @id has started its job or has gone. */
void
spw_claim_reader_await (SpwClaimReader *self, const char *id)
{
  g_auto (GStrv) folders = list_folders (self);

  for (guint i = 0; folders[i] != NULL; i++)
    {
      struct flock lock = { .l_type = F_RDLCK, .l_start = SPW_CLAIM_WAITING_BYTE, .l_len = 1 };
      int folder_fd = spw_claim_folder_open (folders[i]), fd;
      struct stat status;

      if (folder_fd < 0)
        continue;

      fd = spw_claim_folder_open_claim (folder_fd, id, &status);
      close (folder_fd);
      if (fd < 0)
        continue;

      fcntl (fd, F_OFD_SETLKW, &lock);
      close (fd);
    }
}

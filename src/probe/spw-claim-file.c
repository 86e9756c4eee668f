/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-claim-file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/spw-file.h"
#include "util/spw-lock.h"
#include "util/spw-text.h"
#include "wording/spw-claim-phrases.h"

#define PREFIX "claim-"
#define MAX_BYTES 16384
#define MAX_NAMES 65536
#define MAX_TRIES 4
#define PUBLIC_MODE 0644

/* The holder has a write lock on the first for life, and on the second until its job starts. */
#define ALIVE_BYTE 0
#define WAITING_BYTE 1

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
  N_COLUMNS
};

struct _SpwClaimFile
{
  int folder_fd;
  int fd;
  char *id; /* its name */
  gsize length;
};

static char *
get_folder (const char *sysroot, gboolean is_shared)
{
  g_autofree char *own = g_strdup_printf ("tmp/spillway-claims-%u", geteuid ());

  return spw_file_path (sysroot, is_shared ? "run/spillway-claims" : own);
}

/* Returns a descriptor or -1. Anybody could have put the user's own folder into /tmp first. */
static int
open_folder (const char *sysroot, gboolean is_shared)
{
  g_autofree char *path = get_folder (sysroot, is_shared);
  int fd = open (path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  struct stat status;

  if (fd < 0 || is_shared ||
      (fstat (fd, &status) == 0 && status.st_uid == geteuid () && !(status.st_mode & S_IWOTH)))
    return fd;

  close (fd);
  errno = EPERM;
  return -1;
}

/* Returns a descriptor or -1. It follows no link, and opens no FIFO or device. */
static int
open_claim (int folder_fd, const char *name, struct stat *status)
{
  if (!g_str_has_prefix (name, PREFIX) ||
      fstatat (folder_fd, name, status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG (status->st_mode))
    return -1;

  return openat (folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* Only its owner can open a file to write, and so only its owner can have a write lock on it. */
static gboolean
is_alive (int fd)
{
  struct flock lock = { .l_type = F_RDLCK, .l_start = ALIVE_BYTE, .l_len = 1 };

  return fcntl (fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK;
}

/* Only once, since the claims are read for each sample. */
static void
tell_of_cut (void)
{
  static int has_told;

  if (g_atomic_int_compare_and_exchange (&has_told, FALSE, TRUE))
    g_message ("%s", spw_describe_unread_claims ());
}

/* Its holder writes in place, so it is read until it is the same twice. Nullable. */
static char *
read_steady (int fd)
{
  char first[MAX_BYTES + 1], second[MAX_BYTES + 1];

  for (guint i = 0; i < MAX_TRIES; i++)
    {
      gssize length = pread (fd, first, sizeof first, 0);

      if (length > MAX_BYTES)
        tell_of_cut ();
      if (length > 0 && pread (fd, second, sizeof second, 0) == length &&
          memcmp (first, second, length) == 0)
        return g_strndup (first, MIN (length, MAX_BYTES));
    }

  return NULL;
}

static void
parse_line (const char *line, const SpwClaim *owner, GPtrArray *claims)
{
  g_auto (GStrv) cells = g_strsplit (line, "\t", N_COLUMNS + 1);
  SpwClaim *claim;

  if (g_strv_length (cells) < N_COLUMNS ||
      !spw_is_known (spw_parse_count (cells[COLUMN_SIZE], 10, NULL)))
    return;

  if (claims->len >= SPW_MAX_CLAIM_RECORDS)
    {
      tell_of_cut ();
      return;
    }

  claim = spw_claims_add (claims, owner);
  claim->state = spw_text_clean (cells[COLUMN_STATE], SPW_LABEL_MAX);
  claim->since_us = spw_parse_count (cells[COLUMN_SINCE], 10, NULL);
  claim->pid = spw_parse_count (cells[COLUMN_PID], 10, NULL);
  claim->n_gpus = spw_parse_count (cells[COLUMN_N_GPUS], 10, NULL);
  claim->size = MIN (spw_parse_count (cells[COLUMN_SIZE], 10, NULL), SPW_SIZE_MAX);
  claim->taken = CLAMP (spw_parse_count (cells[COLUMN_TAKEN], 10, NULL), 0, claim->size);
  claim->gpu = spw_text_clean (cells[COLUMN_GPU], SPW_LABEL_MAX);
  claim->parent =
      *cells[COLUMN_PARENT] != '\0' ? spw_text_clean (cells[COLUMN_PARENT], SPW_LABEL_MAX) : NULL;
  claim->label = spw_text_clean (cells[COLUMN_LABEL], SPW_LABEL_MAX);
}

/* Asks the system once for each user. */
static char *
name_user (const GPtrArray *claims, uid_t uid)
{
  struct passwd entry, *found = NULL;
  char buffer[4096];

  for (guint i = claims->len; i > 0; i--)
    if (((SpwClaim *) claims->pdata[i - 1])->uid == uid)
      return g_strdup (((SpwClaim *) claims->pdata[i - 1])->user);

  getpwuid_r (uid, &entry, buffer, sizeof buffer, &found);
  return found != NULL ? spw_text_clean (found->pw_name, SPW_LABEL_MAX)
                       : g_strdup_printf ("%u", uid);
}

static void
read_claim (int fd, const char *name, GPtrArray *claims)
{
  struct stat status = { 0 };
  g_autofree char *text = fstat (fd, &status) == 0 && S_ISREG (status.st_mode) && is_alive (fd)
                              ? read_steady (fd)
                              : NULL;
  g_autofree char *user = NULL, *id = NULL;
  g_auto (GStrv) lines = NULL;

  if (text == NULL)
    return;

  id = spw_text_clean (name, SPW_LABEL_MAX);
  user = name_user (claims, status.st_uid);
  lines = g_strsplit (text, "\n", -1);

  /* The first line is its name, so a hard link under another name is not a second claim. */
  for (guint i = 1; g_strcmp0 (lines[0], name) == 0 && lines[i] != NULL && *lines[i] != '\0'; i++)
    parse_line (lines[i],
                &(SpwClaim){ id, .user = user, .uid = status.st_uid, SPW_UNKNOWN, SPW_UNKNOWN,
                             SPW_UNKNOWN, NULL, SPW_UNKNOWN, SPW_UNKNOWN },
                claims);
}

typedef void (
    *Visit) (int folder_fd, const char *name, int fd, const struct stat *status, gpointer data);

/* Takes @folder_fd, which may be -1. */
static void
visit_folder (int folder_fd, Visit visit, gpointer data)
{
  DIR *folder = folder_fd >= 0 ? fdopendir (folder_fd) : NULL;
  struct dirent *entry;
  struct stat status;

  for (guint i = 0; folder != NULL && (entry = readdir (folder)) != NULL; i++)
    {
      int fd;

      /* Two of the entries are "." and "..". */
      if (i >= MAX_NAMES + 2)
        {
          tell_of_cut ();
          break;
        }

      fd = open_claim (folder_fd, entry->d_name, &status);
      if (fd < 0)
        continue;

      visit (folder_fd, entry->d_name, fd, &status, data);
      close (fd);
    }

  if (folder != NULL)
    closedir (folder);
}

static void
read_cb (int folder_fd, const char *name, int fd, const struct stat *status, gpointer claims)
{
  read_claim (fd, name, claims);
}

/* Adds those that are alive, in order. The shared folder may have been made while jobs ran. */
void
spw_claim_files_read (const char *sysroot, GPtrArray *claims)
{
  visit_folder (open_folder (sysroot, TRUE), read_cb, claims);
  visit_folder (open_folder (sysroot, FALSE), read_cb, claims);
  spw_claims_sort (claims);
}

/* Blocks until the waiter @id has started its job or has gone. */
void
spw_claim_files_await (const char *sysroot, const char *id)
{
  for (gboolean is_shared = FALSE; is_shared <= TRUE; is_shared++)
    {
      struct stat status;
      int folder_fd = open_folder (sysroot, is_shared);
      int fd = folder_fd >= 0 ? open_claim (folder_fd, id, &status) : -1;

      if (fd >= 0)
        {
          fcntl (fd, F_OFD_SETLKW,
                 &(struct flock){ .l_type = F_RDLCK, .l_start = WAITING_BYTE, .l_len = 1 });
          close (fd);
        }
      if (folder_fd >= 0)
        close (folder_fd);
    }
}

/* Removes what killed holders of this user's have left. */
static void
sweep_cb (int folder_fd, const char *name, int fd, const struct stat *status, gpointer data)
{
  if (status->st_uid == geteuid () && !is_alive (fd))
    unlinkat (folder_fd, name, 0);
}

static int
open_folder_to_write (const char *sysroot, char **path)
{
  gboolean is_shared;

  *path = get_folder (sysroot, TRUE);
  is_shared = access (*path, W_OK) == 0;
  if (!is_shared)
    {
      g_free (*path);
      *path = get_folder (sysroot, FALSE);
      g_mkdir_with_parents (*path, 0700);
    }

  visit_folder (open_folder (sysroot, is_shared), sweep_cb, NULL);
  return open_folder (sysroot, is_shared);
}

/* It is locked while nobody else can open it, and only then gets a claim's name. */
static gboolean
create (SpwClaimFile *self, const char *folder)
{
  g_autofree char *draft = g_build_filename (folder, "new-XXXXXX", NULL);
  g_autofree char *uuid = g_uuid_string_random ();

  self->fd = g_mkstemp_full (draft, O_RDWR | O_CLOEXEC, 0600);
  if (self->fd < 0)
    return FALSE;

  spw_lock_take (self->fd, ALIVE_BYTE);
  spw_lock_take (self->fd, WAITING_BYTE);
  fchmod (self->fd, PUBLIC_MODE);
  self->id = g_strconcat (PREFIX, uuid, NULL);
  return renameat (AT_FDCWD, draft, self->folder_fd, self->id) == 0;
}

/* The claim is empty until it is written. */
SpwClaimFile *
spw_claim_file_new (const char *sysroot, GError **error)
{
  g_autofree char *folder = NULL;
  SpwClaimFile *self = g_new (SpwClaimFile, 1);

  *self = (SpwClaimFile){ open_folder_to_write (sysroot, &folder), -1 };
  if (self->folder_fd >= 0 && create (self, folder))
    return self;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s: %s", folder, g_strerror (errno));
  spw_claim_file_free (self);
  return NULL;
}

void
spw_claim_file_free (SpwClaimFile *self)
{
  if (self->id != NULL)
    unlinkat (self->folder_fd, self->id, 0);
  if (self->fd >= 0)
    close (self->fd);
  if (self->folder_fd >= 0)
    close (self->folder_fd);
  g_free (self->id);
  g_free (self);
}

const char *
spw_claim_file_get_id (const SpwClaimFile *self)
{
  return self->id;
}

/* Empty lines cover what is left of a longer text, so that one write changes all of it. */
void
spw_claim_file_write (SpwClaimFile *self, const GPtrArray *records)
{
  g_autoptr (GString) text = g_string_append_c (g_string_new (self->id), '\n');

  for (guint i = 0; i < records->len; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (records, i);

      g_string_append_printf (text,
                              "%s\t%" G_GINT64_FORMAT "\t%d\t%d\t%" G_GINT64_FORMAT
                              "\t%" G_GINT64_FORMAT "\t%s\t%s\t%s\n",
                              claim->state, claim->since_us, (int) claim->pid, (int) claim->n_gpus,
                              claim->size, claim->taken, claim->gpu,
                              claim->parent != NULL ? claim->parent : "", claim->label);
    }

  while (text->len < self->length)
    g_string_append_c (text, '\n');
  self->length = text->len;
  if (pwrite (self->fd, text->str, text->len, 0) < 0)
    g_message ("Cannot write the claim: %s", g_strerror (errno));
  if (records->len > 0 && spw_claim_is (records->pdata[0], SPW_CLAIM_RUNNING))
    spw_lock_release (self->fd, WAITING_BYTE);
}

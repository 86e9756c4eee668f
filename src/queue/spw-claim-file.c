/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "queue/spw-claim-file.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

#include "base/platform/spw-lock.h"
#include "probe/spw-claim-folder.h"
#include "probe/spw-file.h"

/* Every user reads every user's claims. */
#define FILE_MODE 0644
#define FOLDER_MODE 0755

struct _SpwClaimFile
{
  char *sysroot; /* nullable */
  char *id;      /* the file's name */
  char *path;    /* NULL until it is written */
  int fd;
  gsize length;
};

/* @id is NULL for a new claim, or names one to take over. Nothing is written yet. */
SpwClaimFile *
spw_claim_file_new (const char *sysroot, const char *id)
{
  g_autofree char *uuid = g_uuid_string_random ();
  SpwClaimFile *self = g_new0 (SpwClaimFile, 1);

  self->sysroot = g_strdup (sysroot);
  self->id = id != NULL ? g_strdup (id) : g_strconcat (SPW_CLAIM_PREFIX, uuid, NULL);
  self->fd = -1;
  return self;
}

void
spw_claim_file_free (SpwClaimFile *self)
{
  if (self->fd >= 0)
    {
      unlink (self->path);
      close (self->fd);
    }

  g_free (self->sysroot);
  g_free (self->id);
  g_free (self->path);
  g_free (self);
}

const char *
spw_claim_file_get_id (const SpwClaimFile *self)
{
  return self->id;
}

int
spw_claim_file_get_fd (const SpwClaimFile *self)
{
  return self->fd;
}

/* Whether it was written, and readers can no longer find it. */
gboolean
spw_claim_file_is_deleted (const SpwClaimFile *self)
{
  struct stat held, named;

  return self->fd >= 0 &&
         (fstat (self->fd, &held) != 0 || held.st_size == 0 || lstat (self->path, &named) != 0 ||
          held.st_dev != named.st_dev || held.st_ino != named.st_ino);
}

static gboolean
set_error_from_errno (const char *path, GError **error)
{
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (errno), "%s: %s", path,
               g_strerror (errno));
  return FALSE;
}

/* Makes the user's own folder if need be. Anybody could have put it into /tmp first. */
static gboolean
prepare_own_folder (const char *path, GError **error)
{
  g_autofree char *parent = g_path_get_dirname (path);
  struct stat status;

  g_mkdir_with_parents (parent, FOLDER_MODE);
  if ((mkdir (path, FOLDER_MODE) != 0 && errno != EEXIST) || lstat (path, &status) != 0)
    return set_error_from_errno (path, error);

  if (!S_ISDIR (status.st_mode) || status.st_uid != geteuid ())
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                   /* Translators: %s is a path */
                   _ ("%s is not a folder of yours"), path);
      return FALSE;
    }

  return chmod (path, FOLDER_MODE) == 0 || set_error_from_errno (path, error);
}

/* Returns the shared folder where it can be written, or else the user's own. */
static char *
choose_folder (const char *sysroot, GError **error)
{
  g_autofree char *shared = spw_file_path (sysroot, SPW_SHARED_CLAIMS);
  g_autofree char *own = spw_claim_folder_get_own_path (sysroot);
  struct stat status;

  if (lstat (shared, &status) == 0 && S_ISDIR (status.st_mode) && access (shared, W_OK) == 0)
    return g_steal_pointer (&shared);

  return prepare_own_folder (own, error) ? g_steal_pointer (&own) : NULL;
}

/* Removes the claims that this user's killed jobs have left in @folder. */
static void
remove_dead_claims (const char *folder)
{
  g_auto (GStrv) names = spw_file_list (folder, SPW_CLAIM_PREFIX);
  int folder_fd = spw_claim_folder_open (folder);

  if (folder_fd < 0)
    return;

  for (guint i = 0; names[i] != NULL; i++)
    {
      struct stat status;
      int fd = spw_claim_folder_open_claim (folder_fd, names[i], &status);

      if (fd < 0)
        continue;

      if (status.st_uid == geteuid () && !spw_claim_fd_is_alive (fd))
        unlinkat (folder_fd, names[i], 0);
      close (fd);
    }

  close (folder_fd);
}

/* Writes all of the text. A short write sets no errno, so the rest is written to learn the
 * cause. */
static gboolean
write_text (int fd, const GString *text)
{
  for (gsize done = 0; done < text->len;)
    {
      gssize count = pwrite (fd, text->str + done, text->len - done, (off_t) done);

      if (count < 0)
        return FALSE;
      done += count;
    }

  return TRUE;
}

/* Creates the claim's file. It is locked and written while nobody else can open it, and only then
 * gets its name. */
static gboolean
create (SpwClaimFile *self, const GString *text, GError **error)
{
  g_autofree char *folder = choose_folder (self->sysroot, error);
  g_autofree char *draft = NULL, *path = NULL;
  int fd;

  if (folder == NULL)
    return FALSE;

  remove_dead_claims (folder);
  draft = g_build_filename (folder, "new-XXXXXX", NULL);
  path = g_build_filename (folder, self->id, NULL);
  fd = g_mkstemp_full (draft, O_RDWR | O_CLOEXEC, 0600);
  if (fd < 0)
    return set_error_from_errno (folder, error);

  spw_lock_take (fd, SPW_CLAIM_ALIVE_BYTE);
  spw_lock_take (fd, SPW_CLAIM_WAITING_BYTE);
  if (!write_text (fd, text) || fchmod (fd, FILE_MODE) != 0 || rename (draft, path) != 0)
    {
      set_error_from_errno (folder, error);
      unlink (draft);
      close (fd);
      return FALSE;
    }

  if (self->fd >= 0)
    close (self->fd);
  self->fd = fd;
  g_free (self->path);
  self->path = g_steal_pointer (&path);
  return TRUE;
}

/* Formats the file's new text. Empty lines cover what is left of a longer one, so that one write
 * changes all of it. */
static GString *
format_records (const SpwClaimFile *self, const GPtrArray *records)
{
  GString *text = g_string_append_c (g_string_new (self->id), '\n');

  for (guint i = 0; i < records->len; i++)
    {
      const SpwClaim *claim = g_ptr_array_index (records, i);

      g_string_append_printf (text,
                              "%s\t%" G_GINT64_FORMAT "\t%d\t%d\t%" G_GINT64_FORMAT
                              "\t%" G_GINT64_FORMAT "\t%s\t%s\t%s\t%" G_GINT64_FORMAT "\n",
                              claim->state, claim->since_us, (int) claim->pid, (int) claim->n_gpus,
                              claim->size, claim->taken, claim->gpu,
                              claim->parent != NULL ? claim->parent : "", claim->label,
                              claim->held);
    }

  while (text->len < self->length)
    g_string_append_c (text, '\n');

  return text;
}

/* Creates the file if it is not there, or no longer. */
gboolean
spw_claim_file_write (SpwClaimFile *self, const GPtrArray *records, GError **error)
{
  g_autoptr (GString) text = format_records (self, records);

  self->length = text->len;
  if (self->fd < 0 || spw_claim_file_is_deleted (self))
    {
      if (!create (self, text, error))
        return FALSE;
    }
  else if (!write_text (self->fd, text))
    return set_error_from_errno (self->path, error);

  if (records->len > 0 && spw_claim_is (records->pdata[0], SPW_CLAIM_RUNNING))
    spw_lock_release (self->fd, SPW_CLAIM_WAITING_BYTE);

  return TRUE;
}

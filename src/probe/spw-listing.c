/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Time stamps are coarse, so a second change this soon after a first may leave the same one. */
#define COARSE_US (2 * G_TIME_SPAN_SECOND)

/* About a hundred times what an entry costs, which bounds the share of a core. */
#define PAUSE_PER_ENTRY_US 200

/* Returns how many entries it has looked at. */
static guint
read_names (SpwListing *self, DIR *folder, SpwListingFilter filter, guint max_entries)
{
  const struct dirent *entry;
  guint count = 0;

  while (!self->is_cut && (entry = readdir (folder)) != NULL)
    {
      if (g_str_equal (entry->d_name, ".") || g_str_equal (entry->d_name, ".."))
        continue;

      self->is_cut = count++ == max_entries;
      if (!self->is_cut && filter (dirfd (folder), entry->d_name))
        g_ptr_array_add (self->names, g_strdup (entry->d_name));
    }

  return count;
}

/* @folder_fd must be newly opened, and stays open. */
void
spw_listing_update (SpwListing *self, int folder_fd, SpwListingFilter filter, guint max_entries)
{
  struct stat status = { 0 };
  gint64 changed_us;
  DIR *folder;

  fstat (folder_fd, &status);
  changed_us = status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
  if (self->names != NULL &&
      (changed_us == self->changed_us || g_get_monotonic_time () < self->due_us))
    return;

  spw_listing_clear (self);
  self->names = g_ptr_array_new_with_free_func (g_free);
  folder = fdopendir (fcntl (folder_fd, F_DUPFD_CLOEXEC, 0));
  self->is_cut = folder == NULL;
  if (folder == NULL)
    return;

  if (g_get_real_time () - changed_us > COARSE_US)
    self->changed_us = changed_us;
  self->due_us = g_get_monotonic_time ();
  self->due_us += (gint64) read_names (self, folder, filter, max_entries) * PAUSE_PER_ENTRY_US;
  closedir (folder);
}

void
spw_listing_clear (SpwListing *self)
{
  g_clear_pointer (&self->names, g_ptr_array_unref);
  *self = (SpwListing){ NULL };
}

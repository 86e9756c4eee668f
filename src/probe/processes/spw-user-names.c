/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/processes/spw-user-names.h"

#include <pwd.h>

#include "base/spw-text.h"

SpwUserNames *
spw_user_names_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, g_free);
}

/* Returns the clean name, or the number of a user who has none. It can block. */
const char *
spw_user_names_find (SpwUserNames *self, uid_t uid)
{
  char *name = g_hash_table_lookup (self, GUINT_TO_POINTER (uid));
  struct passwd entry, *found = NULL;
  char buffer[4096];

  if (name != NULL)
    return name;

  getpwuid_r (uid, &entry, buffer, sizeof buffer, &found);
  name =
      found != NULL ? spw_text_clean (found->pw_name, SPW_LABEL_MAX) : g_strdup_printf ("%u", uid);
  g_hash_table_insert (self, GUINT_TO_POINTER (uid), name);
  return name;
}

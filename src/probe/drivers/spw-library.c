/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/drivers/spw-library.h"

#include <dlfcn.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean
others_can_change (const char *path)
{
  struct stat status;

  if (stat (path, &status) != 0 || (status.st_uid != 0 && status.st_uid != geteuid ()))
    return TRUE;
  if (!S_ISDIR (status.st_mode))
    return (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;

  /* In a sticky folder such as /tmp, nobody can replace another's file. */
  return !(status.st_mode & S_ISVTX) &&
         (status.st_mode & S_IWOTH ||
          (status.st_mode & S_IWGRP && status.st_gid != 0 && status.st_gid != getegid ()));
}

/* Whoever can write to a library, or to a folder above it, can run code as the user. */
static gboolean
check_trusted (const char *library, GError **error)
{
  g_autofree char *path = g_strdup (library);

  while (!others_can_change (path))
    {
      char *slash = strrchr (path, '/');

      if (slash == path)
        return TRUE;
      *slash = '\0';
    }

  g_set_error (
      error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
      /* Translators: two paths */
      _ ("%s was not loaded because other users can write to %s; take that permission away"),
      library, path);

  return FALSE;
}

/* Fails with G_IO_ERROR_NOT_FOUND if it is simply not there. */
static gpointer
open_one (const char *name, GError **error)
{
  gboolean is_path = strchr (name, '/') != NULL;
  g_autofree char *path = is_path ? realpath (name, NULL) : g_strdup (name);
  gpointer library;
  const char *reason;

  if (path != NULL && is_path && !check_trusted (path, error))
    return NULL;

  library = path != NULL ? dlopen (path, RTLD_LAZY | RTLD_LOCAL) : NULL;
  if (library != NULL)
    return library;

  /* The loader's message begins with the name of what failed, which may be a dependency. */
  reason = path != NULL ? dlerror () : NULL;
  if (reason == NULL || (!is_path && g_str_has_prefix (reason, name)))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("%s was not found"), name);
  else
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, reason);

  return NULL;
}

/* Tries @names in turn. Under a sysroot it loads only what @variable names, and elsewhere it
 * ignores that. Fails with G_IO_ERROR_NOT_FOUND if no library is installed. */
gpointer
spw_library_open (const char *sysroot,
                  const char *variable,
                  const char *const *names,
                  GError **error)
{
  const char *stand_in[] = { g_getenv (variable), NULL };
  g_autoptr (GError) failure = NULL;

  if (sysroot != NULL && (stand_in[0] == NULL || *stand_in[0] == '\0'))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   /* Translators: %s is the name of an environment variable */
                   _ ("under a sysroot, only %s can name the library"), variable);
      return NULL;
    }

  for (const char *const *name = sysroot != NULL ? stand_in : names; *name != NULL; name++)
    {
      g_autoptr (GError) attempt = NULL;
      gpointer library = open_one (*name, &attempt);

      if (library != NULL)
        return library;

      if (failure == NULL ||
          (failure->code == G_IO_ERROR_NOT_FOUND && attempt->code != G_IO_ERROR_NOT_FOUND))
        {
          g_clear_error (&failure);
          failure = g_steal_pointer (&attempt);
        }
    }

  g_propagate_error (error, g_steal_pointer (&failure));

  return NULL;
}

/* Fills in @functions. One that the library has under none of its names is NULL. */
void
spw_library_bind (gpointer library, const SpwSymbol *symbols, gsize n_symbols, gpointer functions)
{
  for (gsize i = 0; i < n_symbols; i++)
    {
      gpointer function = NULL;

      for (gsize j = 0; function == NULL && j < SPW_MAX_SYMBOL_NAMES && symbols[i].names[j] != NULL;
           j++)
        function = dlsym (library, symbols[i].names[j]);
      memcpy (G_STRUCT_MEMBER_P (functions, symbols[i].offset), &function, sizeof function);
    }
}

/* What a capture has recorded in place of the library, unless @variable names one. Nullable. */
const SpwAnswers *
spw_library_find_answers (const char *sysroot, const char *variable, const char *part)
{
  const char *stand_in = sysroot != NULL ? g_getenv (variable) : NULL;

  return stand_in == NULL || *stand_in == '\0' ? spw_answers_find (sysroot, part) : NULL;
}

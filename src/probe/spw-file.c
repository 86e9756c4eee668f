/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/spw-text.h"
#include "probe/spw-fd-cache.h"
#include "probe/spw-read-log.h"

#define LINE_SIZE 256
#define TEXT_SIZE 16384

/* @sysroot is NULL for the real machine. */
char *
spw_file_path (const char *sysroot, const char *path)
{
  return g_build_filename (sysroot != NULL ? sysroot : "/", path, NULL);
}

static gboolean
join (char path[PATH_MAX], const char *dir, const char *name)
{
  errno = ENOENT;
  if (dir == NULL || strlen (dir) + strlen (name) + 2 > PATH_MAX)
    return FALSE;

  g_stpcpy (g_stpcpy (g_stpcpy (path, dir), "/"), name);
  return TRUE;
}

gboolean
spw_file_exists (const char *dir, const char *name)
{
  char path[PATH_MAX];

  if (!join (path, dir, name) || access (path, F_OK) != 0)
    return FALSE;

  spw_read_log_note (dir, name, NULL, 0);
  return TRUE;
}

/* The path without links in it, or NULL. */
char *
spw_file_resolve (const char *path)
{
  spw_read_log_note (path, NULL, NULL, 0);
  return realpath (path, NULL);
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strverscmp (*(const char *const *) a, *(const char *const *) b);
}

/* The names in @dir that begin with @prefix, "temp2" before "temp10". Never NULL. */
GStrv
spw_file_list (const char *dir, const char *prefix)
{
  g_autoptr (GDir) listing = dir != NULL ? g_dir_open (dir, 0, NULL) : NULL;
  GPtrArray *names = g_ptr_array_new ();
  const char *name;

  while (listing != NULL && (name = g_dir_read_name (listing)) != NULL)
    if (g_str_has_prefix (name, prefix))
      {
        spw_read_log_note (dir, name, NULL, 0);
        g_ptr_array_add (names, g_strdup (name));
      }

  if (listing != NULL)
    spw_read_log_note (dir, NULL, NULL, 0);
  g_ptr_array_sort (names, compare_names);
  g_ptr_array_add (names, NULL);

  return (GStrv) g_ptr_array_free (names, FALSE);
}

/* The last component of a link's target, or NULL. */
char *
spw_file_read_link_name (const char *dir, const char *name)
{
  char path[PATH_MAX];
  g_autofree char *target = join (path, dir, name) ? g_file_read_link (path, NULL) : NULL;

  if (target == NULL)
    return NULL;

  spw_read_log_note (dir, name, NULL, 0);
  return g_path_get_basename (target);
}

/* Keeps errno. */
static void
log_failure (const char *dir, const char *name)
{
  int code = errno;

  if (!g_log_writer_default_would_drop (G_LOG_LEVEL_DEBUG, G_LOG_DOMAIN))
    g_debug ("Cannot read %s/%s: %s", dir, name, g_strerror (code));
  errno = code;
}

/* One read(), which is how sysfs and small /proc files stay consistent. Ends @buffer with a NUL
 * and returns the length, or -1 with errno set. */
gssize
spw_file_read (const char *dir, const char *name, char *buffer, gsize size)
{
  char path[PATH_MAX];
  gssize length = join (path, dir, name) ? spw_fd_cache_read (path, buffer, size - 1) : -1;

  buffer[MAX (length, 0)] = '\0';
  if (length >= 0)
    spw_read_log_note (dir, name, buffer, length);
  else if (dir != NULL)
    log_failure (dir, name);

  return length;
}

char *
spw_file_read_text (const char *dir, const char *name)
{
  char buffer[TEXT_SIZE];

  return spw_file_read (dir, name, buffer, sizeof buffer) > 0 ? g_strdup (buffer) : NULL;
}

static const char *
read_line (const char *dir, const char *name, char buffer[LINE_SIZE])
{
  spw_file_read (dir, name, buffer, LINE_SIZE);

  return g_strstrip (buffer);
}

/* Clean text without blanks around it; NULL if there is none. */
char *
spw_file_read_line (const char *dir, const char *name)
{
  char buffer[LINE_SIZE];
  const char *line = read_line (dir, name, buffer);

  return *line != '\0' ? spw_text_clean (line, LINE_SIZE) : NULL;
}

gboolean
spw_file_says (const char *dir, const char *name, const char *word)
{
  char buffer[LINE_SIZE];

  return g_str_equal (read_line (dir, name, buffer), word);
}

static gint64
parse_whole (const char *text, guint base)
{
  const char *end;
  gint64 value = spw_parse_count (text, base, &end);

  return *end == '\0' && value <= SPW_SIZE_MAX ? value : SPW_UNKNOWN;
}

gint64
spw_file_read_count (const char *dir, const char *name)
{
  char buffer[LINE_SIZE];

  return parse_whole (read_line (dir, name, buffer), 10);
}

gint64
spw_file_read_hex (const char *dir, const char *name)
{
  char buffer[LINE_SIZE];

  return parse_whole (read_line (dir, name, buffer), 16);
}

/* A signed integer over @divisor; unknown outside the range that a sane sensor gives. */
double
spw_file_read_scaled (const char *dir, const char *name, double divisor, double min, double max)
{
  char buffer[LINE_SIZE];
  gint64 raw;
  double value;

  if (!g_ascii_string_to_signed (read_line (dir, name, buffer), 10, G_MININT64, G_MAXINT64, &raw,
                                 NULL))
    return NAN;
  value = (double) raw / divisor;

  return value >= min && value <= max ? value : NAN;
}

/* Parses the unsigned number that @text begins with, after any blanks. @text and @end may be NULL.
 */
gint64
spw_parse_count (const char *text, guint base, const char **end)
{
  const char *start = text != NULL ? text + strspn (text, " \t") : "";
  gboolean has_digit = base == 16 ? g_ascii_isxdigit (*start) : g_ascii_isdigit (*start);
  char *stop = (char *) start;
  guint64 value = has_digit ? g_ascii_strtoull (start, &stop, base) : G_MAXUINT64;

  if (end != NULL)
    *end = stop;

  return value <= G_MAXINT64 ? (gint64) value : SPW_UNKNOWN;
}

/* What follows @key, which includes its separator, on the first line that begins with it. */
const char *
spw_find_value (const char *text, const char *key)
{
  gsize length = strlen (key);

  while (text != NULL && strncmp (text, key, length) != 0)
    {
      text = strchr (text, '\n');
      text = text != NULL ? text + 1 : NULL;
    }

  return text != NULL ? text + length : NULL;
}

gint64
spw_find_count (const char *text, const char *key)
{
  const char *end;
  gint64 value = spw_parse_count (spw_find_value (text, key), 10, &end);

  return *end == '\0' || g_ascii_isspace (*end) ? value : SPW_UNKNOWN;
}

/* 1 for "card1" and "card"; unknown for "card1-DP-1". */
gint64
spw_name_get_number (const char *name, const char *prefix)
{
  return g_str_has_prefix (name, prefix) ? parse_whole (name + strlen (prefix), 10) : SPW_UNKNOWN;
}

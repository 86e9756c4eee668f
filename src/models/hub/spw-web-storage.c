/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/hub/spw-web-storage.h"

#include <glib/gi18n.h>

#include "base/spw-reading.h"

/* While a file is read straight on, each range is twice as long as the one before. */
#define MIN_RANGE (64 * SPW_KIB)
#define MAX_RANGE SPW_MIB

/* The keys of a GGUF header are read again, and stand in its first range and its last few. */
#define MAX_KEPT 6

typedef struct
{
  gint64 start;
  GBytes *bytes;
} Range;

typedef struct
{
  GUri *uri; /* after the first request, where that was redirected to */
  GArray *ranges;
} File;

static void
range_clear (gpointer range)
{
  g_bytes_unref (((Range *) range)->bytes);
}

static gint64
get_end (const Range *range)
{
  return range->start + (gint64) g_bytes_get_size (range->bytes);
}

/* Returns the size of the whole file, or unknown if @reply is not the range from @start. A file
 * that is no longer than the range may come whole. */
static gint64
read_size (const SpwWebReply *reply, gint64 start)
{
  guint status = soup_message_get_status (reply->message);
  goffset first, last, size;

  if (status == SOUP_STATUS_REQUESTED_RANGE_NOT_SATISFIABLE && start == 0)
    return 0;
  if (reply->body == NULL)
    return SPW_UNKNOWN;
  if (status == SOUP_STATUS_OK && start == 0)
    return (gint64) g_bytes_get_size (reply->body);
  if (status != SOUP_STATUS_PARTIAL_CONTENT ||
      !soup_message_headers_get_content_range (soup_message_get_response_headers (reply->message),
                                               &first, &last, &size))
    return SPW_UNKNOWN;

  return first == start && size <= SPW_SIZE_MAX ? size : SPW_UNKNOWN;
}

static void
fetch (SpwStream *stream, gint64 start, gint64 length)
{
  const SpwWebStorage *storage = (const SpwWebStorage *) stream->storage;
  File *file = stream->handle;
  g_auto (SpwWebReply) reply = { NULL };
  g_autoptr (GError) error = NULL;
  gint64 size;

  if (!spw_web_client_get (storage->client, file->uri, &(SoupRange){ start, start + length - 1 },
                           &reply, &error))
    {
      spw_stream_fail_with (stream, error->code, error->message);
      return;
    }

  /* A short range would cost a request for every few bytes. */
  size = read_size (&reply, start);
  if (!spw_is_known (size) ||
      (size > 0 && (gint64) g_bytes_get_size (reply.body) < MIN (length, size - start)))
    spw_stream_fail_with (
        stream, G_IO_ERROR_NOT_SUPPORTED,
        _ ("the server ignores ranges, so the whole file would have to be downloaded"));
  if (stream->failure != NULL || size == 0)
    return;

  stream->size = size;
  g_uri_unref (file->uri);
  file->uri = g_steal_pointer (&reply.uri);
  if (file->ranges->len == MAX_KEPT)
    g_array_remove_index (file->ranges, 1);
  g_array_append_vals (file->ranges, &(Range){ start, g_steal_pointer (&reply.body) }, 1);
}

static void
web_open (SpwStream *stream)
{
  const SpwWebStorage *storage = (const SpwWebStorage *) stream->storage;
  gboolean is_ours = g_str_has_prefix (stream->path, storage->origin) &&
                     stream->path[strlen (storage->origin)] == '/';
  g_autofree char *path =
      g_uri_escape_string (is_ours ? stream->path + strlen (storage->origin) : "", "/", FALSE);
  g_autofree char *url = g_strconcat (storage->origin, path, storage->query != NULL ? "?" : NULL,
                                      storage->query, NULL);
  File *file = g_new (File, 1);

  *file = (File){ spw_uri_parse_web (NULL, url), g_array_new (FALSE, FALSE, sizeof (Range)) };
  g_array_set_clear_func (file->ranges, range_clear);
  stream->handle = file;
  if (!is_ours || file->uri == NULL)
    spw_stream_fail_with (stream, G_IO_ERROR_NOT_FOUND, _ ("it is not on the server"));
  else if (g_str_has_suffix (stream->path, "/"))
    spw_stream_fail_with (stream, G_IO_ERROR_IS_DIRECTORY, _ ("it is a folder, and not a file"));
  else
    fetch (stream, 0, MIN_RANGE);
}

/* Nullable. */
static const Range *
find_range (const File *file, gint64 offset)
{
  for (guint i = 0; i < file->ranges->len; i++)
    {
      const Range *range = &g_array_index (file->ranges, Range, i);

      if (range->start <= offset && offset < get_end (range))
        return range;
    }

  return NULL;
}

static gint64
choose_length (const File *file, gint64 offset)
{
  const Range *last = &g_array_index (file->ranges, Range, file->ranges->len - 1);
  gboolean goes_on = offset >= get_end (last) && offset < get_end (last) + MIN_RANGE;

  return goes_on ? CLAMP (2 * (get_end (last) - last->start), MIN_RANGE, MAX_RANGE) : MIN_RANGE;
}

static gsize
web_read (SpwStream *stream, gint64 offset, guint8 *bytes, gsize length)
{
  File *file = stream->handle;
  const Range *range;

  if (offset < stream->size && find_range (file, offset) == NULL)
    fetch (stream, offset, choose_length (file, offset));

  range = find_range (file, offset);
  if (range == NULL)
    return 0;

  length = MIN ((gint64) length, get_end (range) - offset);
  memcpy (bytes, (const guint8 *) g_bytes_get_data (range->bytes, NULL) + (offset - range->start),
          length);
  return length;
}

static void
web_close (SpwStream *stream)
{
  File *file = stream->handle;

  g_clear_pointer (&file->uri, g_uri_unref);
  g_array_unref (file->ranges);
  g_free (file);
}

/* For the server of @uri. Its query may be a signature, and so is kept out of the paths. */
SpwWebStorage *
spw_web_storage_new (SpwWebClient *client, GUri *uri)
{
  SpwWebStorage *self = g_new0 (SpwWebStorage, 1);
  int usual_port = g_str_equal (g_uri_get_scheme (uri), "https") ? 443 : 80;

  self->parent =
      (SpwStorage){ .open = web_open,
                    .read = web_read,
                    .close = web_close,
                    .lists = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };
  self->client = client;
  self->origin =
      g_uri_join (G_URI_FLAGS_NONE, g_uri_get_scheme (uri), NULL, g_uri_get_host (uri),
                  g_uri_get_port (uri) != usual_port ? g_uri_get_port (uri) : -1, "", NULL, NULL);
  self->query = g_strdup (g_uri_get_query (uri));
  return self;
}

void
spw_web_storage_free (SpwWebStorage *self)
{
  g_hash_table_unref (self->parent.lists);
  g_free (self->origin);
  g_free (self->query);
  g_free (self);
}

/* @uri is on the storage's server. */
char *
spw_web_storage_get_path (const SpwWebStorage *self, GUri *uri)
{
  g_autofree char *path = g_uri_unescape_string (g_uri_get_path (uri), NULL);

  return g_strconcat (self->origin, path != NULL ? path : "/", NULL);
}

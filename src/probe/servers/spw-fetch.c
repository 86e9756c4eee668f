/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/servers/spw-fetch.h"

#include <glib/gi18n.h>

#define CHUNK_BYTES 16384
#define MAX_INFORMATIONAL 8

typedef struct
{
  SoupMessage *message;
  GInputStream *stream;
  GByteArray *body;
  GCancellable *deadline;
  gsize max_bytes;
  guint timer_id;
  guint n_informational;
} Call;

static void
call_free (gpointer data)
{
  Call *call = data;

  g_clear_handle_id (&call->timer_id, g_source_remove);

  /* Closing would otherwise read the rest of the reply, and block. */
  g_cancellable_cancel (call->deadline);
  if (call->stream != NULL)
    g_input_stream_close_async (call->stream, G_PRIORITY_DEFAULT, call->deadline, NULL, NULL);

  g_clear_object (&call->stream);
  g_signal_handlers_disconnect_by_data (call->message, call);
  g_clear_object (&call->message);
  g_object_unref (call->deadline);
  g_clear_pointer (&call->body, g_byte_array_unref);
  g_free (call);
}

static void
deadline_cb (gpointer data)
{
  Call *call = data;

  call->timer_id = 0;
  g_cancellable_cancel (call->deadline);
}

/* libsoup reads these without returning to the main loop, so no timer can end a stream of them. */
static void
informational_cb (Call *call)
{
  if (++call->n_informational > MAX_INFORMATIONAL)
    g_cancellable_cancel (call->deadline);
}

static void
fail (GTask *task, const GError *error)
{
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                             _ ("It does not answer in time"));
  else if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED) ||
           g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED,
                             _ ("Nothing listens there"));
  else
    g_task_return_error (task, g_error_copy (error));
}

static void
read_cb (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Call *call = g_task_get_task_data (task);
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) chunk = g_input_stream_read_bytes_finish (call->stream, result, &error);

  if (chunk == NULL)
    fail (task, error);
  else if (g_bytes_get_size (chunk) == 0)
    g_task_return_pointer (task, g_byte_array_free_to_bytes (g_steal_pointer (&call->body)),
                           (GDestroyNotify) g_bytes_unref);
  else if (call->body->len + g_bytes_get_size (chunk) > call->max_bytes)
    g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                             _ ("Its reply is too large"));
  else
    {
      g_byte_array_append (call->body, g_bytes_get_data (chunk, NULL), g_bytes_get_size (chunk));
      g_input_stream_read_bytes_async (call->stream, CHUNK_BYTES, G_PRIORITY_DEFAULT,
                                       call->deadline, read_cb, g_object_ref (task));
    }
}

static void
sent_cb (GObject *session, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Call *call = g_task_get_task_data (task);
  g_autoptr (GError) error = NULL;

  call->stream = soup_session_send_finish (SOUP_SESSION (session), result, &error);
  if (call->stream == NULL)
    fail (task, error);
  else
    g_input_stream_read_bytes_async (call->stream, CHUNK_BYTES, G_PRIORITY_DEFAULT, call->deadline,
                                     read_cb, g_object_ref (task));
}

/* @deadline_us is on the monotonic clock. */
void
spw_fetch_async (SoupSession *session,
                 SoupMessage *message,
                 gsize max_bytes,
                 gint64 deadline_us,
                 GAsyncReadyCallback callback,
                 gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, callback, user_data);
  Call *call = g_new0 (Call, 1);

  *call = (Call){ .message = g_object_ref (message),
                  .body = g_byte_array_new (),
                  .deadline = g_cancellable_new (),
                  .max_bytes = max_bytes };
  g_task_set_source_tag (task, spw_fetch_async);
  g_task_set_task_data (task, call, call_free);

  call->timer_id =
      g_timeout_add_once (MAX (deadline_us - g_get_monotonic_time (), 0) / 1000, deadline_cb, call);
  g_signal_connect_swapped (message, "got-informational", G_CALLBACK (informational_cb), call);
  soup_session_send_async (session, message, G_PRIORITY_DEFAULT, call->deadline, sent_cb,
                           g_object_ref (task));
}

/* Returns the body, whatever the status. A failure is a sentence that lacks its full stop. */
GBytes *
spw_fetch_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

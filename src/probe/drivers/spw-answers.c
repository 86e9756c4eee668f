/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-answers.h"

#include <glib/gstdio.h>

#include "probe/spw-file.h"

#define MAX_FILE_BYTES (16 * SPW_MIB)

struct _SpwAnswers
{
  GKeyFile *file;
};

static GMutex lock;
static GKeyFile *recording;
static GHashTable *by_sysroot; /* → SpwAnswers */

void
spw_answers_start_recording (void)
{
  g_atomic_pointer_set (&recording, g_key_file_new ());
}

gboolean
spw_answers_are_recorded (void)
{
  return g_atomic_pointer_get (&recording) != NULL;
}

/* Buffers are mostly padding, so the zeros at the end are left out. */
static char *
encode (const SpwOutputBuffer *output)
{
  gsize size = output->size;

  while (size > 0 && ((const guchar *) output->data)[size - 1] == 0)
    size--;

  return g_base64_encode (output->data, size);
}

/* The value is the code, then each output in Base64, separated by commas. The last answer to a
 * question stands. */
void
spw_answers_record (const char *part,
                    const char *question,
                    int code,
                    const SpwOutputBuffer *outputs)
{
  g_autoptr (GMutexLocker) locker = spw_answers_are_recorded () ? g_mutex_locker_new (&lock) : NULL;
  g_autoptr (GString) value = NULL;

  if (locker == NULL || recording == NULL)
    return;

  value = g_string_new (NULL);
  g_string_printf (value, "%d", code);
  for (; outputs->data != NULL; outputs++)
    {
      g_autofree char *text = encode (outputs);

      g_string_append_printf (value, ",%s", text);
    }

  g_key_file_set_value (recording, part, question, value->str);
}

char *
spw_answers_finish_recording (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (GKeyFile) file = g_atomic_pointer_exchange (&recording, NULL);

  return g_key_file_to_data (file, NULL, NULL);
}

/* A file that cannot be read answers nothing. */
static SpwAnswers *
load (const char *sysroot)
{
  g_autofree char *path = spw_file_path (sysroot, SPW_ANSWERS_FILE);
  SpwAnswers *self = g_new0 (SpwAnswers, 1);
  g_autoptr (GError) error = NULL;
  GStatBuf status;

  self->file = g_key_file_new ();
  if (g_stat (path, &status) == 0 && S_ISREG (status.st_mode) && status.st_size <= MAX_FILE_BYTES &&
      !g_key_file_load_from_file (self->file, path, G_KEY_FILE_NONE, &error))
    g_debug ("Cannot read %s: %s", path, error->message);

  return self;
}

/* The answers in @sysroot, if it has any of @part's. The real machine, which is NULL, has none. */
const SpwAnswers *
spw_answers_find (const char *sysroot, const char *part)
{
  g_autoptr (GMutexLocker) locker = sysroot != NULL ? g_mutex_locker_new (&lock) : NULL;
  SpwAnswers *self;

  if (sysroot == NULL)
    return NULL;

  if (by_sysroot == NULL)
    by_sysroot = g_hash_table_new (g_str_hash, g_str_equal);
  if ((self = g_hash_table_lookup (by_sysroot, sysroot)) == NULL)
    g_hash_table_insert (by_sysroot, g_strdup (sysroot), self = load (sysroot));

  return g_key_file_has_group (self->file, part) ? self : NULL;
}

/* Never writes more than the caller has room for, whatever the file holds. */
static void
decode (const char *text, const SpwOutputBuffer *output)
{
  gsize size = 0;
  g_autofree guchar *bytes = g_base64_decode (text, &size);

  memset (output->data, 0, output->size);
  if (size > 0)
    memcpy (output->data, bytes, MIN (size, output->size));
}

/* Returns FALSE, and changes nothing, if the question was never asked. */
gboolean
spw_answers_play (const SpwAnswers *self,
                  const char *part,
                  const char *question,
                  int *code,
                  const SpwOutputBuffer *outputs)
{
  g_autofree char *value = g_key_file_get_value (self->file, part, question, NULL);
  g_auto (GStrv) fields = g_strsplit (value != NULL ? value : "", ",", 8);
  gint64 number;

  if (fields[0] == NULL ||
      !g_ascii_string_to_signed (g_strstrip (fields[0]), 10, G_MININT, G_MAXINT, &number, NULL))
    return FALSE;

  *code = (int) number;
  for (guint i = 0; outputs[i].data != NULL && fields[i + 1] != NULL; i++)
    decode (fields[i + 1], &outputs[i]);

  return TRUE;
}

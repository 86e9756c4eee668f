/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-model-format.h"

#include <glib/gi18n.h>

/* The first bytes of a file, with a terminator. */
typedef char Start[32];

static void
read_start (SpwStream *stream, Start start)
{
  memset (start, 0, sizeof (Start));
  stream->position = 0;
  spw_stream_read (stream, start, MIN ((gint64) sizeof (Start) - 1, stream->size));
  stream->position = 0;
}

static gboolean
begins (const Start start, SpwModelFormat format)
{
  if (format == SPW_FORMAT_GGUF)
    return g_str_has_prefix (start, "GGUF");

  return !g_str_has_prefix (start, "GGUF") && start[7] == '\0' && start[8] == '{';
}

/* By the file's name where that tells, since a program that goes by it would refuse the other. */
SpwModelFormat
spw_model_format_guess (SpwStream *stream)
{
  Start start;

  if (g_str_has_suffix (stream->path, ".gguf"))
    return SPW_FORMAT_GGUF;
  if (g_str_has_suffix (stream->path, ".safetensors"))
    return SPW_FORMAT_SAFETENSORS;

  read_start (stream, start);
  return begins (start, SPW_FORMAT_SAFETENSORS) ? SPW_FORMAT_SAFETENSORS : SPW_FORMAT_GGUF;
}

const char *
spw_describe_pickle (void)
{
  return _ (
      "its weights are a PyTorch pickle, which has no header to read; use the safetensors version");
}

static const char *
describe_stranger (const SpwStream *stream, const Start start, SpwModelFormat wanted)
{
  if (stream->size == 0)
    return _ ("it is empty, like an unfinished download");
  if (g_str_has_prefix (start, "version https://git-lfs"))
    return _ ("it is a Git LFS pointer; fetch the model itself with “git lfs pull”");
  if (begins (start, SPW_FORMAT_SAFETENSORS))
    return _ ("it is in the safetensors format, and not GGUF");
  if (start[strspn (start, " \t\r\n\xef\xbb\xbf")] == '<')
    return _ ("it is an HTML page, which was probably downloaded in place of the model");

  /* PyTorch puts its pickle into a ZIP archive, and formerly did not. */
  if ((g_str_has_prefix (start, "PK\3\4") || *start == '\x80') &&
      !g_str_has_suffix (stream->path, ".gguf"))
    return spw_describe_pickle ();
  if (wanted == SPW_FORMAT_SAFETENSORS)
    return stream->size < 10 ? _ ("it ends too early, like an unfinished download")
                             : _ ("it is not a safetensors file");

  return _ ("it is not a GGUF file");
}

/* Fails @stream unless it begins as @format does. */
void
spw_model_format_expect (SpwStream *stream, SpwModelFormat format)
{
  Start start;

  read_start (stream, start);
  if (!begins (start, format))
    spw_stream_fail (stream, "%s", describe_stranger (stream, start, format));
}

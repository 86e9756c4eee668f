/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/formats/spw-overrides.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"
#include "models/formats/spw-shape.h"

/* A pattern can backtrack for ever. These bound one match, and all of them together. */
#define STEP_LIMIT "(*LIMIT_MATCH=100000)"
#define TIME_LIMIT_US (2 * G_TIME_SPAN_SECOND)

typedef struct
{
  GRegex *pattern;
  int device;
} Override;

struct _SpwOverrides
{
  GArray *overrides;
  gint64 spent_us;
  const GRegex *too_slow; /* nullable */
};

/* Returns 1 for "CUDA1", or -1 if @name is no device's. */
int
spw_parse_device_number (const char *name)
{
  gsize n_letters = strspn (name, G_CSET_A_2_Z G_CSET_a_2_z);
  guint64 number;

  if (n_letters == 0 ||
      !g_ascii_string_to_unsigned (name + n_letters, 10, 0, SPW_MAX_MODEL_GPUS - 1, &number, NULL))
    return -1;

  return (int) number;
}

static void
override_clear (gpointer override)
{
  g_regex_unref (((Override *) override)->pattern);
}

/* Another machine's memory is as good as the host's. */
static int
parse_buffer (const char *name)
{
  if (g_str_has_prefix (name, "CPU") || g_str_has_suffix (name, "_Host") ||
      g_str_has_prefix (name, "RPC"))
    return SPW_ON_HOST;

  return spw_parse_device_number (name);
}

static gboolean
add (SpwOverrides *self, const char *text, GError **error)
{
  g_auto (GStrv) pair = g_strsplit (text, "=", 2);
  g_autofree char *pattern = g_strconcat (STEP_LIMIT, pair[0], NULL);
  g_autofree char *shown = spw_text_clean (text, SPW_LABEL_MAX);
  Override override = { .device = pair[1] != NULL ? parse_buffer (pair[1]) : SPW_NOT_OVERRIDDEN };

  if (override.device != SPW_NOT_OVERRIDDEN)
    override.pattern = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  if (override.pattern != NULL)
    g_array_append_val (self->overrides, override);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 _ ("The override “%s” is not a regular expression and a device, like “exps=CPU”."),
                 shown);

  return override.pattern != NULL;
}

/* @text is "PATTERN=DEVICE,…". */
SpwOverrides *
spw_overrides_new (const char *text, GError **error)
{
  g_autoptr (SpwOverrides) self = g_new0 (SpwOverrides, 1);
  g_auto (GStrv) parts = g_strsplit (text, ",", -1);

  self->overrides = g_array_new (FALSE, FALSE, sizeof (Override));
  g_array_set_clear_func (self->overrides, override_clear);
  for (guint i = 0; parts[i] != NULL; i++)
    if (*parts[i] != '\0' && !add (self, parts[i], error))
      return NULL;

  return g_steal_pointer (&self);
}

void
spw_overrides_free (SpwOverrides *self)
{
  g_array_unref (self->overrides);
  g_free (self);
}

static gboolean
matches (SpwOverrides *self, const GRegex *pattern, const char *tensor)
{
  g_autoptr (GError) error = NULL;
  gint64 start_us = g_get_monotonic_time ();
  gboolean is_match = g_regex_match_full (pattern, tensor, -1, 0, 0, NULL, &error);

  self->spent_us += g_get_monotonic_time () - start_us;
  if (error != NULL || self->spent_us > TIME_LIMIT_US)
    self->too_slow = pattern;

  return is_match;
}

/* Returns the device of the first override that matches. @self is nullable. */
int
spw_overrides_find (SpwOverrides *self, const char *tensor)
{
  for (guint i = 0; self != NULL && self->too_slow == NULL && i < self->overrides->len; i++)
    if (matches (self, g_array_index (self->overrides, Override, i).pattern, tensor))
      return g_array_index (self->overrides, Override, i).device;

  return SPW_NOT_OVERRIDDEN;
}

/* Fails if the matching was given up. @self is nullable. */
gboolean
spw_overrides_check (const SpwOverrides *self, GError **error)
{
  g_autofree char *shown = NULL;

  if (self == NULL || self->too_slow == NULL)
    return TRUE;

  shown =
      spw_text_clean (g_regex_get_pattern (self->too_slow) + strlen (STEP_LIMIT), SPW_LABEL_MAX);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               /* Translators: a pattern, and a number of seconds */
               _ ("The pattern “%s” takes too long to match. All of them together may take %d s."),
               shown, (int) (TIME_LIMIT_US / G_TIME_SPAN_SECOND));
  return FALSE;
}

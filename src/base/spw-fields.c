/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/spw-fields.h"

#include "base/spw-reading.h"

/* Makes every reading of a zeroed @record unknown. */
void
spw_fields_init (const SpwField *fields, gpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    if (field->type == SPW_FIELD_COUNT)
      SPW_FIELD_VALUE (gint64, record, field) = SPW_UNKNOWN;
    else if (field->type == SPW_FIELD_NUMBER)
      SPW_FIELD_VALUE (double, record, field) = NAN;
}

void
spw_fields_clear (const SpwField *fields, gpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    if (field->type == SPW_FIELD_TEXT)
      g_clear_pointer (&SPW_FIELD_VALUE (char *, record, field), g_free);
    else if (field->type == SPW_FIELD_WORDS)
      g_clear_pointer (&SPW_FIELD_VALUE (GStrv, record, field), g_strfreev);
    else if (field->type == SPW_FIELD_MEASURES)
      g_clear_pointer (&SPW_FIELD_VALUE (GArray *, record, field), g_array_unref);
}

static void
merge_field (const SpwField *field, gpointer to, gconstpointer from)
{
  switch (field->type)
    {
    case SPW_FIELD_COUNT:
      if (!spw_is_known (*(gint64 *) to))
        *(gint64 *) to = *(const gint64 *) from;
      break;

    case SPW_FIELD_NUMBER:
      if (isnan (*(double *) to))
        *(double *) to = *(const double *) from;
      break;

    case SPW_FIELD_FLAG:
      *(gboolean *) to |= *(const gboolean *) from;
      break;

    case SPW_FIELD_TEXT:
      if (*(char **) to == NULL)
        *(char **) to = g_strdup (*(char *const *) from);
      break;

    case SPW_FIELD_WORDS:
      if (*(GStrv *) to == NULL)
        *(GStrv *) to = g_strdupv (*(const GStrv *) from);
      break;

    case SPW_FIELD_MEASURES:
      if (*(GArray **) to == NULL && *(GArray *const *) from != NULL)
        *(GArray **) to = g_array_copy (*(GArray *const *) from);
      break;
    }
}

/* Copies from @other each reading that @record lacks. */
void
spw_fields_merge (const SpwField *fields, gpointer record, gconstpointer other)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    merge_field (field, G_STRUCT_MEMBER_P (record, field->offset),
                 G_STRUCT_MEMBER_P (other, field->offset));
}

static void
add_field (const SpwField *field, gpointer sum, gconstpointer term)
{
  if (field->type == SPW_FIELD_COUNT)
    *(gint64 *) sum = spw_size_add (*(gint64 *) sum, *(const gint64 *) term);
  else if (field->type == SPW_FIELD_NUMBER && !isnan (*(double *) sum + *(const double *) term))
    *(double *) sum += *(const double *) term;
  else
    merge_field (field, sum, term);
}

/* Adds the summed readings of @record to @sum. One that is unknown counts as nothing, and a flag is
 * set if either has it. */
void
spw_fields_add (const SpwField *fields, gpointer sum, gconstpointer record)
{
  for (const SpwField *field = fields; field->key != NULL; field++)
    if (field->is_summed)
      add_field (field, G_STRUCT_MEMBER_P (sum, field->offset),
                 G_STRUCT_MEMBER_P (record, field->offset));
}

/* Adds @word unless it is there. A NULL @word only turns "unknown" into "none". */
void
spw_words_add (GStrv *words, const char *word)
{
  guint length;

  if (*words == NULL)
    *words = g_new0 (char *, 1);
  if (word == NULL || g_strv_contains ((const char *const *) *words, word))
    return;

  length = g_strv_length (*words);
  *words = g_renew (char *, *words, length + 2);
  (*words)[length] = g_strdup (word);
  (*words)[length + 1] = NULL;
}

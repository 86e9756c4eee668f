/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Describes the readings in a plain struct. One table then drives its lifetime, its JSON form and
 * its GObject properties, so a new reading is one member and one table row. */

#pragma once

#include <glib.h>

typedef enum
{
  SPW_FIELD_COUNT,    /* gint64 */
  SPW_FIELD_NUMBER,   /* double */
  SPW_FIELD_FLAG,     /* gboolean */
  SPW_FIELD_TEXT,     /* char *, owned */
  SPW_FIELD_WORDS,    /* GStrv, owned; NULL is unknown and empty is "none" */
  SPW_FIELD_MEASURES, /* GArray of SpwMeasure, owned */
} SpwFieldType;

typedef struct
{
  const char *key; /* NULL ends a table */
  SpwFieldType type;
  gboolean is_internal; /* it is read from JSON, but not written there */
  gsize offset;
  gboolean is_summed; /* over records, by spw_fields_add() */
} SpwField;

/* clang-format off */
#define SPW_FIELD(Struct, member, type) { #member, SPW_FIELD_##type, FALSE, offsetof (Struct, member) }
#define SPW_INTERNAL_FIELD(Struct, member, type) { #member, SPW_FIELD_##type, TRUE, offsetof (Struct, member) }
#define SPW_SUMMED_FIELD(Struct, member, type) { #member, SPW_FIELD_##type, FALSE, offsetof (Struct, member), TRUE }
/* clang-format on */

#define SPW_FIELD_VALUE(Type, record, field) G_STRUCT_MEMBER (Type, record, (field)->offset)

void spw_fields_init (const SpwField *fields, gpointer record);
void spw_fields_clear (const SpwField *fields, gpointer record);
void spw_fields_merge (const SpwField *fields, gpointer record, gconstpointer other);
void spw_fields_add (const SpwField *fields, gpointer sum, gconstpointer record);

void spw_words_add (GStrv *words, const char *word);

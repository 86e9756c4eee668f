/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads and writes JSON straight from a table of fields. */

#pragma once

#include "base/json/spw-json-put.h"
#include "base/json/spw-json-values.h"
#include "base/spw-fields.h"

/* Items beyond these are not read. */
#define SPW_MAX_LIST_ITEMS 256

void spw_json_read_fields (JsonNode *object, const SpwField *fields, gpointer record);
const char *spw_json_find_long_list (JsonNode *object, const SpwField *fields);
void
spw_json_begin_record (GString *out, const char *key, const SpwField *fields, gconstpointer record);
void spw_json_begin_sparse_record (GString *out, const SpwField *fields, gconstpointer record);
void spw_json_put_records (GString *out,
                           const char *key,
                           const SpwField *fields,
                           const GPtrArray *records);

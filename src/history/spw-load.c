/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "history/spw-load.h"

const SpwField spw_load_fields[] = {
  SPW_FIELD (SpwLoad, stamp, TEXT),     SPW_FIELD (SpwLoad, options, TEXT),
  SPW_FIELD (SpwLoad, gpu, TEXT),       SPW_FIELD (SpwLoad, asked, COUNT),
  SPW_FIELD (SpwLoad, estimate, COUNT), { NULL },
};

SpwLoad *
spw_load_copy (const SpwLoad *self)
{
  SpwLoad *copy = g_new0 (SpwLoad, 1);

  spw_fields_init (spw_load_fields, copy);
  spw_fields_merge (spw_load_fields, copy, self);
  return copy;
}

void
spw_load_free (SpwLoad *self)
{
  spw_fields_clear (spw_load_fields, self);
  g_free (self);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Shows the figures, flags and texts of a field table as read-only properties, so that templates
 * can bind to any reading: `vram_used` becomes "vram-used". */

#pragma once

#include <glib-object.h>

#include "base/spw-fields.h"

typedef struct _SpwFieldProperties SpwFieldProperties;

SpwFieldProperties *spw_field_properties_install (GObjectClass *klass, const SpwField *fields);
gboolean spw_field_properties_get (const SpwFieldProperties *self,
                                   GParamSpec *pspec,
                                   gconstpointer record,
                                   GValue *value);
void spw_field_properties_notify (const SpwFieldProperties *self,
                                  GObject *object,
                                  gconstpointer before,
                                  gconstpointer after);

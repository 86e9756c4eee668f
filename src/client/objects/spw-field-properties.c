/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/objects/spw-field-properties.h"

#include "base/spw-reading.h"

#define FLAGS (G_PARAM_READABLE | G_PARAM_EXPLICIT_NOTIFY)

/* Clear of the ids that a class gives its other properties, and of other tables'. */
static guint next_id = 1000;

struct _SpwFieldProperties
{
  const SpwField *fields;
  GPtrArray *specs; /* for each field; NULL for lists */
};

static GParamSpec *
create_spec (const SpwField *field)
{
  switch (field->type)
    {
    case SPW_FIELD_COUNT:
      return g_param_spec_int64 (field->key, NULL, NULL, SPW_UNKNOWN, G_MAXINT64, SPW_UNKNOWN,
                                 FLAGS);
    case SPW_FIELD_NUMBER:
      return g_param_spec_double (field->key, NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0, FLAGS);
    case SPW_FIELD_FLAG:
      return g_param_spec_boolean (field->key, NULL, NULL, FALSE, FLAGS);
    case SPW_FIELD_TEXT:
      return g_param_spec_string (field->key, NULL, NULL, NULL, FLAGS);
    default:
      return NULL;
    }
}

/* The result lives as long as the class, which is for ever. */
SpwFieldProperties *
spw_field_properties_install (GObjectClass *klass, const SpwField *fields)
{
  SpwFieldProperties *self = g_new (SpwFieldProperties, 1);

  self->fields = fields;
  self->specs = g_ptr_array_new ();
  for (const SpwField *field = fields; field->key != NULL; field++)
    {
      GParamSpec *spec = create_spec (field);

      g_ptr_array_add (self->specs, spec);
      if (spec != NULL)
        g_object_class_install_property (klass, next_id++, spec);
    }

  return self;
}

/* Returns FALSE if @pspec is not one of the table's. */
gboolean
spw_field_properties_get (const SpwFieldProperties *self,
                          GParamSpec *pspec,
                          gconstpointer record,
                          GValue *value)
{
  const SpwField *field;
  guint index;

  if (!g_ptr_array_find (self->specs, pspec, &index))
    return FALSE;

  field = &self->fields[index];
  if (field->type == SPW_FIELD_COUNT)
    g_value_set_int64 (value, SPW_FIELD_VALUE (gint64, record, field));
  else if (field->type == SPW_FIELD_NUMBER)
    g_value_set_double (value, SPW_FIELD_VALUE (double, record, field));
  else if (field->type == SPW_FIELD_FLAG)
    g_value_set_boolean (value, SPW_FIELD_VALUE (gboolean, record, field));
  else
    g_value_set_string (value, SPW_FIELD_VALUE (char *, record, field));

  return TRUE;
}

static gboolean
differs (const SpwField *field, gconstpointer a, gconstpointer b)
{
  switch (field->type)
    {
    case SPW_FIELD_COUNT:
      return SPW_FIELD_VALUE (gint64, a, field) != SPW_FIELD_VALUE (gint64, b, field);
    case SPW_FIELD_NUMBER:
      return SPW_FIELD_VALUE (double, a, field) != SPW_FIELD_VALUE (double, b, field) &&
             !(isnan (SPW_FIELD_VALUE (double, a, field)) &&
               isnan (SPW_FIELD_VALUE (double, b, field)));
    case SPW_FIELD_FLAG:
      return SPW_FIELD_VALUE (gboolean, a, field) != SPW_FIELD_VALUE (gboolean, b, field);
    case SPW_FIELD_TEXT:
      return g_strcmp0 (SPW_FIELD_VALUE (char *, a, field), SPW_FIELD_VALUE (char *, b, field)) !=
             0;
    default:
      return FALSE;
    }
}

/* Notifies of each property that differs. @object must already give the values of @after. */
void
spw_field_properties_notify (const SpwFieldProperties *self,
                             GObject *object,
                             gconstpointer before,
                             gconstpointer after)
{
  for (guint i = 0; i < self->specs->len; i++)
    if (differs (&self->fields[i], before, after))
      g_object_notify_by_pspec (object, g_ptr_array_index (self->specs, i));
}

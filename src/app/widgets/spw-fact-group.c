/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/widgets/spw-fact-group.h"

#include "app/widgets/spw-fact-row.h"
#include "base/spw-format.h"

struct _SpwFactGroup
{
  AdwPreferencesGroup parent_instance;

  GPtrArray *rows; /* of SpwFactRow, which the group owns */
  guint n_told;
};

G_DEFINE_FINAL_TYPE (SpwFactGroup, spw_fact_group, ADW_TYPE_PREFERENCES_GROUP)

static void
spw_fact_group_finalize (GObject *object)
{
  g_ptr_array_unref (SPW_FACT_GROUP (object)->rows);

  G_OBJECT_CLASS (spw_fact_group_parent_class)->finalize (object);
}

static void
spw_fact_group_class_init (SpwFactGroupClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = spw_fact_group_finalize;
}

static void
spw_fact_group_init (SpwFactGroup *self)
{
  self->rows = g_ptr_array_new ();
}

static SpwFactRow *
get_next_row (SpwFactGroup *self)
{
  if (self->n_told == self->rows->len)
    {
      g_ptr_array_add (self->rows, g_object_new (SPW_TYPE_FACT_ROW, NULL));
      adw_preferences_group_add (ADW_PREFERENCES_GROUP (self), self->rows->pdata[self->n_told]);
    }

  return g_ptr_array_index (self->rows, self->n_told++);
}

/* Takes @value. A fact that the GPU lacks, NULL or a dash, gets no row. */
void
spw_fact_group_take (SpwFactGroup *self, const char *title, char *value)
{
  g_autofree char *owned = value;

  if (owned != NULL && !g_str_equal (owned, SPW_DASH))
    spw_fact_row_set (get_next_row (self), title, owned, NULL, FALSE);
}

/* A fact that takes a sentence, which may be NULL. */
void
spw_fact_group_add_note (SpwFactGroup *self, const char *title, const char *note)
{
  if (note != NULL)
    spw_fact_row_set (get_next_row (self), title, NULL, note, FALSE);
}

void
spw_fact_group_add_command (SpwFactGroup *self, const char *title, const char *command)
{
  spw_fact_row_set (get_next_row (self), title, NULL, command, TRUE);
}

/* Removes the rows that were not told since the last call. */
void
spw_fact_group_finish (SpwFactGroup *self)
{
  while (self->rows->len > self->n_told)
    adw_preferences_group_remove (ADW_PREFERENCES_GROUP (self),
                                  g_ptr_array_steal_index (self->rows, self->rows->len - 1));

  gtk_widget_set_visible (GTK_WIDGET (self), self->n_told > 0);
  self->n_told = 0;
}

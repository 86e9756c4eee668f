/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/models/spw-fit-list.h"

#include "app/models/spw-fit-row.h"

struct _SpwFitList
{
  SpwDeviceBin parent_instance;

  GtkListBox *rows;

  SpwCatalog *catalog; /* nullable */
};

static guint activated_signal;

G_DEFINE_FINAL_TYPE (SpwFitList, spw_fit_list, SPW_TYPE_DEVICE_BIN)

/* All the GPUs of the machine that has @device, as a question needs them. */
GArray *
spw_list_fit_gpus (SpwDevice *device, const SpwCatalog *catalog)
{
  return spw_fit_gpus_list (spw_device_get_snapshot (device), spw_device_get_whole_verdict (device),
                            catalog->loads);
}

/* About @entry with its own options, on those of the @gpus that its engine would take. */
SpwFitQuestion
spw_create_fit_question (SpwDevice *device,
                         const SpwCatalog *catalog,
                         const SpwCatalogEntry *entry,
                         const GArray *gpus)
{
  return (SpwFitQuestion){
    .entry = entry,
    .options = &entry->options,
    .loads = catalog->loads,
    .snapshot = spw_device_get_snapshot (device),
    .machine = gpus,
  };
}

static int
count_entries (SpwFitList *self)
{
  return self->catalog != NULL ? (int) self->catalog->entries->len : 0;
}

static const SpwCatalogEntry *
get_entry (SpwFitList *self, int index)
{
  return g_ptr_array_index (self->catalog->entries, index);
}

static SpwFitRow *
get_row (SpwFitList *self, int index)
{
  return SPW_FIT_ROW (gtk_list_box_get_row_at_index (self->rows, index));
}

static void
spw_fit_list_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwFitList *self = SPW_FIT_LIST (bin);
  g_autoptr (GArray) gpus =
      self->catalog != NULL ? spw_list_fit_gpus (device, self->catalog) : NULL;

  for (int i = 0; i < count_entries (self); i++)
    {
      SpwFitQuestion question =
          spw_create_fit_question (device, self->catalog, get_entry (self, i), gpus);

      if (question.entry->shape != NULL)
        spw_fit_row_judge (get_row (self, i), &question, spw_device_bin_is_narrow (self));
    }
}

/* @catalog is nullable. Rows are reused, so that the focus survives another search. */
void
spw_fit_list_set_catalog (SpwFitList *self, SpwCatalog *catalog)
{
  g_autoptr (SpwCatalog) before = self->catalog;
  SpwFitRow *spare;

  self->catalog = catalog != NULL ? spw_catalog_ref (catalog) : NULL;
  for (int i = 0; i < count_entries (self); i++)
    {
      if (get_row (self, i) == NULL)
        gtk_list_box_append (self->rows, g_object_new (SPW_TYPE_FIT_ROW, NULL));
      spw_fit_row_set_entry (get_row (self, i), get_entry (self, i));
    }

  while ((spare = get_row (self, count_entries (self))) != NULL)
    gtk_list_box_remove (self->rows, GTK_WIDGET (spare));

  spw_device_bin_refresh (self);
  gtk_widget_set_visible (GTK_WIDGET (self), count_entries (self) > 0);
}

SpwCatalog *
spw_fit_list_get_catalog (SpwFitList *self)
{
  return self->catalog;
}

/* The first entry with a shape that is the same model as @like; or with NULL, of any model. */
const SpwCatalogEntry *
spw_fit_list_find (SpwFitList *self, const SpwCatalogEntry *like)
{
  for (int i = 0; i < count_entries (self); i++)
    if (get_entry (self, i)->shape != NULL &&
        (like == NULL || spw_catalog_entry_is_same (get_entry (self, i), like)))
      return get_entry (self, i);

  return NULL;
}

/* Marks the row of @entry as chosen, and no other. It may be NULL, or of another list. */
void
spw_fit_list_mark (SpwFitList *self, const SpwCatalogEntry *entry)
{
  for (int i = 0; i < count_entries (self); i++)
    spw_fit_row_set_chosen (get_row (self, i), get_entry (self, i) == entry);
}

/* Does nothing if @entry is of another list. */
void
spw_fit_list_focus (SpwFitList *self, const SpwCatalogEntry *entry)
{
  for (int i = 0; i < count_entries (self); i++)
    if (get_entry (self, i) == entry)
      gtk_widget_grab_focus (GTK_WIDGET (get_row (self, i)));
}

static void
row_activated_cb (SpwFitList *self, GtkListBoxRow *row)
{
  g_signal_emit (self, activated_signal, 0, get_entry (self, gtk_list_box_row_get_index (row)));
}

static void
spw_fit_list_dispose (GObject *object)
{
  g_clear_pointer (&SPW_FIT_LIST (object)->catalog, spw_catalog_unref);

  G_OBJECT_CLASS (spw_fit_list_parent_class)->dispose (object);
}

static void
spw_fit_list_class_init (SpwFitListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_fit_list_dispose;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_fit_list_refresh;

  activated_signal = g_signal_new ("activated", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0,
                                   NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);

  spw_widget_class_set_template (widget_class, "spw-fit-list");
  gtk_widget_class_bind_template_child (widget_class, SpwFitList, rows);
  gtk_widget_class_bind_template_callback (widget_class, row_activated_cb);
}

static void
spw_fit_list_init (SpwFitList *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

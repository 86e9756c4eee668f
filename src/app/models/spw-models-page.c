/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-models-page.h"

#include <glib/gi18n.h>

#include "app/models/spw-fit-card.h"
#include "app/models/spw-fit-row.h"
#include "app/models/spw-model-list.h"
#include "app/preferences/spw-word-list.h"
#include "app/widgets/spw-compat.h"
#include "client/remote/spw-catalog-agent.h"
#include "settings/spw-settings.h"

#define FOLDERS_KEY "model-folders"

struct _SpwModelsPage
{
  SpwDeviceBin parent_instance;

  GtkLabel *failure;
  SpwFitCard *card;
  SpwModelList *loaded;
  GtkSpinner *spinner;
  GtkWidget *add_folder;
  GtkListBox *rows;
  GtkLabel *status;
  GtkListBox *folders;

  SpwMachine *machine;
  GSettings *settings;
  SpwCatalog *catalog;   /* nullable */
  GCancellable *listing; /* this and the next are nullable */
  GCancellable *reading;
};

G_DEFINE_FINAL_TYPE (SpwModelsPage, spw_models_page, SPW_TYPE_DEVICE_BIN)

static void
spw_models_page_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  SpwModelsPage *self = SPW_MODELS_PAGE (bin);
  int n_rows = self->catalog != NULL ? (int) self->catalog->entries->len : 0;
  g_autoptr (GArray) gpus = n_rows > 0 ? spw_list_fit_gpus (device, self->catalog) : NULL;
  GtkListBoxRow *spare;

  spw_model_list_show (self->loaded, spw_device_get_snapshot (device));
  for (int i = 0; i < n_rows; i++)
    {
      SpwFitQuestion question = spw_create_fit_question (device, self->catalog, i, gpus);

      if (gtk_list_box_get_row_at_index (self->rows, i) == NULL)
        gtk_list_box_append (self->rows, g_object_new (SPW_TYPE_FIT_ROW, NULL));
      spw_fit_row_show (SPW_FIT_ROW (gtk_list_box_get_row_at_index (self->rows, i)), &question);
    }

  while ((spare = gtk_list_box_get_row_at_index (self->rows, n_rows)) != NULL)
    gtk_list_box_remove (self->rows, GTK_WIDGET (spare));
  gtk_widget_set_visible (GTK_WIDGET (self->rows), n_rows > 0);
}

static void
cancel (GCancellable **cancellable)
{
  g_cancellable_cancel (*cancellable);
  g_clear_object (cancellable);
}

static GCancellable *
renew (GCancellable **cancellable)
{
  cancel (cancellable);
  *cancellable = g_cancellable_new ();
  return *cancellable;
}

static char *
describe_listing (const SpwCatalog *catalog)
{
  g_autofree char *problems =
      catalog->problems != NULL ? g_strjoinv ("\n", catalog->problems) : NULL;
  const char *hint =
      catalog->entries->len > 0
          ? _ ("Choose a model to try other options, or drop a model file on this window.")
          : _ ("No models were found. Add their folder, or drop a model file on this window.");

  return g_strjoin ("\n", hint, problems, NULL);
}

static void
listed_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwModelsPage *self = user_data;
  g_autoptr (GError) error = NULL;
  SpwCatalog *catalog = spw_catalog_fetch_finish (result, &error);
  g_autofree char *status = catalog != NULL ? describe_listing (catalog) : NULL;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  g_clear_pointer (&self->catalog, spw_catalog_unref);
  self->catalog = catalog;
  gtk_spinner_stop (self->spinner);
  gtk_label_set_label (self->status, catalog != NULL ? status : error->message);
  spw_device_bin_refresh (self);
}

static gboolean
is_remote (SpwModelsPage *self)
{
  return spw_source_get_kind (spw_machine_get_source (self->machine)) == SPW_SOURCE_REMOTE;
}

static void
list_models (SpwModelsPage *self)
{
  g_auto (SpwQuery) query = { NULL };

  if (self->machine == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;

  query.sysroot = g_strdup (spw_machine_get_sysroot (self->machine));
  if (!is_remote (self))
    spw_query_read_settings (&query, self->settings);

  gtk_spinner_start (self->spinner);
  spw_catalog_fetch_async (spw_machine_get_launcher (self->machine), &query, renew (&self->listing),
                           listed_cb, self);
}

static void
choose (SpwModelsPage *self, SpwCatalog *catalog, guint index)
{
  GtkWidget *scroller = gtk_widget_get_ancestor (GTK_WIDGET (self), GTK_TYPE_SCROLLED_WINDOW);

  gtk_widget_hide (GTK_WIDGET (self->failure));
  if (catalog != NULL)
    spw_fit_card_choose (self->card, catalog, index,
                         spw_source_get_host (spw_machine_get_source (self->machine)));
  gtk_adjustment_set_value (gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (scroller)),
                            0);
}

static void
row_activated_cb (SpwModelsPage *self, GtkListBoxRow *row)
{
  choose (self, self->catalog, gtk_list_box_row_get_index (row));
}

static void
read_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwModelsPage *self = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwCatalog) catalog = spw_catalog_fetch_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  choose (self, catalog, 0);
  if (catalog != NULL)
    return;

  gtk_label_set_label (self->failure, error->message);
  gtk_widget_show (GTK_WIDGET (self->failure));
  gtk_widget_hide (GTK_WIDGET (self->card));
}

/* @path is on this machine, wherever the GPU is. */
void
spw_models_page_show_file (SpwModelsPage *self, const char *path)
{
  spw_catalog_fetch_async (&(SpwAgentLauncher){ NULL }, &(SpwQuery){ .model = (char *) path },
                           renew (&self->reading), read_cb, self);
}

static void
folder_chosen_cb (GFile *folder, gpointer user_data)
{
  g_autoptr (GSettings) settings = user_data;
  g_autofree char *path = folder != NULL ? g_file_get_path (folder) : NULL;
  g_autofree char *name = path != NULL ? g_filename_display_name (path) : NULL;

  if (name != NULL)
    spw_settings_set_listed (settings, FOLDERS_KEY, name, TRUE);
}

static void
add_folder_cb (SpwModelsPage *self)
{
  spw_compat_choose_file (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))),
                          GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("Add a Folder of Models"), NULL,
                          folder_chosen_cb, g_object_ref (self->settings));
}

static void
spw_models_page_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (spw_models_page_parent_class)->map (widget);

  list_models (SPW_MODELS_PAGE (widget));
}

static void
spw_models_page_dispose (GObject *object)
{
  SpwModelsPage *self = SPW_MODELS_PAGE (object);

  cancel (&self->listing);
  cancel (&self->reading);
  g_clear_pointer (&self->catalog, spw_catalog_unref);
  g_clear_object (&self->machine);
  g_clear_object (&self->settings);

  G_OBJECT_CLASS (spw_models_page_parent_class)->dispose (object);
}

static void
spw_models_page_class_init (SpwModelsPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_models_page_dispose;
  widget_class->map = spw_models_page_map;
  SPW_DEVICE_BIN_CLASS (klass)->refresh = spw_models_page_refresh;

  g_type_ensure (SPW_TYPE_FIT_CARD);
  g_type_ensure (SPW_TYPE_MODEL_LIST);
  spw_widget_class_set_template (widget_class, "spw-models-page");
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, failure);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, card);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, loaded);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, spinner);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, add_folder);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, rows);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, status);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, folders);
  gtk_widget_class_bind_template_callback (widget_class, add_folder_cb);
  gtk_widget_class_bind_template_callback (widget_class, list_models);
  gtk_widget_class_bind_template_callback (widget_class, row_activated_cb);
}

static void
spw_models_page_init (SpwModelsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* Another machine's folders are in its own settings. */
void
spw_models_page_set_up (SpwModelsPage *self, SpwMachine *machine, GSettings *settings)
{
  self->machine = g_object_ref (machine);
  self->settings = g_object_ref (settings);
  gtk_widget_set_visible (self->add_folder, !is_remote (self));
  g_signal_connect_object (machine, "history-changed", G_CALLBACK (list_models), self,
                           G_CONNECT_SWAPPED);
  if (is_remote (self))
    return;

  spw_word_list_bind (self->folders, settings, FOLDERS_KEY, NULL, FALSE);
  g_signal_connect_object (settings, "changed::" FOLDERS_KEY, G_CALLBACK (list_models), self,
                           G_CONNECT_SWAPPED);
}

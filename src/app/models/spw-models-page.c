/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-models-page.h"

#include <glib/gi18n.h>

#include "app/models/spw-fit-card.h"
#include "app/models/spw-fit-list.h"
#include "app/models/spw-model-list.h"
#include "app/models/spw-model-lookup.h"
#include "app/preferences/spw-word-list.h"
#include "app/widgets/spw-compat.h"
#include "client/remote/spw-catalog-agent.h"
#include "settings/spw-settings.h"

#define FOLDERS_KEY "model-folders"

struct _SpwModelsPage
{
  SpwDeviceBin parent_instance;

  GtkScrolledWindow *list_pane;
  SpwModelList *loaded;
  SpwModelLookup *lookup;
  SpwFitList *found; /* by the lookup */
  GtkLabel *stored_heading;
  GtkWidget *spinner;
  GtkWidget *add_folder;
  SpwFitList *stored;
  GtkWidget *empty;
  GtkLabel *problems;
  GtkListBox *folders;
  GtkScrolledWindow *card_pane;
  SpwFitCard *card;

  SpwMachine *machine;
  GSettings *settings;
  GCancellable *listing; /* nullable */
  gboolean is_card_open; /* it takes the list's place, unless there is room for both */
};

G_DEFINE_FINAL_TYPE (SpwModelsPage, spw_models_page, SPW_TYPE_DEVICE_BIN)

/* Whether the search is over, and there is no model at all to show. */
static gboolean
is_empty (SpwModelsPage *self)
{
  const SpwCatalog *stored = spw_fit_list_get_catalog (self->stored);

  return stored != NULL && stored->entries->len == 0 &&
         spw_fit_list_get_catalog (self->found) == NULL;
}

/* Side by side each pane scrolls by itself, so that the card stays in sight of a long list. Alone,
 * it scrolls with the page. */
static void
lay_out (SpwModelsPage *self)
{
  gboolean has_card = spw_fit_card_get_entry (self->card) != NULL;
  gboolean has_both = has_card && spw_device_bin_is_wide (self);
  gboolean has_card_alone = has_card && !has_both && self->is_card_open;
  GtkPolicyType policy = has_both ? GTK_POLICY_AUTOMATIC : GTK_POLICY_NEVER;

  gtk_widget_set_visible (self->empty, is_empty (self));
  gtk_widget_set_visible (GTK_WIDGET (self->list_pane), !has_card_alone);
  gtk_widget_set_visible (GTK_WIDGET (self->card_pane), has_both || has_card_alone);
  gtk_scrolled_window_set_policy (self->list_pane, GTK_POLICY_NEVER, policy);
  gtk_scrolled_window_set_policy (self->card_pane, GTK_POLICY_NEVER, policy);
  spw_widget_set_variant (self, has_both ? "has-both-panes" : NULL);
}

static void
spw_models_page_refresh (SpwDeviceBin *bin, SpwDevice *device)
{
  spw_model_list_show (SPW_MODELS_PAGE (bin)->loaded, spw_device_get_snapshot (device));
}

/* @entry is of @list, or NULL. */
static void
choose (SpwModelsPage *self, SpwFitList *list, const SpwCatalogEntry *entry)
{
  spw_fit_card_choose (self->card, spw_fit_list_get_catalog (list), entry);
  spw_fit_list_mark (self->found, entry);
  spw_fit_list_mark (self->stored, entry);
  lay_out (self);
}

/* After a list has changed: the same model as before if it is still there, or else the first. */
static void
choose_again (SpwModelsPage *self)
{
  const SpwCatalogEntry *before = spw_fit_card_get_entry (self->card);
  SpwFitList *list = spw_fit_list_find (self->found, before) != NULL ? self->found : self->stored;
  const SpwCatalogEntry *entry = spw_fit_list_find (list, before);

  if (entry == NULL)
    {
      list = spw_fit_list_find (self->found, NULL) != NULL ? self->found : self->stored;
      entry = spw_fit_list_find (list, NULL);
      self->is_card_open = FALSE;
    }

  choose (self, list, entry);
}

static void
activated_cb (SpwModelsPage *self, const SpwCatalogEntry *entry, SpwFitList *list)
{
  GtkWidget *scroller = gtk_widget_get_ancestor (GTK_WIDGET (self), GTK_TYPE_SCROLLED_WINDOW);

  self->is_card_open = TRUE;
  choose (self, list, entry);
  gtk_adjustment_set_value (gtk_scrolled_window_get_vadjustment (self->card_pane), 0);
  if (spw_device_bin_is_wide (self))
    return;

  gtk_widget_child_focus (GTK_WIDGET (self->card), GTK_DIR_TAB_FORWARD);
  gtk_adjustment_set_value (gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (scroller)),
                            0);
}

/* The page scrolls to the focus, for which the list must have been laid out. */
static gboolean
focus_chosen_cb (GtkWidget *list_pane, GdkFrameClock *clock, gpointer user_data)
{
  SpwModelsPage *self = user_data;

  if (gtk_widget_get_mapped (list_pane) && gtk_widget_get_width (list_pane) == 0)
    return G_SOURCE_CONTINUE;

  spw_fit_list_focus (self->found, spw_fit_card_get_entry (self->card));
  spw_fit_list_focus (self->stored, spw_fit_card_get_entry (self->card));
  return G_SOURCE_REMOVE;
}

static void
back_cb (SpwModelsPage *self)
{
  self->is_card_open = FALSE;
  lay_out (self);
  gtk_widget_add_tick_callback (GTK_WIDGET (self->list_pane), focus_chosen_cb, self, NULL);
}

/* A single model opens at once. @catalog is nullable. */
static void
found_cb (SpwModelsPage *self, SpwCatalog *catalog)
{
  const SpwCatalogEntry *first;

  self->is_card_open = FALSE;
  spw_fit_list_set_catalog (self->found, catalog);
  first = spw_fit_list_find (self->found, NULL);
  if (first == NULL)
    choose_again (self);
  else if (catalog->is_list)
    choose (self, self->found, first);
  else
    activated_cb (self, first, self->found);
}

static char *
join_problems (const SpwCatalog *catalog)
{
  return catalog->problems != NULL ? g_strjoinv ("\n", catalog->problems) : g_strdup ("");
}

static void
listed_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  SpwModelsPage *self = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwCatalog) catalog = spw_catalog_fetch_finish (result, &error);
  g_autofree char *problems = catalog != NULL ? join_problems (catalog) : g_strdup (error->message);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  gtk_spinner_stop (GTK_SPINNER (self->spinner));
  gtk_label_set_label (self->problems, problems);
  spw_fit_list_set_catalog (self->stored, catalog);
  choose_again (self);
}

/* NULL for this machine. */
static const char *
get_host (SpwModelsPage *self)
{
  return spw_source_get_host (spw_machine_get_source (self->machine));
}

static gboolean
is_remote (SpwModelsPage *self)
{
  return spw_source_get_kind (spw_machine_get_source (self->machine)) == SPW_SOURCE_REMOTE;
}

static void
cancel_listing (SpwModelsPage *self)
{
  g_cancellable_cancel (self->listing);
  g_clear_object (&self->listing);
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

  cancel_listing (self);
  self->listing = g_cancellable_new ();
  gtk_spinner_start (GTK_SPINNER (self->spinner));
  spw_catalog_fetch_async (spw_machine_get_launcher (self->machine), &query, self->listing,
                           listed_cb, self);
}

/* @path is on this machine, wherever the GPU is. */
void
spw_models_page_show_file (SpwModelsPage *self, const char *path)
{
  spw_model_lookup_open (self->lookup, path);
}

static void
file_chosen_cb (GFile *file, gpointer user_data)
{
  g_autoptr (SpwModelsPage) self = user_data;

  if (file != NULL && g_file_peek_path (file) != NULL &&
      gtk_widget_get_root (GTK_WIDGET (self)) != NULL)
    spw_models_page_show_file (self, g_file_peek_path (file));
}

static void
open_cb (SpwModelsPage *self)
{
  spw_compat_choose_file (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))),
                          GTK_FILE_CHOOSER_ACTION_OPEN, _ ("Open Model"), NULL, file_chosen_cb,
                          g_object_ref (self));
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

  cancel_listing (self);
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
  g_type_ensure (SPW_TYPE_FIT_LIST);
  g_type_ensure (SPW_TYPE_MODEL_LIST);
  g_type_ensure (SPW_TYPE_MODEL_LOOKUP);
  spw_widget_class_set_template (widget_class, "spw-models-page");
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, list_pane);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, loaded);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, lookup);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, found);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, stored_heading);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, spinner);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, add_folder);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, stored);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, empty);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, problems);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, folders);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, card_pane);
  gtk_widget_class_bind_template_child (widget_class, SpwModelsPage, card);
  gtk_widget_class_bind_template_callback (widget_class, activated_cb);
  gtk_widget_class_bind_template_callback (widget_class, add_folder_cb);
  gtk_widget_class_bind_template_callback (widget_class, back_cb);
  gtk_widget_class_bind_template_callback (widget_class, found_cb);
  gtk_widget_class_bind_template_callback (widget_class, list_models);
  gtk_widget_class_bind_template_callback (widget_class, open_cb);
}

static void
spw_models_page_init (SpwModelsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect (self, "notify::wide", G_CALLBACK (lay_out), NULL);
}

static void
show_host (SpwModelsPage *self, const char *host)
{
  /* Translators: %s is a machine's name */
  g_autofree char *heading = g_strdup_printf (_ ("On %s"), host);

  gtk_label_set_label (self->stored_heading, heading);
  spw_fit_card_set_host (self->card, host);
}

/* Another machine's folders are in its own settings. */
void
spw_models_page_set_up (SpwModelsPage *self, SpwMachine *machine, GSettings *settings)
{
  GtkRoot *window = gtk_widget_get_root (GTK_WIDGET (self));

  self->machine = g_object_ref (machine);
  self->settings = g_object_ref (settings);
  g_object_bind_property (window, "narrow", self, "narrow", G_BINDING_SYNC_CREATE);
  g_object_bind_property (window, "wide", self, "wide", G_BINDING_SYNC_CREATE);
  gtk_widget_set_visible (self->add_folder, !is_remote (self));
  g_signal_connect_object (machine, "history-changed", G_CALLBACK (list_models), self,
                           G_CONNECT_SWAPPED);
  if (get_host (self) != NULL)
    show_host (self, get_host (self));
  if (is_remote (self))
    return;

  spw_word_list_bind (self->folders, settings, FOLDERS_KEY, NULL, FALSE);
  g_signal_connect_object (settings, "changed::" FOLDERS_KEY, G_CALLBACK (list_models), self,
                           G_CONNECT_SWAPPED);
}

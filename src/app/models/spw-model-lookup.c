/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-model-lookup.h"

#include <glib/gi18n.h>

#include "client/remote/spw-catalog-agent.h"
#include "models/hub/spw-hub.h"

struct _SpwModelLookup
{
  AdwBin parent_instance;

  GtkEditable *entry;
  GtkWidget *button;
  GtkWidget *progress;
  GtkLabel *failure;

  GCancellable *reading; /* NULL while nothing is read */
};

static guint changed_signal;

G_DEFINE_FINAL_TYPE (SpwModelLookup, spw_model_lookup, ADW_TYPE_BIN)

/* Whether @text begins as "owner/repository". A relative path must not be sent to the hub. */
static gboolean
names_repository (const char *text)
{
  return g_regex_match_simple ("^\\w[\\w.-]*/(?![^/]*\\.(gguf|safetensors)$)", text, 0, 0);
}

/* Gives @text as `spillwayctl fit` takes it. NULL if it is no repository, address or path. */
static char *
complete_address (const char *text)
{
  static const char *const hosts[] = { "huggingface.co/", "hf.co/" };

  if (spw_is_hub_address (text) || g_path_is_absolute (text) || g_str_has_prefix (text, "~/") ||
      g_str_has_prefix (text, "file://"))
    return g_strdup (text);

  for (guint i = 0; i < G_N_ELEMENTS (hosts); i++)
    if (g_str_has_prefix (text, hosts[i]))
      text += strlen (hosts[i]);

  return names_repository (text) ? g_strconcat ("hf:", text, NULL) : NULL;
}

/* Ends any reading. @failure is a sentence, or empty. */
static void
stop (SpwModelLookup *self, const char *failure)
{
  g_cancellable_cancel (self->reading);
  g_clear_object (&self->reading);
  gtk_widget_set_visible (self->progress, FALSE);
  gtk_label_set_label (self->failure, failure);
}

static void
read_cb (GObject *source, GAsyncResult *result, gpointer self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpwCatalog) catalog = spw_catalog_fetch_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  stop (self, catalog != NULL ? "" : error->message);
  g_signal_emit (self, changed_signal, 0, catalog);
}

/* It is read on this machine, wherever the GPU is. */
static void
start (SpwModelLookup *self, const char *address)
{
  stop (self, "");
  g_signal_emit (self, changed_signal, 0, NULL);

  self->reading = g_cancellable_new ();
  gtk_widget_set_visible (self->progress, TRUE);
  spw_catalog_fetch_async (&(SpwAgentLauncher){ NULL }, &(SpwQuery){ .model = (char *) address },
                           self->reading, read_cb, self);
}

static void
look_up_cb (SpwModelLookup *self)
{
  g_autofree char *text = g_strstrip (g_strdup (gtk_editable_get_text (self->entry)));
  g_autofree char *address = complete_address (text);

  if (address != NULL)
    start (self, address);
  else if (*text != '\0')
    stop (
        self,
        _ ("Name the repository with its owner, as in “unsloth/Qwen3-14B-GGUF”, or paste its address."));
}

static void
cancel_cb (SpwModelLookup *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->entry));
  stop (self, "");
}

static void
edited_cb (SpwModelLookup *self)
{
  gboolean is_empty = *gtk_editable_get_text (self->entry) == '\0';

  gtk_widget_set_sensitive (self->button, !is_empty);
  gtk_entry_set_icon_from_icon_name (GTK_ENTRY (self->entry), GTK_ENTRY_ICON_SECONDARY,
                                     is_empty ? NULL : "edit-clear-symbolic");
  if (!is_empty)
    return;

  stop (self, "");
  g_signal_emit (self, changed_signal, 0, NULL);
}

static void
clear_cb (SpwModelLookup *self)
{
  gtk_editable_set_text (self->entry, "");
}

void
spw_model_lookup_open (SpwModelLookup *self, const char *path)
{
  g_autofree char *name = g_filename_display_name (path);

  gtk_editable_set_text (self->entry, name);
  start (self, path);
}

static gboolean
drop_cb (SpwModelLookup *self, const GValue *value)
{
  GFile *file = g_value_get_object (value);
  g_autofree char *address = g_file_get_uri (file);

  if (g_file_peek_path (file) != NULL)
    spw_model_lookup_open (self, g_file_peek_path (file));
  else
    gtk_editable_set_text (self->entry, address);

  return TRUE;
}

static void
spw_model_lookup_dispose (GObject *object)
{
  SpwModelLookup *self = SPW_MODEL_LOOKUP (object);

  g_cancellable_cancel (self->reading);
  g_clear_object (&self->reading);

  G_OBJECT_CLASS (spw_model_lookup_parent_class)->dispose (object);
}

static void
spw_model_lookup_class_init (SpwModelLookupClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = spw_model_lookup_dispose;

  changed_signal = g_signal_new ("changed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);

  spw_widget_class_set_template (widget_class, "spw-model-lookup");
  gtk_widget_class_bind_template_child (widget_class, SpwModelLookup, entry);
  gtk_widget_class_bind_template_child (widget_class, SpwModelLookup, button);
  gtk_widget_class_bind_template_child (widget_class, SpwModelLookup, progress);
  gtk_widget_class_bind_template_child (widget_class, SpwModelLookup, failure);
  gtk_widget_class_bind_template_callback (widget_class, cancel_cb);
  gtk_widget_class_bind_template_callback (widget_class, clear_cb);
  gtk_widget_class_bind_template_callback (widget_class, edited_cb);
  gtk_widget_class_bind_template_callback (widget_class, look_up_cb);
}

static void
spw_model_lookup_init (SpwModelLookup *self)
{
  GtkDropTarget *drop = gtk_drop_target_new (G_TYPE_FILE, GDK_ACTION_COPY);

  gtk_widget_init_template (GTK_WIDGET (self));

  /* The entry would take a dropped file as text. */
  gtk_event_controller_set_propagation_phase (GTK_EVENT_CONTROLLER (drop), GTK_PHASE_CAPTURE);
  g_signal_connect_swapped (drop, "drop", G_CALLBACK (drop_cb), self);
  gtk_widget_add_controller (GTK_WIDGET (self->entry), GTK_EVENT_CONTROLLER (drop));
}

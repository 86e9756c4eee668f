/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/widgets/spw-compat.h"

#define ASKED_KEY "spw-asked-column"

static void
append_to_variable (const char *name, const char *words)
{
  const char *before = g_getenv (name);
  g_autofree char *value =
      g_strjoin (",", words, before != NULL && *before != '\0' ? before : NULL, NULL);

  g_setenv (name, value, TRUE);
}

/* A VRAM monitor must not take VRAM, nor die with the GPU. GTK loads a GL driver at start-up
 * whatever the renderer, unless told not to. Call it before GTK starts and before any thread. */
void
spw_compat_keep_off_gpu (void)
{
  const char *renderer = g_getenv ("GSK_RENDERER");

  if (renderer != NULL && *renderer != '\0' && !g_str_equal (renderer, "cairo"))
    return;

  g_setenv ("GSK_RENDERER", "cairo", TRUE);
  if (gtk_check_version (4, 16, 0) == NULL)
    append_to_variable ("GDK_DISABLE", "gl,vulkan");
  else
    append_to_variable ("GDK_DEBUG", "gl-disable,vulkan-disable");
}

/* gtk_widget_get_color() is new in 4.10. */
void
spw_compat_get_color (GtkWidget *widget, GdkRGBA *color)
{
  gtk_style_context_get_color (gtk_widget_get_style_context (widget), color);
}

/* A colour that the style sheet defines. Later versions have no successor to this. */
void
spw_compat_lookup_color (GtkWidget *widget, const char *name, GdkRGBA *color)
{
  if (!gtk_style_context_lookup_color (gtk_widget_get_style_context (widget), name, color))
    spw_compat_get_color (widget, color);
}

static int
report_column (gconstpointer a, gconstpointer b, gpointer column)
{
  g_object_set_data ((GObject *) a, ASKED_KEY, column);

  return -1;
}

/* Makes every title clickable. The sorters order nothing: they serve spw_compat_get_sort_column().
 */
void
spw_compat_add_sorters (GtkColumnView *view)
{
  GListModel *columns = gtk_column_view_get_columns (view);

  for (guint i = 0; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);
      g_autoptr (GtkSorter) sorter =
          GTK_SORTER (gtk_custom_sorter_new (report_column, column, NULL));

      gtk_column_view_column_set_sorter (column, sorter);
    }
}

/* GtkColumnViewSorter is private before 4.10. So have it compare two objects, and see which
 * column it asks and whether it turns the answer round. NULL if the view is unsorted. */
GtkColumnViewColumn *
spw_compat_get_sort_column (GtkSorter *view_sorter, GtkSortType *direction)
{
  g_autoptr (GObject) a = g_object_new (G_TYPE_OBJECT, NULL);
  g_autoptr (GObject) b = g_object_new (G_TYPE_OBJECT, NULL);
  GtkOrdering order = gtk_sorter_compare (view_sorter, a, b);

  *direction = order == GTK_ORDERING_LARGER ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING;

  return g_object_get_data (a, ASKED_KEY);
}

/* Puts every title but the first over the end of its figures. GTK has no property for that. */
void
spw_compat_align_titles (GtkColumnView *view)
{
  GtkWidget *header = gtk_widget_get_first_child (GTK_WIDGET (view));
  GtkWidget *title = header != NULL ? gtk_widget_get_first_child (header) : NULL;

  while (title != NULL && (title = gtk_widget_get_next_sibling (title)) != NULL)
    {
      GtkWidget *box = gtk_widget_get_first_child (title);

      if (!GTK_IS_BOX (box))
        continue;

      /* The arrow takes room even while it is blank, so it goes first. */
      gtk_widget_set_halign (box, GTK_ALIGN_END);
      gtk_box_reorder_child_after (GTK_BOX (box), gtk_widget_get_last_child (box), NULL);
    }
}

/* For a view that has rows. In newer versions, moving the focus into it does not reach one. */
void
spw_compat_focus_first_row (GtkColumnView *view)
{
#if GTK_CHECK_VERSION(4, 12, 0)
  G_GNUC_BEGIN_IGNORE_DEPRECATIONS
  gtk_widget_grab_focus (GTK_WIDGET (view));
  gtk_column_view_scroll_to (view, 0, NULL, GTK_LIST_SCROLL_FOCUS | GTK_LIST_SCROLL_SELECT, NULL);
  G_GNUC_END_IGNORE_DEPRECATIONS
#else
  gtk_widget_child_focus (GTK_WIDGET (view), GTK_DIR_DOWN);
#endif
}

/* A menu that closes from a submenu leaves the focus in itself, and then no key works. */
void
spw_compat_keep_focus_after_submenu (GtkMenuButton *button)
{
  g_signal_connect_object (gtk_menu_button_get_popover (button), "closed",
                           G_CALLBACK (gtk_widget_grab_focus), button,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}

typedef struct
{
  SpwChosenFunc callback;
  gpointer user_data;
} Choice;

static void
chooser_response_cb (GtkNativeDialog *chooser, int response, Choice *choice)
{
  g_autoptr (GFile) file = response == GTK_RESPONSE_ACCEPT
                               ? gtk_file_chooser_get_file (GTK_FILE_CHOOSER (chooser))
                               : NULL;

  choice->callback (file, choice->user_data);
  g_free (choice);
  g_object_unref (chooser);
}

/* GtkFileDialog is new in 4.10. @new_name is only for a file to save. */
void
spw_compat_choose_file (GtkWindow *parent,
                        GtkFileChooserAction action,
                        const char *title,
                        const char *new_name,
                        SpwChosenFunc callback,
                        gpointer user_data)
{
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new (title, parent, action, NULL, NULL);

  if (new_name != NULL)
    gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (chooser), new_name);

  g_signal_connect (chooser, "response", G_CALLBACK (chooser_response_cb),
                    g_memdup2 (&(Choice){ callback, user_data }, sizeof (Choice)));
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (chooser), TRUE);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
}

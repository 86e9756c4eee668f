/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/now/spw-gpu-picker.h"

#include "app/now/spw-gpu-row.h"

struct _SpwGpuPicker
{
  AdwBin parent_instance;

  GtkFlowBox *box;

  GtkSingleSelection *selection;
};

enum
{
  PROP_SELECTION = 1,
};

G_DEFINE_FINAL_TYPE (SpwGpuPicker, spw_gpu_picker, ADW_TYPE_BIN)

static GtkWidget *
create_row (gpointer device, gpointer user_data)
{
  GtkWidget *child = gtk_flow_box_child_new ();

  gtk_flow_box_child_set_child (GTK_FLOW_BOX_CHILD (child),
                                g_object_new (SPW_TYPE_GPU_ROW, "device", device, NULL));
  gtk_accessible_update_property (GTK_ACCESSIBLE (child), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  spw_device_get_sample (device)->name, -1);

  return child;
}

static void
show_selection (SpwGpuPicker *self)
{
  guint n_devices = g_list_model_get_n_items (G_LIST_MODEL (self->selection));
  guint position = gtk_single_selection_get_selected (self->selection);
  GtkFlowBoxChild *child =
      position < n_devices ? gtk_flow_box_get_child_at_index (self->box, (int) position) : NULL;

  gtk_widget_set_visible (GTK_WIDGET (self), n_devices > 1);
  if (child != NULL && !gtk_flow_box_child_is_selected (child))
    gtk_flow_box_select_child (self->box, child);
}

static void
selected_children_changed_cb (SpwGpuPicker *self)
{
  g_autoptr (GList) selected = gtk_flow_box_get_selected_children (self->box);

  if (selected != NULL)
    gtk_single_selection_set_selected (self->selection,
                                       gtk_flow_box_child_get_index (selected->data));
}

/* One stop for Tab. The box would have it visit each GPU, and so choose the last in passing. */
static gboolean
spw_gpu_picker_focus (GtkWidget *widget, GtkDirectionType direction)
{
  g_autoptr (GList) selected = gtk_flow_box_get_selected_children (SPW_GPU_PICKER (widget)->box);

  if (gtk_widget_get_focus_child (widget) == NULL && selected != NULL)
    return gtk_widget_grab_focus (selected->data);

  return direction != GTK_DIR_TAB_FORWARD && direction != GTK_DIR_TAB_BACKWARD &&
         GTK_WIDGET_CLASS (spw_gpu_picker_parent_class)->focus (widget, direction);
}

static void
spw_gpu_picker_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SpwGpuPicker *self = SPW_GPU_PICKER (object);

  g_return_if_fail (self->selection == NULL);

  if (!g_set_object (&self->selection, g_value_get_object (value)))
    return;

  /* The box hears of a change first, so its rows are there by the time one is to be selected. */
  gtk_flow_box_bind_model (self->box, G_LIST_MODEL (self->selection), create_row, NULL, NULL);
  g_signal_connect_object (self->selection, "items-changed", G_CALLBACK (show_selection), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->selection, "selection-changed", G_CALLBACK (show_selection), self,
                           G_CONNECT_SWAPPED);
  show_selection (self);
}

static void
spw_gpu_picker_dispose (GObject *object)
{
  g_clear_object (&SPW_GPU_PICKER (object)->selection);

  G_OBJECT_CLASS (spw_gpu_picker_parent_class)->dispose (object);
}

static void
spw_gpu_picker_class_init (SpwGpuPickerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->set_property = spw_gpu_picker_set_property;
  object_class->dispose = spw_gpu_picker_dispose;
  widget_class->focus = spw_gpu_picker_focus;

  g_object_class_install_property (object_class, PROP_SELECTION,
                                   g_param_spec_object ("selection", NULL, NULL,
                                                        GTK_TYPE_SINGLE_SELECTION,
                                                        G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS));

  spw_widget_class_set_template (widget_class, "spw-gpu-picker");
  gtk_widget_class_bind_template_child (widget_class, SpwGpuPicker, box);
  gtk_widget_class_bind_template_callback (widget_class, selected_children_changed_cb);
}

static void
spw_gpu_picker_init (SpwGpuPicker *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

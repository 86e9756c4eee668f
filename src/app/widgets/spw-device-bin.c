/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "app/widgets/spw-device-bin.h"

typedef struct
{
  SpwDevice *device;
  gulong updated_id;
  gboolean narrow;
  gboolean wide;
} SpwDeviceBinPrivate;

enum
{
  PROP_DEVICE = 1,
  PROP_NARROW,
  PROP_WIDE,
  N_PROPS
};

static GParamSpec *props[N_PROPS];

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (SpwDeviceBin, spw_device_bin, ADW_TYPE_BIN)

static SpwDeviceBinPrivate *
get_private (gpointer self)
{
  return spw_device_bin_get_instance_private (SPW_DEVICE_BIN (self));
}

static gboolean
set_device (SpwDeviceBin *self, SpwDevice *device)
{
  SpwDeviceBinPrivate *priv = get_private (self);

  if (priv->device == device)
    return FALSE;

  g_clear_signal_handler (&priv->updated_id, priv->device);
  g_set_object (&priv->device, device);
  if (device != NULL)
    priv->updated_id =
        g_signal_connect_swapped (device, "updated", G_CALLBACK (spw_device_bin_refresh), self);

  return TRUE;
}

static gboolean *
get_flag (gpointer self, guint id)
{
  return id == PROP_NARROW ? &get_private (self)->narrow : &get_private (self)->wide;
}

static gboolean
set_flag (gboolean *flag, gboolean value)
{
  gboolean has_changed = *flag != value;

  *flag = value;

  return has_changed;
}

static void
spw_device_bin_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SpwDeviceBin *self = SPW_DEVICE_BIN (object);

  if (id == PROP_DEVICE ? set_device (self, g_value_get_object (value))
                        : set_flag (get_flag (self, id), g_value_get_boolean (value)))
    {
      spw_device_bin_refresh (self);
      g_object_notify_by_pspec (object, pspec);
    }
}

static void
spw_device_bin_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_DEVICE)
    g_value_set_object (value, get_private (object)->device);
  else
    g_value_set_boolean (value, *get_flag (object, id));
}

static void
spw_device_bin_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (spw_device_bin_parent_class)->map (widget);

  spw_device_bin_refresh (widget);
}

static void
spw_device_bin_dispose (GObject *object)
{
  set_device (SPW_DEVICE_BIN (object), NULL);

  G_OBJECT_CLASS (spw_device_bin_parent_class)->dispose (object);
}

static void
spw_device_bin_class_init (SpwDeviceBinClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = spw_device_bin_set_property;
  object_class->get_property = spw_device_bin_get_property;
  object_class->dispose = spw_device_bin_dispose;
  GTK_WIDGET_CLASS (klass)->map = spw_device_bin_map;

  props[PROP_DEVICE] = g_param_spec_object ("device", NULL, NULL, SPW_TYPE_DEVICE, SPW_READWRITE);
  props[PROP_NARROW] = g_param_spec_boolean ("narrow", NULL, NULL, FALSE, SPW_READWRITE);
  props[PROP_WIDE] = g_param_spec_boolean ("wide", NULL, NULL, FALSE, SPW_READWRITE);
  g_object_class_install_properties (object_class, N_PROPS, props);
}

static void
spw_device_bin_init (SpwDeviceBin *self)
{
}

/* Nullable. */
SpwDevice *
spw_device_bin_get_device (gpointer self)
{
  return get_private (self)->device;
}

gboolean
spw_device_bin_is_narrow (gpointer self)
{
  return get_private (self)->narrow;
}

/* Whether there is room for two columns. */
gboolean
spw_device_bin_is_wide (gpointer self)
{
  return get_private (self)->wide;
}

void
spw_device_bin_refresh (gpointer self)
{
  if (get_private (self)->device != NULL && gtk_widget_get_mapped (self))
    SPW_DEVICE_BIN_GET_CLASS (self)->refresh (self, get_private (self)->device);
}

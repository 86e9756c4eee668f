/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The base of the widgets that show one GPU. Their templates bind to its "device", "narrow" and
 * "wide" properties; what cannot be bound is done in the refresh function. */

#pragma once

#include "app/widgets/spw-widgets.h"
#include "client/objects/spw-device.h"

#define SPW_TYPE_DEVICE_BIN (spw_device_bin_get_type ())
G_DECLARE_DERIVABLE_TYPE (SpwDeviceBin, spw_device_bin, SPW, DEVICE_BIN, AdwBin)

struct _SpwDeviceBinClass
{
  AdwBinClass parent_class;

  /* Called while there is a device and the widget is mapped: after each sample, and when a
   * property changes. */
  void (*refresh) (SpwDeviceBin *self, SpwDevice *device);
};

SpwDevice *spw_device_bin_get_device (gpointer self);
gboolean spw_device_bin_is_narrow (gpointer self);
gboolean spw_device_bin_is_wide (gpointer self);
void spw_device_bin_refresh (gpointer self);

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/spw-clocks.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "probe/drivers/spw-driver.h"
#include "probe/spw-libraries.h"

/* Blocks, and wakes the GPU. Fails as a driver's pin_clocks does. */
gboolean
spw_clocks_pin (const char *sysroot, const char *id, gboolean pinned, GError **error)
{
  g_autoptr (GPtrArray) gpus = spw_libraries_list_all_now (sysroot);
  const SpwGpu *gpu = spw_gpu_list_find (gpus, id);

  if (gpu == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("The GPU has gone."));
  else if (spw_driver_find (gpu)->pin_clocks == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         _ ("The driver has no such setting"));
  else
    return spw_driver_find (gpu)->pin_clocks (gpu, pinned, error);

  return FALSE;
}

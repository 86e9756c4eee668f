/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/spw-discovery.h"

#include <glib/gi18n.h>
#include <sys/sysmacros.h>

#include "base/spw-format.h"
#include "probe/drivers/spw-device-kind.h"
#include "probe/drivers/spw-driver.h"
#include "probe/spw-file.h"
#include "probe/spw-host.h"

#define PCI_CLASS_DISPLAY 0x03

static dev_t
read_node_number (const char *node_dir)
{
  g_autofree char *text = spw_file_read_line (node_dir, "dev");
  const char *rest;
  gint64 major_number = spw_parse_count (text, 10, &rest);
  gint64 minor_number = *rest == ':' ? spw_parse_count (rest + 1, 10, NULL) : SPW_UNKNOWN;

  return spw_is_known (major_number) && spw_is_known (minor_number)
             ? makedev (major_number, minor_number)
             : 0;
}

static SpwGpu *
ensure_gpu (GPtrArray *gpus, const char *sysroot, const char *link)
{
  g_autofree char *dir = spw_file_resolve (link);
  g_autoptr (SpwGpu) gpu = NULL;

  if (dir == NULL)
    return NULL;

  for (guint i = 0; i < gpus->len; i++)
    if (g_str_equal (((SpwGpu *) gpus->pdata[i])->dir, dir))
      return gpus->pdata[i];

  gpu = spw_gpu_new_from_sysfs (sysroot, dir);
  if (spw_gpu_list_find (gpus, gpu->id) == NULL && !spw_gpu_is_software (gpu))
    g_ptr_array_add (gpus, spw_gpu_ref (gpu));

  return spw_gpu_list_find (gpus, gpu->id);
}

static void
add_nodes (GPtrArray *gpus, const char *sysroot, const char *class_path, const char *prefix)
{
  g_autofree char *class_dir = spw_file_path (sysroot, class_path);
  g_auto (GStrv) names = spw_file_list (class_dir, prefix);

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *node_dir = g_build_filename (class_dir, names[i], NULL);
      g_autofree char *link = g_build_filename (node_dir, "device", NULL);
      gboolean is_node = spw_is_known (spw_name_get_number (names[i], prefix));
      SpwGpu *gpu = is_node ? ensure_gpu (gpus, sysroot, link) : NULL;
      SpwNode node = { 0 };

      if (gpu == NULL)
        continue;

      g_strlcpy (node.name, names[i], sizeof node.name);
      node.number = read_node_number (node_dir);
      g_array_append_val (gpu->nodes, node);
      if (gpu->card_dir == NULL && g_str_equal (prefix, "card"))
        gpu->card_dir = g_steal_pointer (&node_dir);
    }
}

/* Everything that might be a GPU, whether or not a driver of ours wants it. */
static GPtrArray *
find_candidates (const char *sysroot)
{
  g_autofree char *bus = spw_file_path (sysroot, "sys/bus/pci/devices");
  g_auto (GStrv) addresses = spw_file_list (bus, "");
  GPtrArray *gpus = spw_gpu_list_new ();

  add_nodes (gpus, sysroot, "sys/class/drm", "card");
  add_nodes (gpus, sysroot, "sys/class/drm", "renderD");
  add_nodes (gpus, sysroot, "sys/class/accel", "accel");

  for (guint i = 0; addresses[i] != NULL; i++)
    {
      g_autofree char *link = g_build_filename (bus, addresses[i], NULL);

      if (spw_file_read_hex (link, "class") >> 16 == PCI_CLASS_DISPLAY)
        ensure_gpu (gpus, sysroot, link);
    }

  return gpus;
}

GPtrArray *
spw_discover_gpus (const char *sysroot)
{
  GPtrArray *gpus = find_candidates (sysroot);

  for (guint i = gpus->len; i > 0; i--)
    {
      SpwGpu *gpu = g_ptr_array_index (gpus, i - 1);
      const SpwDriver *driver = spw_driver_find (gpu);

      if (driver == NULL)
        g_ptr_array_remove_index (gpus, i - 1);
      else if (driver->check_access != NULL)
        gpu->access_error = driver->check_access (gpu);
    }

  return gpus;
}

static gboolean
lacks_driver (gconstpointer data, gconstpointer unused)
{
  const SpwGpu *gpu = data;

  return gpu->driver == NULL && spw_is_known (gpu->vendor) && !spw_gpu_is_virtual (gpu);
}

/* The graphics cards that no driver is bound to, and that none of ours would list. */
GPtrArray *
spw_discover_driverless (const char *sysroot)
{
  GPtrArray *gpus = find_candidates (sysroot);

  for (guint i = gpus->len; i > 0; i--)
    if (!lacks_driver (gpus->pdata[i - 1], NULL) || spw_driver_find (gpus->pdata[i - 1]) != NULL)
      g_ptr_array_remove_index (gpus, i - 1);

  return gpus;
}

/* For a device that has a driver, or is virtual. */
static char *
explain_unlisted (const SpwGpu *gpu)
{
  if (spw_gpu_is_virtual (gpu))
    return g_strdup_printf (
        /* Translators: a device's address, and its driver's name or a dash */
        _ ("The graphics device %s (driver: %s) is a virtual machine’s adapter, which has no GPU memory to watch. Pass a GPU through, or run Spillway on the host."),
        gpu->id, gpu->driver != NULL ? gpu->driver : SPW_DASH);

  return g_strdup_printf (
      /* Translators: a device's address and a driver's name */
      _ ("The graphics device %s uses the driver “%s”, which offers no GPU memory to watch. Load the GPU’s own driver."),
      gpu->id, gpu->driver);
}

char *
spw_explain_no_gpus (const char *sysroot)
{
  g_autoptr (GPtrArray) candidates = find_candidates (sysroot);
  g_autofree char *class_dir = spw_file_path (sysroot, "sys/class/drm");
  guint index;

  if (spw_host_is_wsl (sysroot))
    return g_strdup (_ (
        "This is WSL, where Windows keeps the GPU and only NVIDIA’s library gives figures. For an NVIDIA GPU, install its driver in Windows; for any other, use Windows’ Task Manager."));

  if (g_ptr_array_find_with_equal_func (candidates, NULL, lacks_driver, &index))
    return g_strdup_printf (
        /* Translators: %s is a PCI address */
        _ ("No driver is loaded for the graphics card at %s. Install its driver and firmware, then restart."),
        ((SpwGpu *) candidates->pdata[index])->id);

  for (guint i = 0; i < candidates->len; i++)
    if (((SpwGpu *) candidates->pdata[i])->driver != NULL ||
        spw_gpu_is_virtual (candidates->pdata[i]))
      return explain_unlisted (candidates->pdata[i]);

  return g_strdup_printf (
      /* Translators: %s is a folder */
      _ ("The kernel lists no GPU in %s. In a container or virtual machine, pass one through."),
      class_dir);
}

/* A text that changes when a node comes or goes, and is far cheaper than discovery. */
char *
spw_discover_node_names (const char *sysroot)
{
  static const char *const classes[] = { "sys/class/drm", "sys/class/accel" };
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (classes); i++)
    {
      g_autofree char *dir = spw_file_path (sysroot, classes[i]);
      g_auto (GStrv) names = spw_file_list (dir, "");

      for (guint j = 0; names[j] != NULL; j++)
        g_string_append (text, names[j]);
    }

  return g_string_free (text, FALSE);
}

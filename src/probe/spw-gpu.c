/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-gpu.h"

#include "base/spw-text.h"
#include "probe/spw-file.h"

#define ID_SIZE 128

SpwGpu *
spw_gpu_new (const char *sysroot, const char *id)
{
  SpwGpu *self = g_atomic_rc_box_new0 (SpwGpu);

  self->sysroot = g_strdup (sysroot);
  self->id = spw_text_clean (id, ID_SIZE);
  self->vendor = self->product = self->revision = SPW_UNKNOWN;
  self->nodes = g_array_new (FALSE, TRUE, sizeof (SpwNode));

  return self;
}

static char *
get_uevent_value (const char *uevent, const char *key)
{
  const char *value = spw_find_value (uevent, key);
  g_autofree char *line = value != NULL ? g_strndup (value, strcspn (value, "\n")) : NULL;

  return line != NULL && *line != '\0' ? spw_text_clean (line, ID_SIZE) : NULL;
}

/* @dir has no links in it, so that its last component names the device on any bus. */
SpwGpu *
spw_gpu_new_from_sysfs (const char *sysroot, const char *dir)
{
  g_autofree char *uevent = spw_file_read_text (dir, "uevent");
  g_autofree char *address = get_uevent_value (uevent, "PCI_SLOT_NAME=");
  g_autofree char *name = g_path_get_basename (dir);
  SpwGpu *self = spw_gpu_new (sysroot, address != NULL ? address : name);

  self->dir = g_strdup (dir);
  self->driver = get_uevent_value (uevent, "DRIVER=");
  if (self->driver == NULL)
    {
      g_autofree char *linked = spw_file_read_link_name (dir, "driver");

      self->driver = spw_text_clean (linked, ID_SIZE);
    }
  self->of_name = get_uevent_value (uevent, "OF_NAME=");
  self->of_compatible = get_uevent_value (uevent, "OF_COMPATIBLE_0=");
  self->vendor = spw_file_read_hex (dir, "vendor");
  self->product = spw_file_read_hex (dir, "device");
  self->revision = spw_file_read_hex (dir, "revision");

  return self;
}

/* For a GPU that a library reports. Sysfs may or may not know it. */
SpwGpu *
spw_gpu_new_for_address (const char *sysroot, const char *address)
{
  g_autofree char *bus = spw_file_path (sysroot, "sys/bus/pci/devices");
  g_autofree char *link = g_build_filename (bus, address, NULL);
  g_autofree char *dir = spw_file_resolve (link);

  return dir != NULL ? spw_gpu_new_from_sysfs (sysroot, dir) : spw_gpu_new (sysroot, address);
}

SpwGpu *
spw_gpu_ref (const SpwGpu *self)
{
  return g_atomic_rc_box_acquire ((SpwGpu *) self);
}

static void
gpu_clear (gpointer data)
{
  SpwGpu *self = data;

  g_free (self->sysroot);
  g_free (self->id);
  g_free (self->dir);
  g_free (self->card_dir);
  g_free (self->driver);
  g_free (self->of_name);
  g_free (self->of_compatible);
  g_array_unref (self->nodes);
}

void
spw_gpu_unref (SpwGpu *self)
{
  g_atomic_rc_box_release_full (self, gpu_clear);
}

gboolean
spw_gpu_equal (const SpwGpu *self, const SpwGpu *other)
{
  if (!g_str_equal (self->id, other->id) || g_strcmp0 (self->dir, other->dir) != 0 ||
      g_strcmp0 (self->driver, other->driver) != 0 || self->vendor != other->vendor ||
      self->product != other->product || self->revision != other->revision ||
      self->nodes->len != other->nodes->len || self->card != other->card ||
      self->chip != other->chip || self->access_error != other->access_error)
    return FALSE;

  for (guint i = 0; i < self->nodes->len; i++)
    if (!spw_nodes_contain (other->nodes, &g_array_index (self->nodes, SpwNode, i)))
      return FALSE;

  return TRUE;
}

gboolean
spw_gpu_has_driver (const SpwGpu *self, const char *driver)
{
  return g_strcmp0 (self->driver, driver) == 0;
}

const SpwNode *
spw_gpu_find_node (const SpwGpu *self, const char *prefix)
{
  for (guint i = 0; i < self->nodes->len; i++)
    if (g_str_has_prefix (g_array_index (self->nodes, SpwNode, i).name, prefix))
      return &g_array_index (self->nodes, SpwNode, i);

  return NULL;
}

/* @nodes is an array of SpwNode. They are compared by number where both are known, since a
 * container can give a node any name. */
gboolean
spw_nodes_contain (const GArray *nodes, const SpwNode *node)
{
  for (guint i = 0; i < nodes->len; i++)
    {
      const SpwNode *own = &g_array_index (nodes, SpwNode, i);

      if (own->number != 0 && node->number != 0 ? own->number == node->number
                                                : g_str_equal (own->name, node->name))
        return TRUE;
    }

  return FALSE;
}

GPtrArray *
spw_gpu_list_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) spw_gpu_unref);
}

SpwGpu *
spw_gpu_list_find (const GPtrArray *gpus, const char *id)
{
  for (guint i = 0; i < gpus->len; i++)
    if (g_str_equal (((SpwGpu *) g_ptr_array_index (gpus, i))->id, id))
      return g_ptr_array_index (gpus, i);

  return NULL;
}

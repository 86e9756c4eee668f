/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-runtime.h"

static void
device_free (gpointer device)
{
  if (device != NULL)
    g_free (((SpwRuntimeDevice *) device)->uuid);
  g_free (device);
}

GPtrArray *
spw_runtime_devices_new (void)
{
  return g_ptr_array_new_with_free_func (device_free);
}

/* Returns the new device, which @devices owns. */
SpwRuntimeDevice *
spw_runtime_devices_add (GPtrArray *devices, const SpwGpu *gpu, const char *uuid)
{
  SpwRuntimeDevice *device = g_new (SpwRuntimeDevice, 1);

  *device = (SpwRuntimeDevice){ gpu, devices->len, g_strdup (uuid) };
  g_ptr_array_add (devices, device);
  return device;
}

/* The id of its slot in a snapshot. */
const char *
spw_runtime_device_get_slot (const SpwRuntimeDevice *device)
{
  return device->is_instance ? device->uuid : device->gpu->id;
}

static gboolean
is_number (const char *word)
{
  return *word == '\0' || *word == '-' || g_ascii_isdigit (*word);
}

/* A word is a place in the list, or the start of a UUID. Returns the length if it names nothing. */
static guint
find_word (const GPtrArray *devices, const char *word)
{
  for (guint i = 0; *word != '\0' && i < devices->len; i++)
    {
      const SpwRuntimeDevice *device = g_ptr_array_index (devices, i);

      if (device != NULL &&
          (is_number (word) ? g_ascii_strtoll (word, NULL, 10) == i && !device->is_instance
                            : device->uuid != NULL &&
                                  g_ascii_strncasecmp (device->uuid, word, strlen (word)) == 0))
        return i;
    }

  return devices->len;
}

/* Leaves the devices that @mask, which is nullable, lists with commas, in its order. As in CUDA, a
 * number that names nothing ends the list. Returns FALSE for a name that is not known. */
gboolean
spw_runtime_devices_apply_mask (GPtrArray *devices, const char *mask)
{
  g_auto (GStrv) words = mask != NULL ? g_strsplit (mask, ",", -1) : NULL;
  GPtrArray *kept;

  for (guint i = 0; words != NULL && words[i] != NULL; i++)
    if (!is_number (g_strstrip (words[i])) && find_word (devices, words[i]) == devices->len)
      return FALSE;
  if (words == NULL)
    return TRUE;

  kept = g_ptr_array_new ();
  for (guint i = 0, index;
       words[i] != NULL && (index = find_word (devices, words[i])) < devices->len; i++)
    g_ptr_array_add (kept, g_steal_pointer (&devices->pdata[index]));

  g_ptr_array_set_size (devices, 0);
  g_ptr_array_extend_and_steal (devices, kept);
  return TRUE;
}

/* Takes @environment and returns it. It names @devices @by_uuid only if each has one. */
GStrv
spw_runtime_devices_set_mask (const GPtrArray *devices,
                              gboolean by_uuid,
                              GStrv environment,
                              const char *variable)
{
  g_autoptr (GString) mask = g_string_new (NULL);

  for (guint i = 0; i < devices->len; i++)
    by_uuid &= ((SpwRuntimeDevice *) devices->pdata[i])->uuid != NULL;

  for (guint i = 0; i < devices->len; i++)
    {
      const SpwRuntimeDevice *device = g_ptr_array_index (devices, i);

      g_string_append (mask, i > 0 ? "," : "");
      if (by_uuid)
        g_string_append (mask, device->uuid);
      else
        g_string_append_printf (mask, "%u", device->number);
    }

  return g_environ_setenv (environment, variable, mask->str, TRUE);
}

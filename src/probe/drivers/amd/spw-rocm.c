/* SPDX-License-Identifier: GPL-3.0-or-later */

/* How ROCm numbers and hides GPUs. */

#include "probe/drivers/amd/spw-kfd.h"
#include "probe/drivers/spw-runtime.h"
#include "probe/spw-file.h"

#define MASK "ROCR_VISIBLE_DEVICES"
#define HIP_MASK "HIP_VISIBLE_DEVICES"
#define CUDA_MASK "CUDA_VISIBLE_DEVICES"
#define OPENCL_MASK "GPU_DEVICE_ORDINAL"

/* HIP goes by the first of these that is set. They count among the devices that the mask has left.
 */
static const char *const hip_masks[] = { HIP_MASK, CUDA_MASK, OPENCL_MASK };

/* An id that several devices share, as partitions do, matches none of them. */
static void
forget_shared_ids (GPtrArray *devices)
{
  for (guint i = 0; i < devices->len; i++)
    {
      g_autofree char *uuid = g_strdup (((SpwRuntimeDevice *) devices->pdata[i])->uuid);

      for (guint j = i + 1; uuid != NULL && j < devices->len; j++)
        if (g_strcmp0 (((SpwRuntimeDevice *) devices->pdata[j])->uuid, uuid) == 0)
          {
            g_clear_pointer (&((SpwRuntimeDevice *) devices->pdata[i])->uuid, g_free);
            g_clear_pointer (&((SpwRuntimeDevice *) devices->pdata[j])->uuid, g_free);
          }
    }
}

/* In the order of KFD's nodes, which are numbered without gaps. */
static void
list (const GPtrArray *gpus, GPtrArray *devices)
{
  const char *sysroot = ((SpwGpu *) gpus->pdata[0])->sysroot;
  g_autofree char *nodes_dir = spw_file_path (sysroot, "sys/class/kfd/kfd/topology/nodes");
  g_auto (GStrv) names = spw_file_list (nodes_dir, "");

  for (guint number = 0; number <= g_strv_length (names); number++)
    {
      g_autofree char *dir = g_strdup_printf ("%s/%u", nodes_dir, number);
      g_autofree char *owner = spw_kfd_find_owner (sysroot, dir);
      g_autofree char *properties = spw_file_read_text (dir, "properties");
      const char *value = spw_find_value (properties, "unique_id ");
      guint64 id = value != NULL ? g_ascii_strtoull (value, NULL, 10) : 0;
      g_autofree char *uuid =
          id != 0 ? g_strdup_printf ("GPU-%016" G_GINT64_MODIFIER "x", id) : NULL;

      if (owner != NULL && spw_gpu_list_find (gpus, owner) != NULL)
        spw_runtime_devices_add (devices, spw_gpu_list_find (gpus, owner), uuid);
    }

  forget_shared_ids (devices);
}

static gboolean
apply_masks (GPtrArray *devices, GStrv environment)
{
  const char *hip_mask = NULL;

  for (guint i = 0; hip_mask == NULL && i < G_N_ELEMENTS (hip_masks); i++)
    hip_mask = g_environ_getenv (environment, hip_masks[i]);

  return spw_runtime_devices_apply_mask (devices, g_environ_getenv (environment, MASK)) &&
         spw_runtime_devices_apply_mask (devices, hip_mask);
}

/* HIP's mask lists all that ROCr's leaves. Ray refuses to start with ROCr's alone. */
static GStrv
pin (const GPtrArray *devices, GStrv environment)
{
  g_autoptr (GString) all = g_string_new (NULL);

  for (guint i = 0; i < devices->len; i++)
    g_string_append_printf (all, "%s%u", i > 0 ? "," : "", i);

  environment = g_environ_setenv (environment, HIP_MASK, all->str, TRUE);
  environment = g_environ_unsetenv (environment, OPENCL_MASK);
  return spw_runtime_devices_set_mask (devices, TRUE, environment, MASK);
}

const SpwRuntime spw_rocm_runtime = {
  .name = "ROCm",
  .mask = MASK,
  .second_mask = HIP_MASK,
  .borrowed_mask = CUDA_MASK,
  .list = list,
  .apply_masks = apply_masks,
  .pin = pin,
};

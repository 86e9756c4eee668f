/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/clients/spw-container-pids.h"

#include <glib/gi18n.h>

/* Whether any driver has told of processes. @snapshot does not have the DRM clients yet. */
gboolean
spw_container_pids_are_in_doubt (const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      if (device->processes->len > 0 || device->compute_requested > 0)
        return TRUE;
    }

  return FALSE;
}

static gboolean
has_node (const char *const *paths, const char *const *prefixes)
{
  for (guint i = 0; paths != NULL && paths[i] != NULL; i++)
    for (guint j = 0; prefixes[j] != NULL; j++)
      if (g_str_has_prefix (paths[i], prefixes[j]))
        return TRUE;

  return FALSE;
}

/* Drops each row that would name a bystander, and explains those and the rows that name nobody. */
void
spw_container_pids_verify (SpwDeviceSample *device,
                           GHashTable *open_nodes,
                           const char *const *prefixes,
                           SpwSnapshot *snapshot)
{
  gboolean has_outsiders = FALSE;

  for (guint i = device->processes->len; i > 0; i--)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i - 1);
      const char *const *paths = g_hash_table_lookup (open_nodes, GINT_TO_POINTER (process->pid));
      gboolean is_bystander = paths != NULL && !has_node (paths, prefixes);

      has_outsiders |= is_bystander || process->name == NULL;
      if (is_bystander)
        g_ptr_array_remove_index (device->processes, i - 1);
    }

  if (has_outsiders)
    spw_snapshot_add_problem (
        snapshot, SPW_PROBLEM_HOST_PIDS, NULL, device->id,
        _ ("The driver lists processes by the host’s PIDs, which name nobody in this container. Run Spillway on the host, or share its PID namespace (--pid=host)."));
}

/* Marks the compute runtime's processes, whose work shows in no counter of their own. */
void
spw_container_pids_find_compute (SpwDeviceSample *device,
                                 GHashTable *open_nodes,
                                 const char *const *prefixes)
{
  for (guint i = 0; device->compute_requested > 0 && i < device->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (!has_node (g_hash_table_lookup (open_nodes, GINT_TO_POINTER (process->pid)), prefixes))
        continue;

      process->busy_is_partial = TRUE;
      if (process->busy_percent == 0)
        process->busy_percent = NAN;
    }
}

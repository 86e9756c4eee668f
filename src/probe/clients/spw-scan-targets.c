/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-scan-targets.h"

static void
target_clear (gpointer target)
{
  spw_gpu_unref (((SpwScanTarget *) target)->gpu);
}

GArray *
spw_scan_targets_new (void)
{
  GArray *targets = g_array_new (FALSE, FALSE, sizeof (SpwScanTarget));

  g_array_set_clear_func (targets, target_clear);

  return targets;
}

/* With @hands_off, the GPU's clients keep the figures that they last had. */
void
spw_scan_targets_add (GArray *targets, const SpwGpu *gpu, gboolean hands_off)
{
  SpwScanTarget target = { spw_gpu_ref (gpu), hands_off };

  g_array_append_val (targets, target);
}

/* By @address, or if that is empty by @node. */
const SpwScanTarget *
spw_scan_targets_find (const GArray *targets, const char *address, const SpwNode *node)
{
  for (guint i = 0; i < targets->len; i++)
    {
      const SpwScanTarget *target = &g_array_index (targets, SpwScanTarget, i);

      if (*address != '\0' ? g_ascii_strcasecmp (target->gpu->id, address) == 0
                           : spw_nodes_contain (target->gpu->nodes, node))
        return target;
    }

  return NULL;
}

GStrv
spw_scan_targets_list_ids (const GArray *targets)
{
  GStrv ids = g_new0 (char *, targets->len + 1);

  for (guint i = 0; i < targets->len; i++)
    ids[i] = g_strdup (g_array_index (targets, SpwScanTarget, i).gpu->id);

  return ids;
}

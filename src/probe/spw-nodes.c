/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-nodes.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/platform/spw-program.h"
#include "probe/spw-file.h"
#include "probe/spw-host.h"

/* Returns 0 if @path is one of @nodes and may be opened. access() asks the device cgroup too. */
static int
check_path (const char *path, const char *name, const GArray *nodes)
{
  SpwNode node = { 0 };
  struct stat status;

  if (stat (path, &status) != 0)
    return ENOENT;

  g_strlcpy (node.name, name, sizeof node.name);
  node.number = S_ISCHR (status.st_mode) ? status.st_rdev : 0;
  if (!spw_nodes_contain (nodes, &node))
    return ENOENT;

  return access (path, R_OK | W_OK) == 0 ? 0 : errno;
}

static int
check_folder (const char *dev_dir, const char *folder, const GArray *nodes)
{
  g_autofree char *dir = g_build_filename (dev_dir, folder, NULL);
  g_auto (GStrv) names = spw_file_list (dir, "");
  int result = ENOENT;

  for (guint i = 0; result != 0 && names[i] != NULL; i++)
    {
      g_autofree char *path = g_build_filename (dir, names[i], NULL);
      int code = check_path (path, names[i], nodes);

      if (code != ENOENT)
        result = code;
    }

  return result;
}

/* Returns 0 if any of @nodes, an array of SpwNode, is within reach; else an errno. Opens none. */
int
spw_nodes_check (const char *sysroot, const GArray *nodes)
{
  g_autofree char *dev_dir = spw_file_path (sysroot, "dev");
  gboolean is_container = spw_host_is_container (sysroot);
  int code;

  /* A sysroot need not have nodes, so their lack means something only in that of a container. */
  if (nodes->len == 0 || !spw_file_exists (dev_dir, "") || (sysroot != NULL && !is_container))
    return 0;

  /* Spillway's Flatpak has no nodes, but the programs that it speaks of run on the host. */
  if (spw_program_is_sandboxed ())
    return 0;

  code = check_folder (dev_dir, "dri", nodes);
  if (code == ENOENT)
    code = check_folder (dev_dir, "accel", nodes);

  /* On a host, a user outside the "render" group still asks on behalf of servers that are in it. */
  return code == EACCES && !is_container ? 0 : code;
}

/* A driver's check_access, for one whose GPUs are opened through their DRM or accel nodes. */
int
spw_nodes_check_gpu (const SpwGpu *gpu)
{
  return spw_nodes_check (gpu->sysroot, gpu->nodes);
}

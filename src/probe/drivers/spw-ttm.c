/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/spw-ttm.h"

#include <unistd.h>

#include "probe/spw-file.h"

SpwTtm
spw_ttm_read (const char *sysroot)
{
  g_autofree char *modules = spw_file_path (sysroot, "sys/module");
  gint64 pages = spw_file_read_count (modules, "amdttm/parameters/pages_limit");
  SpwTtm ttm = { .parameter = "amdttm.pages_limit" };

  /* The first is the name that it has in AMD's own packages. */
  if (!spw_is_known (pages))
    {
      pages = spw_file_read_count (modules, "ttm/parameters/pages_limit");
      ttm.parameter = "ttm.pages_limit";
    }

  ttm.limit = pages > 0 ? spw_size_scale (pages, sysconf (_SC_PAGESIZE)) : SPW_UNKNOWN;
  if (spw_file_read_count (modules, "amdgpu/parameters/gttsize") > 0)
    ttm.override = "amdgpu.gttsize";

  return ttm;
}

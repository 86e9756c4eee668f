/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/spw-unexplained.h"

#include <unistd.h>

#include "probe/spw-file.h"

#define MAX_FILE_BYTES 16384

/* Those of the @keys that @text has. */
static gint64
sum_figures (const char *text, const char *const *keys)
{
  gint64 sum = 0;

  for (guint i = 0; keys[i] != NULL; i++)
    sum = spw_size_add (sum, spw_size_scale (spw_find_count (text, keys[i]), 1));

  return sum;
}

#define SUM(text, ...) sum_figures (text, (const char *const[]){ __VA_ARGS__, NULL })

/* The figure that follows @word in the line that begins with @key; 0 if there is none. */
static gint64
read_figure (const char *root, const char *name, const char *key, const char *word)
{
  char text[MAX_FILE_BYTES];
  const char *line;

  spw_file_read (root, name, text, sizeof text);
  line = spw_find_value (text, key);
  line = line != NULL ? strstr (line, word) : NULL;
  return line != NULL
             ? MAX (spw_size_scale (spw_parse_count (line + strlen (word), 10, NULL), 1), 0)
             : 0;
}

/* VirtualBox and VMware take a guest's RAM under no heading, and so does a balloon inside a guest,
 * unless the kernel is new enough to have one for it. KVM's guests are ordinary memory. */
static gboolean
has_other_takers (const char *root, const char *meminfo)
{
  return spw_file_exists (root, "sys/module/vboxdrv") ||
         spw_file_exists (root, "sys/module/vmmon") ||
         (spw_find_value (meminfo, "Balloon:") == NULL &&
          (spw_file_exists (root, "sys/module/virtio_balloon") ||
           spw_file_exists (root, "sys/module/vmw_balloon") ||
           spw_file_exists (root, "sys/module/hv_balloon")));
}

/* What other files than meminfo explain, in bytes: ZFS's cache, sockets, and compressed swap. */
static gint64
read_explained_elsewhere (const char *root, const char *meminfo)
{
  gint64 pages = read_figure (root, "proc/net/sockstat", "TCP:", " mem ");

  if (SUM (meminfo, "SwapFree:") < SUM (meminfo, "SwapTotal:"))
    pages = spw_size_add (pages, read_figure (root, "proc/vmstat", "nr_zspages", " "));

  /* The row is "size 4 BYTES". */
  return spw_size_add (spw_size_scale (pages, sysconf (_SC_PAGESIZE)),
                       read_figure (root, "proc/spl/kstat/zfs/arcstats", "size ", "4 "));
}

/* Unknown where it would mislead. It has RAM's size added, so that headings which overlap cannot
 * make it negative. */
gint64
spw_unexplained_read_host (const char *sysroot)
{
  g_autofree char *root = spw_file_path (sysroot, "");
  g_autofree char *meminfo = spw_file_read_text (root, "proc/meminfo");
  gint64 pages_kib = MAX (SUM (meminfo, "Active:", "Inactive:", "Unevictable:"),
                          SUM (meminfo, "AnonPages:", "Buffers:", "Cached:", "SwapCached:"));
  gint64 rest_kib =
      SUM (meminfo, "MemFree:", "Slab:", "KernelStack:", "PageTables:", "SecPageTables:", "Percpu:",
           "VmallocUsed:", "Hugetlb:", "GPUActive:", "GPUReclaim:", "Balloon:");
  gint64 total = spw_size_scale (SUM (meminfo, "MemTotal:"), 2 * SPW_KIB);

  if (pages_kib == 0 || has_other_takers (root, meminfo))
    return SPW_UNKNOWN;

  return spw_size_subtract (
      total, spw_size_add (spw_size_scale (spw_size_add (pages_kib, rest_kib), SPW_KIB),
                           read_explained_elsewhere (root, meminfo)));
}

/* Managed memory that has left the card is charged to its owner's control group, as kernel memory.
 */
void
spw_unexplained_read_cgroup (const char *sysroot, SpwProcessSample *process)
{
  g_autofree char *root = spw_file_path (sysroot, "");
  g_autofree char *name = g_strdup_printf ("proc/%" G_GINT64_FORMAT "/cgroup", process->pid);
  g_autofree char *groups = spw_file_read_text (root, name);
  const char *line = spw_find_value (groups, "0::");
  g_autofree char *path = NULL, *figures = NULL;

  if (line == NULL)
    return;

  g_free (process->cgroup);
  process->cgroup = g_strndup (line, strcspn (line, "\n"));
  path = g_build_filename ("sys/fs/cgroup", process->cgroup, "memory.stat", NULL);
  figures = spw_file_read_text (root, path);
  process->cgroup_unexplained =
      spw_size_subtract (spw_size_scale (spw_find_count (figures, "kernel "), 1),
                         SUM (figures, "slab ", "kernel_stack ", "pagetables ", "sec_pagetables ",
                              "percpu ", "vmalloc ", "zswap "));
}

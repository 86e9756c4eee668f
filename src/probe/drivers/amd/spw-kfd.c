/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/drivers/amd/spw-kfd.h"

#include <sys/sysmacros.h>

#include "probe/spw-file.h"
#include "probe/spw-host.h"
#include "probe/spw-pci.h"

#define FUNCTION_BITS 0x7
#define LINK_TYPE_XGMI 11

/* One partition, or the whole of a GPU that has none. */
typedef struct
{
  char *dir;
  gint64 gpu_id;
} Node;

struct _SpwKfd
{
  char *proc_dir;
  GArray *nodes;             /* of Node */
  gboolean has_foreign_pids; /* they are the host's, and this is a container */
};

static void
node_clear (gpointer node)
{
  g_free (((Node *) node)->dir);
}

/* The PCI address that a node belongs to; NULL for a CPU. */
static char *
get_address (const char *properties)
{
  gint64 location = spw_find_count (properties, "location_id ");
  gint64 domain = MAX (spw_find_count (properties, "domain "), 0);

  if (!spw_is_known (location) || spw_find_count (properties, "simd_count ") == 0)
    return NULL;

  return spw_pci_format_address ((guint) domain, (guint) (location >> 8) & 0xff,
                                 (guint) (location >> 3) & 0x1f, (guint) location & FUNCTION_BITS);
}

/* The number of a partition takes the place of the PCI function, and all partitions but the first
 * have a render node on a made-up platform device. So a node whose render node is on the PCI bus
 * goes by that, and any other by its address with function 0. */
char *
spw_kfd_find_owner (const char *sysroot, const char *node_dir)
{
  g_autofree char *properties = spw_file_read_text (node_dir, "properties");
  g_autofree char *class_dir = spw_file_path (sysroot, "sys/class/drm");
  g_autofree char *link = g_strdup_printf ("%s/renderD%" G_GINT64_FORMAT "/device", class_dir,
                                           spw_find_count (properties, "drm_render_minor "));
  g_autofree char *dir = spw_file_resolve (link);
  char *address;

  if (spw_file_exists (dir, "vendor"))
    {
      g_autoptr (SpwGpu) gpu = spw_gpu_new_from_sysfs (sysroot, dir);

      return g_strdup (gpu->id);
    }

  address = get_address (properties);
  if (address != NULL)
    address[strlen (address) - 1] = '0';

  return address;
}

/* NULL if ROCm does not know @gpu. */
SpwKfd *
spw_kfd_find (const SpwGpu *gpu)
{
  g_autofree char *nodes_dir = spw_file_path (gpu->sysroot, "sys/class/kfd/kfd/topology/nodes");
  g_auto (GStrv) names = spw_file_list (nodes_dir, "");
  SpwKfd *self = g_new0 (SpwKfd, 1);

  self->proc_dir = spw_file_path (gpu->sysroot, "sys/class/kfd/kfd/proc");
  self->nodes = g_array_new (FALSE, FALSE, sizeof (Node));
  g_array_set_clear_func (self->nodes, node_clear);

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *dir = g_build_filename (nodes_dir, names[i], NULL);
      g_autofree char *owner = spw_kfd_find_owner (gpu->sysroot, dir);

      if (g_strcmp0 (owner, gpu->id) == 0)
        {
          Node node = { g_strdup (dir), spw_file_read_count (dir, "gpu_id") };

          g_array_append_val (self->nodes, node);
        }
    }

  if (self->nodes->len == 0)
    g_clear_pointer (&self, spw_kfd_free);
  else
    self->has_foreign_pids = spw_host_is_container (gpu->sysroot);

  return self;
}

void
spw_kfd_free (SpwKfd *self)
{
  g_free (self->proc_dir);
  g_array_unref (self->nodes);
  g_free (self);
}

guint
spw_kfd_count_partitions (const SpwKfd *self)
{
  return self->nodes->len;
}

/* Returns a new array of SpwNode: the render node of each partition. */
GArray *
spw_kfd_list_render_nodes (const SpwKfd *self)
{
  GArray *nodes = g_array_new (FALSE, FALSE, sizeof (SpwNode));

  for (guint i = 0; i < self->nodes->len; i++)
    {
      g_autofree char *properties =
          spw_file_read_text (g_array_index (self->nodes, Node, i).dir, "properties");
      guint number = (guint) spw_find_count (properties, "drm_render_minor ");
      SpwNode node = { .number = makedev (SPW_DRM_MAJOR, number) };

      g_snprintf (node.name, sizeof node.name, "renderD%u", number);
      g_array_append_val (nodes, node);
    }

  return nodes;
}

/* Each partition has its own share of the size, and repeats the whole GPU's use. */
void
spw_kfd_read_memory (const SpwKfd *self, SpwDeviceSample *sample)
{
  for (guint i = 0; i < self->nodes->len; i++)
    {
      const char *dir = g_array_index (self->nodes, Node, i).dir;
      g_autofree char *bank = spw_file_read_text (dir, "mem_banks/0/properties");
      gint64 size = spw_size_scale (spw_find_count (bank, "size_in_bytes "), 1);
      gint64 used = spw_file_read_count (dir, "mem_banks/0/used_memory");

      sample->vram_total = spw_size_add (sample->vram_total, size);
      sample->vram_used = MAX (sample->vram_used, used);
    }
}

/* Adds the GPUs that it has a direct XGMI link to, which can include itself. */
void
spw_kfd_read_links (const SpwKfd *self, const char *sysroot, GArray **hops)
{
  const char *node_dir = g_array_index (self->nodes, Node, 0).dir;
  g_autofree char *nodes_dir = g_path_get_dirname (node_dir);
  g_autofree char *links_dir = g_build_filename (node_dir, "io_links", NULL);
  g_auto (GStrv) names = spw_file_list (links_dir, "");

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *file = g_build_filename (names[i], "properties", NULL);
      g_autofree char *link = spw_file_read_text (links_dir, file);
      g_autofree char *peer_dir =
          g_strdup_printf ("%s/%" G_GINT64_FORMAT, nodes_dir, spw_find_count (link, "node_to "));
      g_autofree char *peer = spw_find_count (link, "type ") == LINK_TYPE_XGMI
                                  ? spw_kfd_find_owner (sysroot, peer_dir)
                                  : NULL;

      if (peer != NULL)
        spw_measures_set (hops, peer, 1);
    }
}

/* Unknown if the context may not use this GPU. */
static gint64
read_context_vram (const SpwKfd *self, const char *dir)
{
  gint64 vram = SPW_UNKNOWN;

  for (guint i = 0; i < self->nodes->len; i++)
    {
      char name[32];

      g_snprintf (name, sizeof name, "vram_%" G_GINT64_FORMAT,
                  g_array_index (self->nodes, Node, i).gpu_id);
      vram = spw_size_add (vram, spw_file_read_count (dir, name));
    }

  return vram;
}

static gint64
read_process_vram (const SpwKfd *self, const char *dir)
{
  g_auto (GStrv) contexts = spw_file_list (dir, "context_");
  gint64 vram = read_context_vram (self, dir);

  for (guint i = 0; contexts[i] != NULL; i++)
    {
      g_autofree char *context_dir = g_build_filename (dir, contexts[i], NULL);

      vram = spw_size_add (vram, read_context_vram (self, context_dir));
    }

  return vram;
}

static gboolean
holds_memory_anywhere (const char *dir)
{
  g_auto (GStrv) names = spw_file_list (dir, "vram_");

  for (guint i = 0; names[i] != NULL; i++)
    if (spw_file_read_count (dir, names[i]) > 0)
      return TRUE;

  return FALSE;
}

/* Sets compute_requested, and adds the processes where their PIDs mean anything. KFD tells what was
 * requested, not what is resident, so each figure is an estimate. */
void
spw_kfd_read_processes (const SpwKfd *self, SpwDeviceSample *sample)
{
  g_auto (GStrv) names = spw_file_list (self->proc_dir, "");

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *dir = g_build_filename (self->proc_dir, names[i], NULL);
      gint64 pid = spw_name_get_number (names[i], "");
      gint64 vram = pid > 0 ? read_process_vram (self, dir) : SPW_UNKNOWN;
      SpwProcessSample *process;

      /* A process has files for every GPU that it may use. One that holds nothing on any of them
       * may be working on an APU all the same, from plain RAM. */
      if (vram > 0 || (vram == 0 && sample->integrated && !holds_memory_anywhere (dir)))
        sample->compute_requested = spw_size_add (sample->compute_requested, vram);
      if (vram <= 0 || self->has_foreign_pids)
        continue;

      process = spw_device_sample_ensure_process (sample, pid);
      process->vram = vram;
      process->vram_is_estimate = TRUE;
      process->busy_is_partial = TRUE;
    }
}

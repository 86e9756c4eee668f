/* SPDX-License-Identifier: GPL-3.0-or-later */

/* AMD GPUs, from sysfs alone: opening a node would wake the GPU and make Spillway its client. */

#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "probe/drivers/amd/spw-amd-throttle.h"
#include "probe/drivers/amd/spw-kfd.h"
#include "probe/drivers/amd/spw-rocm-pool.h"
#include "probe/drivers/amd/spw-xgmi.h"
#include "probe/drivers/spw-device-kind.h"
#include "probe/drivers/spw-driver.h"
#include "probe/drivers/spw-hwmon.h"
#include "probe/drivers/spw-shared.h"
#include "probe/spw-file.h"
#include "probe/spw-names.h"
#include "probe/spw-nodes.h"

/* The one recent APU without the voltage rail that gives the others away. */
#define PRODUCT_MI300A 0x74a0

#define LEVEL_FILE "power_dpm_force_performance_level"

typedef struct
{
  gboolean identified;
  gboolean integrated;
  char *name;
  GArray *link_hops;
  SpwKfd *kfd;
  SpwGpuMetrics metrics;
} Amdgpu;

static gboolean
amdgpu_claims (const SpwGpu *gpu)
{
  return spw_gpu_has_driver (gpu, "amdgpu");
}

static void
amdgpu_clear (gpointer state)
{
  Amdgpu *self = state;

  g_free (self->name);
  g_clear_pointer (&self->link_hops, g_array_unref);
  g_clear_pointer (&self->kfd, spw_kfd_free);
}

static void
identify (Amdgpu *self, const SpwGpu *gpu)
{
  g_autofree char *hwmon = spw_hwmon_find (gpu);

  self->identified = TRUE;
  self->integrated = gpu->product == PRODUCT_MI300A || spw_gpu_is_old_apu (gpu) ||
                     spw_file_says (hwmon, "in1_label", "vddnb");
  self->name = spw_file_read_line (gpu->dir, "product_name");
  if (self->name == NULL)
    self->name = spw_names_find_amdgpu (gpu);
  self->kfd = spw_kfd_find (gpu);
  self->link_hops = spw_xgmi_read_links (gpu, self->kfd);
}

static char *
explain_unknown_memory (const SpwGpu *gpu, const char *file)
{
  char buffer[32];
  gssize length = spw_file_read (gpu->dir, file, buffer, sizeof buffer);
  const char *cause = length < 0 ? g_strerror (errno) : _ ("it holds no size");

  return g_strdup_printf (
      /* Translators: a file's name and a reason */
      _ ("Free memory is unknown because the driver’s %s cannot be read: %s. Check that the driver started without errors in the kernel’s log."),
      file, cause);
}

static void
amdgpu_read_memory (SpwReading *reading)
{
  Amdgpu *self = reading->state;
  const SpwGpu *gpu = reading->gpu;
  SpwDeviceSample *sample = reading->sample;

  if (!self->identified)
    identify (self, gpu);
  if (self->kfd == NULL)
    self->kfd = spw_kfd_find (gpu);

  sample->name = g_strdup (self->name);
  sample->integrated = self->integrated;
  sample->link_hops = self->link_hops != NULL ? g_array_copy (self->link_hops) : NULL;
  sample->link_kind = self->link_hops != NULL ? g_strdup ("XGMI") : NULL;
  sample->gtt_setting = self->integrated ? spw_shared_describe_ttm_setting () : NULL;
  sample->spilled = 0;
  sample->vram_total = spw_file_read_count (gpu->dir, "mem_info_vram_total");
  sample->vram_used = spw_file_read_count (gpu->dir, "mem_info_vram_used");
  sample->visible_vram_total = spw_file_read_count (gpu->dir, "mem_info_vis_vram_total");
  sample->visible_vram_used = spw_file_read_count (gpu->dir, "mem_info_vis_vram_used");
  sample->gtt_total = spw_file_read_count (gpu->dir, "mem_info_gtt_total");
  sample->gtt_used = spw_file_read_count (gpu->dir, "mem_info_gtt_used");

  if (self->kfd != NULL)
    {
      sample->partitions = spw_kfd_count_partitions (self->kfd);
      spw_kfd_read_processes (self->kfd, sample);

      /* On an APU, KFD's memory is GTT or VRAM, and it does not say which. */
      if (!self->integrated && !spw_is_known (sample->vram_total) &&
          !spw_is_known (sample->vram_used))
        spw_kfd_read_memory (self->kfd, sample);
    }

  if (!spw_device_sample_works_from_gtt (sample) && !spw_is_known (sample->vram_total))
    reading->problem = explain_unknown_memory (gpu, "mem_info_vram_total");
  else if (!spw_is_known (spw_device_sample_get_used (sample)))
    reading->problem = explain_unknown_memory (gpu, spw_device_sample_works_from_gtt (sample)
                                                        ? "mem_info_gtt_used"
                                                        : "mem_info_vram_used");
}

/* The level that is marked in lines like "1: 2250Mhz *". */
static gint64
read_dpm_mhz (const SpwGpu *gpu, const char *file)
{
  g_autofree char *text = spw_file_read_text (gpu->dir, file);
  const char *mark = text != NULL ? strchr (text, '*') : NULL;
  const char *colon = mark != NULL ? g_strrstr_len (text, mark - text, ":") : NULL;
  const char *unit;
  gint64 mhz = spw_parse_count (colon != NULL ? colon + 1 : NULL, 10, &unit);

  return g_ascii_strncasecmp (unit, "mhz", 3) == 0 && mhz <= G_MAXINT ? mhz : SPW_UNKNOWN;
}

static char *
read_performance_level (const SpwGpu *gpu)
{
  g_autofree char *level = spw_file_read_line (gpu->dir, LEVEL_FILE);

  if (level == NULL || level[strspn (level, G_CSET_a_2_z "_")] != '\0' ||
      g_str_equal (level, "unknown"))
    return NULL;

  return g_steal_pointer (&level);
}

/* "manual" only allows changes to be made, and tuning tools leave it on. */
static gboolean
is_pinning (const char *level)
{
  return !g_str_equal (level, "auto") && !g_str_equal (level, "manual");
}

/* "CPX, NPS4" */
static char *
read_partition_mode (const SpwGpu *gpu)
{
  g_autofree char *compute = spw_file_read_line (gpu->dir, "current_compute_partition");
  g_autofree char *memory = spw_file_read_line (gpu->dir, "current_memory_partition");

  return compute != NULL ? g_strjoin (", ", compute, memory, NULL) : NULL;
}

static void
fill_number (double *number, double value)
{
  if (isnan (*number))
    *number = value;
}

static void
fill_count (gint64 *count, double value)
{
  if (!spw_is_known (*count) && !isnan (value))
    *count = llround (value);
}

/* hwmon and the busy files are already scaled for the chip, so their figures stand. */
static void
fill_from_metrics (SpwDeviceSample *sample, const SpwGpuMetrics *metrics)
{
  static const char *const sensors[] = { "edge", "junction", "mem", "gfx", "soc" };
  const double *values = metrics->values;

  if (sample->temperatures_c == NULL)
    for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
      spw_measures_set (&sample->temperatures_c, sensors[i], values[SPW_METRIC_EDGE_C + i]);

  sample->integrated = metrics->format >= 2;
  fill_number (&sample->busy_percent, values[SPW_METRIC_BUSY_PERCENT]);
  fill_number (&sample->mem_busy_percent, values[SPW_METRIC_MEM_BUSY_PERCENT]);
  fill_number (&sample->power_w, values[SPW_METRIC_POWER_W]);
  fill_count (&sample->core_mhz, values[SPW_METRIC_CORE_MHZ]);
  fill_count (&sample->memory_mhz, values[SPW_METRIC_MEMORY_MHZ]);
  fill_count (&sample->pcie_lanes, values[SPW_METRIC_PCIE_LANES]);
  fill_number (&sample->pcie_gts, values[SPW_METRIC_PCIE_GTS]);
  fill_count (&sample->pcie_bandwidth, values[SPW_METRIC_PCIE_BANDWIDTH]);

  /* Cards without a fan report 0 here. */
  if (values[SPW_METRIC_FAN_RPM] > 0)
    fill_count (&sample->fan_rpm, values[SPW_METRIC_FAN_RPM]);
}

static void
read_metrics (Amdgpu *self, const SpwGpu *gpu, SpwDeviceSample *sample)
{
  SpwGpuMetrics before = self->metrics;
  char data[4097];
  gssize length = spw_file_read (gpu->dir, "gpu_metrics", data, sizeof data);

  if (!spw_gpu_metrics_parse (&self->metrics, (guint8 *) data, MAX (length, 0)))
    return;

  fill_from_metrics (sample, &self->metrics);
  spw_amd_throttle_read (&self->metrics, &before, sample);
}

static void
amdgpu_read_sensors (SpwReading *reading)
{
  const SpwGpu *gpu = reading->gpu;
  SpwDeviceSample *sample = reading->sample;
  g_autofree char *hwmon = spw_hwmon_find (gpu);

  sample->busy_percent = spw_file_read_scaled (gpu->dir, "gpu_busy_percent", 1, 0, 100);
  sample->mem_busy_percent = spw_file_read_scaled (gpu->dir, "mem_busy_percent", 1, 0, 100);
  sample->performance_level = read_performance_level (gpu);
  if (sample->performance_level != NULL)
    sample->clocks = g_strdup (is_pinning (sample->performance_level) ? "pinned" : "default");
  sample->partition_mode = read_partition_mode (gpu);
  spw_hwmon_read (hwmon, sample);
  read_metrics (reading->state, gpu, sample);

  /* Last, because the marked level can be far from the real clock. */
  if (!spw_is_known (sample->core_mhz))
    sample->core_mhz = read_dpm_mhz (gpu, "pp_dpm_sclk");
  if (!spw_is_known (sample->memory_mhz))
    sample->memory_mhz = read_dpm_mhz (gpu, "pp_dpm_mclk");
}

/* ROCm's queues bypass the kernel's accounting. A process that has the GPU to itself must be the
 * cause of its load. */
static void
estimate_rocm_load (SpwDeviceSample *device)
{
  SpwProcessSample *holder = NULL;
  guint n_holders = 0;

  for (guint i = 0; i < device->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (device->processes, i);

      if (process->vram > 0 || process->busy_percent > 0)
        {
          holder = process;
          n_holders++;
        }
    }

  if (n_holders == 1 && holder->busy_is_partial && !device->busy_is_estimate &&
      !isnan (device->busy_percent))
    {
      holder->busy_percent = device->busy_percent;
      holder->busy_is_estimate = TRUE;
    }
}

static void
amdgpu_complete (SpwDeviceSample *device, SpwSnapshot *snapshot)
{
  estimate_rocm_load (device);
  if (!device->integrated)
    return;

  device->pool = g_strdup (spw_rocm_find_pool (device, &snapshot->host));
  if (device->pool != NULL)
    device->free_basis = g_strdup (_ ("What is left of the one pool that ROCm works from."));
}

/* A container can be given one partition of a GPU, whose node is not the GPU's own. */
static int
amdgpu_check_access (const SpwGpu *gpu)
{
  int code = spw_nodes_check_gpu (gpu);
  g_autoptr (GArray) nodes = NULL;
  SpwKfd *kfd = code != 0 ? spw_kfd_find (gpu) : NULL;

  if (kfd == NULL)
    return code;

  nodes = spw_kfd_list_render_nodes (kfd);
  spw_kfd_free (kfd);

  return spw_nodes_check (gpu->sysroot, nodes);
}

static gboolean
write_level (const char *path, const char *level)
{
  int fd = open (path, O_WRONLY | O_TRUNC | O_CLOEXEC);
  gboolean written = fd >= 0 && write (fd, level, strlen (level)) >= 0;
  int saved_errno = errno;

  if (fd >= 0)
    close (fd);
  errno = saved_errno;

  return written;
}

static gboolean
amdgpu_pin_clocks (const SpwGpu *gpu, gboolean pinned, GError **error)
{
  g_autofree char *path = g_build_filename (gpu->dir, LEVEL_FILE, NULL);
  int code = write_level (path, pinned ? "high\n" : "auto\n") ? 0 : errno;

  if (code == ENOENT || code == EINVAL || code == EOPNOTSUPP)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, g_strerror (code));
  else if (code != 0)
    g_set_error (error, G_IO_ERROR,
                 code == EACCES ? G_IO_ERROR_PERMISSION_DENIED : G_IO_ERROR_FAILED, "%s: %s", path,
                 g_strerror (code));

  return code == 0;
}

const SpwDriver spw_amdgpu_driver = {
  .name = "amdgpu",
  .claims = amdgpu_claims,
  .state_size = sizeof (Amdgpu),
  .clear_state = amdgpu_clear,
  .read_memory = amdgpu_read_memory,
  .read_sensors = amdgpu_read_sensors,
  .complete = amdgpu_complete,
  .pin_clocks = amdgpu_pin_clocks,
  .check_access = amdgpu_check_access,
  .compute_nodes = (const char *const[]){ "/dev/kfd", NULL },
  .memory_is_harmless = TRUE,
  .fdinfo_since = SPW_KERNEL_VERSION (5, 19),
  .allocator = &spw_amdgpu_allocator,
  .runtimes = { &spw_rocm_runtime, &spw_mesa_runtime },
};

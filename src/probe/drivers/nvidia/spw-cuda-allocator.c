/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Takes memory through CUDA's driver, which comes with NVIDIA's and needs no toolkit. */

#include "config.h"

#include <glib/gi18n.h>

#include "probe/drivers/spw-allocator.h"
#include "probe/drivers/spw-library.h"
#include "probe/spw-file.h"

#define ERROR_NOT_FOUND 500

/* Each is NULL if the library lacks it. */
typedef struct
{
  int (*init) (unsigned flags);
  int (*get_by_index) (int *device, int index);
  int (*get_by_address) (int *device, const char *address);
  int (*create_context) (void **context, unsigned flags, int device);
  int (*allocate) (unsigned long long *pointer, size_t size);
  int (*fill) (unsigned long long pointer, unsigned char value, size_t size);
  int (*synchronize) (void);
  int (*get_error_name) (int code, const char **name);
} Cuda;

static const SpwSymbol symbols[] = {
  { offsetof (Cuda, init), { "cuInit" } },
  { offsetof (Cuda, get_by_index), { "cuDeviceGet" } },
  { offsetof (Cuda, get_by_address), { "cuDeviceGetByPCIBusId" } },
  { offsetof (Cuda, create_context), { "cuCtxCreate_v2" } },
  { offsetof (Cuda, allocate), { "cuMemAlloc_v2" } },
  { offsetof (Cuda, fill), { "cuMemsetD8_v2" } },
  { offsetof (Cuda, synchronize), { "cuCtxSynchronize" } },
  { offsetof (Cuda, get_error_name), { "cuGetErrorName" } },
};

static Cuda cuda;

static gboolean
check (const char *function, int code, GError **error)
{
  const char *name = NULL;

  if (code == 0)
    return TRUE;

  if (cuda.get_error_name != NULL)
    cuda.get_error_name (code, &name);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED,
               /* Translators: a function's name, an error's number, and its name */
               _ ("CUDA’s %s fails with error %d (%s)"), function, code, name != NULL ? name : "?");
  return FALSE;
}

#define CALL(name, function, ...)                                                                  \
  check (name, cuda.function != NULL ? cuda.function (__VA_ARGS__) : ERROR_NOT_FOUND, error)

/* CUDA has its own order of GPUs, so a number will do only for one that is off the PCI bus. */
static int
open_context (const SpwGpu *gpu, GError **error)
{
  static const char *const names[] = { "libcuda.so.1", NULL };
  gpointer library = spw_library_open (gpu->sysroot, "SPILLWAY_CUDA_LIBRARY", names, error);
  gboolean has_address = strchr (gpu->id, ':') != NULL;
  void *context;
  int device;

  if (library == NULL)
    return -1;

  spw_library_bind (library, symbols, G_N_ELEMENTS (symbols), &cuda);
  if (!CALL ("cuInit", init, 0) ||
      !(has_address ? CALL ("cuDeviceGetByPCIBusId", get_by_address, &device, gpu->id)
                    : CALL ("cuDeviceGet", get_by_index, &device, gpu->card)) ||
      !CALL ("cuCtxCreate", create_context, &context, 0, device))
    return -1;

  return 0;
}

/* Where the GPU shares the system's RAM, pages may come only once they are written. */
static gboolean
take (int unused, gint64 size, gboolean in_ram, GError **error)
{
  unsigned long long pointer = 0;

  return CALL ("cuMemAlloc", allocate, &pointer, size) &&
         (!in_ram || (CALL ("cuMemsetD8", fill, pointer, 1, size) &&
                      CALL ("cuCtxSynchronize", synchronize, )));
}

/* Its lines, with sizes in MiB. They are none if it is not installed or fails. */
static GStrv
run_smi (const char *query, const char *gpu_id)
{
  const char *id = g_str_has_prefix (gpu_id, "nvidia-") ? gpu_id + strlen ("nvidia-") : gpu_id;
  const char *command[] = { "nvidia-smi", query, "--format=csv,noheader,nounits", "-i", id, NULL };
  g_autofree char *output = NULL;
  int status;

  if (!g_spawn_sync (NULL, (char **) command, NULL,
                     G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL,
                     &status, NULL) ||
      status != 0)
    return g_new0 (char *, 1);

  return g_strsplit (output, "\n", -1);
}

static void
ask_smi (const char *gpu_id, gint64 pid, SpwSecondOpinion *opinion)
{
  g_auto (GStrv) totals = run_smi ("--query-gpu=memory.free", gpu_id);
  g_auto (GStrv) processes = run_smi ("--query-compute-apps=pid,used_memory", gpu_id);

  opinion->free = spw_size_scale (spw_parse_count (totals[0], 10, NULL), SPW_MIB);
  for (guint i = 0; processes[i] != NULL; i++)
    {
      const char *rest;

      if (spw_parse_count (processes[i], 10, &rest) == pid && *rest == ',')
        opinion->held = spw_size_scale (spw_parse_count (rest + 1, 10, NULL), SPW_MIB);
    }
}

const SpwAllocator spw_cuda_allocator = {
  .name = "cuMemAlloc",
  .open = open_context,
  .overhead = 768 * SPW_MIB,
  .take = take,
  .tool = "nvidia-smi",
  .ask_tool = ask_smi,
};

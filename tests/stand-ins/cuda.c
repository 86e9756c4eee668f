/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Stands in for CUDA's driver, with one GPU at 0000:41:00.0. As the real one, it wants cuInit()
 * first and a context before memory, and a context costs memory of its own. */

#include <fcntl.h>
#include <unistd.h>

#include "spw-script.h"

#define OUT_OF_MEMORY 2
#define NOT_INITIALIZED 3
#define NO_DEVICE 100
#define INVALID_DEVICE 101
#define INVALID_CONTEXT 201

#define CONTEXT_BYTES (300 << 20)

static gboolean is_started;
static guint64 held;

int
cuInit (unsigned flags)
{
  const char *mask = g_getenv ("CUDA_VISIBLE_DEVICES");
  int code = script_call ("cuda", __func__, "");

  if (code == 0 && mask != NULL && *mask != '0')
    code = NO_DEVICE;

  is_started = code == 0;
  open ("/dev/nvidia0", O_RDONLY);
  return code;
}

int
cuDeviceGetByPCIBusId (int *device, const char *address)
{
  *device = 0;
  if (!is_started)
    return NOT_INITIALIZED;

  return g_str_equal (address, "0000:41:00.0") ? 0 : INVALID_DEVICE;
}

int
cuDeviceGet (int *device, int index)
{
  return cuDeviceGetByPCIBusId (device, index == 0 ? "0000:41:00.0" : "");
}

static gboolean
has_room (guint64 size)
{
  unsigned pid = 0;
  guint64 others = script_get_held (&pid);
  guint64 used = script_get ("gpu0", "memory", 1) + script_get ("gpu0", "memory", 2) + held;

  return !script_has ("gpu0", "memory") ||
         used + ((pid_t) pid != getpid () ? others : 0) + size <= script_get ("gpu0", "memory", 0);
}

int
cuCtxCreate_v2 (void **context, unsigned flags, int device)
{
  if (!has_room (CONTEXT_BYTES))
    return OUT_OF_MEMORY;

  *context = &held;
  script_hold (held = CONTEXT_BYTES);
  return script_call ("cuda", __func__, "");
}

int
cuMemAlloc_v2 (unsigned long long *pointer, size_t size)
{
  g_autofree char *arguments = g_strdup_printf ("%zu", size);
  int code = held > 0 ? script_call ("cuda", __func__, arguments) : INVALID_CONTEXT;

  *pointer = 1 << 20;
  if (code == 0 && !has_room (size))
    code = OUT_OF_MEMORY;
  if (code == 0)
    script_hold (held += size);

  return code;
}

int
cuMemHostAlloc (void **pointer, size_t size, unsigned flags)
{
  *pointer = &held;

  return held > 0 ? script_call ("cuda", __func__, "") : INVALID_CONTEXT;
}

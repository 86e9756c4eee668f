/* SPDX-License-Identifier: GPL-3.0-or-later */

/* A job for build-aux/hardware-check, on CUDA's first GPU. It makes only plain allocations.
 *
 *   cuda-job take|fork|pin MIB
 *   cuda-job fill
 *
 * It prints "ready" and the PID that holds the memory, and holds that until its input ends. With
 * "fork" it exits, and leaves the memory to a child. With "pin" the memory is pinned RAM. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OUT_OF_MEMORY 2
#define FILL_STEP ((size_t) 128 << 20)

static void *library;

static void *
find (const char *name)
{
  void *function = dlsym (library, name);

  if (function == NULL)
    {
      fprintf (stderr, "CUDA has no %s.\n", name);
      exit (2);
    }

  return function;
}

static void
check (const char *name, int code)
{
  if (code == 0)
    return;

  fprintf (stderr, "%s fails with error %d.\n", name, code);
  exit (1);
}

static void
open_context (void)
{
  int (*init) (unsigned) = find ("cuInit");
  int (*get_device) (int *, int) = find ("cuDeviceGet");
  int (*create_context) (void **, unsigned, int) = find ("cuCtxCreate_v2");
  void *context;
  int device;

  check ("cuInit", init (0));
  check ("cuDeviceGet", get_device (&device, 0));
  check ("cuCtxCreate", create_context (&context, 0, device));
}

static void
take (const char *mode, size_t size)
{
  int (*allocate) (unsigned long long *, size_t) = find ("cuMemAlloc_v2");
  int (*allocate_pinned) (void **, size_t, unsigned) = find ("cuMemHostAlloc");
  unsigned long long pointer;
  void *pinned;
  int code;

  if (strcmp (mode, "pin") == 0)
    code = allocate_pinned (&pinned, size, 0);
  else if (strcmp (mode, "fill") != 0)
    code = allocate (&pointer, size);
  else
    {
      while ((code = allocate (&pointer, FILL_STEP)) == 0)
        ;
      code = code == OUT_OF_MEMORY ? 0 : code;
    }

  check ("The allocation", code);
}

int
main (int argc, char **argv)
{
  library = dlopen ("libcuda.so.1", RTLD_NOW);
  if (argc < 2 || library == NULL)
    return 2;

  open_context ();
  take (argv[1], argc > 2 ? strtoul (argv[2], NULL, 10) << 20 : 0);
  if (strcmp (argv[1], "fork") == 0 && fork () != 0)
    _exit (0);

  printf ("ready %d\n", getpid ());
  fflush (stdout);
  while (getchar () != EOF)
    ;

  _exit (0);
}

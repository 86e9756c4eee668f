/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Preloaded, it stands in for the kernel below libdrm. A render node is a plain file, and the
 * script's group of the same name answers its ioctls. Requests and replies go by number and byte
 * offset, apart from the declarations that they test. */

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spw-script.h"

#define REGION_SIZE 88

static char *
get_pointer (const char *argument, gsize offset)
{
  return (char *) (uintptr_t) G_STRUCT_MEMBER (guint64, argument, offset);
}

/* The script gives class, size and one more figure for each region. Returns the reply's size. */
static guint
write_regions (const char *node, char *reply, guint header_size)
{
  guint count = script_count (node, "regions") / 3;

  for (guint i = 0; reply != NULL && i < count; i++)
    {
      char *region = reply + header_size + i * REGION_SIZE;

      G_STRUCT_MEMBER (guint32, reply, 0) = count;
      G_STRUCT_MEMBER (guint16, region, 0) = script_get (node, "regions", 3 * i);
      G_STRUCT_MEMBER (guint16, region, 2) = i;
      G_STRUCT_MEMBER (guint64, region, 8) = script_get (node, "regions", 3 * i + 1);
      G_STRUCT_MEMBER (guint64, region, 16) = script_get (node, "regions", 3 * i + 2);
    }

  return header_size + count * REGION_SIZE;
}

static gboolean
answer (const char *node, guint32 request, char *argument)
{
  char *item;

  switch (request & 0x3fffffff)
    {
    case 0x106479: /* i915's query */
      item = get_pointer (argument, 8);
      G_STRUCT_MEMBER (gint32, item, 8) =
          script_has (node, "regions") ? (int) write_regions (node, get_pointer (item, 16), 16)
                                       : -EINVAL;
      return G_STRUCT_MEMBER (guint64, item, 0) == 4;

    case 0x286440: /* xe's query */
      G_STRUCT_MEMBER (guint32, argument, 12) = write_regions (node, get_pointer (argument, 16), 8);
      return G_STRUCT_MEMBER (guint32, argument, 8) == 1;

    case 0x106440: /* nouveau's parameters; older kernels lack the one for use */
      G_STRUCT_MEMBER (guint64, argument, 8) =
          script_get (node, "vram", G_STRUCT_MEMBER (guint64, argument, 0) == 19);
      return G_STRUCT_MEMBER (guint64, argument, 0) != 19 || script_count (node, "vram") > 1;

    case 0x18645c: /* radeon's sizes */
      G_STRUCT_MEMBER (guint64, argument, 0) = script_get (node, "gtt", 0);
      G_STRUCT_MEMBER (guint64, argument, 8) = script_get (node, "vram", 0);
      return TRUE;

    case 0x106467: /* radeon's usage */
      G_STRUCT_MEMBER (guint64, get_pointer (argument, 8), 0) =
          script_get (node, G_STRUCT_MEMBER (guint32, argument, 0) == 0x1e ? "vram" : "gtt", 1);
      return TRUE;

    default:
      return FALSE;
    }
}

/* Logs "create" with the PID, the size and the pool. The node grows, so that it can be mapped. */
static gboolean
create_buffer (int fd, const char *node, guint64 size, gboolean in_vram)
{
  g_autofree char *arguments =
      g_strdup_printf ("%d %" G_GUINT64_FORMAT " %s", getpid (), size, in_vram ? "vram" : "gtt");

  return script_call (node, "create", arguments) == 0 && ftruncate (fd, (off_t) size) == 0;
}

static gboolean
answer_for_buffers (int fd, const char *node, guint32 request, char *argument)
{
  guint64 first = G_STRUCT_MEMBER (guint64, argument, 0);
  char *extension;

  switch (request & 0x3fffffff)
    {
    case 0x206440: /* amdgpu's creation; the domains are 2 for GTT and 4 for VRAM */
      return create_buffer (fd, node, first, G_STRUCT_MEMBER (guint64, argument, 16) == 4);

    case 0x386441: /* xe's, which wants VRAM write-combined; here that is the second region */
      return G_STRUCT_MEMBER (guint32, argument, 16) == G_STRUCT_MEMBER (guint16, argument, 32) &&
             create_buffer (fd, node, G_STRUCT_MEMBER (guint64, argument, 8),
                            G_STRUCT_MEMBER (guint32, argument, 16) == 2);

    case 0x10645b: /* i915's, in RAM */
      G_STRUCT_MEMBER (guint32, argument, 8) = 1;
      return create_buffer (fd, node, first, FALSE);

    case 0x18647c: /* i915's, in the regions that an extension lists */
      extension = get_pointer (argument, 16);
      G_STRUCT_MEMBER (guint32, argument, 8) = 2;
      return G_STRUCT_MEMBER (guint32, extension, 36) == 1 &&
             create_buffer (fd, node, first, *(guint16 *) get_pointer (extension, 40) == 1);

    case 0x206464: /* i915's offset: write-back (2) for RAM, and only fixed (4) on a card */
      return G_STRUCT_MEMBER (guint64, argument, 16) == 2 * G_STRUCT_MEMBER (guint32, argument, 0);

    default:
      return answer (node, request, argument);
    }
}

int
ioctl (int fd, unsigned long request, ...)
{
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autofree char *path = g_file_read_link (link, NULL);
  const char *node = path != NULL ? strstr (path, "renderD") : NULL;
  va_list args;
  char *argument;

  va_start (args, request);
  /* clang-tidy 14 loses track of va_start() when it is given several files. */
  argument = va_arg (args, char *); /* NOLINT(clang-analyzer-valist.Uninitialized) */
  va_end (args);

  if (node == NULL)
    return (int) syscall (SYS_ioctl, fd, request, argument);
  if (script_call (node, "ioctl", "") == 0 && answer_for_buffers (fd, node, request, argument))
    return 0;

  errno = EINVAL;

  return -1;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The programs of a machine that a GPU client drives out of RAM.
 *
 *   vm-load hog CARD                 fills dumb buffers without end
 *   vm-load work MIB RATE            takes that much RAM, at RATE MiB a second, and keeps it
 *   vm-load beat                     wakes every 15 ms
 *   vm-load feed VRAM GTT FDINFO     copies qxl's figures from debugfs into files that are amdgpu's
 *
 * Each prints a line when it is ready, and the first two then wait for a byte of input. The worker
 * prints another line when it has all. The heartbeat prints each new longest pause, in ms. */

#include <drm.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MIB (1024L * 1024)
#define BUFFER_MIB 4
#define BEAT_US 15000
#define FEED_US 100000

static void
check (int holds, const char *what)
{
  if (holds)
    return;

  perror (what);
  exit (EXIT_FAILURE);
}

static void
wait_for_start (void)
{
  puts ("ready");
  check (getchar () != EOF, "waiting for the start");
}

static void
hog (const char *card)
{
  int fd = open (card, O_RDWR);

  check (fd >= 0, card);
  wait_for_start ();
  for (;;)
    {
      struct drm_mode_create_dumb buffer = { .width = 1024, .height = 256 * BUFFER_MIB, .bpp = 32 };
      struct drm_mode_map_dumb map = { 0 };
      void *pixels;

      /* A real client tries again too. */
      if (ioctl (fd, DRM_IOCTL_MODE_CREATE_DUMB, &buffer) != 0)
        continue;

      map.handle = buffer.handle;
      check (ioctl (fd, DRM_IOCTL_MODE_MAP_DUMB, &map) == 0, "mapping");
      pixels = mmap (NULL, buffer.size, PROT_WRITE, MAP_SHARED, fd, (off_t) map.offset);
      check (pixels != MAP_FAILED, "mmap");
      memset (pixels, 0x55, buffer.size);
      munmap (pixels, buffer.size);
    }
}

static void
work (long mib, long rate)
{
  wait_for_start ();
  for (long taken = 0; taken < mib; taken += BUFFER_MIB)
    {
      check (mmap (NULL, BUFFER_MIB * MIB, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED,
             "mmap");
      usleep (1000000 * BUFFER_MIB / rate);
    }

  puts ("done");
  pause ();
}

/* Adds up the numbers that follow @key, in the lines of a file of qxl's that begin with @start. */
static long
add_up (const char *name, const char *start, const char *key)
{
  char line[256];
  long sum = 0;
  FILE *file;

  snprintf (line, sizeof line, "/sys/kernel/debug/dri/0/%s", name);
  check ((file = fopen (line, "r")) != NULL, name);
  while (fgets (line, sizeof line, file) != NULL)
    if (strncmp (line, start, strlen (start)) == 0)
      sum += strtol (strstr (line, key) + strlen (key), NULL, 10);

  fclose (file);
  return sum;
}

/* Each text is as long as the last, so a reader never sees half of a change. */
static void
put (const char *path, const char *text)
{
  int fd = open (path, O_WRONLY);

  check (write (fd, text, strlen (text)) > 0, path);
  close (fd);
}

/* The hog is the only client, so all buffers are its own. Those that are not on the card are in
 * RAM. */
static void
feed (char **paths)
{
  puts ("ready");
  for (;; usleep (FEED_US))
    {
      long total = add_up ("qxl_buffers", "size", "size");
      long on_card =
          (add_up ("qxl_mem_mm", "total", "used") + add_up ("qxl_surf_mm", "total", "used")) *
          getpagesize ();
      long vram = on_card < total ? on_card : total;
      char text[512];

      snprintf (text, sizeof text,
                "drm-driver: amdgpu\ndrm-client-id: 1\ndrm-pdev: 0000:09:00.0\ndrm-total-gtt: 0\n"
                "drm-total-vram: %-12ld\ndrm-resident-vram: %-12ld\ndrm-resident-gtt: %-12ld\n",
                total, vram, total - vram);
      put (paths[2], text);
      snprintf (text, sizeof text, "%-12ld\n", vram);
      put (paths[0], text);
      snprintf (text, sizeof text, "%-12ld\n", total - vram);
      put (paths[1], text);
    }
}

static long
get_time_ms (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void
beat (void)
{
  long longest_ms = 0, before_ms = get_time_ms ();

  puts ("ready");
  for (;;)
    {
      long now_ms;

      usleep (BEAT_US);
      now_ms = get_time_ms ();
      if (now_ms - before_ms > longest_ms)
        {
          longest_ms = now_ms - before_ms;
          printf ("%ld\n", longest_ms);
        }
      before_ms = now_ms;
    }
}

int
main (int argc, char **argv)
{
  setvbuf (stdout, NULL, _IOLBF, 0);
  if (argc == 3 && strcmp (argv[1], "hog") == 0)
    hog (argv[2]);
  else if (argc == 4 && strcmp (argv[1], "work") == 0)
    work (strtol (argv[2], NULL, 10), strtol (argv[3], NULL, 10));
  else if (argc == 5 && strcmp (argv[1], "feed") == 0)
    feed (argv + 2);
  else if (argc == 2 && strcmp (argv[1], "beat") == 0)
    beat ();

  return EXIT_FAILURE;
}

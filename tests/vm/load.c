/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The programs of a machine that GPU clients drive out of RAM.
 *
 *   vm-load hog CARD RATE [MIB]      fills dumb buffers at RATE MiB a second, up to MIB or without
 * end vm-load workers CARD RATE        forks four hogs, each with a client of its own vm-load fork
 * CARD RATE           opens the card, and forks a hog that uses its client vm-load work MIB RATE
 * takes that much RAM, and keeps it until its input ends vm-load desktop FILE             draws
 * frames from a mapped file, and counts those of each second vm-load terminal COMMAND…        runs
 * a command in a terminal vm-load feed VRAM GTT            turns qxl's figures in debugfs into
 * amdgpu's files
 *
 * Each GPU client adds its PID to /tmp/gpu/clients. A hog begins once there is a /tmp/gpu/go. */

#include <drm.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MIB (1024L * 1024)
#define BUFFER_MIB 4
#define N_WORKERS 4
#define FRAME_US 15000
#define PAGES_PER_FRAME 32
#define FEED_US 100000
#define MAX_HOLDERS 1024

/* What the clients tell the feed. */
typedef struct
{
  _Atomic int n_holders;
  struct
  {
    _Atomic int pid; /* 0 until the rest is filled in */
    int client;      /* the index of the holder that opened it */
    _Atomic int has_fdinfo;
    _Atomic long size; /* of a client's buffers */
  } holders[MAX_HOLDERS];
} Table;

static Table *table;

static void
check (int holds, const char *what)
{
  if (holds)
    return;

  perror (what);
  exit (EXIT_FAILURE);
}

static long
get_time_us (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Sleeps until @step_us after the last call. One that is late is not made up for. */
static void
keep_pace (long step_us)
{
  static long due_us;
  long now_us = get_time_us ();

  due_us = due_us + step_us > now_us ? due_us + step_us : now_us;
  usleep (due_us - now_us);
}

static void
map_table (void)
{
  int fd = open ("/tmp/gpu/table", O_RDWR | O_CREAT, 0666);

  check (fd >= 0 && ftruncate (fd, sizeof *table) == 0, "the table");
  table = mmap (NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  check (table != MAP_FAILED, "the table");
  close (fd);
}

/* Has the feed give this process the fdinfo of @client, or with -1 of a new one, and returns that.
 */
static int
enrol (int client)
{
  int index = table->n_holders++;
  FILE *list = fopen ("/tmp/gpu/clients", "a");

  check (index < MAX_HOLDERS && list != NULL, "enrolling");
  table->holders[index].client = client >= 0 ? client : index;
  table->holders[index].pid = getpid ();
  while (!table->holders[index].has_fdinfo)
    usleep (FEED_US / 10);

  fprintf (list, "%d\n", getpid ());
  fclose (list);
  return table->holders[index].client;
}

static int
open_card (const char *card)
{
  check (open (card, O_RDWR) == 3, card);
  return 3;
}

static void
fill (int fd, int client, long rate, long mib)
{
  while (access ("/tmp/gpu/go", F_OK) != 0)
    usleep (FEED_US);

  while (mib == 0 || table->holders[client].size < mib * MIB)
    {
      struct drm_mode_create_dumb buffer = { .width = 1024, .height = 256 * BUFFER_MIB, .bpp = 32 };
      struct drm_mode_map_dumb map = { 0 };
      void *pixels;

      /* A real client tries again too. */
      keep_pace ((long) (1e6 * BUFFER_MIB / (double) rate));
      if (ioctl (fd, DRM_IOCTL_MODE_CREATE_DUMB, &buffer) != 0)
        continue;

      table->holders[client].size += (long) buffer.size;
      map.handle = buffer.handle;
      check (ioctl (fd, DRM_IOCTL_MODE_MAP_DUMB, &map) == 0, "mapping");
      pixels = mmap (NULL, buffer.size, PROT_WRITE, MAP_SHARED, fd, (off_t) map.offset);
      check (pixels != MAP_FAILED, "mmap");
      memset (pixels, 0x55, buffer.size);
      munmap (pixels, buffer.size);
    }

  puts ("full");
}

static void
hog (const char *card, long rate, long mib)
{
  int client = enrol (-1);

  fill (open_card (card), client, rate, mib);
}

static void
start_workers (const char *card, long rate)
{
  for (int i = 0; i < N_WORKERS; i++)
    if (fork () == 0)
      hog (card, rate / N_WORKERS, 0);
}

static void
fork_hog (const char *card, long rate)
{
  int client = enrol (-1), fd = open_card (card);

  if (fork () == 0)
    fill (fd, enrol (client), rate, 0);
}

static void
work (long mib, long rate)
{
  for (long taken = 0; taken < mib; taken += BUFFER_MIB)
    {
      check (mmap (NULL, BUFFER_MIB * MIB, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED,
             "mmap");
      keep_pace ((long) (1e6 * BUFFER_MIB / (double) rate));
    }

  puts ("done");
  while (getchar () != EOF)
    continue;
}

/* Prints the seconds since the boot, and the frames of the last of them. */
static void
draw_desktop (const char *path)
{
  int fd = open (path, O_RDONLY), n_frames = 0;
  long size = lseek (fd, 0, SEEK_END), since_us = get_time_us ();
  const volatile char *pages = mmap (NULL, size, PROT_READ, MAP_SHARED, fd, 0);
  unsigned short seed[3] = { 0 };

  check (fd >= 0 && pages != MAP_FAILED, path);
  for (;; keep_pace (FRAME_US))
    {
      long now_us;

      for (int i = 0; i < PAGES_PER_FRAME; i++)
        (void) pages[nrand48 (seed) % size];

      now_us = get_time_us ();
      n_frames++;
      if (now_us - since_us < 1000000)
        continue;

      printf ("%.2f %.1f\n", (double) now_us / 1e6, n_frames * 1e6 / (double) (now_us - since_us));
      since_us = now_us;
      n_frames = 0;
    }
}

static void
run_in_terminal (char **command)
{
  char text[256];
  int master;
  pid_t pid = forkpty (&master, NULL, NULL, NULL);

  check (pid >= 0, "forkpty");
  if (pid == 0)
    check (execvp (command[0], command) == 0, command[0]);
  while (read (master, text, sizeof text) > 0)
    continue;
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
  int fd = open (path, O_WRONLY | O_CREAT, 0644);

  check (write (fd, text, strlen (text)) > 0, path);
  close (fd);
}

/* qxl does not tell whose buffers are on the card, so each client has the same @share of its own.
 */
static void
feed_holder (int index, double share)
{
  int client = table->holders[index].client;
  long size = table->holders[client].size, vram = (long) (share * (double) size);
  char folder[64], path[80], text[512];

  snprintf (folder, sizeof folder, "/tmp/gpu/%d", client);
  snprintf (path, sizeof path, "%s/3", folder);
  snprintf (text, sizeof text,
            "drm-driver: amdgpu\ndrm-client-id: %d\ndrm-pdev: 0000:09:00.0\ndrm-total-gtt: 0\n"
            "drm-total-vram: %-12ld\ndrm-resident-vram: %-12ld\ndrm-resident-gtt: %-12ld\n",
            client, size, vram, size - vram);
  mkdir (folder, 0755);
  put (path, text);

  snprintf (path, sizeof path, "/proc/%d/fdinfo", table->holders[index].pid);
  if (!table->holders[index].has_fdinfo)
    table->holders[index].has_fdinfo = mount (folder, path, NULL, MS_BIND, NULL) == 0;
}

/* The buffers that are not on the card are in RAM. */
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
      char text[32];

      for (int i = 0; i < table->n_holders; i++)
        if (table->holders[i].pid != 0 && kill (table->holders[i].pid, 0) == 0)
          feed_holder (i, total > 0 ? (double) vram / (double) total : 0);

      snprintf (text, sizeof text, "%-12ld\n", vram);
      put (paths[0], text);
      snprintf (text, sizeof text, "%-12ld\n", total - vram);
      put (paths[1], text);
    }
}

static long
to_number (const char *text)
{
  return text != NULL ? strtol (text, NULL, 10) : 0;
}

int
main (int argc, char **argv)
{
  const char *name = argc > 2 ? argv[1] : "";

  setvbuf (stdout, NULL, _IOLBF, 0);
  umask (0);
  map_table ();
  if (strcmp (name, "desktop") == 0)
    draw_desktop (argv[2]);
  else if (strcmp (name, "terminal") == 0)
    run_in_terminal (argv + 2);
  else if (argc < 4)
    return EXIT_FAILURE;
  else if (strcmp (name, "work") == 0)
    work (to_number (argv[2]), to_number (argv[3]));
  else if (strcmp (name, "feed") == 0)
    feed (argv + 2);
  else
    {
      if (strcmp (name, "workers") == 0)
        start_workers (argv[2], to_number (argv[3]));
      else if (strcmp (name, "fork") == 0)
        fork_hog (argv[2], to_number (argv[3]));
      else
        hog (argv[2], to_number (argv[3]), to_number (argv[4]));
      pause ();
    }

  return EXIT_SUCCESS;
}

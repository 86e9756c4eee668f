/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-room.h"

#include <stdlib.h>
#include <string.h>

#define LIMIT_PERCENT 5
#define MAX_LIMIT (INT64_C (2) << 30)
#define SCARCE_PERCENT 25

/* A fall counts only if it shows in two spans in a row, so that one large allocation is no trend.
 */
#define MIN_SPAN_S 0.45

/* No machine has this much, in bytes or in KiB, and sums of such figures cannot overflow. */
#define MAX_FIGURE (INT64_C (1) << 50)

/* The figure in the line that begins with @key, after @n_skipped others. @text is nullable. */
static int64_t
find_figure (const char *text, const char *key, int n_skipped)
{
  const char *line = text;
  int64_t figure = -1;

  while (line != NULL && strncmp (line, key, strlen (key)) != 0)
    {
      line = strchr (line, '\n');
      line = line != NULL ? line + 1 : NULL;
    }
  if (line == NULL)
    return -1;

  line += strlen (key);
  for (int i = 0; i <= n_skipped; i++)
    {
      char *end;

      figure = strtoll (line, &end, 10);
      if (end == line || figure < 0 || figure > MAX_FIGURE)
        return -1;
      line = end;
    }

  return figure;
}

/* Freed GPU pages can stay in the kernel's pool. Kernels have been seen to report more of them than
 * is in use at all, and such a figure is left out. */
static int64_t
parse_gpu_pool (const char *meminfo)
{
  int64_t pool = find_figure (meminfo, "GPUReclaim:", 0);
  int64_t used = find_figure (meminfo, "MemTotal:", 0) - find_figure (meminfo, "MemAvailable:", 0);

  return pool >= 0 && pool <= used ? pool * 1024 : -1;
}

/* ZFS gives its cache back down to c_min. Rows are "name type value". */
static int64_t
parse_zfs_cache (const char *arcstats)
{
  int64_t size = find_figure (arcstats, "size ", 1);
  int64_t least = find_figure (arcstats, "c_min ", 1);

  if (size < 0 || least < 0)
    return -1;

  return size > least ? size - least : 0;
}

/* The room that MemAvailable leaves out. Both texts are nullable. */
int64_t
spw_room_parse_reclaimable (const char *meminfo, const char *arcstats)
{
  int64_t pool = parse_gpu_pool (meminfo), cache = parse_zfs_cache (arcstats);

  if (pool < 0 || cache < 0)
    return pool < 0 ? cache : pool;

  return pool + cache;
}

int64_t
spw_room_parse (const char *meminfo, const char *arcstats)
{
  int64_t available = find_figure (meminfo, "MemAvailable:", 0);
  int64_t reclaimable = spw_room_parse_reclaimable (meminfo, arcstats);

  if (available < 0)
    return -1;

  return available * 1024 + (reclaimable > 0 ? reclaimable : 0);
}

/* Room under this is short, on a machine with @ram. */
int64_t
spw_room_get_limit (int64_t ram)
{
  int64_t share = ram / 100 * LIMIT_PERCENT;

  return share < MAX_LIMIT ? share : MAX_LIMIT;
}

/* Whether a stall can be for lack of RAM. With more room, it is a control group's own limit. */
bool
spw_room_is_scarce (int64_t room, int64_t ram)
{
  return room >= 0 && room < ram / 100 * SCARCE_PERCENT;
}

/* The microseconds in which some program waited for memory, from /proc/pressure/memory. The text is
 * nullable. */
int64_t
spw_room_parse_stall (const char *pressure)
{
  return find_figure (pressure != NULL ? strstr (pressure, "total=") : NULL, "total=", 0);
}

/* An unknown @room empties the trace. */
void
spw_room_trace_add (SpwRoomTrace *self, double now_s, int64_t room)
{
  self->times_s[self->n_added % SPW_ROOM_POINTS] = now_s;
  self->rooms[self->n_added % SPW_ROOM_POINTS] = room;
  self->n_added = room >= 0 ? self->n_added + 1 : 0;
}

/* The newest reading for an @age of 0, and so on. */
int64_t
spw_room_trace_get (const SpwRoomTrace *self, unsigned age)
{
  return age < self->n_added ? self->rooms[(self->n_added - 1 - age) % SPW_ROOM_POINTS] : -1;
}

/* Moves @age, which counts readings from the newest, back by one span. Returns the bytes that were
 * lost in each second of it, or 0 if the trace does not reach that far. */
static double
measure_fall (const SpwRoomTrace *self, unsigned *age)
{
  unsigned end = (self->n_added - 1 - *age) % SPW_ROOM_POINTS;

  while (++*age < self->n_added && *age < SPW_ROOM_POINTS)
    {
      unsigned start = (self->n_added - 1 - *age) % SPW_ROOM_POINTS;
      double span_s = self->times_s[end] - self->times_s[start];

      if (span_s >= MIN_SPAN_S)
        return (double) (self->rooms[start] - self->rooms[end]) / span_s;
    }

  return 0;
}

/* Whether room is under @limit, or is falling so that it will be @within_s. */
bool
spw_room_trace_falls_short (const SpwRoomTrace *self, int64_t limit, double within_s)
{
  double headroom = (double) (spw_room_trace_get (self, 0) - limit);
  unsigned age = 0;

  if (self->n_added == 0)
    return false;
  if (headroom < 0)
    return true;

  for (int span = 0; span < 2; span++)
    if (measure_fall (self, &age) * within_s <= headroom)
      return false;

  return true;
}

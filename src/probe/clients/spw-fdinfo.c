/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/clients/spw-fdinfo.h"

#include "probe/spw-file.h"

#define MAX_LINE 160

/* The key was there and its value was not a size. Like any negative figure, it is unknown. */
#define GARBLED (-2)

typedef struct
{
  char name[SPW_NAME_SIZE];
  gint64 resident;
  gint64 total;
  gint64 shared;
} Region;

typedef struct
{
  SpwFdinfo *info;
  guint n_regions;
  Region regions[SPW_FDINFO_MAX_ITEMS];
  gint64 pasid;
  gint64 allocated; /* amdxdna's own sum; its drm-total-memory counts the heap twice */
} Parser;

static const char *
skip_prefix (const char *text, const char *prefix)
{
  gsize length = strlen (prefix);

  return strncmp (text, prefix, length) == 0 ? text + length : NULL;
}

typedef struct
{
  const char *suffix;
  gint64 factor;
} Unit;

static gint64
parse_quantity (const char *value, const Unit *units)
{
  const char *suffix;
  gint64 count = spw_parse_count (value, 10, &suffix);

  suffix += strspn (suffix, " \t");
  for (const Unit *unit = units; unit->suffix != NULL && spw_is_known (count); unit++)
    if (g_str_equal (suffix, unit->suffix))
      return count <= G_MAXINT64 / unit->factor ? count * unit->factor : SPW_UNKNOWN;

  return SPW_UNKNOWN;
}

static gint64
parse_size (const char *value)
{
  static const Unit units[] = {
    { "", 1 },          { "KiB", SPW_KIB }, { "kB", SPW_KIB },
    { "MiB", SPW_MIB }, { "GiB", SPW_GIB }, { NULL },
  };
  gint64 size = parse_quantity (value, units);

  return spw_is_known (size) && size <= SPW_SIZE_MAX ? size : GARBLED;
}

static gint64
parse_counter (const char *value)
{
  static const Unit units[] = {
    { "", 1 }, { "ns", 1 }, { "Hz", 1 }, { "KHz", 1000 }, { "MHz", 1000000 }, { NULL },
  };

  return parse_quantity (value, units);
}

/* NULL once there are too many. */
static SpwGpuEngine *
ensure_engine (SpwFdinfo *info, const char *name)
{
  SpwGpuEngine *engine = &info->engines[info->n_engines];

  for (guint i = 0; i < info->n_engines; i++)
    if (strncmp (info->engines[i].name, name, SPW_NAME_SIZE - 1) == 0)
      return &info->engines[i];
  if (info->n_engines == SPW_FDINFO_MAX_ITEMS)
    {
      info->is_cut = TRUE;
      return NULL;
    }

  info->n_engines++;
  *engine =
      (SpwGpuEngine){ "", SPW_UNKNOWN, SPW_UNKNOWN, SPW_UNKNOWN, SPW_UNKNOWN, SPW_UNKNOWN, NAN };
  g_strlcpy (engine->name, name, sizeof engine->name);

  return engine;
}

static gboolean
parse_engine_key (SpwFdinfo *info, const char *key, const char *value)
{
  /* A longer prefix goes before the one that it begins with. */
  static const struct
  {
    const char *prefix;
    gsize offset;
  } keys[] = {
    { "drm-engine-capacity-", offsetof (SpwGpuEngine, capacity) },
    { "drm-engine-", offsetof (SpwGpuEngine, busy_ns) },
    { "drm-cycles-", offsetof (SpwGpuEngine, busy_cycles) },
    { "drm-total-cycles-", offsetof (SpwGpuEngine, total_cycles) },
    { "drm-maxfreq-", offsetof (SpwGpuEngine, max_hz) },
  };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      const char *name = skip_prefix (key, keys[i].prefix);
      SpwGpuEngine *engine = name != NULL ? ensure_engine (info, name) : NULL;

      if (engine != NULL)
        G_STRUCT_MEMBER (gint64, engine, keys[i].offset) = parse_counter (value);
      if (name != NULL)
        return TRUE;
    }

  return FALSE;
}

/* Linux 5.14 to 5.18 print each ring as "gfx0: 5.7%", which means 5.07. */
static void
parse_ring_load (SpwFdinfo *info, char *key, const char *value)
{
  const char *rest;
  gint64 whole = spw_parse_count (value, 10, &rest);
  gint64 hundredths = *rest == '.' ? spw_parse_count (rest + 1, 10, &rest) : SPW_UNKNOWN;
  gsize length = strlen (key);
  SpwGpuEngine *engine;

  if (!spw_is_known (whole) || !spw_is_known (hundredths) || *rest != '%' || length < 2)
    return;

  if (g_ascii_isdigit (key[length - 1]))
    key[length - 1] = '\0';
  engine = ensure_engine (info, key);
  if (engine != NULL)
    engine->percent = fmax (engine->percent, 0) + (double) whole + (double) hundredths / 100;
}

static Region *
ensure_region (Parser *parser, const char *name)
{
  Region *region = &parser->regions[parser->n_regions];

  for (guint i = 0; i < parser->n_regions; i++)
    if (g_str_equal (parser->regions[i].name, name))
      return &parser->regions[i];
  if (parser->n_regions == SPW_FDINFO_MAX_ITEMS)
    {
      parser->info->is_cut = TRUE;
      return NULL;
    }

  parser->n_regions++;
  *region = (Region){ "", SPW_UNKNOWN, SPW_UNKNOWN, SPW_UNKNOWN };
  g_strlcpy (region->name, name, sizeof region->name);

  return region;
}

/* Some kernels print a figure under an old and a new key. The new one wins, in either order. */
static void
set_resident (Parser *parser, const char *name, const char *value, gboolean is_old_key)
{
  Region *region = ensure_region (parser, name);
  gint64 size = parse_size (value);

  if (region != NULL && (!spw_is_known (region->resident) || (!is_old_key && spw_is_known (size))))
    region->resident = size;
}

static gboolean
parse_memory_key (Parser *parser, char *key, const char *value)
{
  const char *name;
  Region *region;

  if ((name = skip_prefix (key, "drm-resident-")) != NULL)
    set_resident (parser, name, value, FALSE);
  else if ((name = skip_prefix (key, "drm-memory-")) != NULL)
    set_resident (parser, name, value, TRUE);
  else if ((name = skip_prefix (key, "drm-total-")) != NULL &&
           (region = ensure_region (parser, name)) != NULL)
    region->total = parse_size (value);
  else if ((name = skip_prefix (key, "drm-shared-")) != NULL &&
           (region = ensure_region (parser, name)) != NULL)
    region->shared = parse_size (value);
  else if (g_str_has_suffix (key, " mem"))
    {
      *strchr (key, ' ') = '\0';
      set_resident (parser, key, value, TRUE);
    }
  else if (g_str_equal (key, "amd-requested-vram"))
    parser->info->memory.vram_requested = parse_size (value);
  else if (g_str_equal (key, "amd-requested-gtt"))
    parser->info->memory.gtt_requested = parse_size (value);
  else if (g_str_has_suffix (key, "-internal-alloc") || g_str_has_suffix (key, "-external-alloc"))
    parser->allocated = spw_size_add (parser->allocated, parse_size (value));
  else
    return FALSE;

  return TRUE;
}

/* Linux 6.5 and 6.6 print these twice, with different ids; the first is the client's. */
static gboolean
parse_identity_key (Parser *parser, const char *key, const char *value)
{
  SpwFdinfo *info = parser->info;

  if (g_str_equal (key, "drm-driver") && info->driver[0] == '\0')
    g_strlcpy (info->driver, value, sizeof info->driver);
  else if ((g_str_equal (key, "drm-pdev") || g_str_equal (key, "pdev")) && info->address[0] == '\0')
    g_strlcpy (info->address, value, sizeof info->address);
  else if (g_str_equal (key, "drm-client-id") && !spw_is_known (info->client_id))
    info->client_id = parse_counter (value);
  else if (g_str_equal (key, "pasid"))
    parser->pasid = parse_counter (value);
  else
    return FALSE;

  return TRUE;
}

static void
parse_line (Parser *parser, char *line)
{
  char *colon = strchr (line, ':');
  const char *value;

  if (colon == NULL)
    return;

  *colon = '\0';
  value = g_strstrip (colon + 1);
  if (!parse_engine_key (parser->info, line, value) && !parse_memory_key (parser, line, value) &&
      !parse_identity_key (parser, line, value))
    parse_ring_load (parser->info, line, value);
}

/* Whether @name is one of @kinds, with or without a number after it. */
static gboolean
is_region_of (const char *name, const char *const *kinds)
{
  for (guint i = 0; kinds[i] != NULL; i++)
    {
      const char *number = skip_prefix (name, kinds[i]);

      if (number != NULL && number[strspn (number, G_CSET_DIGITS)] == '\0')
        return TRUE;
    }

  return FALSE;
}

static gint64
sum_regions (const Parser *parser, const char *const *kinds, gboolean *is_estimate)
{
  gint64 sum = SPW_UNKNOWN;

  for (guint i = 0; i < parser->n_regions; i++)
    {
      const Region *region = &parser->regions[i];
      gboolean only_total = region->resident == SPW_UNKNOWN;
      gint64 size = only_total ? region->total : region->resident;

      /* A region of which only the shared part is told adds nothing. */
      if (!is_region_of (region->name, kinds) || (only_total && region->total == SPW_UNKNOWN))
        continue;
      if (!spw_is_known (size))
        return SPW_UNKNOWN;

      sum = spw_size_add (sum, size);
      *is_estimate |= only_total;
    }

  return sum;
}

/* The shared part is of what was allocated, which can be more than is @resident. */
static gint64
sum_shared (const Parser *parser, const char *const *kinds, gint64 resident)
{
  gint64 sum = SPW_UNKNOWN;

  for (guint i = 0; i < parser->n_regions; i++)
    if (is_region_of (parser->regions[i].name, kinds))
      sum = spw_size_add (sum, parser->regions[i].shared);

  return MIN (sum, resident);
}

static gint64
get_total (const Parser *parser, const char *name)
{
  for (guint i = 0; i < parser->n_regions; i++)
    if (g_str_equal (parser->regions[i].name, name))
      return MAX (parser->regions[i].total, SPW_UNKNOWN);

  return SPW_UNKNOWN;
}

static void
sum_memory (const Parser *parser, SpwClientMemory *memory)
{
  static const char *const device_regions[] = { "vram", "local", NULL };
  static const char *const system_regions[] = { "gtt", "cpu", "system", "memory", NULL };

  memory->vram = sum_regions (parser, device_regions, &memory->vram_is_estimate);
  memory->gtt = sum_regions (parser, system_regions, &memory->gtt_is_estimate);
  if (spw_is_known (parser->allocated))
    {
      memory->gtt = parser->allocated;
      memory->gtt_is_estimate = TRUE;
    }

  memory->vram_shared = sum_shared (parser, device_regions, memory->vram);
  memory->gtt_shared = sum_shared (parser, system_regions, memory->gtt);

  /* Only amdgpu, with its unnumbered "vram", totals buffers where they were asked for. The other
   * drivers total them where they are now, which says nothing of spill. */
  if (!spw_is_known (memory->vram_requested))
    memory->vram_requested = get_total (parser, "vram");
  if (!spw_is_known (memory->gtt_requested))
    memory->gtt_requested =
        spw_is_known (get_total (parser, "vram")) ? get_total (parser, "gtt") : SPW_UNKNOWN;
}

/* Text without DRM keys is a client of which nothing is known. */
void
spw_fdinfo_parse (SpwFdinfo *self, const char *text)
{
  Parser parser = { .info = self, .pasid = SPW_UNKNOWN, .allocated = SPW_UNKNOWN };

  self->driver[0] = self->address[0] = '\0';
  self->client_id = SPW_UNKNOWN;
  self->memory = (SpwClientMemory){ .vram_requested = SPW_UNKNOWN, .gtt_requested = SPW_UNKNOWN };
  self->is_cut = FALSE;
  self->n_engines = 0;

  while (*text != '\0')
    {
      gsize length = strcspn (text, "\n");
      char line[MAX_LINE];

      if (length < sizeof line)
        {
          memcpy (line, text, length);
          line[length] = '\0';
          parse_line (&parser, line);
        }
      text += length + (text[length] == '\n');
    }

  sum_memory (&parser, &self->memory);
  self->omits_idle_engines = spw_is_known (parser.pasid) || g_str_equal (self->driver, "amdgpu");

  /* Before client ids there was the address space's id, which is 0 where there is none. */
  if (!spw_is_known (self->client_id) && parser.pasid > 0)
    self->client_id = parser.pasid;
}

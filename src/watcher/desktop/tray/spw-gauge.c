/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Drawn on a grid of 16. The panel's colour is unknown, so the tile brings its own background. It
 * needs no drawing library, which would double the size of the watcher. */

#include "watcher/desktop/tray/spw-gauge.h"

#include <math.h>

#define GRID 16.0
#define SAMPLES_PER_SIDE 4
#define CORNER_RADIUS 2.5

#define PICTURE_ROWS 6
#define WORD_TOP 2
#define SIGN_TOP 9
#define BAR_LEFT 2
#define BAR_TOP 11
#define BAR_HEIGHT 2

/* Opaque ARGB. */
#define DARK 0xff241f31
#define GREY 0xff5e5c64
#define WHITE 0xffffffff
#define BLUE 0xff99c1f1
#define YELLOW 0xfff6d32d
#define RED 0xffc01c28

typedef struct
{
  double x, y;
} Point;

/* clang-format off */
static const char *const word[PICTURE_ROWS] = {
  "..###.###..#..#.",
  ".#....#..#.#..#.",
  ".#....#..#.#..#.",
  ".#.##.###..#..#.",
  ".#..#.#....#..#.",
  "..###.#.....##..",
};

static const struct
{
  guint32 tile;
  guint32 ink;
  const char *sign[PICTURE_ROWS];
} looks[] = {
  [SPW_SEVERITY_NONE] = { DARK, WHITE },
  [SPW_SEVERITY_LOW] = { YELLOW, DARK, {
    ".......##.......",
    ".......##.......",
    ".......##.......",
    ".......##.......",
    "................",
    ".......##.......",
  } },
  [SPW_SEVERITY_CRITICAL] = { RED, WHITE, {
    "...##..##..##...",
    "...##..##..##...",
    "...##..##..##...",
    "...##..##..##...",
    "................",
    "...##..##..##...",
  } },
  [SPW_SEVERITY_SPILL] = { RED, WHITE, {
    ".......##.......",
    ".......##.......",
    "....########....",
    ".....######.....",
    "......####......",
    ".......##.......",
  } },
};
/* clang-format on */

static gboolean
is_in_tile (Point p)
{
  double straight = GRID / 2 - CORNER_RADIUS;

  return hypot (fmax (fabs (p.x - GRID / 2) - straight, 0),
                fmax (fabs (p.y - GRID / 2) - straight, 0)) <= CORNER_RADIUS;
}

/* Whether @p is on a mark of the @picture whose first row is at @top. */
static gboolean
is_inked (const char *const *picture, int top, Point p)
{
  int row = (int) p.y - top;

  return row >= 0 && row < PICTURE_ROWS && picture[row][(int) p.x] == '#';
}

static gboolean
is_in_bar (Point p, guint n_steps)
{
  return p.y >= BAR_TOP && p.y < BAR_TOP + BAR_HEIGHT && p.x >= BAR_LEFT &&
         p.x < BAR_LEFT + n_steps;
}

/* 0 outside the icon. */
static guint32
get_color (const SpwGauge *self, Point p)
{
  gboolean is_calm = self->severity == SPW_SEVERITY_NONE;

  if (!is_in_tile (p))
    return 0;
  if (is_inked (word, WORD_TOP, p) ||
      (!is_calm && is_inked (looks[self->severity].sign, SIGN_TOP, p)))
    return looks[self->severity].ink;
  if (is_calm && is_in_bar (p, SPW_GAUGE_STEPS))
    return is_in_bar (p, self->fill) ? BLUE : GREY;

  return looks[self->severity].tile;
}

/* Adds the mean of several points in the pixel, as the bytes A, R, G, B, not premultiplied. */
static void
add_pixel (GByteArray *bytes, const SpwGauge *self, int column, int row, int size)
{
  const int n_samples = SAMPLES_PER_SIDE * SAMPLES_PER_SIDE;
  guint sums[4] = { 0 };
  guint8 argb[4];

  for (int y = 0; y < SAMPLES_PER_SIDE; y++)
    for (int x = 0; x < SAMPLES_PER_SIDE; x++)
      {
        guint32 color =
            get_color (self, (Point){ (column + (x + 0.5) / SAMPLES_PER_SIDE) * GRID / size,
                                      (row + (y + 0.5) / SAMPLES_PER_SIDE) * GRID / size });

        for (int i = 0; i < 4; i++)
          sums[i] += color >> (24 - 8 * i) & 0xff;
      }

  argb[0] = sums[0] / n_samples;
  for (int i = 1; i < 4; i++)
    argb[i] = sums[i] * 255 / MAX (sums[0], 1);
  g_byte_array_append (bytes, argb, sizeof argb);
}

/* Returns a floating a(iiay), in the sizes that panels use. */
GVariant *
spw_gauge_draw_pixmaps (const SpwGauge *self)
{
  static const int sizes[] = { 16, 22, 24, 32, 48 };
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(iiay)"));

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      g_autoptr (GByteArray) bytes = g_byte_array_new ();

      for (int row = 0; row < sizes[i]; row++)
        for (int column = 0; column < sizes[i]; column++)
          add_pixel (bytes, self, column, row, sizes[i]);
      g_variant_builder_add (
          &builder, "(ii@ay)", sizes[i], sizes[i],
          g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, bytes->data, bytes->len, 1));
    }

  return g_variant_builder_end (&builder);
}

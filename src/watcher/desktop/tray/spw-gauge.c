/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Drawn on a grid of 16. The panel's colour is unknown, so the outline is white inside dark. It
 * needs no drawing library, which would double the size of the watcher. */

#include "watcher/desktop/tray/spw-gauge.h"

#include <math.h>

#define GRID 16.0
#define SAMPLES_PER_SIDE 4

/* Opaque ARGB. */
#define DARK 0xff241f31
#define WHITE 0xffffffff

typedef struct
{
  double x, y;
} Point;

typedef struct
{
  guint n_corners; /* 0 for a circle */
  Point corners[7];
} Shape;

static const Shape outlines[] = {
  [SPW_SEVERITY_NONE] = { 4, { { 2.5, 1.5 }, { 13.5, 1.5 }, { 13.5, 14.5 }, { 2.5, 14.5 } } },
  [SPW_SEVERITY_LOW] = { 3, { { 8, 1.5 }, { 14.5, 14.5 }, { 1.5, 14.5 } } },
  [SPW_SEVERITY_CRITICAL] = { 0 },
  [SPW_SEVERITY_SPILL] = { 5,
                           { { 1.5, 1.5 }, { 14.5, 1.5 }, { 14.5, 8 }, { 8, 14.5 }, { 1.5, 8 } } },
};

static const Shape arrow = {
  7,
  { { 7, 4 }, { 9, 4 }, { 9, 7 }, { 12, 7 }, { 8, 11 }, { 4, 7 }, { 7, 7 } }
};

/* The distance from @p to the edge of @shape, which is negative inside it. */
static double
get_distance (const Shape *shape, Point p)
{
  double nearest = INFINITY;
  gboolean is_inside = FALSE;

  if (shape->n_corners == 0)
    return hypot (p.x - 8, p.y - 8) - 6.5;

  for (guint i = 0; i < shape->n_corners; i++)
    {
      Point a = shape->corners[i], b = shape->corners[(i + 1) % shape->n_corners];
      double dx = b.x - a.x, dy = b.y - a.y;
      double along = CLAMP (((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy), 0, 1);

      nearest = fmin (nearest, hypot (a.x + along * dx - p.x, a.y + along * dy - p.y));
      if ((a.y > p.y) != (b.y > p.y) && p.x < a.x + (p.y - a.y) / dy * dx)
        is_inside = !is_inside;
    }

  return is_inside ? -nearest : nearest;
}

/* Whether @p is in the exclamation mark or the arrow. */
static gboolean
is_in_sign (SpwSeverity severity, Point p)
{
  if (severity == SPW_SEVERITY_CRITICAL)
    return fabs (p.x - 8) < 1 && ((p.y > 4 && p.y < 9) || (p.y > 10 && p.y < 12));

  return severity == SPW_SEVERITY_SPILL && get_distance (&arrow, p) < 0;
}

/* 0 outside the icon. */
static guint32
get_color (const SpwGauge *self, Point p)
{
  static const guint32 fills[] = { 0xff62a0ea, 0xfff6d32d, 0xffe01b24, 0xffe01b24 };
  double distance = get_distance (&outlines[self->severity], p);

  if (fabs (distance) <= 0.5 || is_in_sign (self->severity, p))
    return WHITE;
  if (distance < 0 && p.y >= 14 - 12.0 * self->fill / SPW_GAUGE_STEPS)
    return fills[self->severity];

  return distance <= 1.5 ? DARK : 0;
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

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Drawn on a grid of 16. The panel's colour is unknown, so the outline is white inside dark. */

#include "desktop/tray/spw-gauge.h"

#include <cairo.h>

#define GRID 16.0
#define DARK 0x241f31
#define WHITE 0xffffff

static void
set_color (cairo_t *cr, guint rgb)
{
  cairo_set_source_rgb (cr, (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0, (rgb & 0xff) / 255.0);
}

static void
trace_polygon (cairo_t *cr, const double *corners, gsize n_numbers)
{
  for (gsize i = 0; i < n_numbers; i += 2)
    cairo_line_to (cr, corners[i], corners[i + 1]);
  cairo_close_path (cr);
}

static void
trace_outline (cairo_t *cr, SpwSeverity severity)
{
  static const double triangle[] = { 8, 1.5, 14.5, 14.5, 1.5, 14.5 };
  static const double funnel[] = { 1.5, 1.5, 14.5, 1.5, 14.5, 8, 8, 14.5, 1.5, 8 };

  if (severity == SPW_SEVERITY_NONE)
    cairo_rectangle (cr, 2.5, 1.5, 11, 13);
  else if (severity == SPW_SEVERITY_LOW)
    trace_polygon (cr, triangle, G_N_ELEMENTS (triangle));
  else if (severity == SPW_SEVERITY_CRITICAL)
    cairo_arc (cr, 8, 8, 6.5, 0, 2 * G_PI);
  else
    trace_polygon (cr, funnel, G_N_ELEMENTS (funnel));
}

static void
draw_sign (cairo_t *cr, SpwSeverity severity)
{
  static const double arrow[] = { 7, 4, 9, 4, 9, 7, 12, 7, 8, 11, 4, 7, 7, 7 };

  if (severity == SPW_SEVERITY_CRITICAL)
    {
      cairo_rectangle (cr, 7, 4, 2, 5);
      cairo_rectangle (cr, 7, 10, 2, 2);
    }
  else if (severity == SPW_SEVERITY_SPILL)
    trace_polygon (cr, arrow, G_N_ELEMENTS (arrow));

  set_color (cr, WHITE);
  cairo_fill (cr);
}

static void
draw (const SpwGauge *self, cairo_t *cr)
{
  static const guint colors[] = { 0x62a0ea, 0xf6d32d, 0xe01b24, 0xe01b24 };
  double height = 12.0 * self->fill / SPW_GAUGE_STEPS;

  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  trace_outline (cr, self->severity);
  set_color (cr, DARK);
  cairo_set_line_width (cr, 3);
  cairo_stroke_preserve (cr);
  cairo_fill_preserve (cr);

  cairo_save (cr);
  cairo_clip (cr);
  cairo_rectangle (cr, 0, 14 - height, GRID, height);
  set_color (cr, colors[self->severity]);
  cairo_fill (cr);
  cairo_restore (cr);

  trace_outline (cr, self->severity);
  set_color (cr, WHITE);
  cairo_set_line_width (cr, 1);
  cairo_stroke (cr);
  draw_sign (cr, self->severity);
}

/* Cairo's pixels are premultiplied words; the protocol's are straight bytes A, R, G, B. */
static GVariant *
export_pixels (cairo_surface_t *surface, int size)
{
  const guint8 *data = cairo_image_surface_get_data (surface);
  g_autoptr (GByteArray) bytes = g_byte_array_sized_new (4 * size * size);

  for (int y = 0; y < size; y++)
    for (int x = 0; x < size; x++)
      {
        guint32 pixel =
            ((const guint32 *) (data + y * cairo_image_surface_get_stride (surface)))[x];
        guint8 argb[4] = { pixel >> 24 };

        for (int i = 1; i < 4 && argb[0] != 0; i++)
          argb[i] = (pixel >> (24 - 8 * i) & 0xff) * 255 / argb[0];
        g_byte_array_append (bytes, argb, sizeof argb);
      }

  return g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, bytes->data, bytes->len, 1);
}

/* Returns a floating a(iiay), in the sizes that panels use. */
GVariant *
spw_gauge_draw_pixmaps (const SpwGauge *self)
{
  static const int sizes[] = { 16, 22, 24, 32, 48 };
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(iiay)"));

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      cairo_surface_t *surface =
          cairo_image_surface_create (CAIRO_FORMAT_ARGB32, sizes[i], sizes[i]);
      cairo_t *cr = cairo_create (surface);

      cairo_scale (cr, sizes[i] / GRID, sizes[i] / GRID);
      draw (self, cr);
      cairo_destroy (cr);
      cairo_surface_flush (surface);

      g_variant_builder_add (&builder, "(ii@ay)", sizes[i], sizes[i],
                             export_pixels (surface, sizes[i]));
      cairo_surface_destroy (surface);
    }

  return g_variant_builder_end (&builder);
}

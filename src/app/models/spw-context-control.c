/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/models/spw-context-control.h"

#include <glib/gi18n.h>

#include "models/fit/spw-fit-phrases.h"

#define KILO 1024

struct _SpwContextControl
{
  AdwBin parent_instance;

  GtkEditable *entry;
  GtkWidget *hint;
  GtkScale *slider;
  GtkAdjustment *position; /* the logarithm to base 2 of the tokens */

  gint64 tokens;
  gint64 limit;
  gint64 largest;     /* that fits; may be unknown */
  gboolean is_edited; /* the entry has a text of the user's, which no sample may replace */
};

static guint chosen_signal;

G_DEFINE_FINAL_TYPE (SpwContextControl, spw_context_control, ADW_TYPE_BIN)

/* "32k" where that is exact. */
static char *
format_exactly (gint64 tokens)
{
  return tokens % KILO == 0 ? spw_format_tokens (tokens)
                            : g_strdup_printf ("%" G_GINT64_FORMAT, tokens);
}

static void
show_hint (SpwContextControl *self, gboolean is_shown)
{
  gtk_widget_set_visible (self->hint, is_shown);
  spw_widget_set_variant (self->entry, is_shown ? "error" : NULL);
}

/* Puts the value back in place of what the user has typed. */
void
spw_context_control_discard_text (SpwContextControl *self)
{
  g_autofree char *text = format_exactly (self->tokens);

  gtk_editable_set_text (self->entry, text);
  gtk_editable_set_position (self->entry, -1);
  show_hint (self, FALSE);
  self->is_edited = FALSE;
}

void
spw_context_control_set_value (SpwContextControl *self, gint64 tokens)
{
  g_autofree char *text = format_exactly (tokens);

  gtk_adjustment_set_value (self->position, log2 ((double) MAX (tokens, 1)));
  if (self->tokens == tokens)
    return;

  self->tokens = tokens;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->slider), GTK_ACCESSIBLE_PROPERTY_VALUE_TEXT,
                                  text, -1);
  if (!self->is_edited)
    spw_context_control_discard_text (self);
}

static gint64
get_least (SpwContextControl *self)
{
  return self->limit > SPW_SMALL_CONTEXT ? KILO : SPW_CONTEXT_STEP;
}

/* A tick at each power of two, of which every other has a figure. */
static void
add_marks (SpwContextControl *self)
{
  g_autofree char *largest = spw_format_tokens (self->largest);
  /* Translators: marks the largest context that fits, such as “61k” */
  g_autofree char *caption = g_markup_printf_escaped (_ ("%s fits"), largest);
  gboolean has_largest = self->largest >= get_least (self);

  gtk_accessible_update_property (GTK_ACCESSIBLE (self->slider),
                                  GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, has_largest ? caption : "",
                                  -1);
  gtk_scale_clear_marks (self->slider);
  for (gint64 tokens = get_least (self); tokens <= self->limit; tokens *= 2)
    {
      g_autofree char *figure = g_bit_storage (tokens) % 2 == 0 ? spw_format_tokens (tokens) : NULL;

      gtk_scale_add_mark (self->slider, log2 ((double) tokens), GTK_POS_BOTTOM, figure);
    }

  if (has_largest)
    gtk_scale_add_mark (self->slider, log2 ((double) self->largest), GTK_POS_TOP, caption);
}

/* @limit is the model's own context. @largest is the longest that fits, or unknown. */
void
spw_context_control_set_range (SpwContextControl *self, gint64 limit, gint64 largest)
{
  limit = MAX (limit, 2 * SPW_CONTEXT_STEP);
  if (largest > KILO)
    largest -= largest % KILO;
  if (self->limit == limit && self->largest == largest)
    return;

  self->limit = limit;
  self->largest = largest;
  gtk_range_set_range (GTK_RANGE (self->slider), log2 ((double) get_least (self)),
                       log2 ((double) limit));
  add_marks (self);
}

static void
choose (SpwContextControl *self, gint64 tokens)
{
  spw_context_control_set_value (self, tokens);
  spw_context_control_discard_text (self);
  g_signal_emit (self, chosen_signal, 0, tokens);
}

/* The slider stops at round figures, four to a doubling, and at the largest that fits. */
static gint64
get_next_stop (SpwContextControl *self, gint64 tokens)
{
  gint64 power = (gint64) 1 << (g_bit_storage (tokens) - 1);
  gint64 step = MAX (power / 4, MIN (power, KILO));
  gint64 next = MIN ((tokens / step + 1) * step, self->limit);

  return self->largest > tokens ? MIN (next, self->largest) : next;
}

/* The nearest stop to @position. A key must not lead back to where the slider is. */
static gint64
find_stop (SpwContextControl *self, double position, gboolean must_move)
{
  gboolean goes_up = position > gtk_adjustment_get_value (self->position);
  gint64 best = self->tokens;
  double least = INFINITY;

  for (gint64 stop = get_least (self);; stop = get_next_stop (self, stop))
    {
      double distance = fabs (log2 ((double) stop) - position);
      gboolean is_ahead = goes_up ? stop > self->tokens : stop < self->tokens;

      if (distance < least && (is_ahead || !must_move))
        {
          best = stop;
          least = distance;
        }
      if (stop == self->limit)
        return best;
    }
}

static gboolean
slid_cb (SpwContextControl *self, GtkScrollType scroll, double position)
{
  gboolean is_to_end = scroll == GTK_SCROLL_START || scroll == GTK_SCROLL_END;

  choose (self, find_stop (self, position, scroll != GTK_SCROLL_JUMP && !is_to_end));
  return GDK_EVENT_STOP;
}

static void
edited_cb (SpwContextControl *self)
{
  self->is_edited = TRUE;
}

static void
entered_cb (SpwContextControl *self)
{
  g_autofree char *text = g_strstrip (g_strdup (gtk_editable_get_text (self->entry)));
  gint64 tokens;

  if (!self->is_edited)
    return;

  if (spw_option_parse_number (text, SPW_CONTEXT_STEP, G_MAXINT32, &tokens))
    choose (self, tokens);
  else
    show_hint (self, TRUE);
}

static void
spw_context_control_class_init (SpwContextControlClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  chosen_signal = g_signal_new ("chosen", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                NULL, NULL, G_TYPE_NONE, 1, G_TYPE_INT64);

  spw_widget_class_set_template (widget_class, "spw-context-control");
  gtk_widget_class_bind_template_child (widget_class, SpwContextControl, entry);
  gtk_widget_class_bind_template_child (widget_class, SpwContextControl, hint);
  gtk_widget_class_bind_template_child (widget_class, SpwContextControl, slider);
  gtk_widget_class_bind_template_child (widget_class, SpwContextControl, position);
  gtk_widget_class_bind_template_callback (widget_class, edited_cb);
  gtk_widget_class_bind_template_callback (widget_class, entered_cb);
  gtk_widget_class_bind_template_callback (widget_class, slid_cb);
}

static void
spw_context_control_init (SpwContextControl *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  spw_context_control_set_range (self, SPW_SMALL_CONTEXT, SPW_UNKNOWN);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "client/objects/spw-holders.h"

#include "snapshot/spw-apps.h"

/* A smaller share would be a sliver in the bar. */
#define MIN_PERCENT 1

/* @process may be an app's sum, or of another sample. 0 if it is not among the top holders. */
guint
spw_holders_get_color (const SpwHolders *self, const SpwProcessSample *process)
{
  for (guint i = 0; i < self->n_top; i++)
    if (spw_app_equal (self->top[i].app, process))
      return self->top[i].color;

  return 0;
}

static guint
choose_color (const char *label, guint taken)
{
  guint color = 1 + (label != NULL ? g_str_hash (label) : 0) % SPW_N_HOLDER_COLORS;

  while (taken & 1u << color)
    color = 1 + color % SPW_N_HOLDER_COLORS;

  return color;
}

/* The largest choose first. */
static void
hand_out_colors (SpwHolders *self)
{
  guint taken = 0;

  for (guint i = 0; i < self->n_top; i++)
    taken |= 1u << self->top[i].color;

  for (guint i = 0; i < self->n_top; i++)
    if (self->top[i].color == 0)
      {
        self->top[i].color = choose_color (self->top[i].label, taken);
        taken |= 1u << self->top[i].color;
      }
}

/* Those of @labels that are top holders now keep their colours. Each label may be NULL. */
SpwPalette
spw_holders_match_colors (const SpwHolders *self, const char *const labels[SPW_N_HOLDERS])
{
  SpwHolders others = { SPW_N_HOLDERS };
  SpwPalette palette;

  for (guint i = 0; i < SPW_N_HOLDERS; i++)
    others.top[i].label = labels[i];

  for (guint i = 0; i < SPW_N_HOLDERS; i++)
    for (guint j = 0; labels[i] != NULL && j < self->n_top; j++)
      if (g_strcmp0 (labels[i], self->top[j].label) == 0 && others.top[i].color == 0)
        others.top[i].color = self->top[j].color;

  hand_out_colors (&others);
  for (guint i = 0; i < SPW_N_HOLDERS; i++)
    palette.colors[i] = others.top[i].color;

  return palette;
}

/* The sample of the update before must still be alive. */
void
spw_holders_update (SpwHolders *self, const SpwDeviceSample *device)
{
  SpwHolders before = *self;

  *self = (SpwHolders){ 0 };
  for (guint i = 0; i < device->apps->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->apps, i);
      gint64 size = spw_device_sample_get_held (device, process);

      if (self->n_top < SPW_N_HOLDERS && size > MAX (device->capacity, 0) * MIN_PERCENT / 100)
        self->top[self->n_top++] =
            (SpwHolder){ process, process->label, size, spw_holders_get_color (&before, process) };
      else
        self->others = spw_size_add (self->others, size);
    }

  hand_out_colors (self);
}

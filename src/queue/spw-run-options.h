/* SPDX-License-Identifier: GPL-3.0-or-later */

/* What a job asks of the queue. */

#pragma once

#include "client/spw-source.h"
#include "rules/spw-size.h"

/* The room to wait for. `free` waits for the same. */
typedef struct
{
  SpwSize need;
  GVariant *shares; /* a{sx}: the only slots that will do, each with a need of its own; nullable */
  SpwSize floor;    /* is needed too */
  double timeout_s; /* can be infinite */
  SpwDetail details;
  gboolean starts_command;
} SpwGate;

typedef enum
{
  SPW_PIN_DEFAULT, /* where a job with a need could otherwise use another GPU */
  SPW_PIN_ALWAYS,
  SPW_PIN_NEVER,
} SpwPinMode;

/* What the options of `run` ask for. */
typedef struct
{
  SpwGate gate;
  guint n_gpus;
  SpwPinMode pin;
  SpwSize limit;
  gboolean makes_room;
  gboolean waits_for_all;
  char *model_name; /* to unload at the floor; nullable */
} SpwRunOptions;

/* What is claimed of @device. Unknown if there is no need, or no share of it. */
static inline gint64
spw_gate_get_claim (const SpwGate *self, const SpwDeviceSample *device)
{
  gint64 share = SPW_UNKNOWN;

  if (self->shares == NULL)
    return spw_size_resolve (&self->need, device->capacity);

  g_variant_lookup (self->shares, device->id, "x", &share);
  return share;
}

/* What must be free. Unknown if there is neither a claim nor a floor. */
static inline gint64
spw_gate_get_need (const SpwGate *self, const SpwDeviceSample *device)
{
  return MAX (spw_gate_get_claim (self, device), spw_size_resolve (&self->floor, device->capacity));
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "watcher/desktop/spw-offer-action.h"

/* For the actions "end", "pause" and "resume". @source is a source's key. */
GVariant *
spw_format_process_target (const char *source, gint64 pid, gint64 start_ticks)
{
  return g_variant_new ("(sxx)", source, pid, start_ticks);
}

/* @offer has a kind, after which the action is named. */
const char *
spw_offer_get_action (const SpwOffer *offer, const char *source, GVariant **target)
{
  if (offer->kind == SPW_REMEDY_UNLOAD)
    *target = g_variant_new ("(sss)", source, offer->model->server, offer->model->name);
  else
    *target = spw_format_process_target (source, offer->process->pid, offer->process->start_ticks);

  return spw_remedy_kind_to_string (offer->kind);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "snapshot/wording/spw-remedy-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"

static char *
describe_dry_run (SpwRemedyKind kind, const char *name)
{
  if (kind == SPW_REMEDY_UNLOAD)
    /* Translators: in this and the next seven, %s is the name of a model or a program */
    return g_strdup_printf (_ ("The guard would unload %s"), name);
  if (kind == SPW_REMEDY_PAUSE)
    return g_strdup_printf (_ ("The guard would pause %s"), name);
  if (kind == SPW_REMEDY_RESUME)
    return g_strdup_printf (_ ("The guard would resume %s"), name);

  return g_strdup_printf (_ ("The guard would end %s"), name);
}

/* "The guard paused train.py (10.0 GiB)", without a full stop. */
char *
spw_describe_remedy (const SpwRemedy *remedy)
{
  g_autofree char *size = spw_format_size (remedy->size);
  g_autofree char *name = NULL;

  if (remedy->cause == SPW_CAUSE_EXIT)
    return g_strdup (_ ("A paused job has gone"));
  if (remedy->kind == SPW_REMEDY_NONE)
    return g_strdup (_ ("The guard cannot help"));

  name = spw_is_known (remedy->size) ? g_strdup_printf ("%s (%s)", remedy->label, size)
                                     : g_strdup (remedy->label);
  if (remedy->is_dry_run)
    return describe_dry_run (remedy->kind, name);
  if (remedy->kind == SPW_REMEDY_UNLOAD)
    return g_strdup_printf (_ ("The guard unloaded %s"), name);
  if (remedy->kind == SPW_REMEDY_PAUSE)
    return g_strdup_printf (_ ("The guard paused %s"), name);
  if (remedy->kind == SPW_REMEDY_END)
    return g_strdup_printf (_ ("The guard ended %s"), name);

  return g_strdup_printf (_ ("%s was resumed"), remedy->label);
}

static char *
explain_danger (const SpwRemedy *remedy)
{
  g_autofree char *room = spw_format_size (remedy->figure), *grew = spw_format_size (remedy->grew);

  if (remedy->kind == SPW_REMEDY_END)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("Pausing it was not enough: only %s of RAM was left."), room);
  if (remedy->culprit == NULL)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("GPU memory was using up the RAM, of which %s was left."), room);

  return g_strdup_printf (
      /* Translators: a size, a program's name and another size */
      _ ("GPU memory was using up the RAM, of which %s was left after %s had grown by %s."), room,
      remedy->culprit, grew);
}

static char *
explain_squeeze (const SpwRemedy *remedy)
{
  g_autofree char *grew = spw_format_size (remedy->grew);

  if (remedy->culprit == NULL)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("Use grew by %s, and GPU memory ran out."), grew);

  /* Translators: a program's name and a size */
  return g_strdup_printf (_ ("%s grew by %s, and GPU memory ran out."), remedy->culprit, grew);
}

static char *
explain_cause (const SpwRemedy *remedy)
{
  g_autofree char *size = spw_format_size (remedy->figure);

  switch (remedy->cause)
    {
    case SPW_CAUSE_RUNAWAY:
      /* Translators: %s is a size */
      return g_strdup_printf (_ ("%s spilled into RAM within 10 seconds."), size);
    case SPW_CAUSE_DANGER:
      return explain_danger (remedy);
    case SPW_CAUSE_THRASHING:
      return g_strdup (_ ("Pausing it was not enough: programs went on waiting for memory."));
    case SPW_CAUSE_SHORTAGE:
      /* Translators: %s is a size */
      return g_strdup_printf (
          _ ("Only %s of RAM was left, but no job on a GPU had grown much, so none is paused or ended."),
          size);
    case SPW_CAUSE_RESTART:
      return g_strdup (_ ("It came back within a minute of being ended, and was growing again."));
    case SPW_CAUSE_NEXT_COMMAND:
      /* Translators: %s is a program's name */
      return g_strdup_printf (
          _ ("Its shell started it just after %s was paused, and it was growing on the same GPU."),
          remedy->culprit);
    case SPW_CAUSE_CLAIM:
      /* Translators: %s is a program's name */
      return g_strdup_printf (
          _ ("It grew into room that %s has claimed, and goes on once that claim is over."),
          remedy->culprit);
    case SPW_CAUSE_CRASH:
      return g_strdup (_ ("An earlier guard had paused it, and did not live to resume it."));
    case SPW_CAUSE_ROOM_IS_BACK:
      /* Translators: %s is a size */
      return g_strdup_printf (_ ("Other programs have given RAM back, and %s is available."), size);
    case SPW_CAUSE_CLAIM_IS_OVER:
      return g_strdup (_ ("The room that it grew into is no longer claimed."));
    case SPW_CAUSE_USER:
      return g_strdup (_ ("The guard had paused it, and somebody let it go on."));
    case SPW_CAUSE_STOPPING:
      return g_strdup (_ ("The guard has stopped, and leaves nothing paused."));
    case SPW_CAUSE_EXIT:
      /* Translators: %s is a program's name */
      return g_strdup_printf (
          _ ("%s ended while it was paused. Either somebody ended it, or its shell has exited, which hangs up on a stopped job."),
          remedy->label);
    case SPW_CAUSE_SQUEEZE:
    default:
      return explain_squeeze (remedy);
    }
}

/* NULL if there is none. */
static char *
explain_obstacle (const SpwRemedy *remedy)
{
  if (remedy->obstacle == SPW_OBSTACLE_NONE)
    return NULL;
  if (remedy->obstacle == SPW_OBSTACLE_GAVE_UP)
    return g_strdup (_ (
        "It has unloaded or ended three times in ten minutes, and gives up doing so until those have passed."));
  if (remedy->obstacle == SPW_OBSTACLE_UNKNOWN || remedy->culprit == NULL)
    return g_strdup (_ ("The culprit is unknown, so no process is touched."));
  if (remedy->obstacle == SPW_OBSTACLE_PROTECTED)
    /* Translators: %s is a program's name */
    return g_strdup_printf (_ ("%s is protected, and no other process is taken in its place."),
                            remedy->culprit);

  /* Translators: %s is a program's name */
  return g_strdup_printf (_ ("%s is out of reach, and no other process is taken in its place."),
                          remedy->culprit);
}

/* The sentences for its reason: at most two, since a notification shows them. */
char *
spw_explain_remedy (const SpwRemedy *remedy)
{
  g_autofree char *cause = explain_cause (remedy);
  g_autofree char *obstacle = explain_obstacle (remedy);

  return g_strjoin (" ", cause, obstacle, NULL);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "snapshot/wording/spw-remedy-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"

static char *
describe_dry_run (SpwRemedyKind kind, const char *name)
{
  if (kind == SPW_REMEDY_UNLOAD)
    /* Translators: in this and the next six, %s is the name of a model or a program */
    return g_strdup_printf (_ ("The guard would unload %s"), name);
  if (kind == SPW_REMEDY_PAUSE)
    return g_strdup_printf (_ ("The guard would pause %s"), name);

  return g_strdup_printf (_ ("The guard would end %s"), name);
}

/* "The guard paused train.py (10.0 GiB)", without a full stop. */
char *
spw_describe_remedy (const SpwRemedy *remedy)
{
  g_autofree char *size = spw_format_size (remedy->size);
  g_autofree char *name = NULL;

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
explain_cause (const SpwRemedy *remedy)
{
  g_autofree char *size = spw_format_size (remedy->figure);

  if (remedy->cause == SPW_CAUSE_USER)
    return g_strdup (_ ("The guard had paused it, and somebody let it go on."));
  if (remedy->cause == SPW_CAUSE_STOPPING)
    return g_strdup (_ ("The guard has stopped, and leaves nothing paused."));
  if (remedy->cause == SPW_CAUSE_RUNAWAY)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("%s spilled into RAM within 10 seconds."), size);
  if (remedy->cause == SPW_CAUSE_DANGER && remedy->kind == SPW_REMEDY_END)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("Pausing it was not enough: only %s of RAM was left."), size);
  if (remedy->cause == SPW_CAUSE_DANGER)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("GPU memory was using up the RAM, of which %s was left."), size);
  if (remedy->culprit == NULL)
    /* Translators: %s is a size */
    return g_strdup_printf (_ ("Use grew by %s, and GPU memory ran out."), size);

  /* Translators: a program's name and a size */
  return g_strdup_printf (_ ("%s grew by %s, and GPU memory ran out."), remedy->culprit, size);
}

/* NULL if there is none. */
static char *
explain_obstacle (const SpwRemedy *remedy)
{
  if (remedy->obstacle == SPW_OBSTACLE_NONE)
    return NULL;
  if (remedy->obstacle == SPW_OBSTACLE_GAVE_UP)
    return g_strdup (
        _ ("It has acted three times in ten minutes, and gives up until those have passed."));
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

/* The sentences for its reason. */
char *
spw_explain_remedy (const SpwRemedy *remedy)
{
  g_autofree char *cause = explain_cause (remedy);
  g_autofree char *obstacle = explain_obstacle (remedy);

  return g_strjoin (" ", cause, obstacle, NULL);
}

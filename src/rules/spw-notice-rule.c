/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "rules/spw-notice-rule.h"

#include "base/spw-streak.h"

#define QUIET_FOR_S 3600

typedef struct
{
  double time_s;
  SpwSeverity severity;
} Notice;

struct _SpwNoticeRule
{
  GHashTable *notices; /* program → the last Notice with it as top holder */

  /* Of the current episode. */
  SpwSeverity told;
  SpwSeverity withheld;
  char *withheld_for;
  SpwStreak without_spill;
};

SpwNoticeRule *
spw_notice_rule_new (void)
{
  SpwNoticeRule *self = g_new0 (SpwNoticeRule, 1);

  self->notices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  return self;
}

void
spw_notice_rule_free (SpwNoticeRule *self)
{
  g_hash_table_unref (self->notices);
  g_free (self->withheld_for);
  g_free (self);
}

static gboolean
has_expired (gpointer program, gpointer notice, gpointer now_s)
{
  return *(double *) now_s - ((Notice *) notice)->time_s >= QUIET_FOR_S;
}

/* Whether this was told of @program within the hour. Games and model servers keep VRAM full on
 * purpose, but spill is news every time. */
static gboolean
is_old_news (SpwNoticeRule *self, SpwSeverity severity, const char *program, double now_s)
{
  const Notice *last;

  if (severity == SPW_SEVERITY_SPILL)
    return FALSE;

  /* What was withheld stays so: the end of the quiet hour is no event. */
  if (severity <= self->withheld && g_strcmp0 (program, self->withheld_for) == 0)
    return TRUE;

  g_hash_table_foreach_remove (self->notices, has_expired, &now_s);
  last = g_hash_table_lookup (self->notices, program);

  return last != NULL && severity <= last->severity;
}

/* Forgets all that has been told, and so ends the quiet hour of every program. */
void
spw_notice_rule_forget (SpwNoticeRule *self)
{
  g_hash_table_remove_all (self->notices);
  spw_notice_rule_end_episode (self);
}

void
spw_notice_rule_end_episode (SpwNoticeRule *self)
{
  self->told = self->withheld = SPW_SEVERITY_NONE;
}

/* @program is the top holder's; all holders that cannot be seen count as the program "". A level
 * that a climb has led to is news even within the quiet hour. */
gboolean
spw_notice_rule_judge (SpwNoticeRule *self,
                       SpwSeverity severity,
                       const char *program,
                       gboolean has_climbed,
                       double now_s)
{
  Notice notice = { now_s, severity };

  if (spw_streak_update (&self->without_spill, severity != SPW_SEVERITY_SPILL, now_s,
                         SPW_SPILL_PAST_AFTER_S))
    self->told = MIN (self->told, SPW_SEVERITY_CRITICAL);
  if (severity <= self->told)
    return FALSE;

  if (!has_climbed && is_old_news (self, severity, program, now_s))
    {
      self->withheld = MAX (self->withheld, severity);
      g_free (self->withheld_for);
      self->withheld_for = g_strdup (program);
      return FALSE;
    }

  self->told = severity;
  g_hash_table_insert (self->notices, g_strdup (program), g_memdup2 (&notice, sizeof notice));

  return TRUE;
}

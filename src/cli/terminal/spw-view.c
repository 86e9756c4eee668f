/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/terminal/spw-view.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "snapshot/wording/spw-claim-phrases.h"

/* The devices that @self shows, as SpwDevice. */
GPtrArray *
spw_view_list_devices (const SpwView *self, SpwMonitor *monitor)
{
  return spw_monitor_list_devices (monitor, self->gpu_id);
}

/* Says so if the figures are not this machine's. */
void
spw_view_draw_origin (SpwMonitor *monitor, SpwScreen *screen)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);
  SpwSource *source = spw_monitor_get_source (monitor);

  if (spw_monitor_is_demo (monitor))
    spw_screen_add_paragraph (screen, SPW_STYLE_WARNING, 0, _ ("Demo: these figures are made up."));
  else if (spw_source_get_title (source) != NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_ACCENT, 0, spw_source_get_title (source));

  if (spw_source_get_kind (source) == SPW_SOURCE_RECORDING && snapshot->time != NULL)
    {
      g_autoptr (GDateTime) local = g_date_time_to_local (snapshot->time);
      g_autofree char *time =
          g_date_time_format (local != NULL ? local : snapshot->time, "  %F %T");

      spw_screen_add (screen, SPW_STYLE_DIM, time);
    }
}

static void
draw_host_figure (SpwScreen *screen, const char *title, const char *text)
{
  spw_screen_add (screen, SPW_STYLE_PLAIN, screen->column > 0 ? "   " : "");
  spw_screen_add (screen, SPW_STYLE_DIM, title);
  spw_screen_add (screen, SPW_STYLE_PLAIN, " ");
  spw_screen_add (screen, spw_screen_track (screen, "host", title, text, SPW_STYLE_PLAIN), text);
}

static void
draw_host (const SpwHostSample *host, SpwScreen *screen)
{
  g_autofree char *cpu = spw_format_percent (host->cpu_percent);
  g_autofree char *load = spw_format_load (host->load);
  g_autofree char *ram = spw_format_size_of (
      spw_size_subtract (host->memory_total, host->memory_available), host->memory_total);

  spw_screen_begin_line (screen);
  if (host->name != NULL)
    spw_screen_add_within (screen, SPW_STYLE_STRONG, host->name, 20);
  draw_host_figure (screen, _ ("CPU"), cpu);
  draw_host_figure (screen, _ ("Load"), load);
  draw_host_figure (screen, _ ("RAM"), ram);
}

/* A problem that several GPUs share is told once, behind their numbers. */
static void
draw_problem (const SpwView *self,
              const SpwSnapshot *snapshot,
              const char *message,
              SpwScreen *screen)
{
  g_autoptr (GString) numbers = g_string_new (NULL);
  g_autofree char *text = NULL;
  gboolean is_shown = FALSE;

  for (guint i = 0; i < snapshot->problems->len; i++)
    {
      const SpwProblem *problem = g_ptr_array_index (snapshot->problems, i);
      guint index;

      if (!g_str_equal (problem->message, message) ||
          (problem->device != NULL && self->gpu_id != NULL &&
           !g_str_equal (problem->device, self->gpu_id)))
        continue;

      is_shown = TRUE;
      if (snapshot->devices->len > 1 &&
          spw_snapshot_find_device (snapshot, problem->device, &index))
        g_string_append_printf (numbers, "%s%u", numbers->len > 0 ? ", " : "", index);
    }

  /* Translators: the numbers of some GPUs, and a sentence about them */
  text = numbers->len > 0 ? g_strdup_printf (_ ("GPU %s: %s"), numbers->str, message)
                          : g_strdup (message);
  if (is_shown)
    spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, 0, text);
}

static void
draw_problems (const SpwView *self, const SpwSnapshot *snapshot, SpwScreen *screen)
{
  g_autoptr (GHashTable) told = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < snapshot->problems->len; i++)
    {
      const SpwProblem *problem = g_ptr_array_index (snapshot->problems, i);

      if (!spw_problem_is (problem, SPW_PROBLEM_SERVER) &&
          g_hash_table_add (told, problem->message))
        draw_problem (self, snapshot, problem->message, screen);
    }
}

static void
draw_claims (const SpwView *self, const SpwSnapshot *snapshot, SpwScreen *screen)
{
  g_autofree char *text = spw_describe_claims (snapshot, self->gpu_id, NULL);
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);

  for (guint i = 0; lines[i] != NULL; i++)
    spw_screen_add_paragraph (screen, SPW_STYLE_PLAIN, 0, lines[i]);
}

void
spw_view_draw (SpwView *self, SpwMonitor *monitor, SpwScreen *screen)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (monitor);
  g_autoptr (GPtrArray) devices = spw_view_list_devices (self, monitor);

  spw_view_draw_origin (monitor, screen);
  draw_host (&snapshot->host, screen);
  spw_screen_begin_line (screen);

  if (devices->len > 0)
    spw_view_draw_devices (self, monitor, screen);
  else
    spw_screen_add_paragraph (screen, SPW_STYLE_STRONG, 0,
                              self->gpu_id != NULL ? _ ("The GPU has gone.") : _ ("No GPU found."));
  draw_problems (self, snapshot, screen);
  draw_claims (self, snapshot, screen);
  if (!self->hides_models)
    spw_view_draw_models (self, snapshot, screen);

  if (devices->len > 0)
    spw_view_draw_processes (self, monitor, screen);
  else if (spw_source_is_live (spw_monitor_get_source (monitor)) && self->gpu_id == NULL)
    spw_screen_add_paragraph (screen, SPW_STYLE_DIM, 0,
                              _ ("To see what Spillway shows, run “spillwayctl watch --demo”."));
}

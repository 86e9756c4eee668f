/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/spw-apps.h"

/* Two runs of one script, or two programs of one name, have nothing to do with each other. */
static gboolean
can_be_summed (const SpwProcessSample *process)
{
  static const char *const kinds[] = { "model", "app", "service", "container", NULL };

  return process->label_kind != NULL && g_strv_contains (kinds, process->label_kind);
}

/* Whether two processes or sums are of one job or app. They may be from different samples. */
gboolean
spw_app_equal (const SpwProcessSample *a, const SpwProcessSample *b)
{
  a = a->app;
  b = b->app;
  if (!can_be_summed (a) || !can_be_summed (b))
    return can_be_summed (a) == can_be_summed (b) && a->job == b->job &&
           (a->pid != b->pid || spw_process_sample_has_start (a, b->start_ticks));

  return a->uid == b->uid && g_str_equal (a->label, b->label) &&
         g_str_equal (a->label_kind, b->label_kind);
}

guint
spw_app_hash (const SpwProcessSample *process)
{
  const SpwProcessSample *app = process->app;

  return can_be_summed (app) ? g_str_hash (app->label) : (guint) app->job;
}

static void
add_member (SpwProcessSample *sum, const SpwProcessSample *process)
{
  spw_fields_add (spw_process_fields, sum, process);
  sum->elapsed_s = MAX (sum->elapsed_s, process->elapsed_s);
  spw_measures_add_loads (&sum->engines_percent, process->engines_percent);
  if (sum->engines_percent != NULL)
    sum->busy_percent = spw_measures_get_max (sum->engines_percent);
  if (sum->busy_percent > 100)
    sum->busy_percent = 100;

  g_ptr_array_add (sum->members, (gpointer) process);
}

static SpwProcessSample *
begin_sum (const SpwProcessSample *first)
{
  SpwProcessSample *sum = spw_process_sample_new (first->pid);

  spw_fields_merge (spw_process_fields, sum, first);
  sum->gpu = first->gpu;
  sum->app = sum;
  sum->members = g_ptr_array_new ();
  g_ptr_array_add (sum->members, (gpointer) first);

  return sum;
}

/* Takes a device whose processes are labelled and in order, and points each at its app. A job goes
 * whole to the app of its largest process. Returns the apps, in no order. */
GPtrArray *
spw_apps_sum (SpwDeviceSample *device)
{
  /* Both give the place in the result. */
  g_autoptr (GHashTable) by_job = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autoptr (GHashTable) by_name =
      g_hash_table_new ((GHashFunc) spw_app_hash, (GEqualFunc) spw_app_equal);
  GPtrArray *apps = g_ptr_array_sized_new (device->processes->len);

  for (guint i = 0; i < device->processes->len; i++)
    {
      SpwProcessSample *process = g_ptr_array_index (device->processes, i);
      gpointer place;

      if (g_hash_table_lookup_extended (by_job, &process->job, NULL, &place) ||
          (can_be_summed (process) &&
           g_hash_table_lookup_extended (by_name, process, NULL, &place)))
        {
          SpwProcessSample **app = (SpwProcessSample **) &apps->pdata[GPOINTER_TO_UINT (place)];
          SpwProcessSample *first = *app;

          if (first->members == NULL)
            first->app = *app = begin_sum (first);
          add_member (*app, process);
          process->app = *app;
        }
      else
        {
          place = GUINT_TO_POINTER (apps->len);
          if (can_be_summed (process))
            g_hash_table_insert (by_name, process, place);
          g_ptr_array_add (apps, process);
        }
      g_hash_table_insert (by_job, &process->job, place);
    }

  return apps;
}

static gboolean
has_pid (gconstpointer process, gconstpointer pid)
{
  return ((const SpwProcessSample *) process)->pid == *(const gint64 *) pid;
}

/* A process on several GPUs has its RAM and its CPU only once. */
static void
add_to_span (SpwProcessSample *span, const SpwProcessSample *process)
{
  gboolean is_counted =
      g_ptr_array_find_with_equal_func (span->members, &process->pid, has_pid, NULL);
  double cpu_percent = span->cpu_percent;
  gint64 rss = span->rss;

  add_member (span, process);
  if (!is_counted)
    return;

  span->cpu_percent = cpu_percent;
  span->rss = rss;
}

static SpwProcessSample *
sum_span (const GPtrArray *apps)
{
  SpwProcessSample *span = begin_sum (spw_app_get_member (apps->pdata[0], 0));

  span->span = span;
  for (guint i = 0; i < apps->len; i++)
    {
      SpwProcessSample *app = g_ptr_array_index (apps, i);

      app->span = span;
      for (guint j = i == 0 ? 1 : 0; j < spw_app_count_members (app); j++)
        add_to_span (span, spw_app_get_member (app, j));
    }

  return span;
}

static gboolean
has_several_processes (const GPtrArray *apps)
{
  for (guint i = 0; i < apps->len; i++)
    {
      const SpwProcessSample *app = g_ptr_array_index (apps, i);

      if (app->pid != ((SpwProcessSample *) apps->pdata[0])->pid || app->members != NULL)
        return TRUE;
    }

  return FALSE;
}

/* Sums each job whose processes are spread over several GPUs. The devices must have their apps. */
void
spw_apps_sum_spans (SpwSnapshot *snapshot)
{
  g_autoptr (GHashTable) by_job =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, (GDestroyNotify) g_ptr_array_unref);
  GHashTableIter iter;
  GPtrArray *parts;

  for (guint i = 0; snapshot->devices->len > 1 && i < snapshot->devices->len; i++)
    {
      const GPtrArray *apps = ((SpwDeviceSample *) snapshot->devices->pdata[i])->apps;

      for (guint j = 0; j < apps->len; j++)
        {
          SpwProcessSample *app = g_ptr_array_index (apps, j);

          if (!g_hash_table_contains (by_job, &app->job))
            g_hash_table_insert (by_job, &app->job, g_ptr_array_new ());
          g_ptr_array_add (g_hash_table_lookup (by_job, &app->job), app);
        }
    }

  g_hash_table_iter_init (&iter, by_job);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &parts))
    if (parts->len > 1 && has_several_processes (parts))
      g_ptr_array_add (snapshot->spans, sum_span (parts));
}

/* Call it while the processes are still there: an app of one process is that process. */
void
spw_apps_free (GPtrArray *apps)
{
  for (guint i = 0; i < apps->len; i++)
    if (((SpwProcessSample *) apps->pdata[i])->members != NULL)
      spw_process_sample_free (apps->pdata[i]);
  g_ptr_array_unref (apps);
}

/* A plain process is its own one member. */
guint
spw_app_count_members (const SpwProcessSample *app)
{
  return app->members != NULL ? app->members->len : 1;
}

const SpwProcessSample *
spw_app_get_member (const SpwProcessSample *app, guint index)
{
  return app->members != NULL ? g_ptr_array_index (app->members, index) : app;
}

/* A process that is a member on several GPUs counts once. */
guint
spw_app_count_processes (const SpwProcessSample *app)
{
  g_autoptr (GHashTable) pids = NULL;

  if (app->span != app)
    return spw_app_count_members (app);

  pids = g_hash_table_new (g_int64_hash, g_int64_equal);
  for (guint i = 0; i < app->members->len; i++)
    g_hash_table_add (pids, &((SpwProcessSample *) app->members->pdata[i])->pid);

  return g_hash_table_size (pids);
}

/* What alerts remember it by; nullable. A server stays the same program as it swaps models, while
 * each script is a program of its own. */
const char *
spw_app_get_program (const SpwProcessSample *app)
{
  return spw_process_sample_is (app, "script") ? app->label : app->name;
}

/* What "expected-apps" is to list for it; nullable. For a model that is not its server, which would
 * stand for all the others too. */
const char *
spw_app_get_own_name (const SpwProcessSample *app)
{
  return spw_process_sample_is (app, "model") ? app->label : spw_app_get_program (app);
}

/* Whether it is of a kind that nobody sits in front of. An app or a plain program may be a game. */
gboolean
spw_app_is_unattended (const SpwProcessSample *app)
{
  static const char *const kinds[] = { "model", "script", "service", "container", NULL };

  return !app->game && app->label_kind != NULL && g_strv_contains (kinds, app->label_kind);
}

/* Whether it is vLLM or SGLang, which take a fixed share of the GPU when they start. */
gboolean
spw_app_reserves_by_plan (const SpwProcessSample *app)
{
  static const char *const prefixes[] = { "VLLM::", "sglang::" };
  static const char pattern[] =
      "(^|[ /])(vllm serve|sglang serve|vllm\\.entrypoints\\.\\S+|sglang\\.launch_server)( |$)";
  static GRegex *regex;

  for (guint i = 0; app->name != NULL && i < G_N_ELEMENTS (prefixes); i++)
    if (g_str_has_prefix (app->name, prefixes[i]))
      return TRUE;

  if (app->command == NULL ||
      (strstr (app->command, "vllm") == NULL && strstr (app->command, "sglang") == NULL))
    return FALSE;

  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex, g_regex_new (pattern, G_REGEX_RAW, 0, NULL));
  return g_regex_match (regex, app->command, 0, NULL);
}

/* Whether the user who is looking may signal it, as far as is known. */
gboolean
spw_app_is_within_reach (const SpwProcessSample *app, const SpwHostSample *host)
{
  return host->uid <= 0 || !spw_is_known (app->uid) || app->uid == host->uid;
}

/* Whether it belongs to the user who is looking, as far as is known. Root owns only root's. */
gboolean
spw_app_is_own (const SpwProcessSample *app, const SpwHostSample *host)
{
  return !spw_is_known (MIN (app->uid, host->uid)) || app->uid == host->uid;
}

/* Ending one of these ends the session, or every X11 app in it. @name is nullable. */
gboolean
spw_name_is_compositor (const char *name)
{
  static const char *const names[] = {
    "Hyprland",     "X",           "Xorg",  "Xwayland",  "budgie-wm",    "cage",
    "cinnamon",     "cosmic-comp", "gala",  "gamescope", "gamescope-wl", "gnome-shell",
    "kwin_wayland", "kwin_x11",    "labwc", "marco",     "mutter",       "niri",
    "phoc",         "river",       "sway",  "wayfire",   "weston",       "xfwm4",
    "picom",        "hyprland",    NULL
  };

  return name != NULL && g_strv_contains (names, name);
}

/* Whether it is a launcher of games, or a helper of one or of Wine. These have a game's marks and
 * are none, and ending one can end the game. @name is nullable. */
gboolean
spw_name_serves_games (const char *name)
{
  static const char pattern[] =
      "(launcher|webhelper)(\\.exe)?$|^(gamescope|webkit|fossilize|gameoverlayui)|"
      "^(steam|lutris|heroic|itch|bottles|mangoapp|explorer|battle\\.net|eadesktop|upc|uplaywebcore|"
      "galaxyclient( helper)?)(\\.exe)?$";
  static GRegex *regex;

  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex, g_regex_new (pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
  return name != NULL && g_regex_match (regex, name, 0, NULL);
}

gboolean
spw_app_is_compositor (const SpwProcessSample *app)
{
  for (guint i = 0; i < spw_app_count_members (app); i++)
    if (spw_name_is_compositor (spw_app_get_member (app, i)->name))
      return TRUE;

  return FALSE;
}

/* The model that can be unloaded to free what @app holds; NULL if there is none. */
const SpwModelSample *
spw_app_find_model (const SpwProcessSample *app, const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < snapshot->models->len; i++)
    {
      const SpwModelSample *model = g_ptr_array_index (snapshot->models, i);

      for (guint j = 0; model->can_unload && j < spw_app_count_members (app); j++)
        if (spw_model_sample_is_run_by (model, spw_app_get_member (app, j)))
          return model;
    }

  return NULL;
}

/* The same, if unloading it is safe while memory is short. */
const SpwModelSample *
spw_app_find_model_to_give_up (const SpwProcessSample *app, const SpwSnapshot *snapshot)
{
  const SpwModelSample *model = spw_app_find_model (app, snapshot);

  return model != NULL && spw_model_sample_may_be_given_up (model, snapshot) ? model : NULL;
}

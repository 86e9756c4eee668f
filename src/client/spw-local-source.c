/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/spw-local-source.h"

#include "probe/servers/spw-server-kind.h"
#include "probe/servers/spw-server-memory.h"
#include "probe/servers/spw-servers.h"
#include "probe/spw-sampler.h"

#define DEFAULT_INTERVAL_S 1.0
#define JITTER_US (20 * G_TIME_SPAN_MILLISECOND)

/* Long enough for CPU time, which moves in hundredths of a second, to give a rate. */
#define QUICK_INTERVAL_S 0.25

/* The first sample is taken again while a server has yet to answer, or its models would seem to
 * have just loaded. Alerts cannot wait long, though. */
#define MAX_FALSE_STARTS 4
#define FALSE_START_INTERVAL_S 0.1

struct _SpwLocalSource
{
  SpwSource parent_instance;

  char *sysroot;
  const SpwClock *clock;
  SpwSampler *sampler; /* NULL before the first start */
  SpwProbe *probe;     /* the sampler's */
  SpwProcfs procfs;
  SpwServers *servers;
  char *caveat;
  SpwSnapshot *newest; /* nullable */
  SpwPace pace;
  gboolean running;
  gboolean has_rates;
  guint n_false_starts;
  gboolean has_emitted;
  gint64 due_us; /* when the last sample was due; 0 if there was none since the start */
  gint64 next_due_us;

  /* Of GTask: the refreshes that wait for the next order, and for the sample that is ordered. */
  GPtrArray *refreshes;
  GPtrArray *ordered_refreshes;
};

G_DEFINE_FINAL_TYPE (SpwLocalSource, spw_local_source, SPW_TYPE_SOURCE)

static double
get_interval (SpwLocalSource *self)
{
  return self->pace == SPW_PACE_QUICK ? QUICK_INTERVAL_S
                                      : spw_source_get_period (SPW_SOURCE (self));
}

/* A quick answer has rates, which take two samples, unless it is only about room for a job. */
static gboolean
waits_for_rates (SpwLocalSource *self)
{
  return self->pace == SPW_PACE_QUICK &&
         spw_source_get_detail (SPW_SOURCE (self)) != SPW_DETAIL_AWAKE;
}

static gint64
get_next_due (SpwLocalSource *self)
{
  double wait_s =
      self->has_emitted || waits_for_rates (self) ? get_interval (self) : FALSE_START_INTERVAL_S;

  if (self->due_us == 0 ||
      (self->has_emitted && self->refreshes->len + self->ordered_refreshes->len > 0))
    return g_get_monotonic_time ();

  return self->due_us + (gint64) (wait_s / self->clock->speed * G_USEC_PER_SEC);
}

static void
schedule (SpwLocalSource *self)
{
  static const SpwProbeFlags flags[] = {
    [SPW_DETAIL_ALERTS] = SPW_PROBE_LAZY,
    [SPW_DETAIL_FREE] = SPW_PROBE_TOTALS | SPW_PROBE_WAKING,
    [SPW_DETAIL_AWAKE] = SPW_PROBE_WAKING,
  };
  SpwSampleOrder order = { get_next_due (self), get_interval (self),
                           self->pace == SPW_PACE_QUICK ? SPW_PROBE_PATIENT : SPW_PROBE_NONE };

  order.flags |= flags[spw_source_get_detail (SPW_SOURCE (self))];
  if (!self->running || !spw_sampler_order (self->sampler, &order))
    return;

  self->next_due_us = order.due_us;
  while (self->refreshes->len > 0)
    g_ptr_array_add (self->ordered_refreshes, g_ptr_array_steal_index (self->refreshes, 0));
}

/* Returns the tasks in @list, and leaves that empty. */
static GPtrArray *
take_tasks (GPtrArray **list)
{
  GPtrArray *tasks = *list;

  *list = g_ptr_array_new_with_free_func (g_object_unref);
  return tasks;
}

/* Takes @tasks. */
static void
finish_refreshes (GPtrArray *tasks)
{
  for (guint i = 0; i < tasks->len; i++)
    g_task_return_int (tasks->pdata[i], 0);
  g_ptr_array_unref (tasks);
}

static gboolean
is_worth_emitting (SpwLocalSource *self, gboolean has_heard_all_servers)
{
  if (self->pace == SPW_PACE_QUICK)
    return self->has_emitted ||
           (has_heard_all_servers && (self->has_rates || !waits_for_rates (self)));

  return self->has_emitted || has_heard_all_servers || self->n_false_starts++ >= MAX_FALSE_STARTS;
}

static gboolean
needs_servers (SpwLocalSource *self, const SpwSnapshot *snapshot)
{
  return spw_source_get_detail (SPW_SOURCE (self)) != SPW_DETAIL_FREE ||
         spw_server_memory_affects_free (snapshot);
}

static void
sample_ready_cb (SpwSnapshot *taken, gint64 late_us, gpointer user_data)
{
  g_autoptr (SpwLocalSource) self = g_object_ref (user_data);
  g_autoptr (SpwSnapshot) snapshot = taken;
  g_autoptr (GPtrArray) processes = spw_probe_ref_server_processes (self->probe);
  GPtrArray *refreshes;
  gboolean is_wanted =
      self->running &&
      (!needs_servers (self, snapshot) ||
       is_worth_emitting (self, spw_servers_update (self->servers, processes, snapshot)));

  if (self->caveat != NULL)
    spw_snapshot_add_problem (snapshot, SPW_PROBLEM_SANDBOX, NULL, NULL, self->caveat);

  spw_snapshot_seal (snapshot);
  g_clear_pointer (&self->newest, spw_snapshot_unref);
  self->newest = spw_snapshot_ref (snapshot);

  /* Counting from when it was due keeps the pace from drifting. A late sample is not made up for.
   */
  self->due_us = self->next_due_us + late_us - CLAMP (late_us, -JITTER_US, JITTER_US);
  self->has_rates = TRUE;
  self->has_emitted |= is_wanted;
  refreshes = is_wanted ? take_tasks (&self->ordered_refreshes) : NULL;
  schedule (self);
  if (!is_wanted)
    return;

  spw_source_emit_snapshot (SPW_SOURCE (self), snapshot, NULL);
  finish_refreshes (refreshes);
}

static void
polled_cb (GObject *source, GAsyncResult *result, gpointer task)
{
  SpwLocalSource *self = g_task_get_source_object (task);

  g_ptr_array_add (self->refreshes, task);
  schedule (self);
  if (!self->running)
    finish_refreshes (take_tasks (&self->refreshes));
}

/* The servers are asked first, or a model that has just been unloaded would still be listed. */
static void
spw_local_source_refresh (SpwSource *source, GTask *task)
{
  spw_servers_poll_async (SPW_LOCAL_SOURCE (source)->servers, polled_cb, g_object_ref (task));
}

static void
spw_local_source_start (SpwSource *source, SpwPace pace)
{
  SpwLocalSource *self = SPW_LOCAL_SOURCE (source);

  g_auto (GStrv) server_names = spw_server_kinds_list_process_names ();

  if (self->sampler == NULL)
    {
      self->probe = spw_probe_new (self->sysroot, self->clock, (const char *const *) server_names,
                                   spw_server_kinds_claim);
      self->sampler = spw_sampler_new (self->probe, sample_ready_cb, self);
    }

  self->pace = pace;
  self->running = TRUE;
  self->due_us = 0;
  schedule (self);
}

static void
spw_local_source_stop (SpwSource *source)
{
  SpwLocalSource *self = SPW_LOCAL_SOURCE (source);

  self->running = FALSE;
  if (self->sampler != NULL)
    spw_sampler_cancel (self->sampler);
  finish_refreshes (take_tasks (&self->refreshes));
  finish_refreshes (take_tasks (&self->ordered_refreshes));
}

static void
spw_local_source_pace_changed (SpwSource *source)
{
  schedule (SPW_LOCAL_SOURCE (source));
}

static void
spw_local_source_set_servers (SpwSource *source, SpwServerConfig *config)
{
  spw_servers_configure (SPW_LOCAL_SOURCE (source)->servers, config);
}

static gboolean
spw_local_source_can_act (SpwSource *source, SpwActionKind kind)
{
  return !spw_action_kind_get_type (kind)->signals_process ||
         SPW_LOCAL_SOURCE (source)->procfs.is_ours;
}

static void
spw_local_source_act (SpwSource *source, const SpwAction *action, GTask *task)
{
  SpwLocalSource *self = SPW_LOCAL_SOURCE (source);
  SpwActionScope scope = { &self->procfs, self->servers, self->newest };

  spw_action_kind_get_type (action->kind)->run (action, &scope, task);
}

static void
spw_local_source_finalize (GObject *object)
{
  SpwLocalSource *self = SPW_LOCAL_SOURCE (object);

  g_clear_pointer (&self->sampler, spw_sampler_free);
  g_clear_pointer (&self->newest, spw_snapshot_unref);
  spw_servers_free (self->servers);
  spw_procfs_clear (&self->procfs);
  g_free (self->sysroot);
  g_free (self->caveat);
  g_ptr_array_unref (self->refreshes);
  g_ptr_array_unref (self->ordered_refreshes);

  G_OBJECT_CLASS (spw_local_source_parent_class)->finalize (object);
}

static void
spw_local_source_class_init (SpwLocalSourceClass *klass)
{
  SpwSourceClass *source_class = SPW_SOURCE_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = spw_local_source_finalize;
  source_class->start = spw_local_source_start;
  source_class->stop = spw_local_source_stop;
  source_class->pace_changed = spw_local_source_pace_changed;
  source_class->set_servers = spw_local_source_set_servers;
  source_class->can_act = spw_local_source_can_act;
  source_class->act = spw_local_source_act;
  source_class->refresh = spw_local_source_refresh;
}

static void
spw_local_source_init (SpwLocalSource *self)
{
  self->servers = spw_servers_new ();
  self->refreshes = g_ptr_array_new_with_free_func (g_object_unref);
  self->ordered_refreshes = g_ptr_array_new_with_free_func (g_object_unref);
  spw_source_set_interval (SPW_SOURCE (self), DEFAULT_INTERVAL_S);
}

/* @sysroot is an absolute path, or NULL for this machine. */
SpwSource *
spw_local_source_new (const char *sysroot, const SpwClock *clock)
{
  SpwLocalSource *self = g_object_new (SPW_TYPE_LOCAL_SOURCE, NULL);

  self->sysroot = g_strdup (sysroot);
  self->clock = clock;
  spw_procfs_init (&self->procfs, sysroot);
  spw_source_describe (SPW_SOURCE (self), sysroot != NULL ? SPW_SOURCE_SYSROOT : SPW_SOURCE_MACHINE,
                       sysroot);

  return SPW_SOURCE (self);
}

/* A problem for every snapshot from now on. */
void
spw_local_source_set_caveat (SpwLocalSource *self, const char *caveat)
{
  g_free (self->caveat);
  self->caveat = g_strdup (caveat);
}

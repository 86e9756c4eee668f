/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/doctor/spw-self-test.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "cli/doctor/spw-test-child.h"
#include "doctor/spw-check.h"
#include "probe/drivers/spw-driver.h"
#include "probe/spw-host.h"
#include "probe/spw-task.h"

#define MOST (512 * SPW_MIB)
#define LEAST (16 * SPW_MIB) /* also what is taken where free memory is not known */
#define GRAIN (2 * SPW_MIB)  /* drivers round up to this */

/* A figure may be off by a tenth, and by the driver's page tables. */
#define SLACK(size) ((size) / 10 + 4 * SPW_MIB)

#define SETTLE_US (4 * G_TIME_SPAN_SECOND)
#define TOOL_PATIENCE_US (20 * G_TIME_SPAN_SECOND)

/* What one sample shows. */
typedef struct
{
  gint64 free;
  gint64 used;   /* in both pools */
  gint64 others; /* held by all processes but the child */
  gint64 held;   /* by the child */
  gboolean is_listed;
  gboolean lacks_pids;  /* the driver's PIDs are another namespace's, or Windows' */
  gboolean is_estimate; /* the use is only the sum of the processes */
} Figures;

typedef struct
{
  SpwCli *cli;
  GPtrArray *checks;
  const char *id;
  const SpwAllocator *allocator;
  gboolean is_integrated;
  gboolean is_wsl;
  gint64 size;
  gint64 pid;
  Figures before; /* with the GPU open in the child, which itself can take memory */
  Figures now;
} Test;

static const SpwDeviceSample *
find_device (const Test *self, guint *index)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (self->cli->monitor);

  return spw_snapshot_find_device (snapshot, self->id, index) ? snapshot->devices->pdata[*index]
                                                              : NULL;
}

static void
sample (Test *self)
{
  const SpwDeviceSample *device;
  guint index;

  self->now = (Figures){ SPW_UNKNOWN, SPW_UNKNOWN, 0, SPW_UNKNOWN };
  if (!spw_cli_wait_for_sample (self->cli) || (device = find_device (self, &index)) == NULL)
    return;

  self->now.free = device->free;
  self->now.used = spw_size_add (device->vram_used, device->gtt_used);
  self->now.is_estimate = device->use_is_estimate;
  self->now.lacks_pids =
      self->is_wsl || spw_snapshot_find_problem (spw_monitor_get_snapshot (self->cli->monitor),
                                                 SPW_PROBLEM_HOST_PIDS) != NULL;
  for (guint i = 0; i < device->processes->len; i++)
    {
      const SpwProcessSample *process = g_ptr_array_index (device->processes, i);
      gint64 held = spw_device_sample_get_held (device, process);

      if (process->pid != self->pid)
        self->now.others = spw_size_add (self->now.others, held);
      else
        {
          self->now.held = held;
          self->now.is_listed = TRUE;
        }
    }
}

/* Samples until @is_settled, or for a few seconds. The first sample may have begun too early. */
static void
settle (Test *self, gboolean (*is_settled) (const Test *self))
{
  gint64 deadline_us;

  sample (self);
  deadline_us = g_get_monotonic_time () + SETTLE_US;
  do
    sample (self);
  while (is_settled != NULL && !is_settled (self) && !self->cli->finished &&
         g_get_monotonic_time () < deadline_us);
}

static gboolean
knows_free (const Test *self)
{
  return spw_is_known (MIN (self->before.free, self->now.free)) && !self->now.is_estimate;
}

static gboolean
is_near (const Test *self, gint64 figure, gint64 expected)
{
  return ABS (figure - expected) <= SLACK (self->size);
}

/* An integrated GPU's free memory follows all of RAM, and can change pools, so its use is taken. */
static gint64
get_fall (const Test *self)
{
  if (self->is_integrated && spw_is_known (MIN (self->before.used, self->now.used)))
    return self->now.used - self->before.used;

  return self->before.free - self->now.free;
}

/* What other processes were seen to take meanwhile may be left out. */
static gboolean
has_fallen (const Test *self)
{
  return is_near (self, get_fall (self), self->size) ||
         is_near (self, get_fall (self) - (self->now.others - self->before.others), self->size);
}

static gint64
get_growth (const Test *self)
{
  return self->now.held - MAX (self->before.held, 0);
}

static gboolean
shows_taking (const Test *self)
{
  return (!knows_free (self) || has_fallen (self)) &&
         (self->now.is_listed || self->now.lacks_pids) &&
         (!spw_is_known (self->now.held) || is_near (self, get_growth (self), self->size));
}

static gboolean
has_returned (const Test *self)
{
  return get_fall (self) - MAX (self->now.others - self->before.others, 0) <= SLACK (self->size);
}

static gboolean
shows_release (const Test *self)
{
  return !self->now.is_listed && (!knows_free (self) || has_returned (self));
}

static SpwCheckSeverity
judge (gboolean holds)
{
  return holds ? SPW_CHECK_OK : SPW_CHECK_ERROR;
}

static void
advise_report (SpwCheck *check)
{
  if (check->severity == SPW_CHECK_ERROR)
    spw_check_advise (
        check,
        _ ("Repeat the test while nothing else uses the GPU. If it fails again, report that with a “spillwayctl capture”."));
}

static void
skip (Test *self, SpwCheckCode code, const char *reason)
{
  spw_checks_add (self->checks, code, SPW_CHECK_NOTE, self->id, "%s", reason);
}

static void
compare_free (Test *self)
{
  g_autofree char *fall = spw_format_change ((double) -get_fall (self));
  g_autofree char *expected = spw_format_change ((double) -self->size);

  if (!knows_free (self))
    skip (self, SPW_CHECK_TEST_FREE,
          _ ("Free memory could not be compared, because the driver does not tell it."));
  else
    advise_report (spw_checks_add (self->checks, SPW_CHECK_TEST_FREE, judge (has_fallen (self)),
                                   self->id,
                                   /* Translators: two changes of a size, such as “−512 MiB” */
                                   _ ("Free memory changed by %s; expected %s."), fall, expected));
}

static void
compare_process (Test *self)
{
  g_autofree char *growth = spw_format_change ((double) get_growth (self));
  g_autofree char *expected = spw_format_change ((double) self->size);
  int pid = (int) self->pid;

  if (!self->now.is_listed && self->is_wsl)
    skip (self, SPW_CHECK_TEST_PROCESS,
          _ ("The process could not be compared, because WSL does not list it."));
  else if (!self->now.is_listed && self->now.lacks_pids)
    skip (
        self, SPW_CHECK_TEST_PROCESS,
        _ ("The process could not be compared, because in this container the driver gives the host’s PIDs."));
  else if (!self->now.is_listed)
    advise_report (spw_checks_add (self->checks, SPW_CHECK_TEST_PROCESS, SPW_CHECK_ERROR, self->id,
                                   _ ("PID %d is not among the GPU’s processes."), pid));
  else if (!spw_is_known (self->now.held))
    spw_checks_add (
        self->checks, SPW_CHECK_TEST_PROCESS, SPW_CHECK_NOTE, self->id,
        _ ("PID %d is listed. Its size could not be compared, because the driver does not tell it."),
        pid);
  else
    advise_report (spw_checks_add (self->checks, SPW_CHECK_TEST_PROCESS,
                                   judge (is_near (self, get_growth (self), self->size)), self->id,
                                   /* Translators: a PID, and two changes such as “+512 MiB” */
                                   _ ("PID %d is listed, and changed by %s; expected %s."), pid,
                                   growth, expected));
}

typedef struct
{
  const SpwAllocator *allocator;
  char *id;
  gint64 pid;
} Question;

static gpointer
run_tool (gpointer state, gconstpointer unused)
{
  const Question *question = state;
  SpwSecondOpinion opinion = { SPW_UNKNOWN, SPW_UNKNOWN };

  question->allocator->ask_tool (question->id, question->pid, &opinion);
  return g_memdup2 (&opinion, sizeof opinion);
}

static void
question_free (gpointer question)
{
  g_free (((Question *) question)->id);
  g_free (question);
}

static SpwSecondOpinion
ask_tool (const Test *self)
{
  static const SpwTaskType type = { "spw-tool", run_tool, question_free, NULL, g_free };
  Question question = { self->allocator, g_strdup (self->id), self->pid };
  SpwTask *task = spw_task_new (&type, g_memdup2 (&question, sizeof question));
  SpwSecondOpinion opinion = { SPW_UNKNOWN, SPW_UNKNOWN };

  spw_task_start (task, NULL, TOOL_PATIENCE_US);
  if (spw_task_wait (task) != NULL)
    opinion = *(const SpwSecondOpinion *) spw_task_wait (task);
  spw_task_abandon (task);

  return opinion;
}

static char *
format_mib (gint64 size)
{
  return spw_is_known (size)
             ? g_strdup_printf ("%" G_GINT64_FORMAT SPW_UNIT_SPACE "MiB", size / SPW_MIB)
             : g_strdup (SPW_DASH);
}

static void
compare_tool (Test *self)
{
  SpwSecondOpinion theirs = ask_tool (self);
  g_autofree char *free = format_mib (self->now.free), *their_free = format_mib (theirs.free);
  g_autofree char *held = format_mib (self->now.held), *their_held = format_mib (theirs.held);
  gboolean has_free = spw_is_known (MIN (theirs.free, self->now.free));
  gboolean has_held = spw_is_known (MIN (theirs.held, self->now.held));

  if (!has_free && !has_held)
    {
      spw_checks_add (
          self->checks, SPW_CHECK_TEST_TOOL, SPW_CHECK_NOTE, self->id,
          /* Translators: %s is a program's name */
          _ ("Nothing could be compared with %s, which is missing or tells no figures."),
          self->allocator->tool);
      return;
    }

  advise_report (
      spw_checks_add (self->checks, SPW_CHECK_TEST_TOOL,
                      judge ((!has_free || is_near (self, theirs.free, self->now.free)) &&
                             (!has_held || is_near (self, theirs.held, self->now.held))),
                      self->id,
                      /* Translators: two sizes, a program's name, and its two sizes */
                      _ ("Spillway says %s free and %s held by the process; %s says %s and %s."),
                      free, held, self->allocator->tool, their_free, their_held));
}

static const char *
describe_release (const Test *self)
{
  if (self->now.is_listed)
    return _ ("The process has ended, but is still listed.");
  if (!knows_free (self))
    return _ ("The process has ended, and is no longer listed.");
  if (!has_returned (self))
    return _ ("The process has ended, but its memory has not come free.");

  return _ ("The process has ended and is no longer listed, and its memory is free again.");
}

static void
compare_release (Test *self)
{
  advise_report (spw_checks_add (self->checks, SPW_CHECK_TEST_RELEASE, judge (shows_release (self)),
                                 self->id, "%s", describe_release (self)));
}

/* A tenth of what is free, which leaves the GPU above `low` with all that opening it costs. */
static gint64
choose_size (const Test *self, const SpwDeviceSample *device, gint64 low)
{
  gint64 room = spw_host_sample_get_room (&spw_monitor_get_snapshot (self->cli->monitor)->host);
  gint64 size = LEAST;

  if (spw_is_known (device->free))
    size = MIN (MIN (device->free / 10, MOST),
                device->free - MAX (low, 0) - self->allocator->overhead - GRAIN);

  /* A driver may put it into RAM after all. */
  if (spw_is_known (room))
    size = MIN (size, room / 10);
  if (self->allocator->needs_bar && device->visible_vram_total > 0)
    size = MIN (size, device->visible_vram_total / 4);

  return size / GRAIN * GRAIN;
}

static void
fail_to_take (Test *self, const char *reason)
{
  spw_checks_add (self->checks, SPW_CHECK_TEST_TAKE, SPW_CHECK_WARNING, self->id,
                  /* Translators: %s is a sentence without its full stop */
                  _ ("No memory could be taken, so nothing was compared. %s."), reason);
  spw_check_advise (
      self->checks->pdata[self->checks->len - 1],
      _ ("Check that the GPU’s compute library is installed and that no variable such as CUDA_VISIBLE_DEVICES hides it, and run “spillwayctl doctor”."));
}

static void
run_child (Test *self, const SpwGpu *gpu, gboolean in_ram)
{
  g_auto (SpwTestChild) child = { 0 };
  g_autoptr (GError) error = NULL;
  g_autofree char *size = spw_format_size (self->size);

  if (spw_test_child_start (&child, gpu, self->size, in_ram, &error))
    {
      self->pid = child.pid;
      settle (self, NULL);
      self->before = self->now;
    }
  if (error != NULL || !spw_test_child_take (&child, &error))
    {
      fail_to_take (self, error->message);
      return;
    }

  spw_checks_add (self->checks, SPW_CHECK_TEST_TAKE, SPW_CHECK_OK, self->id,
                  /* Translators: a PID, a size, and the name of a function */
                  _ ("PID %d took %s through %s."), (int) self->pid, size, self->allocator->name);
  settle (self, shows_taking);
  compare_free (self);
  compare_process (self);
  if (self->allocator->ask_tool != NULL)
    compare_tool (self);

  spw_test_child_end (&child);
  settle (self, shows_release);
  compare_release (self);
}

void
spw_self_test_run (SpwCli *cli, const char *sysroot, const char *gpu_id, GPtrArray *checks)
{
  Test self = { cli, checks, gpu_id };
  g_autoptr (SpwGpu) gpu = spw_test_find_gpu (sysroot, gpu_id);
  guint index;
  const SpwDeviceSample *device = find_device (&self, &index);

  self.allocator = gpu != NULL && device != NULL ? spw_driver_find (gpu)->allocator : NULL;
  if (self.allocator == NULL)
    {
      fail_to_take (&self, _ ("Spillway knows no way to take memory on this kind of device"));
      return;
    }

  self.is_integrated = device->integrated;
  self.is_wsl = spw_host_is_wsl (sysroot);
  self.size =
      choose_size (&self, device, spw_monitor_get_verdict (cli->monitor)->devices[index].low);
  if (self.size >= LEAST)
    run_child (&self, gpu, spw_device_sample_works_from_gtt (device));
  else
    spw_check_advise (
        spw_checks_add (
            checks, SPW_CHECK_TEST_TAKE, SPW_CHECK_WARNING, gpu_id,
            _ ("Too little is free to test without running low, so nothing was compared.")),
        _ ("Free some memory, and repeat the test."));
}

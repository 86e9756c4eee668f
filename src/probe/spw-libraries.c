/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/spw-libraries.h"

#include <glib/gi18n.h>

#include "probe/drivers/spw-driver.h"
#include "probe/spw-discovery.h"
#include "probe/spw-task.h"
#include "snapshot/wording/spw-phrases.h"

#define RETRY_AFTER_US (30 * G_TIME_SPAN_SECOND)
#define STALLED_AFTER_US (8 * G_TIME_SPAN_SECOND)

/* The state of a task, which lists one driver's GPUs. */
typedef struct
{
  const SpwDriver *driver;
  char *sysroot;
  gpointer driver_state;
} Lister;

typedef struct
{
  const SpwDriver *driver;
  SpwTask *task; /* NULL between listings */
  gboolean has_answered;
  gint64 due_us;
  GPtrArray *gpus;
  char *problem;
  SpwProblemCode problem_code;
} Library;

struct _SpwLibraries
{
  char *sysroot;
  GArray *libraries; /* of Library */
};

static Lister *
lister_new (const SpwDriver *driver, const char *sysroot)
{
  Lister *lister = g_new (Lister, 1);

  *lister = (Lister){ driver, g_strdup (sysroot), spw_driver_create_state (driver) };

  return lister;
}

static void
lister_free (gpointer state)
{
  Lister *lister = state;

  spw_driver_free_state (lister->driver, lister->driver_state);
  g_free (lister->sysroot);
  g_free (lister);
}

static gpointer
run_listing (gpointer state, gconstpointer input)
{
  Lister *lister = state;
  g_autoptr (GPtrArray) known = spw_discover_gpus (lister->sysroot);
  SpwGpuListing listing = { lister->sysroot, lister->driver_state, known, spw_gpu_list_new (),
                            .problem_code = SPW_PROBLEM_LIBRARY };

  lister->driver->list (&listing);

  return g_memdup2 (&listing, sizeof listing);
}

static void
listing_free (gpointer result)
{
  SpwGpuListing *listing = result;

  g_ptr_array_unref (listing->found);
  g_free (listing->problem);
  g_free (listing);
}

static void
library_clear (gpointer data)
{
  Library *library = data;

  g_clear_pointer (&library->task, spw_task_abandon);
  g_ptr_array_unref (library->gpus);
  g_free (library->problem);
}

SpwLibraries *
spw_libraries_new (const char *sysroot)
{
  SpwLibraries *self = g_new0 (SpwLibraries, 1);

  self->sysroot = g_strdup (sysroot);
  self->libraries = g_array_new (FALSE, FALSE, sizeof (Library));
  g_array_set_clear_func (self->libraries, library_clear);

  for (guint i = 0; spw_driver_get (i) != NULL; i++)
    if (spw_driver_get (i)->list != NULL)
      {
        Library library = { .driver = spw_driver_get (i), .gpus = spw_gpu_list_new () };

        g_array_append_val (self->libraries, library);
      }

  return self;
}

void
spw_libraries_free (SpwLibraries *self)
{
  g_array_unref (self->libraries);
  g_free (self->sysroot);
  g_free (self);
}

static void
start_if_due (SpwLibraries *self, Library *library, gint64 patience_us)
{
  static const SpwTaskType type = { "spw-library", run_listing, lister_free, NULL, listing_free };

  if (library->task != NULL || g_get_monotonic_time () < library->due_us)
    return;

  library->task = spw_task_new (&type, lister_new (library->driver, self->sysroot));
  library->has_answered = FALSE;
  spw_task_start (library->task, NULL, patience_us);
}

static void
take_answer (Library *library)
{
  const SpwGpuListing *listing = library->task != NULL ? spw_task_wait (library->task) : NULL;

  if (listing == NULL)
    return;

  g_ptr_array_unref (library->gpus);
  g_free (library->problem);
  library->gpus = g_ptr_array_ref (listing->found);
  library->problem = g_strdup (listing->problem);
  library->problem_code = listing->problem_code;
  library->due_us = listing->problem != NULL && listing->problem_code == SPW_PROBLEM_LIBRARY
                        ? g_get_monotonic_time () + RETRY_AFTER_US
                        : G_MAXINT64;
  library->has_answered = TRUE;
}

static gpointer
copy_gpu (gconstpointer gpu, gpointer user_data)
{
  return spw_gpu_ref (gpu);
}

static void
report (Library *library, SpwSnapshot *snapshot)
{
  if (library->problem != NULL)
    spw_snapshot_add_problem (snapshot, library->problem_code, library->driver->name, NULL,
                              library->problem);
  else if (library->task == NULL || library->has_answered)
    return;
  else if (spw_task_is_stalled (library->task, STALLED_AFTER_US))
    spw_snapshot_add_problem (
        snapshot, SPW_PROBLEM_STALLED, library->driver->name, NULL,
        _ ("A vendor’s library does not list its GPUs, so one may have hung. Look for errors in the kernel’s log."));
  else
    spw_snapshot_add_problem (snapshot, SPW_PROBLEM_STARTING, NULL, NULL,
                              spw_describe_driver_start ());
}

/* Returns a new list of SpwGpu, and adds the libraries' problems to @snapshot. */
GPtrArray *
spw_libraries_list (SpwLibraries *self, SpwSnapshot *snapshot, gint64 patience_us)
{
  GPtrArray *gpus = spw_gpu_list_new ();

  for (guint i = 0; i < self->libraries->len; i++)
    start_if_due (self, &g_array_index (self->libraries, Library, i), patience_us);

  for (guint i = 0; i < self->libraries->len; i++)
    {
      Library *library = &g_array_index (self->libraries, Library, i);

      take_answer (library);
      g_ptr_array_extend (gpus, library->gpus, copy_gpu, NULL);
      report (library, snapshot);
    }

  return gpus;
}

/* Call at the end of a sample. Until then a library that was started for listing stays started,
 * so that the GPUs' own tasks need not pay for that again. */
void
spw_libraries_release (SpwLibraries *self)
{
  for (guint i = 0; i < self->libraries->len; i++)
    if (g_array_index (self->libraries, Library, i).has_answered)
      g_clear_pointer (&g_array_index (self->libraries, Library, i).task, spw_task_abandon);
}

/* Every GPU, sysfs's included. It blocks. */
GPtrArray *
spw_libraries_list_all_now (const char *sysroot)
{
  GPtrArray *gpus = spw_discover_gpus (sysroot);

  for (guint i = 0; spw_driver_get (i) != NULL; i++)
    if (spw_driver_get (i)->list != NULL)
      {
        Lister *lister = lister_new (spw_driver_get (i), sysroot);
        SpwGpuListing *listing = run_listing (lister, NULL);

        g_ptr_array_extend (gpus, listing->found, copy_gpu, NULL);
        listing_free (listing);
        lister_free (lister);
      }

  return gpus;
}

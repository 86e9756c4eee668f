/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/doctor/spw-test-child.h"

#include <glib/gi18n.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/platform/spw-loop.h"
#include "base/spw-text.h"
#include "probe/drivers/spw-driver.h"
#include "probe/spw-discovery.h"
#include "probe/spw-file.h"
#include "probe/spw-libraries.h"

/* A driver can take long to start, and seconds to give memory back. */
#define STEP_MS 30000
#define EXIT_MS 10000

/* Each line of the child's begins so, which tells it from what a vendor's library prints. */
#define MARK "spillway: "
#define DONE "done"

/* Asks the vendors' libraries only for a GPU that sysfs does not show. */
SpwGpu *
spw_test_find_gpu (const char *sysroot, const char *id)
{
  g_autoptr (GPtrArray) known = spw_discover_gpus (sysroot);
  g_autoptr (GPtrArray) all = spw_gpu_list_find (known, id) != NULL
                                  ? g_ptr_array_ref (known)
                                  : spw_libraries_list_all_now (sysroot);
  const SpwGpu *gpu = spw_gpu_list_find (all, id);

  return gpu != NULL ? spw_gpu_ref (gpu) : NULL;
}

static gboolean
cancel_cb (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return G_SOURCE_REMOVE;
}

/* What it returns is cancelled after @wait_ms. The timer goes with it. */
static GCancellable *
create_deadline (guint wait_ms)
{
  GCancellable *deadline = g_cancellable_new ();
  g_autoptr (GSource) timer = g_timeout_source_new (wait_ms);

  g_source_set_closure (timer, g_cclosure_new_object (G_CALLBACK (cancel_cb), G_OBJECT (deadline)));
  g_source_attach (timer, NULL);
  return deadline;
}

static char *
read_line (SpwTestChild *self, GCancellable *deadline)
{
  GAsyncResult *place = NULL;
  g_autoptr (GAsyncResult) result = NULL;

  g_data_input_stream_read_line_async (self->output, G_PRIORITY_DEFAULT, deadline,
                                       spw_loop_keep_result, &place);
  result = spw_loop_wait_for_result (&place);
  return g_data_input_stream_read_line_finish (self->output, result, NULL, NULL);
}

static gboolean
wait_for_step (SpwTestChild *self, GError **error)
{
  g_autoptr (GCancellable) deadline = create_deadline (STEP_MS);
  g_autofree char *line = read_line (self, deadline);

  while (line != NULL && !g_str_has_prefix (line, MARK))
    {
      g_free (line);
      line = read_line (self, deadline);
    }

  if (g_strcmp0 (line, MARK DONE) == 0)
    return TRUE;

  if (line != NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, line + strlen (MARK));
  else if (g_cancellable_is_cancelled (deadline))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                         _ ("The driver has not answered within 30 seconds"));
  else
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("The test’s process has died"));

  return FALSE;
}

/* It lasts through exec(), so there is no moment in which the child could be orphaned. */
static void
die_with_parent (gpointer parent)
{
  prctl (PR_SET_PDEATHSIG, SIGKILL);
  if (getppid () != GPOINTER_TO_INT (parent))
    _exit (SPW_EXIT_FAILED);
}

/* Returns once the child has the GPU open. */
gboolean
spw_test_child_start (SpwTestChild *self,
                      const SpwGpu *gpu,
                      gint64 size,
                      gboolean in_ram,
                      GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) ctl = spw_program_locate_ctl ();
  g_autofree char *mib = g_strdup_printf ("%" G_GINT64_FORMAT, size / SPW_MIB);
  g_auto (GStrv) command = NULL;

  g_strv_builder_addv (builder, (const char **) ctl);
  g_strv_builder_add_many (builder, "doctor", in_ram ? "--hold-gtt" : "--hold", mib, "--gpu",
                           gpu->id, gpu->sysroot != NULL ? "--sysroot" : NULL, gpu->sysroot, NULL);
  command = g_strv_builder_end (builder);

  g_subprocess_launcher_set_child_setup (launcher, die_with_parent, GINT_TO_POINTER (getpid ()),
                                         NULL);
  self->process = g_subprocess_launcher_spawnv (launcher, (const char *const *) command, error);
  if (self->process == NULL)
    return FALSE;

  self->pid = spw_parse_count (g_subprocess_get_identifier (self->process), 10, NULL);
  self->output = g_data_input_stream_new (g_subprocess_get_stdout_pipe (self->process));
  return wait_for_step (self, error);
}

/* Returns once the child holds its memory. */
gboolean
spw_test_child_take (SpwTestChild *self, GError **error)
{
  g_output_stream_write (g_subprocess_get_stdin_pipe (self->process), "\n", 1, NULL, NULL);
  return wait_for_step (self, error);
}

/* Returns FALSE if the child is stuck in the driver. */
gboolean
spw_test_child_end (SpwTestChild *self)
{
  g_autoptr (GCancellable) deadline = create_deadline (EXIT_MS);
  GAsyncResult *place = NULL;
  g_autoptr (GAsyncResult) result = NULL;

  g_subprocess_force_exit (self->process);
  g_subprocess_wait_async (self->process, deadline, spw_loop_keep_result, &place);
  result = spw_loop_wait_for_result (&place);
  return g_subprocess_wait_finish (self->process, result, NULL);
}

void
spw_test_child_clear (SpwTestChild *self)
{
  if (self->process != NULL)
    g_subprocess_force_exit (self->process);
  g_clear_object (&self->output);
  g_clear_object (&self->process);
}

/* @error is NULL if the step is done. The parent reads UTF-8, whatever the locale. */
static gboolean
tell (SpwCli *cli, const GError *error)
{
  g_autofree char *text = spw_text_clean (error != NULL ? error->message : DONE, SPW_TEXT_MAX);
  g_autofree char *line = g_strconcat ("\n" MARK, text, "\n", NULL);

  spw_cli_write (cli, line);
  if (error != NULL)
    spw_cli_finish (cli, SPW_EXIT_FAILED);

  return !cli->finished;
}

/* The child's side. It finds its GPU by --gpu, or by the variable that `run` sets. */
void
spw_test_child_run (SpwCli *cli, gint64 size, gboolean in_ram)
{
  const char *id = cli->options.gpu != NULL ? cli->options.gpu : g_getenv ("SPILLWAY_GPU");
  g_autoptr (SpwGpu) gpu = NULL;
  g_autoptr (GError) error = NULL;
  const SpwAllocator *allocator;
  int fd;

  alarm (SPW_TEST_CHILD_DEADLINE_S);
  gpu = id != NULL ? spw_test_find_gpu (cli->options.sysroot, id) : NULL;
  allocator = gpu != NULL ? spw_driver_find (gpu)->allocator : NULL;
  if (allocator == NULL)
    {
      spw_cli_fail (cli, SPW_EXIT_USAGE,
                    _ ("Spillway knows no way to take memory on this kind of device"));
      return;
    }

  fd = allocator->open (gpu, &error);
  if (!tell (cli, error) || getchar () == EOF)
    return;

  allocator->take (fd, size, in_ram, &error);
  if (tell (cli, error))
    while (getchar () != EOF)
      continue;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "probe/servers/spw-server-report.h"

#include <glib/gi18n.h>

#include "base/spw-text.h"
#include "probe/servers/spw-server-config.h"
#include "probe/servers/spw-server-memory.h"
#include "snapshot/spw-model-name.h"
#include "snapshot/wording/spw-model-phrases.h"

static gboolean
runs (const SpwServerProcess *process, const SpwServedModel *model)
{
  const char *file = spw_server_process_get_option (process, "--model");

  if (spw_is_known (model->port))
    return spw_server_process_get_port (process) == model->port;

  return g_strcmp0 (spw_server_process_get_option (process, "--alias"), model->name) == 0 ||
         (file != NULL && (g_strcmp0 (file, model->file) == 0 || g_str_equal (file, model->name)));
}

static gboolean
is_at_work (const SpwServerProcess *process, const SpwSnapshot *snapshot)
{
  return spw_server_process_get_option (process, "--model") != NULL ||
         spw_snapshot_get_held (snapshot, process->identity->pid) >= SPW_NOTABLE_REMAINDER;
}

/* Where nothing ties the two, a server's only model runs in its only process at work. Nullable. */
static const SpwServerProcess *
find_process (const SpwServer *server,
              const SpwServedModel *model,
              const GPtrArray *processes,
              const SpwSnapshot *snapshot)
{
  const SpwServerProcess *worker = NULL;
  guint n_workers = 0;

  if (spw_served_model_is (model, "failed") || g_strcmp0 (model->own_state, "downloading") == 0)
    return NULL;

  for (guint i = 0; i < processes->len; i++)
    {
      const SpwServerProcess *process = g_ptr_array_index (processes, i);
      gboolean is_root = process->identity->pid == server->pid;

      if (!spw_server_process_is_within (process, server->pid))
        continue;
      if (model->is_in_server ? is_root : !is_root && runs (process, model))
        return process;
      if (is_at_work (process, snapshot) && n_workers++ == 0)
        worker = process;
    }

  return n_workers == 1 && server->models->len == 1 && !spw_is_known (model->port) ? worker : NULL;
}

/* What a command line says of the model goes before the server's name for it, which can be a path.
 * NULL if neither tells. */
static char *
choose_label (const SpwServerProcess *runner, const char *name)
{
  if (spw_process_sample_is (runner->identity, "model"))
    return g_strdup (runner->identity->label);
  if (g_path_is_absolute (name) || spw_is_model_file (name))
    return spw_model_name_from_path (name, NULL);

  return g_strdup (name);
}

/* Whether other users cannot ask it what it has. */
static gboolean
is_private (const SpwServer *server)
{
  return server->endpoint.key != NULL || !g_str_equal (server->endpoint.url, server->shown_url) ||
         spw_server_url_get_socket (server->endpoint.url) != NULL;
}

static void
label_row (SpwProcessSample *row,
           const SpwServer *server,
           const SpwServerProcess *runner,
           const char *label)
{
  if (row->public_label == NULL && spw_process_sample_is (runner->identity, "model"))
    row->public_label = g_strdup (runner->identity->public_label);
  else if (row->public_label == NULL && is_private (server))
    row->public_label = g_strdup (row->label != NULL ? row->label : row->name);

  spw_process_sample_set_label (row, "model", label);
}

/* What the processes of @runner's family hold of all GPUs. */
static gint64
sum_held (const SpwSnapshot *snapshot, const GPtrArray *processes, const SpwServerProcess *runner)
{
  gint64 held = SPW_UNKNOWN;

  for (guint i = 0; i < processes->len; i++)
    if (spw_server_process_is_within (processes->pdata[i], runner->identity->pid))
      held = spw_size_add (
          held, spw_snapshot_get_held (snapshot,
                                       ((SpwServerProcess *) processes->pdata[i])->identity->pid));

  return held;
}

/* Marks the rows of @runner's workers, and gives them and its own the nullable @label. */
static void
claim_rows (SpwSnapshot *snapshot,
            const SpwServer *server,
            const GPtrArray *processes,
            const SpwServerProcess *runner,
            const char *label)
{
  for (guint i = 0; i < processes->len; i++)
    for (guint j = 0; j < snapshot->devices->len &&
                      spw_server_process_is_within (processes->pdata[i], runner->identity->pid);
         j++)
      {
        SpwProcessSample *row = spw_device_sample_find_process (
            snapshot->devices->pdata[j], ((SpwServerProcess *) processes->pdata[i])->identity->pid);

        if (row != NULL && row->pid != runner->identity->pid)
          row->worker_of = runner->identity->pid;
        if (row != NULL && label != NULL && !spw_process_sample_is (row, "model"))
          label_row (row, server, runner, label);
      }
}

/* Whether the server runs on this machine, and the kernel shows the memory of none of its
 * processes. */
static gboolean
is_family_hidden (const SpwServer *server, const GPtrArray *processes, const SpwSnapshot *snapshot)
{
  for (guint i = 0; i < processes->len; i++)
    {
      const SpwServerProcess *process = g_ptr_array_index (processes, i);
      const SpwProcessSample *row = spw_snapshot_find_process (snapshot, process->identity->pid);

      if (row != NULL && !row->vram_from_server &&
          spw_server_process_is_within (process, server->pid) &&
          spw_is_known (spw_snapshot_get_held (snapshot, row->pid)))
        return FALSE;
    }

  return spw_is_known (server->pid);
}

static void
report_model (const SpwServer *server,
              SpwServerSample *told,
              const SpwServedModel *model,
              const GPtrArray *processes,
              SpwSnapshot *snapshot)
{
  const SpwServerProcess *runner = find_process (server, model, processes, snapshot);
  gboolean takes_label = runner != NULL && spw_process_sample_is (runner->identity, "model") &&
                         g_str_equal (model->name, SPW_NAMELESS_MODEL);
  SpwModelSample *sample = spw_snapshot_add_model (snapshot);
  g_autofree char *label = NULL;

  /* The name is then the process's label, which can come from its folder. */
  if (takes_label && runner->identity->public_label != NULL)
    told->is_private = TRUE;

  sample->server = g_strdup (server->shown_url);
  sample->name = spw_text_clean (takes_label ? runner->identity->label : model->name, SPW_TEXT_MAX);
  sample->state =
      spw_text_clean (model->state != NULL ? model->state : model->own_state, SPW_NAME_SIZE);
  sample->size = model->size;
  sample->vram = model->vram;
  sample->context = model->context;
  sample->requests = spw_served_model_is (model, "sleeping") ? 0 : model->n_requests;
  sample->can_unload = model->can_unload;
  sample->unloads_to_ram = server->kind != NULL && server->kind->sleeps_to_unload;
  sample->stays_unloaded = server->kind != NULL && server->kind->stays_unloaded;
  sample->unload_ram = model->unload_ram;
  sample->on_cpu_is_asked = model->on_cpu_is_asked;
  if (model->size > 0 && spw_is_known (model->vram))
    sample->on_cpu_percent =
        100.0 * (double) spw_size_subtract (model->size, model->vram) / (double) model->size;
  if (spw_is_known (model->expires_us))
    sample->expires_in_s = MAX (model->expires_us - g_get_real_time (), 0) / G_USEC_PER_SEC;
  if (runner == NULL && is_family_hidden (server, processes, snapshot))
    spw_server_memory_add (snapshot, NULL, model->vram);
  if (runner == NULL)
    return;

  /* All that its processes hold counts, since the server does not tell how much are weights. */
  if (sample->unloads_to_ram)
    sample->unload_ram = sum_held (snapshot, processes, runner);

  sample->pid = runner->identity->pid;
  if (!spw_is_known (spw_snapshot_get_held (snapshot, sample->pid)))
    spw_server_memory_add (snapshot, runner->identity, model->vram);
  if (!g_str_equal (sample->name, SPW_NAMELESS_MODEL) && server->kind != NULL &&
      !server->kind->keeps_label)
    label = choose_label (runner, sample->name);
  claim_rows (snapshot, server, processes, runner, label);
}

static char *
describe_problem (const SpwServer *server, const SpwServerSample *sample)
{
  g_autofree char *title = spw_describe_server (sample);
  gboolean has_died = server->failure == NULL || spw_server_has_died (server);
  g_autofree char *reason =
      spw_text_clean (has_died ? _ ("Its process has ended") : server->failure->message, 1024);
  GString *text = g_string_new (NULL);

  /* Translators: a server, as in “Ollama at 127.0.0.1:11434”, and a sentence about it */
  g_string_printf (text, _ ("%s is not answering. %s."), title, reason);
  if (server->is_key_withheld && spw_server_wants_key (server))
    g_string_append_printf (
        text, " %s",
        _ ("It is another user’s, so it gets that key only if you add it to your servers."));
  if (server->unit != NULL)
    {
      g_string_append_c (text, ' ');
      /* Translators: %s is the name of a systemd unit */
      g_string_append_printf (text, _ ("Its systemd unit is %s."), server->unit);
    }

  return g_string_free (text, FALSE);
}

static void
tell_of_cut (const SpwServerSample *sample, SpwSnapshot *snapshot)
{
  g_autofree char *title = spw_describe_server (sample);
  g_autofree char *message = g_strdup_printf (
      /* Translators: a large number, and a server, as in “Ollama at 127.0.0.1:11434” */
      _ ("Only the first %u models of %s are shown. Ask the server itself for the rest."),
      SPW_MAX_SERVED_MODELS, title);

  spw_snapshot_add_problem (snapshot, SPW_PROBLEM_CUT_SHORT, NULL, NULL, message);
}

/* @processes is a list of SpwServerProcess. @snapshot is not sealed yet. */
void
spw_server_report (const SpwServer *server, const GPtrArray *processes, SpwSnapshot *snapshot)
{
  SpwServerSample *sample;

  if (!server->was_polled)
    return;
  if (server->is_guess && !server->has_answered &&
      !(server->is_likely && spw_server_wants_key (server)))
    return;

  sample = spw_snapshot_add_server (snapshot);
  sample->url = g_strdup (server->shown_url);
  sample->kind = server->kind != NULL ? g_strdup (server->kind->id) : NULL;
  sample->answering = server->failure == NULL && !spw_server_has_died (server);
  sample->is_private = is_private (server);
  sample->pid = server->pid;
  sample->unit = g_strdup (server->unit);
  if (!sample->answering)
    {
      sample->problem = describe_problem (server, sample);
      spw_snapshot_add_problem (snapshot, SPW_PROBLEM_SERVER, NULL, NULL, sample->problem);
      return;
    }

  if (server->models->len > SPW_MAX_SERVED_MODELS)
    tell_of_cut (sample, snapshot);
  for (guint i = 0; i < MIN (server->models->len, SPW_MAX_SERVED_MODELS); i++)
    if (spw_server_has_loaded (server, server->models->pdata[i]))
      report_model (server, sample, server->models->pdata[i], processes, snapshot);
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

/* ComfyUI. It does not tell which models it has, so all of them are listed as one. It tells what
 * PyTorch has reserved, but that leaves out the weights that its dynamic VRAM has mapped. */

#include "base/json/spw-json-values.h"
#include "probe/servers/spw-server-kind.h"

/* PyTorch keeps a little after everything has been unloaded. */
#define LEFT_OVER (256 * SPW_MIB)

/* It is started as "python main.py", like many other programs. */
static gboolean
claims (const SpwServerProcess *process)
{
  for (guint i = 1; process->arguments[0] != NULL && process->arguments[i] != NULL; i++)
    if (g_str_equal (process->arguments[i], "main.py") ||
        g_str_has_suffix (process->arguments[i], "/main.py"))
      return g_str_has_prefix (process->identity->name, "python") ||
             g_str_has_prefix (process->identity->name, "pt_");

  return FALSE;
}

static gboolean
is_doubtful (const SpwServerProcess *process)
{
  g_autofree char *label =
      g_ascii_strdown (process->identity->label != NULL ? process->identity->label : "", -1);

  return !g_str_has_prefix (label, "comfyui");
}

static gboolean
parse_list (const SpwReply *reply, GPtrArray *models)
{
  JsonNode *devices = spw_json_get_member (reply->json, "devices");
  gint64 reserved = 0;
  gboolean has_gpu = FALSE;

  /* For the CPU, the same key is all of RAM. */
  for (guint i = 0; i < spw_json_count_elements (devices); i++)
    {
      JsonNode *device = spw_json_get_element (devices, i);

      if (g_strcmp0 (spw_json_peek_text (device, "type"), "cpu") == 0)
        continue;

      has_gpu = TRUE;
      reserved = spw_size_add (
          reserved, spw_json_read_count (spw_json_get_member (device, "torch_vram_total")));
    }

  if (has_gpu)
    {
      SpwServedModel *model = spw_served_models_add (models, "ComfyUI");

      model->may_be_empty = reserved < LEFT_OVER;
      model->vram = model->may_be_empty ? SPW_UNKNOWN : reserved;
      model->unload_ram = model->vram;
      model->is_in_server = model->can_unload = TRUE;
    }

  return spw_json_is_list (devices) && spw_json_get_member (reply->json, "system") != NULL;
}

/* This counts the queue. /queue would send every workflow in it. */
static SpwRequest *
ask_queue (SpwServedModel *model, const GPtrArray *before)
{
  return spw_request_new_get ("/prompt");
}

static void
parse_queue (const SpwReply *reply, SpwServedModel *model)
{
  model->n_requests = spw_json_read_count (
      spw_json_get_member (spw_json_get_member (reply->json, "exec_info"), "queue_remaining"));
}

/* It only sets flags, which the worker reads between two jobs. */
static SpwRequest *
ask_unload (const SpwServedModel *model)
{
  return spw_request_new_post_json ("/free", "{\"unload_models\":true,\"free_memory\":true}");
}

const SpwServerKind spw_comfyui_kind = {
  .id = "comfyui",
  .default_ports = { 8188 },
  .claims = claims,
  .is_doubtful = is_doubtful,
  .list_path = "/system_stats",
  .parse_list = parse_list,
  .follow_ups = { { ask_queue, parse_queue } },
  .keeps_label = TRUE,
  .ask_unload = ask_unload,
};

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "probe/servers/spw-server-kind.h"

#include "base/spw-text.h"

/* In the order in which a server of unknown kind is asked. llama-swap also answers as llama.cpp
 * does, KoboldCpp as Ollama does too, and nearly all answer as vLLM does. */
static const SpwServerKind *const kinds[] = {
  &spw_llama_swap_kind, &spw_koboldcpp_kind, &spw_ollama_kind, &spw_lm_studio_kind,
  &spw_llama_cpp_kind,  &spw_vllm_kind,      &spw_sglang_kind, &spw_comfyui_kind,
};

/* NULL after the last. */
const SpwServerKind *
spw_server_kind_get (guint index)
{
  return index < G_N_ELEMENTS (kinds) ? kinds[index] : NULL;
}

/* NULL if @process is no server. */
const SpwServerKind *
spw_server_kind_find (const SpwServerProcess *process)
{
  for (guint i = 0; process->identity->name != NULL && i < G_N_ELEMENTS (kinds); i++)
    if (kinds[i]->claims (process))
      return kinds[i];

  return NULL;
}

/* Whether @process is known to be a server of this kind without being asked. @self is nullable. */
gboolean
spw_server_kind_is_sure_of (const SpwServerKind *self, const SpwServerProcess *process)
{
  return self != NULL && (self->is_doubtful == NULL || !self->is_doubtful (process));
}

/* A SpwServerFilter. */
gboolean
spw_server_kinds_claim (const SpwServerProcess *process)
{
  return spw_server_kind_find (process) != NULL;
}

/* Whether two kinds are one server's, in any of its releases. Each is nullable. */
gboolean
spw_server_kind_equal (const SpwServerKind *self, const SpwServerKind *other)
{
  return self != NULL && other != NULL && g_str_equal (self->id, other->id);
}

GStrv
spw_server_kinds_list_process_names (void)
{
  GStrv names = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    for (const char *const *name = kinds[i]->process_names; *name != NULL; name++)
      spw_words_add (&names, *name);

  return names;
}

static void
model_free (gpointer data)
{
  SpwServedModel *model = data;

  g_free (model->name);
  g_free (model->own_state);
  g_free (model->file);
  g_free (model->digest);
  g_free (model);
}

GPtrArray *
spw_served_models_new (void)
{
  return g_ptr_array_new_with_free_func (model_free);
}

/* Returns a model that is loaded and otherwise unknown. NULL without a @name, or if there are too
 * many. The list takes one more than is shown, by which it is known to be too long. */
SpwServedModel *
spw_served_models_add (GPtrArray *models, const char *name)
{
  SpwServedModel *model;

  if (name == NULL || *name == '\0' || strlen (name) > SPW_TEXT_MAX ||
      models->len > SPW_MAX_SERVED_MODELS)
    return NULL;

  model = g_new0 (SpwServedModel, 1);
  model->name = g_strdup (name);
  model->state = "loaded";
  model->size = model->vram = model->context = model->expires_us = model->port = SPW_UNKNOWN;
  model->n_requests = model->unload_ram = SPW_UNKNOWN;
  g_ptr_array_add (models, model);
  return model;
}

/* By the name that is shown, which is the clean one. */
const SpwServedModel *
spw_served_models_find (const GPtrArray *models, const char *name)
{
  for (guint i = 0; i < models->len; i++)
    {
      g_autofree char *shown =
          spw_text_clean (((SpwServedModel *) models->pdata[i])->name, SPW_TEXT_MAX);

      if (g_str_equal (shown, name))
        return models->pdata[i];
    }

  return NULL;
}

/* @words pairs the server's words with ours, and ends in NULL. Any other @word is kept as it is. */
void
spw_served_model_set_state (SpwServedModel *self, const char *word, const char *const *words)
{
  self->state = NULL;
  for (guint i = 0; words[i] != NULL; i += 2)
    if (g_strcmp0 (word, words[i]) == 0)
      self->state = words[i + 1];

  if (self->state == NULL)
    self->own_state = g_strdup (word);
}

gboolean
spw_served_model_is (const SpwServedModel *self, const char *state)
{
  return g_strcmp0 (self->state, state) == 0;
}

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wording/spw-model-phrases.h"

#include <glib/gi18n.h>

#include "util/spw-format.h"
#include "util/spw-text.h"

/* "Ollama at 127.0.0.1:11434" */
char *
spw_describe_server (const SpwServerSample *server)
{
  static const char *const titles[][2] = { { "koboldcpp", "KoboldCpp" },
                                           { "ollama", "Ollama" },
                                           { "lm-studio", "LM Studio" },
                                           { "vllm", "vLLM" } };
  const char *address =
      server->url + (g_str_has_prefix (server->url, "http://") ? strlen ("http://") : 0);
  const char *title = server->kind != NULL ? server->kind : _ ("The model server");

  for (guint i = 0; i < G_N_ELEMENTS (titles); i++)
    if (g_str_equal (title, titles[i][0]))
      title = titles[i][1];

  /* Translators: a server's name, such as “Ollama”, and its address */
  return g_strdup_printf (_ ("%s at %s"), title, address);
}

/* For a server that lists no model. */
const char *
spw_describe_server_state (const SpwServerSample *server)
{
  return server->answering ? _ ("Nothing loaded") : _ ("Not answering");
}

static const char *
describe_state (const SpwModelSample *model)
{
  static const char *const words[][2] = {
    /* Translators: this and the next three are states of a language model */
    { "loading", N_ ("Loading") },
    { "loaded", N_ ("Loaded") },
    { "sleeping", N_ ("Sleeping") },
    { "failed", N_ ("Failed") },
  };

  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    if (g_strcmp0 (model->state, words[i][0]) == 0)
      return _ (words[i][1]);

  return model->state != NULL ? model->state : SPW_DASH;
}

static void
take_fact (GString *text, char *fact)
{
  g_string_append_printf (text, " · %s", fact);
  g_free (fact);
}

/* "Loaded · 9.6 GiB · 12 % on the CPU · unloads in 4 min · PID 41872", as far as that is known. */
char *
spw_describe_model (const SpwModelSample *model)
{
  GString *text = g_string_new (describe_state (model));
  g_autofree char *share = spw_format_percent (model->on_cpu_percent);
  g_autofree char *time = spw_format_duration (model->expires_in_s);

  if (spw_is_known (model->size))
    take_fact (text, spw_format_size (model->size));
  if (model->on_cpu_percent >= 0.5)
    /* Translators: %s is the share of a model that does not run on the GPU, such as “12 %” */
    take_fact (text, g_strdup_printf (_ ("%s on the CPU"), share));
  if (spw_is_known (model->expires_in_s))
    /* Translators: %s is a duration, such as “4 min” */
    take_fact (text, g_strdup_printf (_ ("unloads in %s"), time));
  if (spw_is_known (model->pid))
    take_fact (text, g_strdup_printf ("PID %" G_GINT64_FORMAT, model->pid));

  return g_string_free (text, FALSE);
}

gboolean
spw_model_is_on (const SpwModelSample *model, const SpwServerSample *server)
{
  return g_str_equal (model->server, server->url);
}

/* For a button or a menu item. */
char *
spw_describe_unloading (const SpwModelSample *model)
{
  g_autofree char *name = spw_text_clean (model->name, 48);

  /* Translators: %s is a model's name */
  return g_strdup_printf (_ ("Unload %s"), name);
}

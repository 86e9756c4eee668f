/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "snapshot/wording/spw-model-phrases.h"

#include <glib/gi18n.h>

#include "base/spw-format.h"
#include "base/spw-text.h"

/* "Ollama at 127.0.0.1:11434" */
char *
spw_describe_server (const SpwServerSample *server)
{
  static const char *const titles[][2] = {
    { "comfyui", "ComfyUI" }, { "koboldcpp", "KoboldCpp" }, { "sglang", "SGLang" },
    { "ollama", "Ollama" },   { "lm-studio", "LM Studio" }, { "vllm", "vLLM" }
  };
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

  if (model->requests > 0)
    /* Translators: a language model has requests to answer */
    return _ ("Working");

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

/* Adds up what the model's processes hold, and have spilled, on every GPU. */
static void
sum_rows (const SpwSnapshot *snapshot, const SpwModelSample *model, gint64 *held, gint64 *spilled)
{
  for (guint i = 0; i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);

      for (guint j = 0; j < device->processes->len; j++)
        if (spw_model_sample_is_run_by (model, device->processes->pdata[j]))
          {
            const SpwProcessSample *row = g_ptr_array_index (device->processes, j);

            *held = spw_size_add (*held, spw_device_sample_get_held (device, row));
            *spilled = spw_size_add (*spilled, row->spilled);
          }
    }
}

/* A server that tells its VRAM counts everything in its size. The others count the weights. */
static void
add_sizes (GString *text, const SpwModelSample *model, gint64 held, gint64 spilled)
{
  g_autofree char *held_text = spw_format_size (held), *spilled_text = spw_format_size (spilled);
  g_autofree char *size = spw_format_size (model->size);

  if (held > 0)
    /* Translators: %s is how much GPU memory a model has */
    take_fact (text, g_strdup_printf (_ ("holds %s"), held_text));
  if (spilled >= SPW_MIB)
    /* Translators: %s is a size */
    take_fact (text, g_strdup_printf (_ ("%s spilled"), spilled_text));
  if (spw_is_known (model->size) && !spw_is_known (model->vram))
    /* Translators: %s is a size */
    take_fact (text, g_strdup_printf (_ ("weights %s"), size));
  else if (spw_is_known (model->size) && (held <= 0 || model->vram < model->size))
    /* Translators: %s is the size of a model, on the GPU and off it */
    take_fact (text, g_strdup_printf (_ ("%s in all"), size));
}

/* "Loaded · holds 9.6 GiB · weights 8.4 GiB · context 8192 · PID 41872", as far as that is known.
 */
char *
spw_describe_model (const SpwSnapshot *snapshot, const SpwModelSample *model)
{
  GString *text = g_string_new (describe_state (model));
  g_autofree char *share = spw_format_percent (model->on_cpu_percent);
  g_autofree char *time = spw_format_duration (model->expires_in_s);
  char digits[SPW_DIGITS_SIZE];
  gint64 held = 0, spilled = 0;

  sum_rows (snapshot, model, &held, &spilled);
  add_sizes (text, model, held, spilled);
  if (model->on_cpu_percent >= 0.5)
    /* Translators: %s is the share of a model that does not run on the GPU, such as “12 %” */
    take_fact (text, g_strdup_printf (_ ("%s on the CPU"), share));
  if (model->context > 0)
    /* Translators: %s is a number of tokens */
    take_fact (text, g_strdup_printf (_ ("context %s"), spw_print_digits (digits, model->context)));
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

/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/export/spw-read-out.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-put.h"
#include "base/spw-format.h"
#include "base/spw-text.h"
#include "snapshot/wording/spw-phrases.h"
#include "snapshot/wording/spw-trouble-phrases.h"

#define WAYBAR "waybar"

/* In the order of list_values(). */
static const char *const placeholders[] = { "gpu",      "name",        "free",  "used",
                                            "capacity", "percent",     "level", "holder",
                                            "busy",     "temperature", NULL };

static char *template;

static double
get_percent (const SpwDeviceSample *sample)
{
  return 100 * spw_size_to_double (spw_size_subtract (sample->capacity, sample->free)) /
         spw_size_to_double (sample->capacity);
}

static char *
format_whole (double value)
{
  return isfinite (value) ? g_strdup_printf ("%.0f", value) : g_strdup (SPW_DASH);
}

static GStrv
list_values (SpwDevice *device)
{
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  const SpwHolders *holders = spw_device_get_holders (device);
  char *values[] = {
    g_strdup (sample->id),
    g_strdup (sample->name),
    spw_format_estimate (spw_format_size (sample->free), sample->free_is_estimate || sample->stale),
    spw_format_size (spw_device_sample_get_used (sample)),
    spw_format_size (sample->capacity),
    format_whole (get_percent (sample)),
    g_strdup (spw_level_to_string (spw_device_get_verdict (device)->level)),
    g_strdup (holders->n_top > 0 ? holders->top[0].label : SPW_DASH),
    format_whole (sample->busy_percent),
    format_whole (spw_device_sample_get_temperature (sample)),
    NULL,
  };

  G_STATIC_ASSERT (G_N_ELEMENTS (values) == G_N_ELEMENTS (placeholders));
  return g_memdup2 (values, sizeof values);
}

/* Adds the value of the placeholder that @text begins with. Returns its length, or 0 if it is not
 * known. @values is NULL without a GPU. */
static gsize
expand_one (const char *text, GStrv values, GString *line)
{
  gsize length = strcspn (text, "}");

  for (guint i = 0; text[length] == '}' && placeholders[i] != NULL; i++)
    if (strlen (placeholders[i]) == length - 1 &&
        strncmp (text + 1, placeholders[i], length - 1) == 0)
      {
        g_string_append (line, values != NULL ? values[i] : SPW_DASH);
        return length + 1;
      }

  return 0;
}

/* Returns NULL, or the place of an unknown placeholder. Doubled braces stand for one. */
static const char *
expand (const char *text, GStrv values, GString *line)
{
  for (gsize length; *text != '\0'; text += length)
    {
      gboolean is_doubled = (*text == '{' || *text == '}') && text[1] == *text;

      length = 1 + is_doubled;
      if (is_doubled || *text != '{')
        g_string_append_c (line, *text);
      else if ((length = expand_one (text, values, line)) == 0)
        return text;
    }

  return NULL;
}

static gboolean
parse_template (const char *option, const char *value, gpointer data, GError **error)
{
  g_autoptr (GString) line = g_string_new (NULL);
  const char *unknown = expand (value, NULL, line);
  g_autofree char *known = g_strjoinv ("} {", (GStrv) placeholders);
  g_autofree char *name =
      unknown != NULL ? g_strndup (unknown, strcspn (unknown, "}") + 1) : g_strdup (value);

  g_free (template);
  template = g_strdup (value);
  if (g_str_equal (value, WAYBAR) || (unknown == NULL && strchr (value, '{') != NULL))
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
               /* Translators: what the user wrote, and a list of words */
               _ ("--format: “%s” is not known. Write “waybar”, or a line with any of {%s}"), name,
               known);
  return FALSE;
}

const GOptionEntry spw_read_out_entries[] = {
  { "format", 0, 0, G_OPTION_ARG_CALLBACK, parse_template,
    N_ ("Print one line, like “{free} {holder}”, or “waybar” for its JSON"), N_ ("TEMPLATE") },
  G_OPTION_ENTRY_NULL,
};

gboolean
spw_read_out_is_wanted (void)
{
  return template != NULL;
}

/* Nullable. */
static SpwDevice *
find_most_pressed (SpwCli *cli)
{
  const SpwSnapshot *snapshot = spw_monitor_get_snapshot (cli->monitor);
  const char *id = cli->gpu_id;
  double most = -INFINITY;

  for (guint i = 0; cli->gpu_id == NULL && i < snapshot->devices->len; i++)
    {
      const SpwDeviceSample *device = g_ptr_array_index (snapshot->devices, i);
      double pressure = spw_device_verdict_get_pressure (
          &spw_monitor_get_verdict (cli->monitor)->devices[i], device);

      id = pressure > most ? device->id : id;
      most = fmax (most, pressure);
    }

  return spw_monitor_find_device (cli->monitor, id);
}

static char *
describe_for_tooltip (SpwDevice *device)
{
  const SpwSnapshot *snapshot = spw_device_get_snapshot (device);
  const SpwDeviceSample *sample = spw_device_get_sample (device);
  g_autofree char *gpu = spw_describe_gpu (snapshot, sample);
  g_autofree char *summary = spw_summarize_gpu (sample, spw_device_get_verdict (device));
  g_autofree char *sentence =
      spw_describe_trouble (snapshot, sample, spw_device_get_verdict (device));

  sentence = sentence != NULL ? sentence : spw_describe_top_holder (snapshot, sample);
  return g_strjoin ("\n", gpu, summary, sentence, NULL);
}

static void
put_markup (GString *out, const char *key, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);

  spw_json_put_text (out, key, markup);
}

static const char *
get_class (SpwDevice *device)
{
  if (device == NULL)
    return spw_level_to_string (SPW_LEVEL_UNKNOWN);

  return spw_device_get_verdict (device)->spill == SPW_SPILL_SPILLING
             ? "spilling"
             : spw_level_to_string (spw_device_get_verdict (device)->level);
}

/* @device and @values are nullable. */
static void
print_for_waybar (SpwCli *cli, SpwDevice *device, GStrv values)
{
  g_autoptr (GString) out = g_string_new ("{"), text = g_string_new (NULL);
  g_autofree char *tooltip =
      device != NULL ? describe_for_tooltip (device) : g_strdup (_ ("No GPU found."));
  double percent = device != NULL ? get_percent (spw_device_get_sample (device)) : NAN;

  expand ("{free}", values, text);
  put_markup (out, "text", text->str);
  put_markup (out, "tooltip", tooltip);
  spw_json_put_count (out, "percentage", isfinite (percent) ? lround (percent) : SPW_UNKNOWN);
  spw_json_put_text (out, "class", get_class (device));
  spw_cli_write (cli, g_string_append (out, "}\n")->str);
}

void
spw_read_out_print (SpwCli *cli)
{
  SpwDevice *device = find_most_pressed (cli);
  g_auto (GStrv) values = device != NULL ? list_values (device) : NULL;
  g_autoptr (GString) line = g_string_new (NULL);

  if (g_str_equal (template, WAYBAR))
    {
      print_for_waybar (cli, device, values);
      return;
    }

  expand (template, values, line);
  spw_cli_print (cli, "%s", line->str);
}
